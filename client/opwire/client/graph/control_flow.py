"""`while_loop` and `cond`: Python functions are called on nodes, and the steps that they add become While and If."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node, all_paths
from opwire.client.graph.numbers import LoopNumber, as_literal_type
from opwire.client.graph.steps import Scope, Step, links_to, live_steps
from opwire.client.graph.widening import first_turn_specs, widen
from opwire.client.operands import KIND_NAMES
from opwire.errors import invalid
from opwire.schema.dtypes import dtype_alone, type_of
from opwire.schema.specs import Spec
from opwire.values.literals import Literal
from opwire.values.tensors import DType


class _Function(NamedTuple):
    """A loop's condition or body, or a branch."""

    scope: Scope
    outputs: Sequence[str]


class _LoopVariable:
    """What is assumed of one of a loop's values at the start of each turn."""

    def __init__(self, builder: GraphBuilder, value: Any, path: str) -> None:
        self._builder, self._path = builder, path
        self._given = builder.to_operand(value, path)
        self._number = LoopNumber(dtype_alone(type_of(self._given))) if type(self._given) is Literal else None
        self._is_index = False
        self._start()
        self.specs = first_turn_specs([builder.specs[path] for path in self.initial.paths])

    def _start(self) -> None:
        given = self._given.to_array(self._number.dtype) if self._number else self._given
        self.initial = self._builder.bring_in(self._builder.to_node(given, self._path), self._path)

    def new_inputs(self) -> list[str]:
        """The names of its parts inside the loop's functions."""
        builder = self._builder
        names = [builder.names.new() for _ in self.specs]
        for name, initial, spec in zip(names, self.initial.paths, self.specs, strict=True):
            builder.specs.copy(initial, name)
            builder.specs[name] = spec
        if self._number and (self._is_index or not self._number.is_settled):
            builder.specs.untyped.add(names[0], self._number)
        return names

    @property
    def became_an_index(self) -> bool:
        return bool(self._number and self._number.is_index and not self._is_index)

    def unsettle(self) -> None:
        """Forgets the dtype that its number took, which may have come of an index that was not yet known as one."""
        if self._number and not self._number.is_index:
            self._number.dtype, self._number.is_settled = dtype_alone(type_of(self._given)), False

    def revise(self, result: Node) -> bool:
        """Takes in what a turn makes of the value. Returns whether the assumptions had to change."""
        before = self.specs
        self.specs = [widen(spec, self._builder.specs[path]) for spec, path in zip(before, result.paths, strict=True)]
        if self._number and (spec := self.specs[0]) and spec.dtype != self._number.dtype:
            self._start()
            self.specs = [Spec(self._number.dtype, spec.known_shape)]
        was_index, self._is_index = self._is_index, bool(self._number and self._number.is_index)
        return self.specs != before or self._is_index != was_index


def while_loop(builder: GraphBuilder, cond: Callable[..., Any], body: Callable[..., Any], initial: Any) -> Any:
    variables = [_LoopVariable(builder, value, f"initial[{n}]") for n, value in enumerate(_as_list(initial))]
    # The functions may look at dtypes and shapes, so they are called again until they have seen the final ones.
    while True:
        inputs = [variable.new_inputs() for variable in variables]
        cond_scope, body_scope = _sibling_scopes(builder)
        with builder.inside(cond_scope):
            condition = _to_condition(builder, cond(*_parameters(builder, variables, inputs)), "cond's result")
        with builder.inside(body_scope):
            parameters = _parameters(builder, variables, inputs)
            returned = _as_list(body(*parameters))
            _require_count(returned, "body", len(parameters), "initial has")
            results = [_to_result(builder, v, f"body's result[{n}]", parameters[n]) for n, v in enumerate(returned)]
        builder.specs.infer_all()
        for parameter, result in zip(parameters, results, strict=True):
            _share_dtype(builder, [parameter, result])
        if any(variable.became_an_index for variable in variables):
            for variable in variables:
                variable.unsettle()
        if not any([variable.revise(result) for variable, result in zip(variables, results, strict=True)]):  # noqa: C419
            break

    functions = {"cond": _Function(cond_scope, condition.paths), "body": _Function(body_scope, all_paths(results))}
    carried = dict(zip(all_paths(parameters), all_paths([variable.initial for variable in variables]), strict=True))
    step = _add_step(builder, "While", functions, carried, len(carried))
    for parameter_path, output in zip(carried, step.outputs, strict=True):
        builder.specs.copy(parameter_path, output)
    if builder.scope is builder.root:  # Further in, they may yet follow the numbers of an outer loop.
        builder.specs.untyped.settle(step.outputs)
    return _in_form_of(initial, _outputs(builder, step, parameters))


def cond(builder: GraphBuilder, pred: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    condition = _to_condition(builder, pred, "pred")
    then_scope, else_scope = _sibling_scopes(builder)
    with builder.inside(then_scope):
        returned = if_true()
        firsts = [builder.to_operand(v, f"if_true's result[{n}]") for n, v in enumerate(_as_list(returned))]
    with builder.inside(else_scope):
        seconds = [builder.to_operand(v, f"if_false's result[{n}]") for n, v in enumerate(_as_list(if_false()))]
    _require_count(seconds, "if_false", len(firsts), "if_true returns")

    # A choice between literal inputs takes the dtype that its use needs, which an If's output cannot.
    choices = {
        n: builder.select_v2(condition, builder.add_constant(first), builder.add_constant(second))
        for n, (first, second) in enumerate(zip(firsts, seconds, strict=True))
        if condition.shape == () and _is_number(first) and _is_number(second)
    }
    for n, (first, second) in enumerate(zip(firsts, seconds, strict=True)):
        with builder.inside(then_scope):
            firsts[n] = _to_result(builder, first, f"if_true's result[{n}]", second if type(first) is Literal else None)
        with builder.inside(else_scope):
            seconds[n] = _to_result(builder, second, f"if_false's result[{n}]", firsts[n])

    functions = {
        "then_branch": _Function(then_scope, all_paths(firsts)),
        "else_branch": _Function(else_scope, all_paths(seconds)),
    }
    step = _add_step(builder, "If", functions, {}, len(all_paths(firsts)))
    step.args["cond"], step.uses = condition.links[0], [*step.uses, *condition.paths]
    for path, one, other in zip(step.outputs, all_paths(firsts), all_paths(seconds), strict=True):
        builder.specs[path] = widen(builder.specs[one], builder.specs[other])
    outputs = _outputs(builder, step, firsts)
    for output, first, second in zip(outputs, firsts, seconds, strict=True):
        _share_dtype(builder, [first, second], output)
    return _in_form_of(returned, [choices.get(n, output) for n, output in enumerate(outputs)])


def _sibling_scopes(builder: GraphBuilder) -> tuple[Scope, Scope]:
    """The two functions of a While or an If get the same inputs, so they share their captures."""
    first = Scope(builder.scope)
    return first, Scope(builder.scope, first.captures)


def _parameters(builder: GraphBuilder, variables: list[_LoopVariable], inputs: list[list[str]]) -> list[Node]:
    return [Node(builder, builder.scope, v.initial.kind, names) for v, names in zip(variables, inputs, strict=True)]


def _to_condition(builder: GraphBuilder, value: Any, path: str) -> Node:
    node = builder.to_node(value, path)
    if node.kind != "dense":
        raise invalid(path, f"is {KIND_NAMES[node.kind]}, but must be a single bool")
    return builder.bring_in(node, path)


def _to_result(builder: GraphBuilder, value: Any, path: str, partner: Node | Literal | None) -> Node:
    """A value that a function returns, as a node of the kind of `partner`. A literal takes its dtype too."""
    kind = partner.kind if isinstance(partner, Node) else None
    operand = builder.to_operand(value, path, kind)
    is_literal = type(operand) is Literal
    if is_literal:
        operand = operand.to_array(_literal_dtype(builder, operand, partner))
    node = builder.to_node(operand, path)
    if kind not in (None, node.kind):
        raise invalid(path, f"is {KIND_NAMES[node.kind]}, but its counterpart is {KIND_NAMES[kind]}; they must agree")
    node = builder.bring_in(node, path)
    if is_literal:  # It follows its partner, so it must not settle a loop's number.
        builder.specs.untyped.add(node.values_path)
    return node


def _literal_dtype(builder: GraphBuilder, literal: Literal, partner: Node | Literal | None) -> DType:
    kinds = frozenset(literal.kinds)
    if isinstance(partner, Literal):
        kinds |= partner.kinds
    elif partner is not None and partner.dtype is not None:
        if partner.values_path not in builder.specs.untyped:
            return partner.dtype
        kinds |= as_literal_type(partner.dtype)
    return dtype_alone(kinds)


def _share_dtype(builder: GraphBuilder, nodes: list[Node], result: Node | None = None) -> None:
    untyped, paths = builder.specs.untyped, [node.values_path for node in nodes]
    typed = [node for node in nodes if node.values_path not in untyped]
    for node in typed[:1] or nodes:
        if node.dtype is not None:
            untyped.share_dtype(paths, node.dtype, [] if result is None else [result.values_path])


def _add_step(
    builder: GraphBuilder, op: str, functions: dict[str, _Function], carried: dict[str, str], output_count: int
) -> Step:
    """`carried` has the outer path for each of the functions' own inputs. The captures that they use follow those."""
    live = {key: live_steps(scope.steps, outputs) for key, (scope, outputs) in functions.items()}
    captures = next(iter(functions.values())).scope.captures
    captured = {name: path for path, name in captures.items() if any(name in used for _, used in live.values())}
    inputs = carried | captured

    args: dict[str, Any] = {"input": links_to(list(inputs.values()))}
    for key, (_, outputs) in functions.items():
        args[key] = {
            "inputs": list(inputs),
            "nodes": [step.to_wire() for step in live[key][0]],
            "outputs": [*outputs, *captured] if key == "body" else list(outputs),  # The next turn needs them again.
        }
    name = builder.names.new("loop" if op == "While" else "branch")
    step = Step(name, op, args, list(inputs.values()), [f"{name}.output.{n}" for n in range(output_count)])
    builder.scope.steps.append(step)
    return step


def _outputs(builder: GraphBuilder, step: Step, models: list[Node]) -> list[Node]:
    """A node for each of `models`, made of the step's outputs."""
    paths = iter(step.outputs)
    return [Node(builder, builder.scope, model.kind, [next(paths) for _ in model.paths]) for model in models]


def _in_form_of(given: Any, nodes: list[Node]) -> Any:
    return tuple(nodes) if isinstance(given, tuple | list) else nodes[0]


def _is_number(operand: Any) -> bool:
    return type(operand) is Literal and operand.shape == () and complex not in operand.kinds


def _require_count(values: list[Any], function: str, count: int, reason: str) -> None:
    if len(values) != count:
        raise invalid(function, f"returns {len(values)} values, but {reason} {count}")


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, tuple | list) else [values]
