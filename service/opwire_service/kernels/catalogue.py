"""Which devices can run each op, and with which kernel. Importing this registers all kernels but the GPU's."""

import importlib

from opwire.ops import Op
from opwire.ops.internal import INTERNAL
from opwire_service.kernels import cuda, ops, scalars  # noqa: F401
from opwire_service.kernels.cpu import permutation, ragged, softmax, string_values, tables  # noqa: F401
from opwire_service.kernels.cpu.examples import records  # noqa: F401
from opwire_service.kernels.cpu.sparse import coo, csr, features  # noqa: F401
from opwire_service.kernels.cpu.strings import (  # noqa: F401
    characters,
    crossing,
    formatting,
    hashing,
    joining,
    parsing,
    replacing,
    splitting,
)
from opwire_service.kernels.registry import CPU, GPU, ON_STRINGS, PORTABLE, Kernel


def devices_of(op: Op) -> list[str]:
    return ["cpu", "gpu"] if op.name in cuda.OPS or (op in INTERNAL and op.name in PORTABLE) else ["cpu"]


def find_kernel(op: Op, device: str, *, on_strings: bool = False) -> Kernel | None:
    """The device's own, or else the portable one. None for an op that its `infer` computes."""
    if on_strings and op.name in ON_STRINGS:
        return ON_STRINGS[op.name]
    if device == "gpu":
        importlib.import_module("opwire_service.kernels.cuda.workspace")
    return (GPU if device == "gpu" else CPU).get(op.name) or PORTABLE.get(op.name)
