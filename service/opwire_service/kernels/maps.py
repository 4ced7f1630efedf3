"""The `map` primitive's input: a run of element-wise ops, as a program that any device can fuse."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.ops.activations import BiasAdd
from opwire.ops.math import AddN, Floor
from opwire.schema.specs import Spec
from opwire.values.tensors import ALL, HALVES, INTEGERS, DType, Shape
from opwire_service.kernels import scalars  # noqa: F401 (fills DEFINITIONS)
from opwire_service.kernels.elementwise_ops import DEFINITIONS
from opwire_service.kernels.precision import extra_mantissa_bits

Operand = TypeVar("Operand")


@dataclass(frozen=True, slots=True)
class Instruction:
    """One op. Its operands broadcast to `shape`."""

    op: Op
    attrs: Mapping[str, Any]
    operands: tuple[int, ...]
    """Registers, in the order of the op's inputs."""
    dtype: DType
    shape: Shape


@dataclass(frozen=True, slots=True)
class MapProgram:
    """Registers 0 to n - 1 hold the n inputs, and instruction k writes register n + k."""

    dtypes: tuple[DType, ...]
    shapes: tuple[Shape, ...]
    instructions: tuple[Instruction, ...]
    outputs: tuple[int, ...]
    overwritable: frozenset[int] = frozenset()
    """The inputs whose buffers nothing else can see, and that may be reused for outputs."""


def is_fusable(op: Op, dtypes: Sequence[DType], attrs: Mapping[str, Any]) -> bool:
    """Whether the op, on operands of these dtypes, is element-wise and cannot fail on its data. See `may_pick_rows`."""
    if not all(dtype in ALL for dtype in dtypes):
        return False
    if op is ops.Cast:
        source, target = dtypes[0], attrs["DstT"]
        # A cast to the same dtype is free, whereas a map would copy.
        if source == target or target not in ALL:
            return False
        return not is_checked_cast(source, target) and not (attrs.get("Truncate") and truncated_bits(source, target))
    if op is BiasAdd:
        return bool(attrs["data_format"] == "NHWC")
    if op not in DEFINITIONS:
        return op in (ops.Add, AddN, ops.Select)
    definition, dtype = DEFINITIONS[op], dtypes[-1]
    can_fail = definition.check(dtype) is not None
    return definition.formula(dtype) is not None and not can_fail and attrs.get("incompatible_shape_error", True)


def may_pick_rows(op: Op, operands: Iterable[Spec]) -> bool:
    """Whether this may be a Select whose condition is a vector along the first axis, which a map cannot broadcast."""
    if op is not ops.Select:
        return False
    condition, *choices = (None if spec.known_shape is None else spec.ndim for spec in operands)
    return condition in (1, None) and 1 not in choices


def decompose(apply: Callable[..., Operand], op: Op, dtype: DType, operands: Sequence[Operand]) -> Operand:
    """Computes an op by calls of `apply(op, *operands)`, each for an op that has a scalar function.

    `dtype` is the last operand's. Only the next call uses a call's result. A sum of one operand is that operand.
    """
    if op in (ops.Add, AddN, BiasAdd):
        return functools.reduce(functools.partial(apply, ops.AddV2), operands)
    if op is ops.FloorDiv and dtype in HALVES:  # As in TensorFlow, the quotient is rounded to a half float first.
        return apply(Floor, apply(ops.RealDiv, *operands))
    return apply(ops.SelectV2 if op is ops.Select else op, *operands)


def is_checked_cast(source: DType, target: DType) -> bool:
    """Whether some values of `source` have no counterpart in `target`, and are an error."""
    return target in INTEGERS and source.kind not in "biu"


def truncated_bits(source: DType, target: DType) -> int:
    """How many bits of the mantissa a cast with `Truncate` drops."""
    return 0 if source.kind in "biu" or target.kind in "biu" else extra_mantissa_bits(source, target)
