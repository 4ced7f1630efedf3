"""Gives a model's variables and tables their values, by following the graphs that TensorFlow would run to load it.

Only those graphs say which of a checkpoint's keys belongs to which variable.
"""

import functools
from pathlib import Path
from typing import Any

from opwire.errors import quote
from opwire.functions.function import Function
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import messages
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.builder import Evaluate, FunctionBuilder
from opwire_service.models.saved_model.checkpoint import Checkpoint
from opwire_service.models.saved_model.importer import Importer
from opwire_service.models.saved_model.lookup_tables import TableInitializers
from opwire_service.models.saved_model.nodes import TfNode, value_of
from opwire_service.models.saved_model.strings import constant_strings, string_constant
from opwire_service.models.saved_model.symbols import Computed, Constant, Symbol, Unusable, Variable
from opwire_service.models.saved_model.tensors import dtype_name, read_dtype
from opwire_service.models.saved_model.translations import Outputs

INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


def initialize(importer: Importer, meta_graph: Any, folder: Path, budget: Budget, evaluate: Evaluate) -> None:
    builder = FunctionBuilder(budget)
    checkpoint = functools.cache(lambda: Checkpoint(folder, budget))  # A model with no variables may have none.

    def restore(_: FunctionBuilder, node: TfNode) -> Outputs:
        keys, slices = constant_strings(node.input(1)), constant_strings(node.input(2))
        dtypes = node.typed_attr("dtypes", [])
        if keys is None or slices is None:
            raise ModelError(f"{node} does not list the keys that it restores")
        if not keys.size == slices.size == len(dtypes):
            raise ModelError(f"{node} does not have a slice and a dtype for each key")
        budget.grow_graph(len(dtypes))
        # The object graph is how Python rebuilds its objects. It is the only key of a model with no variables.
        return [
            string_constant() if key == b"_CHECKPOINTABLE_OBJECT_GRAPH" else _saved(checkpoint(), key, part, dtype)
            for key, part, dtype in zip(keys.items(), slices.items(), dtypes, strict=True)
        ]

    def assign(current: FunctionBuilder, node: TfNode) -> Outputs:
        variable, value = node.input(0), value_of(node.input(1))
        if current is not builder:
            value = Unusable(f"{node} sets a variable inside a loop or a branch, which is not supported")
        elif isinstance(value, Computed):
            value = Constant(value.dtype, functools.partial(_compute, evaluate, builder.finish([value])))
        if isinstance(variable, Variable):
            variable.value = value
        return [variable]

    tables = TableInitializers(builder, folder, budget, evaluate)
    importer.overrides = {"RestoreV2": restore, "AssignVariableOp": assign, "Assign": assign} | tables.translations()
    fed: dict[str, Symbol] = {asset.tensor_info.name: _asset_path(asset) for asset in _assets(meta_graph)}
    if (saver := meta_graph.saver_def).restore_op_name:
        importer.run(
            builder,
            fed | {saver.filename_tensor_name: string_constant(b"", shape=())},
            [_for_effects(saver.restore_op_name)],
        )
    importer.run(builder, fed, list(map(_for_effects, _init_ops(meta_graph))))
    importer.overrides = {}


def _saved(checkpoint: Checkpoint, key: bytes, part: bytes, wanted: str) -> Symbol:
    number = checkpoint.dtype_number(key)
    if dtype_name(number) != wanted:
        raise ModelError(f"the checkpoint's {key[:200]!r} is of {dtype_name(number)}, not {quote(wanted)}")
    if (dtype := read_dtype(number)) is None:
        return Unusable(f"the checkpoint's {key[:200]!r} is of {dtype_name(number)}, which is not supported")
    return Constant(dtype, functools.partial(checkpoint.read, key, part, dtype))


def _compute(evaluate: Evaluate, function: Function) -> Any:
    return evaluate(function)[0]


def _for_effects(name: str) -> str:
    return f"^{name.partition(':')[0]}"


def _init_ops(meta_graph: Any) -> list[str]:
    if INIT_SIGNATURE in meta_graph.signature_def:
        return [info.name for info in meta_graph.signature_def[INIT_SIGNATURE].outputs.values()]
    collections = meta_graph.collection_def
    return next((list(collections[key].node_list.value) for key in _INIT_COLLECTIONS if key in collections), [])


def _assets(meta_graph: Any) -> list[Any]:
    """Before TensorFlow 1.13 they were listed only in a collection."""
    if meta_graph.asset_file_def or "saved_model_assets" not in meta_graph.collection_def:
        return list(meta_graph.asset_file_def)
    packed = meta_graph.collection_def["saved_model_assets"].any_list.value
    return [messages.parse("AssetFile", item.value, "the list of assets") for item in packed]


def _asset_path(asset: Any) -> Constant:
    """Relative to the model's folder."""
    return string_constant(f"assets/{asset.filename}".encode(), shape=())
