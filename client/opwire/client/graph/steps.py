"""A graph's nodes as they are sent, and the scopes that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from opwire.functions.function import drop_dead_nodes


@dataclass(slots=True)
class Step:
    """One node on the wire. A path names an input (`v0`), an output (`v1.z`) or an item of one (`v2.output.0`)."""

    name: str
    op: str
    args: dict[str, Any]
    uses: Sequence[str]
    """The paths that `args` links to."""
    outputs: Sequence[str]

    def to_wire(self) -> dict[str, Any]:
        return {"name": self.name, "op": self.op, "args": self.args}


@dataclass(eq=False, slots=True)
class Scope:
    """The steps of one function: the graph itself, a loop's condition or body, or a branch."""

    outer: "Scope | None" = None
    captures: dict[str, str] = field(default_factory=dict)
    """For each path of the outer scope that is used in here, the name of the input that brings it in."""
    steps: list[Step] = field(default_factory=list)


def live_steps(steps: Sequence[Step], outputs: Sequence[str]) -> tuple[list[Step], set[str]]:
    """The steps that the outputs depend on, and every path that is needed."""
    live = drop_dead_nodes(steps, outputs, lambda step: step.uses)
    return live, {*outputs, *(path for step in live for path in step.uses)}


def links_to(paths: Sequence[str]) -> list[dict[str, str]]:
    return [{"from": path} for path in paths]
