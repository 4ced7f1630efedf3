"""The `map` primitive's input: a run of element-wise ops, as a program that any device can fuse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import ALL, INTEGERS, DType, Shape
from opwire_service.kernels.elementwise_ops import _RULES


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
        return not attrs.get("Truncate") and not (attrs["DstT"] in INTEGERS and dtypes[0].kind not in "biu")
    return op in _RULES and attrs.get("incompatible_shape_error", True)
