"""A plan under construction: its slots, constants and steps."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from opwire.functions.function import drop_dead_nodes
from opwire.schema.specs import Spec
from opwire.values.tensors import STRING, Array, DType
from opwire_service.planner import fusion, liveness
from opwire_service.planner.plan import Plan, Step, TransferStep

_MAX_SHARED_CONSTANT_BYTES = 1024


class Value(NamedTuple):
    """What the planner knows of a slot's content."""

    slot: int
    spec: Spec
    may_be_on_gpu: bool = False
    constant: Array | None = None


class LiteralInput(NamedTuple):
    """An input that is a literal. Each of its uses may take it in another dtype."""

    slot: int
    kinds: frozenset[type]
    shape: tuple[int, ...]


class PlanBuilder:
    def __init__(self, input_count: int) -> None:
        self.inner_plans: list[Plan] = []
        self.checks: list[int] = []
        """Slots whose steps run though nothing uses them."""
        self._input_count = input_count
        self._other_slots: list[Any] = []
        self._literals: list[tuple[int, int, DType, str]] = []
        self._steps: list[Step] = []
        self._made: dict[Hashable, Value] = {}
        """Constants, typed literals and transfers, so that each is made once."""

    def new_value(self, spec: Spec, may_be_on_gpu: bool = False, constant: Array | None = None) -> Value:
        self._other_slots.append(constant)
        return Value(self._input_count + len(self._other_slots) - 1, spec, may_be_on_gpu, constant)

    def add(self, step: Step) -> None:
        self._steps.append(step)

    def constant(self, array: Any) -> Value:
        """From an array or a `StringTensor`."""
        is_small = array.nbytes <= _MAX_SHARED_CONSTANT_BYTES and array.dtype is not STRING
        key = (array.dtype, array.shape, array.tobytes()) if is_small else id(array)
        if key not in self._made:
            self._made[key] = self.new_value(Spec.of(array), constant=array)
        return self._made[key]

    def typed_literal(self, literal: LiteralInput, dtype: DType, node: str) -> Value:
        key = literal.slot, dtype
        if key not in self._made:
            self._made[key] = value = self.new_value(Spec(dtype, literal.shape))
            self._literals.append((literal.slot, value.slot, dtype, node))
        return self._made[key]

    def on_host(self, value: Value) -> Value:
        return self._transfer(value, to_gpu=False) if value.may_be_on_gpu else value

    def on_gpu(self, value: Value) -> Value:
        return value if value.spec.dtype is STRING else self._transfer(value, to_gpu=True)

    def _transfer(self, value: Value, *, to_gpu: bool) -> Value:
        key = value.slot, "gpu" if to_gpu else "cpu"
        if key not in self._made:
            self._made[key] = moved = self.new_value(value.spec, to_gpu)
            self.add(TransferStep(node="", inputs=(value.slot,), outputs=(moved.slot,), to_gpu=to_gpu))
        return self._made[key]

    def finish(self, results: Sequence[Value], owned_inputs: Sequence[int] = ()) -> Plan:
        outputs = [value.slot for value in results]
        # Folding can leave steps that nothing needs any more.
        needed = drop_dead_nodes(self._steps, outputs + self.checks, lambda step: step.inputs)
        blocks = fusion.fuse(liveness.read_shapes_early(needed), outputs)
        steps = [step for block in blocks for step in block.steps]
        liveness.mark_dead_slots(blocks, outputs)
        liveness.mark_dead_slots(steps, outputs)
        liveness.mark_overwritable(steps, owned_inputs)
        used = {*outputs, *(slot for step in steps for slot in step.inputs)}
        slots = [value if slot in used else None for slot, value in enumerate(self._other_slots, self._input_count)]
        return Plan(
            other_slots=slots,
            literals=[literal for literal in self._literals if literal[1] in used],
            blocks=blocks,
            outputs=outputs,
            most_live_values=liveness.most_live_values(steps),
            step_count=len(steps) + sum(plan.step_count for plan in self.inner_plans),
            constant_bytes=sum(value.nbytes for value in slots if value is not None)
            + sum(plan.constant_bytes for plan in self.inner_plans),
        )
