"""Walks a Function's nodes to make its Plan, and those of the loops and branches inside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from opwire.devices import Device
from opwire.errors import OpwireError, blaming, invalid
from opwire.functions.function import Function, IfNode, Node, OpNode, Source, WhileNode
from opwire.schema.dtypes import InputType
from opwire.schema.specs import Spec, unknown
from opwire.values.strings import StringTensor
from opwire.values.tensors import BOOL
from opwire_service.planner.builder import LiteralInput, PlanBuilder, Value
from opwire_service.planner.folding import Folder
from opwire_service.planner.literals import Operand
from opwire_service.planner.lowering import Lowering
from opwire_service.planner.plan import IfStep, Plan, WhileStep

Place: TypeAlias = Literal["owned", "shared", "gpu"]
"""An owned value is in host memory that nothing else can see, so that the plan may overwrite it."""

InputForm: TypeAlias = tuple[InputType, str, int, Place]
"""All that a plan depends on of an input: its type, its kind (dense or csr), its rank and its place."""


@dataclass(frozen=True)
class Planner:
    device: Device
    folder: Folder
    check_cancelled: Callable[[], None]

    def plan(self, function: Function, forms: Sequence[InputForm], kept: int) -> Plan:
        """The last `kept` outputs end on the device asked for, and the others on the host."""
        builder = PlanBuilder(len(forms))
        results = self._walk(function, [_input(slot, form) for slot, form in enumerate(forms)], builder)
        fetched = len(results) - kept
        place = {"auto": lambda value: value, "cpu": builder.on_host, "gpu": builder.on_gpu}[self.device]
        outputs = [*map(builder.on_host, results[:fetched]), *map(place, results[fetched:])]
        return builder.finish(outputs, [slot for slot, form in enumerate(forms) if form[3] == "owned"])

    def _walk(self, function: Function, inputs: Sequence[Operand], builder: PlanBuilder) -> list[Value]:
        lowering = Lowering(builder, self.device, self.folder)
        named = dict(zip(function.inputs, inputs, strict=True))

        def operand(source: Source) -> Operand:
            if isinstance(source, str):
                return named[source]
            return builder.constant(source) if isinstance(source, np.ndarray | StringTensor) else source

        for node in function.live_nodes:
            self.check_cancelled()
            try:
                operands = {path: operand(source) for path, source in node.inputs.items()}
                if isinstance(node, OpNode):
                    outputs = lowering.lower(node, operands)
                else:
                    outputs = self._control_flow(node, list(map(lowering.typed, operands.values())), builder)
            except OpwireError as error:
                error.blame_node(node.name)
                raise
            named.update(zip(node.outputs, outputs, strict=True))
        builder.checks += [lowering.typed(named[path]).slot for path in function.checks]
        return [lowering.typed(named[path]) for path in function.outputs]

    def _control_flow(self, node: Node, values: list[Value], builder: PlanBuilder) -> list[Value]:
        if isinstance(node, WhileNode):
            return self._while(node, values, builder)
        assert isinstance(node, IfNode)
        return self._if(node, values, builder)

    def _while(self, node: WhileNode, values: list[Value], builder: PlanBuilder) -> list[Value]:
        uses_gpu = self.device == "gpu" or any(value.may_be_on_gpu for value in values)
        # A variable that the body returns unchanged keeps all that is known of it. Others may change shape and device.
        carried = [
            value if given == returned else Value(value.slot, _any_shape(value.spec), uses_gpu)
            for value, given, returned in zip(values, node.body.inputs, node.body.outputs, strict=True)
        ]
        cond, (condition,) = self._inner_plan(node.cond, "cond", carried, builder)
        _require_bool(condition, "cond.outputs[0]")
        body, results = self._inner_plan(node.body, "body", carried, builder)
        _require_alike(results, "body.outputs", values, "input")
        outputs = [builder.new_value(value.spec, value.may_be_on_gpu) for value in carried]
        builder.add(WhileStep(node=node.name, inputs=_slots(values), outputs=_slots(outputs), cond=cond, body=body))
        return outputs

    def _if(self, node: IfNode, values: list[Value], builder: PlanBuilder) -> list[Value]:
        condition, *arguments = values
        _require_bool(condition, "cond")
        then_branch, if_true = self._inner_plan(node.then_branch, "then_branch", arguments, builder)
        else_branch, if_false = self._inner_plan(node.else_branch, "else_branch", arguments, builder)
        _require_alike(if_false, "else_branch.outputs", if_true, "then_branch.outputs")
        outputs = [
            builder.new_value(_any_shape(first.spec), first.may_be_on_gpu or second.may_be_on_gpu)
            for first, second in zip(if_true, if_false, strict=True)
        ]
        builder.add(
            IfStep(
                node=node.name,
                inputs=_slots(values),
                outputs=_slots(outputs),
                then_branch=then_branch,
                else_branch=else_branch,
            )
        )
        return outputs

    def _inner_plan(
        self, function: Function, key: str, arguments: list[Value], outer: PlanBuilder
    ) -> tuple[Plan, list[Value]]:
        builder = PlanBuilder(len(arguments))
        with blaming(key):
            results = self._walk(function, [value._replace(slot=n) for n, value in enumerate(arguments)], builder)
        outer.inner_plans.append(plan := builder.finish(results))
        return plan, results


def _input(slot: int, form: InputForm) -> Operand:
    given, kind, rank, place = form
    shape = tuple(unknown() for _ in range(rank))
    if isinstance(given, frozenset):
        return LiteralInput(slot, given, shape)
    return Value(slot, Spec(given, shape, kind=kind), place == "gpu")


def _slots(values: Sequence[Value]) -> tuple[int, ...]:
    return tuple(value.slot for value in values)


def _any_shape(spec: Spec) -> Spec:
    return Spec(spec.dtype, kind=spec.kind)


def _describe(spec: Spec) -> str:
    return f"a CSR matrix of {spec.dtype}" if spec.kind == "csr" else str(spec.dtype)


def _require_bool(condition: Value, path: str) -> None:
    if condition.spec.dtype != BOOL:
        raise invalid(path, f"is {_describe(condition.spec)}, but must be a single bool")


def _require_alike(values: list[Value], key: str, wanted: list[Value], wanted_key: str) -> None:
    for position, (value, other) in enumerate(zip(values, wanted, strict=True)):
        if (given := _describe(value.spec)) != (expected := _describe(other.spec)):
            raise invalid(
                f"{key}[{position}]", f"is {given}, but {wanted_key}[{position}] is {expected}; they must agree"
            )
