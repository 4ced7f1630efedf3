"""From a model.safetensors to a Model."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opwire.errors import InvalidArgumentError, MalformedRequestError, NotFoundError, quote
from opwire.functions import file
from opwire.functions.arguments import BodyTensor, Shared, is_csr, read_tensor
from opwire.functions.requests import Invocation, read_graph, read_put
from opwire.ops import CATALOGUE
from opwire.schema.registry import CONTROL_FLOW
from opwire.values.checkpoints import Checkpoint
from opwire.values.literals import Literal
from opwire.values.strings import StringTensor
from opwire.values.tensors import BY_NAME, UINT8, Array
from opwire.wire import safetensors
from opwire.wire.trees import Allocate
from opwire_service.models.files import open_inside
from opwire_service.models.model import DEFAULT_SIGNATURE, Model, ModelError, Signature, TensorType
from opwire_service.planner.cache import BoundedCache

Run = Callable[[Invocation], list[Any]]

_NO_CACHE = BoundedCache(0)


def load_saved_graph(folder: Path, allocate: Allocate, run: Run, checkpoint: Checkpoint) -> Model:
    try:
        saved = file.read(_read_whole(folder, allocate), allocate, checkpoint)
        if problems := list(_unknown_ops(saved.nodes, "")):
            return Model({}, {DEFAULT_SIGNATURE: problems})
        return Model({DEFAULT_SIGNATURE: _signature(saved, run)})
    except (InvalidArgumentError, MalformedRequestError, NotFoundError) as error:
        raise ModelError(f"{file.FILE_NAME} cannot be read: {error}") from None


def _read_whole(folder: Path, allocate: Allocate) -> Array:
    """Copied, never mapped, so that a loaded model does not depend on its file; and shifted to align its tensors."""
    with open_inside(folder, file.FILE_NAME) as stream:
        shift = -(8 + safetensors.header_length(stream.read(8))) % safetensors.ALIGNMENT
        content = allocate((shift + stream.seek(0, 2),), UINT8)[shift:]
        stream.seek(0)
        return content[: stream.readinto(content.data)]  # type: ignore[attr-defined]


def _unknown_ops(nodes: Any, prefix: str) -> Iterator[str]:
    """A file may have been saved with a plug-in, or by a later release."""
    for node in nodes if isinstance(nodes, list) else ():
        match node:
            case {"name": str(name), "op": str(op), "args": dict(args)} if op in CONTROL_FLOW:
                for key, function in args.items():
                    if isinstance(function, dict):
                        yield from _unknown_ops(function.get("nodes"), f"{prefix}{name}/{key}/")
            case {"name": str(name), "op": str(op)} if op not in CATALOGUE:
                yield f"node {quote(prefix + name)} has the op {quote(op)}, which this server lacks; is it a plug-in's?"


def _signature(saved: file.SavedGraph, run: Run) -> Signature:
    names = [*(port.path for port in saved.inputs.values()), *saved.constants]
    tree = {
        "inputs": {name: BodyTensor(name) for name in names},
        "nodes": saved.nodes,
        "outputs": [port.path for port in saved.outputs.values()],
    }
    function = read_graph(tree, _NO_CACHE).function
    if len(function.inputs) != len(names):
        raise InvalidArgumentError("two of its inputs and constants have one name, or a node holds a ref")
    constants = [_constant(name, value, run) for name, value in saved.constants.items()]
    return Signature(_types(saved.inputs), _types(saved.outputs), function, constants=constants)


def _constant(name: str, value: Any, run: Run) -> Shared | Literal:
    if is_csr(value):  # Checked once, here.
        return Shared(run(read_put({"value": value}, _NO_CACHE)._replace(kept=0))[0])
    constant = read_tensor(value, f"constants.{name}")
    if not isinstance(constant, np.ndarray | StringTensor | Literal):
        raise InvalidArgumentError(f"the constant {quote(name)} is not a tensor")
    return constant if isinstance(constant, Literal) else Shared(constant)


def _types(ports: Mapping[str, file.Port]) -> dict[str, TensorType]:
    return {
        name: TensorType(BY_NAME[port.dtype], None if port.shape is None else tuple(port.shape), port.kind)
        for name, port in ports.items()
    }
