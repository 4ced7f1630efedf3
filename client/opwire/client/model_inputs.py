"""A caller's values as the inputs of a model's signature."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from opwire.client.operands import KIND_NAMES, Remote, kind_of, to_operand, to_wire, wire_parts
from opwire.errors import InvalidArgumentError, invalid
from opwire.interop.ragged import to_ragged
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor, check_fits
from opwire.values.tensors import BY_NAME, FLOATS, STRING, Array, DType, element_path

InputTypes: TypeAlias = Mapping[str, Mapping[str, Any]]
"""A signature's inputs as `GET /v1/models` describes them."""


def fit_inputs(types: InputTypes, given: Mapping[str, Any]) -> dict[str, Any]:
    """The request's tree. A sparse or ragged value `x` fills `x`, `x_1` and so on, unless those are given too."""
    tree: dict[str, Any] = {}
    for name, value in given.items():
        if name not in types:
            tree[name] = None  # The server names the nearest input.
            continue
        others = itertools.takewhile(lambda part: part in types and part not in given, _part_names(name))
        names = [name, *others]
        parts = _parts(value, name, [types[part] for part in names])
        tree |= {
            key: _in_dtype(part, BY_NAME[types[key]["dtype"]], key) for key, part in zip(names, parts, strict=False)
        }
    return tree


def _part_names(name: str) -> Iterator[str]:
    return (f"{name}_{position}" for position in itertools.count(1))


def _parts(value: Any, name: str, types: list[Mapping[str, Any]]) -> list[Any]:
    if _is_sparse(types):
        return list(wire_parts(_as_sparse(to_operand(value, name, "sparse"), name)))
    if types[1:] and all(map(_is_integer_vector, types[1:])) and not isinstance(value, Remote):
        values, splits = to_ragged(value, len(types) - 1, name)
        return [to_operand(values, name), *splits]
    operand = to_operand(value, name, "csr" if types[0]["kind"] == "csr" else None)
    if types[0]["kind"] == "csr" and isinstance(operand, SparseTensor):
        operand = CSRMatrix.from_scipy(operand.to_scipy())
    elif types[0]["kind"] == "csr" and kind_of(operand) == "sparse":
        raise _needs_conversion(name, "sparse", "sparse_tensor_to_csr_sparse_matrix")
    elif types[0]["kind"] == "csr" and kind_of(operand) == "dense":
        raise invalid(name, "is a CSR matrix in the signature; pass a CSRMatrix, a SciPy matrix or a CSR handle")
    elif kind_of(operand) in ("sparse", "csr") and types[0]["kind"] == "dense":
        raise invalid(name, "is sparse, but the signature takes a dense tensor there")
    return [operand]


def _is_sparse(types: list[Mapping[str, Any]]) -> bool:
    if len(types) != 3:
        return False
    indices, _, shape = types
    return indices["dtype"] == "int64" and len(indices["shape"] or ()) == 2 and _is_integer_vector(shape)


def _is_integer_vector(described: Mapping[str, Any]) -> bool:
    return described["dtype"] in ("int32", "int64") and len(described["shape"] or ()) == 1


def _as_sparse(operand: Any, name: str) -> Any:
    if kind_of(operand) == "csr":
        raise _needs_conversion(name, "csr", "csr_sparse_matrix_to_sparse_tensor")
    if kind_of(operand) != "sparse":
        raise invalid(name, "is sparse in the signature; pass a SparseTensor, a SciPy matrix or a sparse handle")
    return operand


def _needs_conversion(name: str, kind: str, method: str) -> InvalidArgumentError:
    """A handle's value is on the server, where converting it for each call would undo the gain of keeping it."""
    remedy = f"convert it once with client.{method}(handle, keep=True)"
    return invalid(name, f"is a handle to {KIND_NAMES[kind]}, but the signature takes the other sparse form; {remedy}")


def _in_dtype(operand: Any, dtype: DType, name: str) -> Any:
    """Floats are rounded, as a literal's are. What would change otherwise is refused, here or by the server."""
    if type(operand) is Literal:
        return operand.to_array(dtype)
    if isinstance(operand, CSRMatrix):
        return operand.parts() | {"values": _in_dtype(operand.values, dtype, name)}
    if type(operand) is not np.ndarray or operand.dtype == dtype:
        return to_wire(operand)
    is_integer = operand.dtype.kind in "iu"
    if dtype is STRING and not operand.size:
        return to_operand(operand.astype(object), name)
    if dtype.kind in "iu" and (is_integer or not operand.size):
        check_fits(operand, dtype, name)
        return operand.astype(dtype)
    return _rounded(operand, dtype, name) if dtype in FLOATS and (is_integer or operand.dtype in FLOATS) else operand


def _rounded(array: Array, dtype: DType, name: str) -> Array:
    with np.errstate(over="ignore"):
        rounded = array.astype(dtype)
    if (overflows := np.isinf(rounded)).any() and (overflows := overflows & np.isfinite(array)).any():
        first = int(overflows.argmax())
        raise invalid(element_path(name, first, array.shape), f"= {array.flat[first]} overflows {dtype}")
    return rounded
