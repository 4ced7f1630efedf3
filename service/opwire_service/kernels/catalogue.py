"""Which devices can run each op, and with which kernel."""

import importlib

from opwire.functions.requests import CSR_MATRIX
from opwire.ops import Op
from opwire_service.kernels import cpu, cuda  # noqa: F401 (importing the CPU's kernels registers them)
from opwire_service.kernels.registry import CPU, GPU, Kernel

for _kernels in (CPU, GPU):
    _kernels.implements(CSR_MATRIX)(lambda work, value: value)


def devices_of(op: Op) -> list[str]:
    return ["cpu", "gpu"] if op.name in cuda.OPS or op is CSR_MATRIX else ["cpu"]


def find_kernel(op: Op, device: str) -> Kernel | None:
    """None for an op that its `infer` computes. The GPU must have been opened."""
    if device == "gpu":
        importlib.import_module("opwire_service.kernels.cuda.workspace")
    return (GPU if device == "gpu" else CPU).get(op.name)
