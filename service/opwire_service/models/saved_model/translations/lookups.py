"""Nodes that read lookup tables, and the older form of parsing."""

from opwire.ops import find, internal
from opwire.values.tensors import INT64
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import FunctionBuilder, typed
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError, UnusableInputError
from opwire_service.models.saved_model.strings import string_constant
from opwire_service.models.saved_model.symbols import Entries, LookupTable, Unusable
from opwire_service.models.saved_model.translations.registry import Ops, Outputs, outputs_by_name, translates


@translates("LookupTableFind", "LookupTableFindV2")
def _find(builder: FunctionBuilder, node: TfNode) -> Outputs:
    table, entries = _table(node)
    keys, default = node.tensor(1), node.tensor(2)
    if (keys.dtype, default.dtype) != (table.key_dtype, table.value_dtype):
        raise ModelError(f"{node} does not have keys and a default of the dtypes of {table}")
    inputs = entries.slots, entries.keys, entries.values, Ops(builder, node).cast(keys, entries.keys.dtype), default
    op = internal.TableLookup
    return builder.add_op(node.name, op, dict(zip(op.inputs, inputs, strict=True)), {})


@translates("LookupTableSize", "LookupTableSizeV2")
def _size(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return [typed(_table(node)[1].size, INT64)]


def _table(node: TfNode) -> tuple[LookupTable, Entries]:
    table = node.input(0)
    if isinstance(table, LookupTable):
        if callable(table.entries):
            return table, table.entries()
        table = node.inputs[0] = table.entries or Unusable(f"{table} is neither restored nor initialized")
    if isinstance(table, Unusable):
        raise UnusableInputError
    raise UnsupportedError("takes no table")


@translates("ParseExample")
def _parse_example(builder: FunctionBuilder, node: TfNode) -> Outputs:
    """It has an input for each key, and no ragged features."""
    ops, (serialized, names) = Ops(builder, node), (node.tensor(0), node.tensor(1))
    sparse, dense, rest = node.typed_attr("Nsparse", 0), node.typed_attr("Ndense", 0), node.tensors()[2:]
    if min(sparse, dense) < 0 or len(rest) != sparse + 2 * dense:
        raise ModelError(f"{node} has {len(node.inputs)} inputs, which is not what its op takes")
    keys = [ops.Pack(group) if group else string_constant() for group in (rest[:sparse], rest[sparse:][:dense], [])]
    op = find("ParseExampleV2")
    attrs = {name: node.attr(name, []) for name in ("sparse_types", "dense_shapes")}
    attrs |= {"num_sparse": sparse, "ragged_value_types": [], "ragged_split_types": []}
    inputs = dict(zip(op.inputs, (serialized, names, *keys, rest[sparse + dense :]), strict=True))
    return outputs_by_name(op, builder.add_op(node.name, op, inputs, attrs))
