"""NAME=VALUE words, and the request for a graph file."""

import os
from collections.abc import Collection
from typing import Any

import numpy as np

from opwire.client.operands import to_wire, type_alone
from opwire.errors import InvalidArgumentError, MalformedRequestError, suggest
from opwire.ops import Op
from opwire.values.sparse import SparseTensor
from opwire.values.tensors import STRING
from opwire_service.cli import UsageError, files
from opwire_service.cli.display import flatten
from opwire_service.cli.files import TableOptions, Untyped, json_text
from opwire_service.cli.values import as_tensor, in_kind, is_line, may_be_matrix


def read_words(
    words: list[str], table_options: TableOptions, op: Op | None, strings: Collection[str]
) -> dict[str, Any]:
    """`strings` are the names of the inputs that take text."""
    given: dict[str, Any] = {}
    for word in words:
        name, is_named, text = word.partition("=")
        if word.startswith("@"):
            found = read_object(word[1:])
        elif not is_named:
            raise UsageError(f"{word!r} is not NAME=VALUE; quote a value that has spaces")
        elif text.startswith("@"):
            sources = text[1:].split(",@")
            values = [files.read_value(source, table_options, name, is_text=name in strings) for source in sources]
            found = {name: values[0] if len(values) == 1 else tuple(values)}
        elif name in strings and not text.startswith(('"', "[", "{")):
            found = {name: os.fsencode(text)}
        else:
            found = {name: _read_text(name, text, op)}
        if twice := given.keys() & found.keys():
            raise UsageError(f"{min(twice)} is given twice")
        given |= found
    return given


def string_inputs(op: Op, words: list[str]) -> list[str]:
    """Those that take only strings, or whose type attr is given as one."""
    return [
        name
        for name, parameter in op.inputs.items()
        if parameter.dtypes == (STRING,) or f"{parameter.attr}=string" in words
    ]


def read_object(path: str) -> dict[str, Any]:
    content = files.read(path)
    if not isinstance(content, dict):
        raise UsageError(f"{path} holds one value, not a request; name its argument, as in x=@{path}")
    return content


def _read_text(name: str, text: str, op: Op | None) -> Any:
    """JSON, but that an attr's strings and dtypes need no quotes."""
    attr = (op.attrs | op.implied_attrs).get(name) if op else None
    if attr and '"' not in text:
        if attr.kind in ("string", "dtype"):
            return text
        if attr.kind in ("list(string)", "list(dtype)"):
            return [word.strip() for word in text.removeprefix("[").removesuffix("]").split(",") if word.strip()]
    try:
        return json_text.parse(text, f"the value of {name}", name)
    except MalformedRequestError as error:
        raise UsageError(f"{error}; write values as in true, NaN, 0.5 or [1,2], and a file as {name}=@FILE") from None
    except InvalidArgumentError as error:
        raise UsageError(str(error)) from None


def graph_request(path: str, given: dict[str, Any]) -> dict[str, Any]:
    """The graph in a file, with `given` as more inputs or in place of its own. A sparse file is a CSR matrix."""
    graph = read_object(path)
    inputs = graph.setdefault("inputs", {})
    if not isinstance(inputs, dict):
        raise UsageError(f"{path}: its inputs must be an object")
    mentioned = {leaf for leaf in flatten(graph | {"inputs": {}}).values() if isinstance(leaf, str)}
    for name, value in given.items():
        if name not in mentioned and name not in inputs:
            raise UsageError(f"the graph in {path} does not use {name}; {suggest(name, inputs or mentioned)}")
        if is_line(value) and any(map(may_be_matrix, (inputs | given).values())):
            raise UsageError(
                f"{name} is one row or column beside a matrix; say which it is: {name}=@FILE:vector or :matrix"
            )
    for name, value in given.items():
        value = as_tensor(value, name)
        is_text, value = isinstance(value, Untyped), getattr(value, "value", value)
        if isinstance(value, SparseTensor):
            value = in_kind(value, name, "csr")
            value.values = value.values.astype(np.float64) if is_text and value.dtype.kind in "biu" else value.values
            value = value.parts()
        inputs[name] = to_wire(type_alone(value))
    return graph
