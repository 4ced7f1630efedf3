"""One op, from its arguments to its outputs. Single calls, graph nodes and /v2 all come through here."""

from typing import Any

import numpy as np

from opwire.errors import invalid
from opwire.ops import Op
from opwire.ops.binding import bind, bind_alone
from opwire.ops.parameters import CsrArgument, SparseArgument
from opwire_service.kernels.cpu import coordinates, csr_checks
from opwire_service.kernels.registry import CPU
from opwire_service.runtime.job import Job


def devices_of(op: Op) -> list[str]:
    return ["cpu"]


def run_op(job: Job, op: Op, tree: dict[str, Any], device: str, spare: list[Any] | None = None) -> dict[str, Any]:
    """`spare` are values that the op may overwrite. Tensors that came in `tree` itself always are."""
    if device == "gpu":
        raise invalid("device", "= gpu, but this server has no GPU")
    arguments = bind(op, tree, job)
    for name, spec in op.operands.items():
        if spec.kind != "dense":
            arguments[name] = _checked(job, arguments[name])
    job.spare = [node for node in tree.values() if type(node) is np.ndarray] + (spare or [])
    outputs = CPU[op.name](job, **arguments)
    job.spare = ()
    return dict(zip(op.outputs, outputs if type(outputs) is tuple else (outputs,), strict=True))


def read_value(job: Job, node: Any, path: str, device: str) -> Any:
    """A value on its own, to be stored or to be a graph's input."""
    if device == "gpu":
        raise invalid("device", "= gpu, but this server has no GPU")
    return _checked(job, bind_alone(node, path, job))


def _checked(job: Job, value: Any) -> Any:
    """No kernel follows an index that has not been through here."""
    if type(value) is list:
        return [_checked(job, item) for item in value]
    if type(value) is SparseArgument:
        return coordinates.check(job, value)
    return csr_checks.check(job, value) if type(value) is CsrArgument else value
