"""A run of a plan, recorded as a flat list of calls, so that later runs on inputs of the same shapes look nothing up.

Most launches follow from the shapes of the plan's inputs. Where one depends on the data, a guard checks that the data
is as it was. If it is not, the replay ends there, and the executor takes the remaining blocks one by one.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opwire.errors import OpwireError
from opwire_service.kernels.picking import picker
from opwire_service.planner.plan import Block, Plan, Step
from opwire_service.runtime.launches import MAX_GUARDED_ELEMENTS, Launch, MapLaunch
from opwire_service.runtime.memory import TRACKED_BYTES
from opwire_service.runtime.scheduler import Task, Work
from opwire_service.runtime.traces import Call, Trace
from opwire_service.runtime.values import ARRAY_OVERHEAD

_MOST_BYTES = 512 << 10
"""A replay frees nothing until it ends, so it ends before its results are more than this."""
_MOST_SEGMENT_COST = 4 << 20
_shape_of = operator.attrgetter("shape")


class Guard(NamedTuple):
    slot: int
    read: Callable[[Any], Any]
    expected: Any


@dataclass(slots=True)
class Segment:
    """Calls with no guard or checkpoint between them."""

    first_block: int
    guards: list[Guard] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    cost: float = 0


@dataclass(slots=True)
class Replay:
    other_slots: list[Any]
    """The plan's, with the results that follow from shapes alone."""
    segments: list[Segment] = field(default_factory=list)
    block_count: int = 0
    """How many of the plan's first blocks it covers."""
    untracked_bytes: int = 0
    """Of the results that the allocator does not track."""
    nodes: dict[Any, str] = field(default_factory=dict)
    """What to blame for an error, by the call's picker."""

    def run(self, task: Task, slots: list[Any]) -> Work[int]:
        """Returns the number of blocks done."""
        for segment in self.segments:
            for slot, read, expected in segment.guards:
                if read(slots[slot]) != expected:
                    return segment.first_block
            if task.needs_thread(segment.cost):
                yield
            try:
                for function, pick, target in segment.calls:
                    slots[target] = function(*pick(slots))
            except OpwireError as error:
                error.blame_node(self.nodes[pick])
                raise
        return self.block_count


@dataclass(slots=True)
class History:
    """Of a plan's runs on inputs of certain shapes."""

    runs: int = 0
    replay: Replay | None = None

    def count_run(self) -> bool:
        """Whether to record it. Shapes may never come again, and a replay goes stale as code is compiled or the data
        changes, so these are runs 2, 4, 8 and so on."""
        self.runs += 1
        return self.runs > 1 and self.runs.bit_count() == 1


class Recorder:
    """Follows a run, block by block, until it meets one that cannot be replayed.

    A step that depends on the data is alone in its block, so guards stand only between blocks.
    """

    def __init__(self, plan: Plan, slots: list[Any]) -> None:
        """The last of the slots holds the workspace."""
        self.replay = Replay(list(plan.other_slots))
        self._slots, self._input_count = slots, len(slots) - len(plan.other_slots) - 1
        self._is_stopped, self._nbytes = False, 0
        self._block = Segment(0)
        """The current block, which joins the replay when it has ended."""
        self._shape_guards: list[Guard] = []
        """On the current block's results, for the start of the next."""

    def begin_block(self, block: Block) -> None:
        self._block, self._shape_guards = Segment(self.replay.block_count, self._shape_guards), []
        if len(block.steps) > 1:  # No checkpoint will come between the steps, so they must have little to read.
            self._count(sum(self._slots[slot].nbytes for slot in block.inputs))
        for position in block.steps[0].guarded:
            self._guard_elements(block.steps[0].inputs[position])

    def add_trace(self, trace: Trace) -> None:
        self._block.calls += trace.calls
        self._block.cost += trace.cost
        self._count(trace.nbytes, trace.nbytes)

    def add_step(self, step: Step, launch: Launch | MapLaunch) -> None:
        """Once the step's results are in the slots."""
        results = {slot: self._slots[slot] for slot in step.outputs}
        # Of any other kind of value, the shape does not tell the size.
        self._is_stopped |= not results or any(type(result) is not np.ndarray for result in results.values())
        if self._is_stopped:
            return
        for slot, result in results.items():
            untracked = result.nbytes if result.nbytes < TRACKED_BYTES else 0
            self._count(ARRAY_OVERHEAD + result.nbytes, ARRAY_OVERHEAD + untracked)
            if launch.is_constant:
                self.replay.other_slots[slot - self._input_count] = result
            elif not launch.has_known_shapes:
                self._shape_guards.append(Guard(slot, _shape_of, result.shape))
        if not launch.is_constant:
            calls = _calls_of(step, launch, workspace_slot=len(self._slots) - 1)
            self.replay.nodes[calls[0][1]] = step.node
            self._block.calls += calls
            self._block.cost += launch.cost

    def end_block(self) -> None:
        if self._is_stopped:
            return
        segments, block = self.replay.segments, self._block
        if block.guards or not segments or (block.cost and segments[-1].cost + block.cost > _MOST_SEGMENT_COST):
            segments.append(block)
        else:
            segments[-1].calls += block.calls
            segments[-1].cost += block.cost
        self.replay.block_count += 1

    def _guard_elements(self, slot: int) -> None:
        value = self._slots[slot]
        if type(value) is not np.ndarray or value.size > MAX_GUARDED_ELEMENTS:
            self._is_stopped = True
        elif slot < self._input_count or self.replay.other_slots[slot - self._input_count] is None:
            self._block.guards.append(Guard(slot, np.ndarray.tobytes, value.tobytes()))

    def _count(self, nbytes: int, untracked_bytes: int = 0) -> None:
        self._nbytes += nbytes
        self._is_stopped |= self._nbytes > _MOST_BYTES
        if not self._is_stopped:
            self.replay.untracked_bytes += untracked_bytes


def _calls_of(step: Step, launch: Launch | MapLaunch, workspace_slot: int) -> list[Call]:
    arguments, last = (workspace_slot, *step.inputs), step.outputs[-1]
    if launch.direct:
        function, positions = launch.direct
        return [(function, picker([arguments[position] for position in positions]), last)]
    # The sequence of outputs waits in the last one's slot, until that is the only one left to take from it.
    unpacking = [(operator.itemgetter(position), picker([last]), slot) for position, slot in enumerate(step.outputs)]
    return [(launch.run, picker(arguments), last), *unpacking]
