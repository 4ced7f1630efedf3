"""What was read from a word or a file, as the kind of value that an argument needs."""

from typing import Any

import numpy as np

from opwire.client.operands import to_operand, type_alone
from opwire.errors import invalid
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.strings import StringTensor, is_base64
from opwire.wire import json
from opwire_service.cli.files import Table, Untyped

_SPARSE_KEYS = ("indices", "values", "dense_shape")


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


def as_tensor(value: Any, path: str, as_matrix: bool = False) -> Any:
    if isinstance(value, Table):
        if value.form != "vector" and (as_matrix or not is_line(value)):
            return Literal(value.rows, path)
        cells = [cell for row in value.rows for cell in row]
        return Literal(cells if cells[1:] or value.form else cells[0], path)
    if isinstance(value, dict) and "data" in value:
        return json.read_tensor(value, path)
    if isinstance(value, dict) and not is_base64(value):
        return value if "ref" in value else {key: as_tensor(part, f"{path}.{key}") for key, part in value.items()}
    if isinstance(value, np.ndarray):
        array = to_operand(value, path)
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())
    return value if isinstance(value, Untyped | SparseTensor | StringTensor) else Literal(value, path)


def in_kind(value: Any, path: str, kind: str) -> Any:
    """The value as a dense tensor, a sparse tensor or a CSR matrix, whichever it came as."""
    if isinstance(value, Untyped):
        return Untyped(in_kind(value.value, path, kind))
    if isinstance(value, dict) and value.keys() == set(_SPARSE_KEYS):
        sparse = SparseTensor(*(type_alone(value[key]) for key in _SPARSE_KEYS))
        return in_kind(Untyped(sparse) if type(value["values"]) is Literal else sparse, path, kind)
    if isinstance(value, dict):
        if kind == "sparse":
            raise invalid(path, f"must be a sparse tensor: a file, or an object of {', '.join(_SPARSE_KEYS)}")
        return value
    if kind == "dense":
        return value.to_dense() if isinstance(value, SparseTensor) else value
    if type(value) is Literal:
        return in_kind(Untyped(type_alone(value)), path, kind)
    if not isinstance(value, SparseTensor):
        return (SparseTensor if kind == "sparse" else CSRMatrix).from_dense(value)
    if kind == "sparse":
        return value
    if len(value.shape) != 2:
        raise invalid(path, f"must be a matrix, not have the shape {list(value.shape)}")
    return CSRMatrix.from_scipy(value.to_scipy())
