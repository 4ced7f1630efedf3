"""TensorFlow's While, If and Case as our While and If.

Only tensors pass through ours. A variable is resolved as the functions are imported.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from opwire.functions.function import IfNode, Source, WhileNode
from opwire.values.tensors import BOOL
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import FunctionBuilder, source, typed
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError
from opwire_service.models.saved_model.symbols import Computed, Constant, Symbol, Tensor, Unusable, unusable_among
from opwire_service.models.saved_model.translations import Ops

Call: TypeAlias = Callable[[str, FunctionBuilder, Sequence[Symbol]], list[Symbol]]
"""Inlines the library function of that name."""
Inline: TypeAlias = Callable[[FunctionBuilder, Sequence[Symbol]], list[Symbol]]


def import_while(call: Call, builder: FunctionBuilder, node: TfNode) -> list[Symbol] | Unusable:
    carried = {at: symbol for at, symbol in enumerate(node.inputs) if isinstance(symbol, Computed | Constant)}
    cond, conditions = _inner(functools.partial(call, node.function_name("cond")), builder, node.inputs, carried)
    body, results = _inner(functools.partial(call, node.function_name("body")), builder, node.inputs, carried)
    if len(conditions) != 1 or len(results) != len(node.inputs):
        raise ModelError(f"{node} has a cond or a body with the wrong number of results")
    if causes := unusable_among([*conditions, *results, *node.inputs]):
        return Unusable(None, causes)
    if any(at not in carried and result is not node.inputs[at] for at, result in enumerate(results)):
        raise UnsupportedError("changes a loop variable that is not a tensor")
    updated = [_as_tensor(results[at]) for at in carried]
    dtypes = [tensor.dtype for tensor in carried.values()]
    if [tensor.dtype for tensor in updated] != dtypes:
        raise ModelError(f"{node} has a body that changes the dtype of a loop variable")

    condition = Ops(cond, node).cast(_as_tensor(conditions[0]), BOOL)
    loop = WhileNode(builder.unique_name(node.name), _sources(carried), cond.finish([condition]), body.finish(updated))
    outputs = builder.add_node(loop, dtypes)
    if cond.checks or body.checks:
        builder.checks += [output.path for output in outputs[:1]]
    computed = dict(zip(carried, outputs, strict=True))
    return [computed.get(at, symbol) for at, symbol in enumerate(node.inputs)]


def import_if(call: Call, builder: FunctionBuilder, node: TfNode) -> list[Symbol]:
    then_branch, else_branch = (functools.partial(call, node.function_name(f"{x}_branch")) for x in ("then", "else"))
    condition = node.input(0)
    if isinstance(condition, Constant) and condition.array.shape == ():
        # The other branch may have what we cannot run, such as training's dropout.
        return (then_branch if condition.array else else_branch)(builder, node.inputs[1:])
    if not isinstance(condition, Unusable):
        condition = Ops(builder, node).cast(node.tensor(0), BOOL)
    return _choose(builder, node, condition, node.inputs[1:], then_branch, else_branch)


def import_case(call: Call, builder: FunctionBuilder, node: TfNode) -> list[Symbol]:
    """A binary search among the branches. An index that is out of range takes the last."""

    def among(branches: Sequence[str], first: int, current: FunctionBuilder, inputs: Sequence[Symbol]) -> list[Symbol]:
        if len(branches) == 1:
            return call(branches[0], current, inputs[1:])
        half, index, ops = len(branches) // 2, inputs[0], Ops(current, node)
        if isinstance(index, Computed | Constant):
            index = ops.LogicalAnd(ops.GreaterEqual(index, 0), ops.Less(index, first + half))
        lower = functools.partial(among, branches[:half], first)
        return _choose(current, node, index, inputs, lower, functools.partial(among, branches[half:], first + half))

    if not (node.function_names("branches") and node.inputs):
        raise ModelError(f"{node} has no branches, or no index")
    return among(node.function_names("branches"), 0, builder, node.inputs)


def _choose(
    builder: FunctionBuilder,
    node: TfNode,
    condition: Symbol,
    arguments: Sequence[Symbol],
    first: Inline,
    second: Inline,
) -> list[Symbol]:
    # A constant goes straight into the branches, where the planner can fold it.
    passed = {at: symbol for at, symbol in enumerate(arguments) if isinstance(symbol, Computed)}
    then_branch, if_true = _inner(first, builder, arguments, passed)
    else_branch, if_false = _inner(second, builder, arguments, passed)
    if len(if_true) != len(if_false):
        raise ModelError(f"{node} has branches with different numbers of results")
    has_checks = bool(then_branch.checks or else_branch.checks)
    if isinstance(condition, Unusable):
        builder.effects += [condition] * has_checks
        return [Unusable(None, unusable_among([condition, *pair])) for pair in zip(if_true, if_false, strict=True)]
    tensors = {
        at: (a, b)
        for at, (a, b) in enumerate(zip(if_true, if_false, strict=True))
        if isinstance(a, Computed | Constant) and isinstance(b, Computed | Constant)
    }
    if any(a.dtype != b.dtype for a, b in tensors.values()):
        raise ModelError(f"{node} has branches whose results differ in dtype")

    done = typed(True, BOOL)  # One more output, so that there is one to ask for if the branches only make checks.
    choice = IfNode(
        builder.unique_name(node.name),
        {"cond": source(_as_tensor(condition))} | _sources(passed),
        then_branch.finish([*(a for a, _ in tensors.values()), done]),
        else_branch.finish([*(b for _, b in tensors.values()), done]),
    )
    *outputs, ended = builder.add_node(choice, [*(a.dtype for a, _ in tensors.values()), BOOL])
    if has_checks:
        builder.checks.append(ended.path)
    computed = dict(zip(tensors, outputs, strict=True))
    return [computed.get(at) or _common(node, *pair) for at, pair in enumerate(zip(if_true, if_false, strict=True))]


def _inner(
    inline: Inline, outer: FunctionBuilder, arguments: Sequence[Symbol], passed: Mapping[int, Tensor]
) -> tuple[FunctionBuilder, list[Symbol]]:
    """A function that has an input for each argument that is `passed`, and its results."""
    builder = outer.nested()
    inputs = {at: builder.add_input(tensor.dtype) for at, tensor in passed.items()}
    return builder, inline(builder, [inputs.get(at, symbol) for at, symbol in enumerate(arguments)])


def _sources(tensors: Mapping[int, Tensor]) -> dict[str, Source]:
    return {f"input.{position}": source(tensor) for position, tensor in enumerate(tensors.values())}


def _common(node: TfNode, first: Symbol, second: Symbol) -> Symbol:
    """The result of an If where it is no tensor."""
    if first == second:
        return first
    causes = unusable_among([first, second])
    return Unusable(None if causes else f"{node} chooses between values that are not tensors", causes)


def _as_tensor(symbol: Symbol) -> Tensor:
    if not isinstance(symbol, Computed | Constant):
        raise UnsupportedError("has a condition or a loop variable that is not a tensor")
    return symbol
