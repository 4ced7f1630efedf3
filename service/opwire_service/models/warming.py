"""Plans a model's signatures and compiles their kernels before the first caller has to wait for that."""

import contextlib

import numpy as np

from opwire.errors import OpwireError
from opwire.values.tensors import INT64, Array
from opwire_service.models.model import Model, Signature
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import Task, finish

_MOST_SECONDS = 30
"""For a whole model. A loop that waits to converge may never end on made-up inputs."""


def warm_up(model: Model, runtime: Runtime, cancellation: Cancellation) -> None:
    """Made-up inputs may be ones that the model refuses. It is then planned, and warm up to the node that did."""
    cancellation.restart()
    cancellation.limit_to(_MOST_SECONDS)
    task = Task(cancellation)
    for signature in model.signatures.values():
        work = runtime.workspace(task)
        with contextlib.suppress(OpwireError), contextlib.closing(work.account):
            inputs = {name: _made_up(signature, name) for name in signature.inputs}
            finish(runtime.run(work, signature.bind(inputs, runtime.find_value), "auto"))


def _made_up(signature: Signature, name: str) -> Array:
    """A batch of one, of zeros. The parts of a sparse or ragged value describe one entry."""
    wanted = signature.inputs[name]
    shape = tuple(1 if size is None else size for size in wanted.shape or ())
    whole, _, position = name.rpartition("_")
    if whole in signature.inputs and wanted.dtype == INT64 and len(shape) == 1:
        is_sparse = f"{whole}_2" in signature.inputs and signature.inputs[whole].dtype == INT64
        if is_sparse and position == "2":
            return np.ones(shape, INT64)
        if not is_sparse:
            return np.arange(2, dtype=INT64)
    return np.zeros(shape, wanted.dtype)
