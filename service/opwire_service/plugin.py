"""All that a plug-in needs to declare ops and give them kernels. The server's own ops use the same decorators."""

from collections.abc import Callable
from typing import TypeVar

from opwire.errors import invalid
from opwire.ops import Op
from opwire.schema.attrs import DTypeAttr, PartialShape
from opwire.schema.parameters import Dense, Floats, Index, Inexact, Int64, Mask, Numbers, Reals, StaticInt64, Tensor
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.specs import Spec, unknown
from opwire.values.tensors import ALL, FLOATS, INTEGERS, DType
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

Function = TypeVar("Function", bound=Callable[..., object])

__all__ = [
    "ALL",
    "FLOATS",
    "INTEGERS",
    "DType",
    "DTypeAttr",
    "Dense",
    "Floats",
    "Index",
    "Inexact",
    "Int64",
    "Mask",
    "Numbers",
    "PartialShape",
    "Reals",
    "Result",
    "Spec",
    "StaticInt64",
    "Tensor",
    "Workspace",
    "invalid",
    "kernel",
    "op",
    "result",
    "unknown",
]


def kernel(declared: Op) -> Callable[[Function], Function]:
    """Makes a function the op's kernel on the CPU. It runs on a thread, once for each use of the op."""
    return CPU.implements(declared)
