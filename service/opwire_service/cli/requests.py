"""From NAME=VALUE words to a request in the wire's form."""

import re
from typing import Any

import numpy as np

from opwire.client.operands import to_operand, to_wire, type_alone
from opwire.errors import InvalidArgumentError, MalformedRequestError, invalid, suggest
from opwire.ops import Op
from opwire.schema.dtypes import shared_dtype, type_of
from opwire.schema.parameters import Dense, Index, Sparse
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array, DType, dtype_named
from opwire.wire import json
from opwire_service.cli import UsageError, files
from opwire_service.cli.display import flatten
from opwire_service.cli.files import Table, TableOptions, Untyped, json_text

_SPARSE_KEYS = ("indices", "values", "dense_shape")


def read_words(words: list[str], table_options: TableOptions) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for word in words:
        name, is_named, text = word.partition("=")
        if word.startswith("@"):
            found = read_object(word[1:])
        elif not is_named:
            raise UsageError(f"{word!r} is not NAME=VALUE; quote a value that has spaces")
        elif text.startswith("@"):
            values = [files.read_value(source, table_options) for source in text[1:].split(",@")]
            found = {name: values[0] if len(values) == 1 else tuple(values)}
        else:
            found = {name: text if re.fullmatch(r"u?int\d+|b?float\d+|complex\d+|bool", text) else _literal(name, text)}
        if twice := given.keys() & found.keys():
            raise UsageError(f"{min(twice)} is given twice")
        given |= found
    return given


def read_object(path: str) -> dict[str, Any]:
    content = files.read(path)
    if not isinstance(content, dict):
        raise UsageError(f"{path} holds one value, not a request; name its argument, as in x=@{path}")
    return content


def _literal(name: str, text: str) -> Any:
    try:
        return json_text.parse(text, f"the value of {name}", name)
    except MalformedRequestError as error:
        raise UsageError(f"{error}; write values as in true, NaN, 0.5 or [1,2], and a file as {name}=@FILE") from None
    except InvalidArgumentError as error:
        raise UsageError(str(error)) from None


def is_line(value: Any) -> bool:
    """Whether it is a table of one row or one column, which may be meant as a vector or as a matrix."""
    return isinstance(value, Table) and not value.form and 1 in (len(value.rows), len(value.rows[0]))


def may_be_matrix(value: Any) -> bool:
    if isinstance(value, dict):
        return "data" not in value or may_be_matrix(value["data"]) or np.size(value.get("shape", ())) >= 2
    if isinstance(value, Table):
        return value.form != "vector" and not is_line(value)
    is_nested = isinstance(value, list) and bool(value) and isinstance(value[0], list)
    return is_nested or isinstance(value, Untyped) or len(getattr(value, "shape", ())) >= 2


def _dense(value: Any, path: str, as_matrix: bool = False) -> Any:
    if isinstance(value, Table):
        if value.form != "vector" and (as_matrix or not is_line(value)):
            return Literal(value.rows, path)
        cells = [cell for row in value.rows for cell in row]
        return Literal(cells if cells[1:] or value.form else cells[0], path)
    if isinstance(value, dict) and "data" in value:
        return json.read_tensor(value, path)
    if isinstance(value, dict):
        return value if "ref" in value else {key: _dense(part, f"{path}.{key}") for key, part in value.items()}
    if isinstance(value, np.ndarray):
        return to_operand(value, path).astype(value.dtype.newbyteorder("="), copy=False)
    return value if isinstance(value, Untyped | SparseTensor) else Literal(value, path)


def _in_kind(value: Any, path: str, kind: str) -> Any:
    """The value as a dense tensor, a sparse tensor or a CSR matrix, whichever it came as."""
    if isinstance(value, Untyped):
        return Untyped(_in_kind(value.value, path, kind))
    if isinstance(value, dict) and value.keys() == set(_SPARSE_KEYS):
        sparse = SparseTensor(*(type_alone(value[key]) for key in _SPARSE_KEYS))
        return _in_kind(Untyped(sparse) if type(value["values"]) is Literal else sparse, path, kind)
    if isinstance(value, dict):
        if kind == "sparse":
            raise invalid(path, f"must be a sparse tensor: a file, or an object of {', '.join(_SPARSE_KEYS)}")
        return value
    if kind == "dense":
        return value.to_dense() if isinstance(value, SparseTensor) else value
    if type(value) is Literal:
        return _in_kind(Untyped(type_alone(value)), path, kind)
    if not isinstance(value, SparseTensor):
        return (SparseTensor if kind == "sparse" else CSRMatrix).from_dense(value)
    if kind == "sparse":
        return value
    if len(value.shape) != 2:
        raise invalid(path, f"must be a matrix, not have the shape {list(value.shape)}")
    return CSRMatrix.from_scipy(value.to_scipy())


def op_request(op: Op, given: dict[str, Any], matrices: set[str]) -> dict[str, Any]:
    """`matrices` are the arguments to take as matrices even if they are a single row or column."""
    tree: dict[str, Any] = {}
    slots: list[tuple[str, Dense | Sparse, Any]] = []
    for name, value in given.items():
        spec = op.inputs.get(name) or op.operands.get(name)
        if spec is None or (name in op.inputs and spec.count):
            if not (name in op.inputs or name in op.attrs or name in op.implied_attrs):
                raise invalid(
                    name, f"is not an argument of {op.name}; {suggest(name, [*op.operands, *op.inputs, *op.attrs])}"
                )
            if isinstance(value, Table | Untyped | SparseTensor | tuple):
                raise invalid(name, "must be given as a JSON literal")
            tree[name] = value
            continue
        items = value if isinstance(value, tuple) or (spec.count and isinstance(value, list)) else [value]
        if len(items) != 1 and not spec.count:
            raise invalid(name, "takes one file, not several")
        as_matrix = name in matrices or spec.kind != "dense"
        slots += [(name, spec, _in_kind(_dense(item, name, as_matrix), name, spec.kind)) for item in items]

    for name, spec, value in slots:
        typed = _typed(name, spec, value, slots, tree)
        if isinstance(spec, Dense):
            tree[name] = typed.parts() if isinstance(typed, CSRMatrix) else to_wire(typed)
            continue
        for wire_name, part in zip(spec.names, (typed.indices, typed.values, typed.dense_shape), strict=True):
            if wire_name:
                tree[wire_name] = [*tree.get(wire_name, ()), part] if spec.count else part
    return tree


def _typed(
    name: str, spec: Dense | Sparse, value: Any, slots: list[tuple[str, Any, Any]], attrs: dict[str, Any]
) -> Any:
    """Numbers from text as an array, of the dtype that the server would give the same literal."""
    if not isinstance(value, Untyped | Literal):
        return value
    spec = Dense(spec.dtypes) if isinstance(spec, Sparse) else spec
    named = attrs.get(spec.attr or "")
    if named is not None:
        dtype_named(named, str(spec.attr))
    peers = [(n, v) for n, s, v in slots if v is value or (spec.attr and getattr(s, "attr", "T") == spec.attr)]
    if type(value) is Literal and ((isinstance(spec, Index) and named) or any(isinstance(v, dict) for _, v in peers)):
        return value  # The server has to settle it.
    members = [
        (n, Literal(v.value.dtype.type(1).item(), n) if isinstance(v, Untyped) else v)
        for n, v in peers
        if not isinstance(v, dict)
    ]
    dtype = (
        spec.dtypes[0]
        if isinstance(spec, Index)
        else shared_dtype(spec, {n: type_of(v) for n, v in members}, np.dtype(named) if named else None)
    )
    if isinstance(value, Literal):
        return value.to_array(dtype)
    matrix = value.value
    if matrix.dtype == dtype:
        return matrix
    if isinstance(matrix, np.ndarray):
        return _converted(matrix, name, dtype)
    matrix.values = _converted(matrix.values, f"{name}.values", dtype)
    return matrix


def _converted(numbers: Array, path: str, dtype: DType) -> Array:
    """As literals, so that none changes silently. Matrix Market writes bools as 0 and 1, which suit any dtype."""
    if numbers.dtype == bool or not numbers.size:
        return numbers.astype(dtype)
    return Literal(numbers.tolist(), path).to_array(dtype)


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
        value = _dense(value, name)
        is_text, value = isinstance(value, Untyped), getattr(value, "value", value)
        if isinstance(value, SparseTensor):
            value = _in_kind(value, name, "csr")
            value.values = value.values.astype(np.float64) if is_text and value.dtype.kind in "biu" else value.values
            value = value.parts()
        inputs[name] = to_wire(type_alone(value))
    return graph
