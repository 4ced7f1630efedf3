"""Walks a TensorFlow graph, inlining its function calls, and adds what its nodes compute to a Function."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opwire.errors import InvalidArgumentError, quote
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import control_flow
from opwire_service.models.saved_model.builder import FunctionBuilder
from opwire_service.models.saved_model.graphs import canonical, inputs_of, needed_nodes, node_of
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError, UnusableInputError
from opwire_service.models.saved_model.symbols import Constant, Strings, Symbol, Unusable, Variable, unusable_among
from opwire_service.models.saved_model.tensors import (
    STRING,
    Allocate,
    dtype_name,
    read_constant,
    read_dtype,
    read_strings,
)
from opwire_service.models.saved_model.translations import Outputs, Translation, find_translation

MAX_NODES = 300_000
"""Of a whole model once its calls are inlined."""
MAX_CALL_DEPTH = 48

_WRITES = re.compile(
    r"Assign.*|(Resource)?(Scatter|Apply|SparseApply|CountUpTo).*|.*Assign|LookupTable(Insert|Remove).*"
)
_RANDOM = re.compile(r"(?!Stateless).*(Random|TruncatedNormal|Multinomial|Rng).*")
_OLD_CONTROL_FLOW = re.compile(r"(Ref)?(Switch|Merge|Enter|Exit|NextIteration|LoopCond)")


class Importer:
    """One for each model. Its variables and constants are shared by the model's signatures."""

    def __init__(self, graph: Any, allocate: Allocate, check_cancelled: Callable[[], None]) -> None:
        self.overrides: Mapping[str, Translation] = {}
        """Ops that only the graphs which restore and initialize the model may use."""
        self._nodes = {node.name: node for node in graph.node}
        self._functions = {function.signature.name: function for function in graph.library.function}
        self._allocate, self._check_cancelled = allocate, check_cancelled
        self._variables: dict[str, Variable] = {}
        self._constants: dict[tuple[str, str], Symbol] = {}
        self._calls: list[str] = []
        self._inlined_sizes: dict[str, int] = {}
        self._nodes_left = MAX_NODES

    def node(self, reference: str) -> Any:
        """Of the main graph; None if there is none."""
        return self._nodes.get(node_of(reference))

    def run(self, builder: FunctionBuilder, fed: Mapping[str, Symbol], wanted: Sequence[str]) -> list[Symbol]:
        """Imports what some tensors of the main graph need. `^node` is wanted only for its effects, and gives none."""
        return self._walk(builder, self._nodes, {canonical(name): symbol for name, symbol in fed.items()}, wanted)

    def call(self, builder: FunctionBuilder, name: str, arguments: Sequence[Symbol]) -> list[Symbol]:
        """Inlines a library function."""
        if self._inlined_size(name, 0) > self._nodes_left:
            raise _too_many_nodes()
        function = self._functions[name]
        parameters = [canonical(parameter.name) for parameter in function.signature.input_arg]
        if len(parameters) != len(arguments):
            raise ModelError(f"the function {quote(name)} takes {len(parameters)} inputs, but gets {len(arguments)}")
        wanted = [f"^{node}" for node in sorted(function.control_ret.values())]
        wanted += [function.ret.get(result.name, "") for result in function.signature.output_arg]
        nodes = {node.name: node for node in function.node_def}
        self._calls.append(name)
        try:
            return self._walk(builder, nodes, dict(zip(parameters, arguments, strict=True)), wanted)
        finally:
            self._calls.pop()

    def _inlined_size(self, name: str, depth: int) -> int:
        """Known before any inlining, since a few functions that each call the next twice make billions of nodes."""
        if name not in self._functions:
            raise ModelError(f"the graph calls the function {quote(name)}, which it does not have")
        if depth + len(self._calls) > MAX_CALL_DEPTH:
            raise ModelError(f"the function {quote(name)} calls itself, or calls nest more than {MAX_CALL_DEPTH} deep")
        if name not in self._inlined_sizes:
            nodes = self._functions[name].node_def
            callees = [node.op for node in nodes if node.op in self._functions]
            callees += [
                attr.func.name for node in nodes for attr in node.attr.values() if attr.func.name in self._functions
            ]
            self._inlined_sizes[name] = len(nodes) + sum(self._inlined_size(callee, depth + 1) for callee in callees)
        return self._inlined_sizes[name]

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
            self._check_cancelled()
            self._nodes_left -= 1
            if self._nodes_left < 0:
                raise _too_many_nodes()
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
        if op in self._functions:
            return self._call_by_name(builder, node)
        if translation := self.overrides.get(op) or find_translation(op):
            return translation(builder, node)
        match op:
            case "Const":
                key = self._calls[-1] if self._calls else "", node.name
                return [self._constants.setdefault(key, self._constants.get(key) or self._constant(node))]
            case "VarHandleOp" | "VariableV2" | "Variable":
                name = node.typed_attr("shared_name", "") or node.name
                return [self._variables.setdefault(f"{node.attr('container', '')}/{name}", Variable(name))]
            case "PartitionedCall" | "StatefulPartitionedCall":
                return self.call(builder, node.function_name("f"), node.inputs)
            case "While" | "StatelessWhile":
                return control_flow.import_while(self.call, builder, node)
            case "If" | "StatelessIf":
                return control_flow.import_if(self.call, builder, node)
        return self._refuse(builder, node)

    def _call_by_name(self, builder: FunctionBuilder, node: TfNode) -> Outputs:
        """A call as TensorFlow 1 writes it, with the function as the node's op."""
        results = self.call(builder, node.proto.op, node.inputs)
        names = [result.name for result in self._functions[node.proto.op].signature.output_arg]
        return {name: [result] for name, result in zip(names, results, strict=False)}

    def _constant(self, node: TfNode) -> Symbol:
        tensor = node.proto.attr["value"].tensor
        if tensor.dtype == STRING:
            return Strings(read_strings(tensor, str(node)))
        if (dtype := read_dtype(tensor.dtype)) is None:
            return Unusable(f"{node} is of {dtype_name(tensor.dtype)}, which is not supported")
        return Constant(dtype, functools.partial(read_constant, tensor, dtype, self._allocate, str(node)))

    def _refuse(self, builder: FunctionBuilder, node: TfNode) -> Unusable:
        op, variables = node.proto.op, [symbol for symbol in node.inputs if isinstance(symbol, Variable)]
        if is_write := bool(_WRITES.fullmatch(op)):
            target = f"the variable {quote(variables[0].name)}" if variables else "the model's state"
            reason = f"writes to {target}, and a served model is read-only"
        elif _RANDOM.fullmatch(op):
            reason = "draws random numbers, which a served model may not"
        elif _OLD_CONTROL_FLOW.fullmatch(op):
            reason = "is TensorFlow 1's control flow; export after tf.compat.v1.enable_control_flow_v2()"
        else:
            reason = "has an op that is not supported"
        refusal = Unusable(f"{node} {reason}", unusable_among(node.inputs))
        if is_write:
            builder.effects.append(refusal)
        if self.overrides:  # It may have been meant to give these their values.
            for variable in variables:
                variable.value = refusal
        return refusal


def _output(outputs: Outputs | Unusable, reference: str) -> Symbol:
    if isinstance(outputs, Unusable):
        return outputs
    _, *name, index = reference.split(":")
    if isinstance(outputs, dict):
        outputs = outputs.get(name[0], []) if name else [symbol for group in outputs.values() for symbol in group]
    if not (index.isascii() and index.isdecimal() and len(index) < 10 and int(index) < len(outputs)):
        raise ModelError(f"the graph refers to {quote(reference)}, which is no output of that node")
    return outputs[int(index)]


def _too_many_nodes() -> ModelError:
    return ModelError(f"the model has more than {MAX_NODES:,} nodes once its function calls are inlined")
