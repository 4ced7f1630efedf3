"""Plans a model's signatures and compiles their kernels before the first caller has to wait for that."""

import contextlib
import math
from typing import Any

import numpy as np

from opwire.errors import OpwireError
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT32, INT64, STRING, Array, DType, Shape, count_bytes
from opwire_service.models.model import Model, Signature, TensorType
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import Task, finish

_MAX_SECONDS = 30
"""For a whole model. A loop that waits to converge may never end on made-up inputs."""


@np.errstate(all="ignore")  # Zeros often give 0 / 0, and the loading thread has NumPy's default of warning.
def warm_up(model: Model, runtime: Runtime, cancellation: Cancellation) -> None:
    """A model may refuse the made-up inputs. It is still planned, and compiled as far as the node that refused."""
    cancellation.restart()
    cancellation.limit_to(_MAX_SECONDS)
    task = Task(cancellation)
    for signature in model.signatures.values():
        work = runtime.model_workspace(task)
        with contextlib.suppress(OpwireError), contextlib.closing(work.account):
            for name, wanted in signature.inputs.items():
                if wanted.kind == "dense":
                    work.require_room(count_bytes(_smallest_shape(wanted), wanted.dtype, name))
            inputs = {name: made_up_input(signature, name) for name in signature.inputs}
            finish(runtime.run(work, signature.bind(inputs, runtime.find_value), "auto"))


def made_up_input(signature: Signature, name: str) -> Any:
    """A batch of one, of zeros or empty strings. The parts of a sparse or ragged value describe one entry."""
    wanted = signature.inputs[name]
    shape = _smallest_shape(wanted)
    if wanted.kind == "csr":
        return _empty_matrix(shape or (1, 1), wanted.dtype)
    whole, _, position = name.rpartition("_")
    if whole in signature.inputs and wanted.dtype == INT64 and len(shape) == 1:
        is_sparse = f"{whole}_2" in signature.inputs and signature.inputs[whole].dtype == INT64
        if is_sparse and position == "2":
            return np.ones(shape, INT64)
        if not is_sparse:
            return np.arange(2, dtype=INT64)
    if wanted.dtype is STRING:
        return StringTensor.from_ends(np.empty(0, np.uint8), np.zeros(shape, INT64))
    return np.zeros(shape, wanted.dtype)


def _smallest_shape(wanted: TensorType) -> Shape:
    return tuple(1 if size is None else size for size in wanted.shape or ())


def _empty_matrix(shape: Shape, dtype: DType) -> dict[str, Array]:
    matrices = math.prod(shape[:-2])
    return {
        "dense_shape": np.array(shape, INT64),
        "batch_pointers": np.zeros(matrices + 1, INT32),
        "row_pointers": np.zeros(matrices * (shape[-2] + 1), INT32),
        "col_indices": np.zeros(0, INT32),
        "values": np.zeros(0, dtype),
    }
