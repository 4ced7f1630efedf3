"""From a SavedModel's folder to a Model."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opwire.errors import quote
from opwire.values.tensors import MAX_RANK, Array
from opwire_service.models.model import Model, ModelError, Signature, TensorType
from opwire_service.models.saved_model import messages
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.builder import Evaluate, FunctionBuilder
from opwire_service.models.saved_model.graphs import canonical
from opwire_service.models.saved_model.importer import Importer
from opwire_service.models.saved_model.initialization import initialize
from opwire_service.models.saved_model.nodes import value_of
from opwire_service.models.saved_model.symbols import (
    Computed,
    Constant,
    Symbol,
    Tensor,
    Unusable,
    list_problems,
    unusable_among,
)
from opwire_service.models.saved_model.tensors import dtype_name, read_dtype, read_partial_shape

FILE_NAME = "saved_model.pb"
_INT64 = 9


class _Port(NamedTuple):
    """An input or an output of a signature."""

    tensor: str
    dtype: int
    shape: tuple[int | None, ...] | None


def load_saved_model(folder: Path, budget: Budget, evaluate: Evaluate) -> Model:
    """Raises ModelError for damaged files. A signature that cannot run is listed in the model's `refused`."""
    meta_graph = _serving_graph(budget.read_file(folder, FILE_NAME))
    importer = Importer(meta_graph.graph_def, budget)
    initialize(importer, meta_graph, folder, budget, evaluate)
    signatures, refused = {}, {}
    for name in sorted(meta_graph.signature_def):
        if not name.startswith("__saved_model_"):  # Those are for loading and training.
            imported = _import_signature(importer, budget, meta_graph.signature_def[name])
            if isinstance(imported, Signature):
                signatures[name] = imported
            else:
                refused[name] = imported
    if not (signatures or refused):
        raise ModelError("the SavedModel has no signature; export it with `signatures=...`")
    return Model(signatures, refused)


def _serving_graph(data: bytes) -> Any:
    graphs = messages.parse("SavedModel", data, FILE_NAME).meta_graphs
    # The plainest, since one with more tags is for a GPU or a TPU.
    serving = [graph for graph in graphs if "serve" in graph.meta_info_def.tags]
    if not serving:
        tags = [list(graph.meta_info_def.tags) for graph in graphs]
        raise ModelError(f"{FILE_NAME} has no graph with the tag 'serve'; its graphs' tags are {quote(tags)}")
    return min(serving, key=lambda graph: len(graph.meta_info_def.tags))


def _import_signature(importer: Importer, budget: Budget, definition: Any) -> Signature | list[str]:
    """The signature, or everything that stops it from running."""
    builder = FunctionBuilder(budget)
    inputs, outputs = _ports(definition.inputs), _ports(definition.outputs)
    input_types, fed = {}, dict[str, Symbol]()
    for name, port in inputs.items():
        if (dtype := read_dtype(port.dtype)) is None:
            fed[port.tensor] = refusal = Unusable(
                f"the input {quote(name)} is of {dtype_name(port.dtype)}, which is not supported"
            )
            builder.effects.append(refusal)
        else:
            input_types[name], fed[port.tensor] = TensorType(dtype, port.shape), builder.add_input(dtype)

    symbols = importer.run(builder, fed, [port.tensor for port in outputs.values()])
    results = {name: _checked_output(name, outputs[name], x) for name, x in zip(outputs, symbols, strict=True)}
    tensors = {name: result for name, result in results.items() if not isinstance(result, Unusable)}
    unusable = unusable_among(results.values())
    if unusable or builder.effects:
        return list_problems(unusable + builder.effects)
    return Signature(
        input_types,
        {name: TensorType(tensor.dtype, outputs[name].shape) for name, tensor in tensors.items()},
        builder.finish(list(tensors.values())),
        dict(_defaults(importer, budget, inputs)),
        method_name=definition.method_name,
    )


def _checked_output(name: str, port: _Port, symbol: Symbol) -> Tensor | Unusable:
    value = value_of(symbol)
    if isinstance(value, Unusable):
        return value
    if not isinstance(value, Computed | Constant):
        return Unusable(f"the output {quote(name)} is not a tensor")
    if port.dtype and value.dtype.name != dtype_name(port.dtype):  # The oldest exports may give no dtype.
        return Unusable(f"the output {quote(name)} is declared as {dtype_name(port.dtype)}, but is {value.dtype}")
    return value


def _defaults(importer: Importer, budget: Budget, inputs: Mapping[str, _Port]) -> Iterator[tuple[str, Array]]:
    for name, port in inputs.items():
        if (node := importer.node(port.tensor)) and node.op == "PlaceholderWithDefault":
            (default,) = importer.run(FunctionBuilder(budget), {}, [port.tensor])
            if isinstance(default, Constant) and default.dtype == read_dtype(port.dtype):
                yield name, default.array


def _ports(infos: Mapping[str, Any]) -> dict[str, _Port]:
    """A sparse or ragged value `x` is its parts `x`, `x_1` and so on, as TensorFlow 2 names those of an input."""
    ports = {}
    for name in sorted(infos):
        for position, port in enumerate(_parts(infos[name])):
            key = f"{name}_{position}" if position else name
            if key in ports or port.tensor.startswith("^"):
                raise ModelError(f"a signature has two tensors named {quote(key)}, or one that is no tensor")
            if len(port.shape or ()) > MAX_RANK:
                raise ModelError(f"a signature's tensor {quote(key)} has a rank above {MAX_RANK}")
            ports[key] = port._replace(tensor=canonical(port.tensor))
    return ports


def _parts(info: Any) -> list[_Port]:
    if info.HasField("composite_tensor"):
        return [port for component in info.composite_tensor.components for port in _parts(component)]
    if info.HasField("coo_sparse"):
        sparse, rank = info.coo_sparse, len(info.tensor_shape.dim) or None
        return [
            _Port(sparse.indices_tensor_name, _INT64, (None, rank)),
            _Port(sparse.values_tensor_name, info.dtype, (None,)),
            _Port(sparse.dense_shape_tensor_name, _INT64, (rank,)),
        ]
    # The oldest exports give no shape at all, which is not to be taken for a scalar's.
    return [
        _Port(info.name, info.dtype, read_partial_shape(info.tensor_shape) if info.HasField("tensor_shape") else None)
    ]
