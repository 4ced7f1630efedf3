"""The `map` primitive's input: a run of element-wise ops, as a program that any device can fuse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import ALL, INTEGERS, DType, Shape
from opwire_service.kernels import scalars  # noqa: F401 (fills DEFINITIONS)
from opwire_service.kernels.elementwise_ops import DEFINITIONS
from opwire_service.kernels.precision import extra_mantissa_bits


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
    """Whether the op, on operands of these dtypes, is element-wise and cannot fail on its data."""
    if not all(dtype in ALL for dtype in dtypes):
        return False
    if op is ops.Cast:
        source, target = dtypes[0], attrs["DstT"]
        # A cast to the same dtype is free, whereas a map would copy.
        if source == target or target not in ALL:
            return False
        return not is_checked_cast(source, target) and not (attrs.get("Truncate") and truncated_bits(source, target))
    if op not in DEFINITIONS or not attrs.get("incompatible_shape_error", True):
        return False
    return DEFINITIONS[op].formula(dtypes[-1]) is not None


def is_checked_cast(source: DType, target: DType) -> bool:
    """Whether some values of `source` have no counterpart in `target`, and are an error."""
    return target in INTEGERS and source.kind not in "biu"


def truncated_bits(source: DType, target: DType) -> int:
    """How many bits of the mantissa a cast with `Truncate` drops."""
    return 0 if source.kind in "biu" or target.kind in "biu" else extra_mantissa_bits(source, target)
