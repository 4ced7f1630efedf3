"""Graphs: many ops in one job, with each value freed, or reused, at its last use."""

import itertools
import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, SkipValidation, with_config
from typing_extensions import TypedDict

from opwire.errors import InvalidArgumentError, OpwireError, invalid, quote, suggest
from opwire.ops import Op, find
from opwire.schema.models import CsrInput, Strict, TensorInput, validate
from opwire.values.long_lists import LISTS
from opwire_service.runtime.execution import read_value, run_op
from opwire_service.runtime.job import Job
from opwire_service.runtime.values import arrays_of, owner_of

MAX_NODES = 10_000
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
_NODE_COST = 1 << 17


@with_config(extra="forbid", strict=True)
class GraphNode(TypedDict):
    """One op. `args` is as in a single call, but a value may be `{"from": "input"}` or `{"from": "node.output"}`."""

    name: str
    op: str
    args: dict[str, Any]


class GraphRequest(Strict):
    inputs: dict[str, SkipValidation[TensorInput | CsrInput]] = Field({}, max_length=3 * MAX_NODES)
    nodes: Annotated[list[GraphNode], Field(fail_fast=True)] = []
    outputs: Annotated[list[str], Field(fail_fast=True, max_length=3 * MAX_NODES)] = []
    keep: Annotated[list[str], Field(fail_fast=True, max_length=3 * MAX_NODES)] = []


@dataclass(slots=True)
class _Step:
    name: str
    op: Op
    args: dict[str, Any]
    uses: list[str]
    refs: list[tuple[dict[str, Any], str]]
    last_uses: list[str]
    live_outputs: list[str]


def run_graph(job: Job, tree: dict[str, Any], device: str) -> dict[str, Any]:
    if isinstance(nodes := tree.get("nodes"), list):
        if len(nodes) > MAX_NODES:
            raise invalid("nodes", f"has {len(nodes):,} nodes; a graph may have {MAX_NODES:,}")
        job.expect(_NODE_COST * len(nodes))
    request = validate(GraphRequest, tree)
    tree.clear()  # Or it would hold every input until the end.
    steps, needed = _plan(request)

    # Values that share memory with nothing else, and so may be overwritten at their last use.
    exclusive = {name for name, node in request.inputs.items() if type(node) is np.ndarray}
    values = job.links = {
        name: read_value(job, node, f"inputs.{name}", device) for name, node in request.inputs.items() if name in needed
    }
    request.inputs.clear()
    try:
        for step in steps:  # Held from the start, so that deleting one meanwhile cannot fail the graph halfway.
            for link, path in step.refs:
                job.look_up(link, path)
        for step in steps:
            _run_step(job, step, device, exclusive)
    except OpwireError as error:
        error.node = step.name
        raise
    return {
        "outputs": [job.host(values[path]) for path in request.outputs],
        "kept": [job.keep(values[path]) for path in request.keep],
    }


def _run_step(job: Job, step: _Step, device: str, exclusive: set[str]) -> None:
    job.expect(0)
    values = job.links
    for path in step.uses:
        if path not in step.last_uses:
            job.share(values[path])
    spare = [path for path in step.last_uses if path in exclusive and step.uses.count(path) == 1]
    job.fresh.clear()
    outputs = run_op(job, step.op, step.args, device, [values[path] for path in spare])
    for output in step.live_outputs:
        value = values[path := f"{step.name}.{output}"] = outputs[output]
        # Any other output may be a view of a resident value, or of something cached for one.
        is_own = type(value) is np.ndarray and id(owner_of(value)) in job.fresh
        for used in step.uses:
            if used in exclusive and _overlap(value, values[used]):
                is_own = used in spare and type(value) is np.ndarray
                exclusive.discard(used)
        if is_own:
            exclusive.add(path)
    for path in step.last_uses:
        exclusive.discard(path)
        job.unshare(values.pop(path))


def _overlap(first: Any, second: Any) -> bool:
    pairs = itertools.product(arrays_of(first), arrays_of(second))
    return any(type(a) is type(b) is np.ndarray and np.may_share_memory(a, b) for a, b in pairs)


def _plan(request: GraphRequest) -> tuple[list[_Step], set[str]]:
    """The nodes that the results depend on, in order, and the paths that those and the results use."""
    names = set(request.inputs)
    paths = set(request.inputs)
    for name in request.inputs:
        _require_identifier(name, "inputs")
    steps = []
    for node in request.nodes:
        name = node["name"]
        _require_identifier(name, "nodes")
        try:
            if name in names:
                raise InvalidArgumentError(f"the name {name} is taken by an input or an earlier node", argument="nodes")
            step = _Step(name, find(node["op"]), node["args"], [], [], [], [])
            for argument, value in step.args.items():
                if type(value) is dict or (type(value) in LISTS and argument in step.op.list_inputs):
                    _find_links(value, argument, step, paths)
        except OpwireError as error:
            error.node = name
            raise
        names.add(name)
        paths.update([f"{name}.{output}" for output in step.op.outputs])
        steps.append(step)

    for key, wanted in (("outputs", request.outputs), ("keep", request.keep)):
        for position, path in enumerate(wanted):
            _require_known(path, paths, f"{key}[{position}]")
    needed = {*request.outputs, *request.keep}
    for step in reversed(steps):
        step.live_outputs = [output for output in step.op.outputs if f"{step.name}.{output}" in needed]
        if step.live_outputs:
            step.last_uses = [path for path in dict.fromkeys(step.uses) if path not in needed]
            needed.update(step.uses)
    return [step for step in steps if step.live_outputs], needed


def _find_links(node: Any, path: str, step: _Step, known: set[str], depth: int = 0) -> None:
    """Links stand for an argument, an item of a list input, or a part of a CSR matrix."""
    if type(node) is dict and type(source := node.get("from")) is str:
        _require_known(source, known, path)
        step.uses.append(source)
    elif type(node) is dict and "ref" in node:
        step.refs.append((node, path))
    elif depth == 0:
        for key, part in node.items() if type(node) is dict else enumerate(node):
            _find_links(part, f"{path}.{key}", step, known, 1)


def _require_identifier(name: str, key: str) -> None:
    if not _IDENTIFIER.fullmatch(name):
        raise invalid(key, f"has the name {quote(name)}; use up to 128 letters, digits and _, with no digit first")


def _require_known(source: str, known: set[str], path: str) -> None:
    if source not in known:
        raise invalid(
            path, f"refers to {quote(source)}, which is no input or output of an earlier node; {suggest(source, known)}"
        )
