"""Element-wise kernels, for a single op. Each is a map of one instruction."""

from opwire.ops import elementwise as ops
from opwire.values.tensors import Array, DType
from opwire_service.kernels.cpu import casting, maps
from opwire_service.kernels.elementwise_ops import register
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

register(CPU, maps.apply)


@CPU.implements(ops.Cast)
def cast(work: Workspace, x: Array, DstT: DType, Truncate: bool) -> Array:
    return casting.cast(work, x, DstT, truncate=Truncate)
