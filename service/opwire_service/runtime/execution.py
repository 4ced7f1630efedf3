"""One op, from its arguments to its outputs. Single calls, graph nodes and /v2 all come through here."""

from typing import Any

import numpy as np

from opwire.errors import invalid, quote
from opwire.ops import Op
from opwire.ops.binding import bind, bind_alone
from opwire.schema.parameters import CsrArgument, SparseArgument
from opwire_service.kernels import cuda
from opwire_service.kernels.cpu import coordinates, csr_checks
from opwire_service.kernels.registry import CPU, GPU
from opwire_service.runtime.job import Job
from opwire_service.runtime.values import is_on_gpu

_AXIS_COST = 1 << 15


def devices_of(op: Op) -> list[str]:
    return ["cpu", "gpu"] if op.name in cuda.OPS else ["cpu"]


def run_op(job: Job, op: Op, tree: dict[str, Any], device: str, spare: list[Any] | None = None) -> dict[str, Any]:
    """`spare` are values that the op may overwrite. Tensors that came in `tree` itself always are."""
    if device not in ("auto", "cpu"):
        _require_gpu_kernel(op, device)
    arguments = bind(op, tree, job)
    has_gpu_input = job.has_gpu_values and any(is_on_gpu(arguments[name]) for name in op.operands)

    if device == "gpu" or (has_gpu_input and device == "auto" and op.name in cuda.OPS):
        with job.on_gpu() as work:
            outputs = GPU[op.name](work, **arguments | {name: work.admit(arguments[name]) for name in op.operands})
    else:
        for name, spec in op.operands.items():
            if has_gpu_input or spec.kind != "dense":
                arguments[name] = _admit_to_cpu(job, arguments[name])
        job.spare = [node for node in tree.values() if type(node) is np.ndarray] + (spare or [])
        outputs = CPU[op.name](job, **arguments)
        job.spare = ()
    return dict(zip(op.outputs, outputs if type(outputs) is tuple else (outputs,), strict=True))


def read_value(job: Job, node: Any, path: str, device: str) -> Any:
    """A value on its own, to be stored or to be a graph's input."""
    value = bind_alone(node, path, job)
    if device == "gpu":
        with job.on_gpu() as work:
            return work.admit(value)
    return value if device == "auto" and is_on_gpu(value) else _admit_to_cpu(job, value)


def _require_gpu_kernel(op: Op, device: str) -> None:
    if device != "gpu":
        raise invalid("device", f"= {quote(device)} must be one of: auto, cpu, gpu")
    if op.name not in cuda.OPS:
        raise invalid("device", f"= gpu, but {op.name} has no GPU kernel; use device=auto or device=cpu")


def _admit_to_cpu(job: Job, value: Any) -> Any:
    """The value in host memory, with its indices checked. No kernel follows an index that has not been through here."""
    if type(value) is list:
        return [_admit_to_cpu(job, item) for item in value]
    if type(value) is SparseArgument:
        job.expect(_AXIS_COST * value.dense_shape.size)
        value.indices, value.values = job.host(value.indices), job.host(value.values)
        return coordinates.check(job, value)
    return csr_checks.check(job, value) if type(value) is CsrArgument else job.host(value)
