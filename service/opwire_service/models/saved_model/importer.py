"""Walks a TensorFlow graph, inlining its function calls, and adds what its nodes compute to a Function."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from opwire.errors import InvalidArgumentError, quote
from opwire.values.tensors import BY_NAME, INTEGERS, STRING
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import control_flow
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.builder import FunctionBuilder
from opwire_service.models.saved_model.graphs import canonical, inputs_of, needed_nodes, node_of
from opwire_service.models.saved_model.library import Library
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError, UnusableInputError, graph_size, value_of
from opwire_service.models.saved_model.strings import read_strings
from opwire_service.models.saved_model.symbols import Constant, LookupTable, Symbol, Unusable, Variable, unusable_among
from opwire_service.models.saved_model.tensors import dtype_name, read_constant, read_dtype
from opwire_service.models.saved_model.translations import Outputs, Translation, find_translation

_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` by which TensorFlow means that a variable is shared with no other node."""
_WRITES = re.compile(
    r"Assign.*|(Resource)?(Scatter|Apply|SparseApply|CountUpTo).*|.*Assign"
    r"|LookupTable(Insert|Remove|Import).*|InitializeTable.*"
)
_TABLES = re.compile(r"(HashTable|MutableHashTable(OfTensors)?)(V2)?")
_RANDOM = re.compile(r"(?!Stateless).*(Random|TruncatedNormal|Multinomial|Rng).*")
_OLD_CONTROL_FLOW = re.compile(r"(Ref)?(Switch|Merge|Enter|Exit|NextIteration|LoopCond)")


class Importer:
    """One for each model. Its variables and constants are shared by the model's signatures."""

    def __init__(self, graph: Any, budget: Budget) -> None:
        self.overrides: Mapping[str, Translation] = {}
        """Ops that only the graphs which restore and initialize the model may use."""
        self._nodes = {node.name: node for node in graph.node}
        self._library, self._budget = Library(graph.library), budget
        self._variables: dict[tuple[str, str], Variable] = {}
        self._tables: dict[tuple[str, str], LookupTable] = {}
        self._constants: dict[tuple[str, str], Symbol] = {}
        self._calls: list[str] = []

    def node(self, reference: str) -> Any:
        """Of the main graph; None if there is none."""
        return self._nodes.get(node_of(reference))

    def run(self, builder: FunctionBuilder, fed: Mapping[str, Symbol], wanted: Sequence[str]) -> list[Symbol]:
        """Imports what some tensors of the main graph need. `^node` is wanted only for its effects, and gives none."""
        return self._walk(builder, self._nodes, {canonical(name): symbol for name, symbol in fed.items()}, wanted)

    def _call(self, name: str, builder: FunctionBuilder, arguments: Sequence[Symbol]) -> list[Symbol]:
        """Inlines a library function."""
        self._budget.require_graph_room(self._library.inlined_size(name, len(self._calls)))
        function = self._library[name]
        if len(function.parameters) != len(arguments):
            raise ModelError(
                f"the function {quote(name)} takes {len(function.parameters)} inputs, but gets {len(arguments)}"
            )
        self._budget.grow_graph(len(arguments) + len(function.wanted))
        self._calls.append(name)
        try:
            fed = dict(zip(function.parameters, arguments, strict=True))
            return self._walk(builder, function.nodes, fed, function.wanted)
        finally:
            self._calls.pop()

    def _walk(
        self, builder: FunctionBuilder, nodes: Mapping[str, Any], fed: Mapping[str, Symbol], wanted: Sequence[str]
    ) -> list[Symbol]:
        results: dict[str, Outputs | Unusable] = {}

        def resolve(references: Sequence[str]) -> list[Symbol]:
            # A node that is wanted for its effects, and that we cannot run, stops the signature whatever its outputs.
            builder.effects += unusable_among(results.get(name[1:]) for name in references if name[:1] == "^")
            data = [canonical(name) for name in references if name[:1] != "^"]
            return [fed[name] if name in fed else _output(results[node_of(name)], name) for name in data]

        for proto in needed_nodes(nodes, wanted, fed):
            self._budget.grow_graph(graph_size(proto))
            results[proto.name] = self._import_node(builder, TfNode(proto, resolve(inputs_of(proto))))
        return resolve(wanted)

    def _import_node(self, builder: FunctionBuilder, node: TfNode) -> Outputs | Unusable:
        try:
            return self._translate(builder, node)
        except UnusableInputError:
            problem = None
        except UnsupportedError as error:
            problem = f"{node} {error}"
        except InvalidArgumentError as error:
            problem = f"{node}: {error.detail}"
        return Unusable(problem, unusable_among(node.inputs))

    def _translate(self, builder: FunctionBuilder, node: TfNode) -> Outputs | Unusable:
        op = node.proto.op
        if not _WRITES.fullmatch(op) and op != "IsVariableInitialized":
            node.inputs = [value_of(x) if isinstance(x, Variable) and x.is_reference else x for x in node.inputs]
        if op in self._library:
            return self._call_by_name(builder, node)
        if translation := self.overrides.get(op) or find_translation(op):
            return translation(builder, node)
        match op:
            case "Const":
                return [self._constant(node)]
            case "VarHandleOp" | "VariableV2" | "Variable":
                return [self._variable(node)]
            case _ if _TABLES.fullmatch(op):
                return [self._table(node)]
            case "PartitionedCall" | "StatefulPartitionedCall":
                return self._call(node.function_name("f"), builder, node.inputs)
            case "While" | "StatelessWhile":
                return control_flow.import_while(self._call, builder, node)
            case "If" | "StatelessIf":
                return control_flow.import_if(self._call, builder, node)
            case "Case" | "StatelessCase":
                return control_flow.import_case(self._call, builder, node)
        return self._refuse(builder, node)

    def _call_by_name(self, builder: FunctionBuilder, node: TfNode) -> Outputs:
        """A call as TensorFlow 1 writes it, with the function as the node's op."""
        results = self._call(node.proto.op, builder, node.inputs)
        names = self._library[node.proto.op].result_names
        return {name: [result] for name, result in zip(names, results, strict=True)}

    def _variable(self, node: TfNode) -> Variable:
        key = _, name = _resource_key(node)
        return self._variables.setdefault(key, Variable(name, is_reference=node.proto.op != "VarHandleOp"))

    def _table(self, node: TfNode) -> LookupTable:
        key = _, name = _resource_key(node)
        key_dtype, value_dtype = (BY_NAME.get(node.typed_attr(attr, "")) for attr in ("key_dtype", "value_dtype"))
        if key_dtype is None or value_dtype is None or key_dtype not in (*INTEGERS, STRING):
            raise UnsupportedError("is supported only with integers or strings as keys, and tensors as values")
        value_shape, is_mutable = tuple(node.typed_attr("value_shape", [])), node.proto.op.startswith("Mutable")
        return self._tables.setdefault(key, LookupTable(name, key_dtype, value_dtype, value_shape, is_mutable))

    def _constant(self, node: TfNode) -> Symbol:
        """One for each node, however often its function is called."""
        key = self._calls[-1] if self._calls else "", node.name
        if key not in self._constants:
            self._constants[key] = self._new_constant(node)
        return self._constants[key]

    def _new_constant(self, node: TfNode) -> Symbol:
        tensor = node.proto.attr["value"].tensor
        if (dtype := read_dtype(tensor.dtype)) is None:
            return Unusable(f"{node} is of {dtype_name(tensor.dtype)}, which is not supported")
        if dtype is STRING:
            return Constant(dtype, functools.partial(read_strings, tensor, self._budget, str(node)))
        return Constant(dtype, functools.partial(read_constant, tensor, dtype, self._budget, str(node)))

    def _refuse(self, builder: FunctionBuilder, node: TfNode) -> Unusable:
        op, variables = node.proto.op, [symbol for symbol in node.inputs if isinstance(symbol, Variable)]
        tables = [symbol for symbol in node.inputs if isinstance(symbol, LookupTable)]
        if is_write := bool(_WRITES.fullmatch(op)):
            targets = [*(f"the variable {quote(variable.name)}" for variable in variables), *map(str, tables)]
            target = targets[0] if targets else "the model's state"
            reason = f"writes to {target}, and a served model is read-only"
        elif _RANDOM.fullmatch(op):
            reason = "draws random numbers, which a served model may not"
        elif _OLD_CONTROL_FLOW.fullmatch(op):
            reason = "is TensorFlow 1's control flow; export after tf.compat.v1.enable_control_flow_v2()"
        elif op.startswith(("TensorList", "TensorArray", "EmptyTensorList")):
            reason = "has an op that is not supported; it comes of tf.TensorArray, tf.map_fn or a recurrent layer"
        else:
            reason = "has an op that is not supported"
        refusal = Unusable(f"{node} {reason}", unusable_among(node.inputs))
        if is_write:
            builder.effects.append(refusal)
        if self.overrides:  # It may have been meant to give these their values.
            for variable in variables:
                variable.value = refusal
            for table in tables:
                table.entries = refusal
        return refusal


def _resource_key(node: TfNode) -> tuple[str, str]:
    """Nodes that have the same container and `shared_name` are one variable or table."""
    shared_name = node.typed_attr("shared_name", "")
    return node.typed_attr("container", ""), node.name if shared_name in ("", _ANONYMOUS) else shared_name


def _output(outputs: Outputs | Unusable, reference: str) -> Symbol:
    if isinstance(outputs, Unusable):
        return outputs
    _, *name, index = reference.split(":")
    if isinstance(outputs, dict):
        outputs = outputs.get(name[0], []) if name else [symbol for group in outputs.values() for symbol in group]
    if not (index.isascii() and index.isdecimal() and len(index) < 10 and int(index) < len(outputs)):
        raise ModelError(f"the graph refers to {quote(reference)}, which is no output of that node")
    return outputs[int(index)]
