"""Each kind of request, read into the same thing: a Function and its inputs."""

import copy
import marshal
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from pydantic import Field, SkipValidation

from opwire.errors import invalid, quote
from opwire.functions.arguments import (
    Argument,
    BodyTensor,
    Link,
    Ref,
    Shared,
    is_csr,
    read_arguments,
    read_csr,
    read_tensor,
)
from opwire.functions.function import Function, Node, OpNode
from opwire.functions.graphs import MAX_NODES, Nodes, Paths, Scope, check_node_count
from opwire.ops.internal import CsrMatrix
from opwire.schema.dtypes import input_dtypes, type_of
from opwire.schema.models import AnyTensorInput, CsrInput, Strict, validate
from opwire.schema.op import Op
from opwire.values.literals import Literal
from opwire.values.sparse import CSR_PARTS
from opwire.values.strings import StringTensor
from opwire.values.tensors import Array

Made = TypeVar("Made")
Input: TypeAlias = Array | StringTensor | Literal | Ref | BodyTensor | Shared

_BYTES_PER_INPUT = 512
_BYTES_PER_KEY_BYTE = 16


class Cache(Protocol):
    """Requests that differ only in their tensors get the same Function from it, and so the same plan."""

    def get_or_make(self, key: Hashable, nbytes: int, make: Callable[[], Made]) -> Made: ...


class Invocation(NamedTuple):
    function: Function
    inputs: Sequence[Input]
    kept: int = 0
    """How many of the function's outputs, from the end, are to stay on the server."""
    plans: dict[Hashable, Any] | None = None
    """Where the function's plans are kept, if not in the server's cache."""


class PutRequest(Strict):
    value: SkipValidation[AnyTensorInput | CsrInput]


class GraphRequest(Strict):
    inputs: dict[str, SkipValidation[AnyTensorInput | CsrInput]] = Field({}, max_length=3 * MAX_NODES)
    nodes: Nodes = []
    outputs: Paths = []
    keep: Paths = []


_IDENTITY = Function(["value"], [], ["value"])


def read_call(op: Op, tree: dict[str, Any], cache: Cache, *, keep: bool = False) -> Invocation:
    return _single_node(op, *read_arguments(op, tree), cache, keep)


def _single_node(op: Op, arguments: dict[str, Argument], attrs: dict[str, Any], cache: Cache, keep: bool) -> Invocation:
    def make() -> Function:
        node = OpNode("", op, {path: path for path in arguments}, attrs)
        return Function(list(arguments), [node], node.outputs)

    attrs_text = repr(attrs)  # Unlike the values themselves, it tells 0.0 from -0.0, and NaN equals NaN.
    nbytes = _BYTES_PER_INPUT * (len(arguments) + len(op.output_paths(attrs))) + _BYTES_PER_KEY_BYTE * len(attrs_text)
    function = cache.get_or_make((op, attrs_text, *arguments), nbytes, make)
    return Invocation(function, list(map(as_input, arguments.values())), len(function.outputs) if keep else 0)


def read_put(tree: dict[str, Any], cache: Cache) -> Invocation:
    value = validate(PutRequest, tree).value
    if is_csr(value):
        return _single_node(CsrMatrix, read_csr(value, "value"), {}, cache, keep=True)
    return Invocation(_IDENTITY, [as_input(read_tensor(value, "value"))], kept=1)


def read_get(ref: str) -> Invocation:
    return Invocation(_IDENTITY, [Ref(ref, "the ref")])


def read_graph(tree: dict[str, Any], cache: Cache) -> Invocation:
    program = {key: value for key, value in tree.items() if key != "inputs"}
    given = validate(GraphRequest, {"inputs": tree.get("inputs", {})}).inputs
    inputs: dict[str, Argument] = {}
    for name, value in given.items():
        path = f"inputs.{name}"
        inputs |= read_csr(value, path) if is_csr(value) else {path: read_tensor(value, path)}

    def make() -> Invocation:
        return _read_program(program, list(given), list(inputs))

    try:
        text = marshal.dumps(program, 2)  # A cache key. After version 2, equal values can give different bytes.
    except ValueError:  # A node holds a binary tensor, which marshal cannot write.
        function, lifted, kept, _ = make()
    else:
        nbytes = _BYTES_PER_INPUT * len(inputs) + _BYTES_PER_KEY_BYTE * len(text)
        function, lifted, kept, _ = cache.get_or_make((text, *given, *inputs), nbytes, make)
    return Invocation(function, [*map(as_input, inputs.values()), *lifted], kept)


def _read_program(program: dict[str, Any], names: list[str], paths: list[str]) -> Invocation:
    """Reads all of a graph but the values of its inputs.

    A ref or a binary tensor among a node's arguments is "lifted": it becomes a further input of the Function, so that
    the Function holds no data of one request. The invocation's inputs are only these.
    """
    if isinstance(program.get("nodes"), list):
        check_node_count(len(program["nodes"]))
    request = validate(GraphRequest, program)
    lifted: list[Input] = []

    def lift(argument: Argument) -> str:
        lifted.append(as_input(argument))
        return f"#{len(lifted)}"

    # The Function's own names for its inputs, which cannot clash with a node's outputs.
    sources = {path: f"#{path}" for path in paths}
    scope, nodes = Scope(lift), list[Node]()
    for name in names:
        path = f"inputs.{name}"
        if path in sources:
            scope.add_input(name, sources[path])
            continue
        parts = {f"value.{part}": sources[at] for part in CSR_PARTS if (at := f"{path}.{part}") in sources}
        nodes.append(OpNode(name, CsrMatrix, parts, {}))
        scope.add_input(name, nodes[-1].outputs[0])
    nodes += scope.read_nodes(request.nodes)
    outputs = scope.resolve_all(request.outputs, "outputs") + scope.resolve_all(request.keep, "keep")
    inputs = [*sources.values(), *(f"#{number + 1}" for number in range(len(lifted)))]
    return Invocation(Function(inputs, nodes, outputs), lifted, len(request.keep))


def as_input(argument: Argument) -> Input:
    if isinstance(argument, Link):
        raise invalid(
            argument.path,
            f'refers to {quote(argument.source)}, but only the arguments of a graph\'s nodes may use "from"',
        )
    return argument


def name_outputs(op: Op, function: Function, values: Sequence[Any]) -> dict[str, Any]:
    """The reply to a single call."""
    reply: dict[str, Any] = {name: [] for name in op.outputs}
    for path, value in zip(function.outputs, values, strict=True):
        _, name, *position = path.split(".")
        if position:
            reply[name].append(value)
        else:
            reply[name] = value
    return reply


def typed_example(op: Op) -> dict[str, Any]:
    """The op's example request, with arrays in place of its literals."""
    tree = copy.deepcopy(op.example_request)
    arguments, attrs = read_arguments(op, tree)
    dtypes = input_dtypes(op, {path: type_of(value) for path, value in arguments.items()}, attrs)
    for path, value in arguments.items():
        array = value.to_array(dtypes[path]) if isinstance(value, Literal) else value
        name, _, part = path.partition(".")
        if part:
            tree[name][int(part) if part.isdecimal() else part] = array
        else:
            tree[name] = array
    return tree
