"""TensorFlow's While and If as ours. Only tensors pass through those; a variable is resolved as they are imported."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from opwire.functions.function import IfNode, Source, WhileNode
from opwire.ops import find
from opwire.values.tensors import BOOL
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import FunctionBuilder, scalar, source
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError
from opwire_service.models.saved_model.symbols import Computed, Constant, Symbol, Tensor, Unusable, unusable_among

Call: TypeAlias = Callable[[FunctionBuilder, str, Sequence[Symbol]], list[Symbol]]
"""Inlines a library function."""


def import_while(call: Call, builder: FunctionBuilder, node: TfNode) -> list[Symbol] | Unusable:
    carried = {at: symbol for at, symbol in enumerate(node.inputs) if isinstance(symbol, Computed | Constant)}
    cond, conditions = _inner(call, builder, node.function_name("cond"), node.inputs, carried)
    body, results = _inner(call, builder, node.function_name("body"), node.inputs, carried)
    if len(conditions) != 1 or len(results) != len(node.inputs):
        raise ModelError(f"{node} has a cond or a body with the wrong number of results")
    if causes := unusable_among([*conditions, *results, *node.inputs]):
        return Unusable(None, causes)
    if any(at not in carried and result is not node.inputs[at] for at, result in enumerate(results)):
        raise UnsupportedError("changes a loop variable that is not a tensor of numbers")

    condition = _as_bool(cond, node, _as_tensor(conditions[0]))
    body_function = body.finish([_as_tensor(results[at]) for at in carried])
    loop = WhileNode(builder.unique_name(node.name), _sources(carried), cond.finish([condition]), body_function)
    outputs = builder.add_node(loop, [tensor.dtype for tensor in carried.values()])
    if cond.checks or body.checks:
        builder.checks += [output.path for output in outputs[:1]]
    computed = dict(zip(carried, outputs, strict=True))
    return [computed.get(at, symbol) for at, symbol in enumerate(node.inputs)]


def import_if(call: Call, builder: FunctionBuilder, node: TfNode) -> list[Symbol]:
    condition, arguments = _as_bool(builder, node, node.tensor(0)), node.inputs[1:]
    # A constant goes straight into the branches, where the planner can fold it.
    passed = {at: symbol for at, symbol in enumerate(arguments) if isinstance(symbol, Computed)}
    then_branch, if_true = _inner(call, builder, node.function_name("then_branch"), arguments, passed)
    else_branch, if_false = _inner(call, builder, node.function_name("else_branch"), arguments, passed)
    if len(if_true) != len(if_false):
        raise ModelError(f"{node} has branches with different numbers of results")
    pairs = {
        at: (first, second)
        for at, (first, second) in enumerate(zip(if_true, if_false, strict=True))
        if isinstance(first, Computed | Constant) and isinstance(second, Computed | Constant)
    }
    # One more output, so that there is one to ask for if the branches only make checks.
    done = scalar(True, BOOL)
    branches = [
        branch.finish([*(pair[n] for pair in pairs.values()), done])
        for n, branch in enumerate((then_branch, else_branch))
    ]
    choice = IfNode(builder.unique_name(node.name), {"cond": source(condition)} | _sources(passed), *branches)
    *outputs, ended = builder.add_node(choice, [*(first.dtype for first, _ in pairs.values()), BOOL])
    if then_branch.checks or else_branch.checks:
        builder.checks.append(ended.path)
    computed = dict(zip(pairs, outputs, strict=True))
    return [computed.get(at) or _common(node, *pair) for at, pair in enumerate(zip(if_true, if_false, strict=True))]


def _inner(
    call: Call,
    outer: FunctionBuilder,
    name: str,
    arguments: Sequence[Symbol],
    passed: dict[int, Tensor] | dict[int, Computed],
) -> tuple[FunctionBuilder, list[Symbol]]:
    """A function that has an input for each argument that is `passed`, and its results."""
    builder = FunctionBuilder()
    inputs = {at: builder.add_input(tensor.dtype) for at, tensor in passed.items()}
    results = call(builder, name, [inputs.get(at, symbol) for at, symbol in enumerate(arguments)])
    outer.effects += builder.effects
    return builder, results


def _sources(tensors: dict[int, Tensor] | dict[int, Computed]) -> dict[str, Source]:
    return {f"input.{position}": source(tensor) for position, tensor in enumerate(tensors.values())}


def _common(node: TfNode, first: Symbol, second: Symbol) -> Symbol:
    """The result of an If where it is no tensor."""
    if first == second:
        return first
    causes = unusable_among([first, second])
    return Unusable(None if causes else f"{node} chooses between values that are not tensors of numbers", causes)


def _as_tensor(symbol: Symbol) -> Tensor:
    if not isinstance(symbol, Computed | Constant):
        raise UnsupportedError("has a function whose result is not a tensor of numbers")
    return symbol


def _as_bool(builder: FunctionBuilder, node: TfNode, condition: Tensor) -> Tensor:
    return condition if condition.dtype == BOOL else builder.apply(node.name, find("Cast"), condition, DstT="bool")
