"""Ops that write slices into a dense tensor, at the places that indices name."""

from typing import Annotated, Literal, TypeAlias

from opwire.errors import invalid
from opwire.schema.parameters import AnyTensor, Index, Numbers
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import read_sizes, require_rank, require_shape
from opwire.schema.specs import Spec, is_known
from opwire.values.tensors import INT32, INT64, Shape

Indices: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="Tindices")]
Policy: TypeAlias = Literal["", "DEFAULT", "ERROR", "IGNORE"]

_SUMS = ("Long sums do not drift, and half floats accumulate in at least float32.",)
_UPDATES = {"indices": [[2], [0], [2]], "updates": [10, 20, 30]}


def _scatter(shape: Shape, path: str, indices: Spec, updates: Spec) -> Result:
    if not shape:
        raise invalid(path, "must have 1 or more dimensions")
    if indices.known_shape is None or updates.known_shape is None or not is_known(*indices.shape[-1:]):
        return result(shape)
    if indices.shape[-1:] == (0,) and not updates.size:  # Plain empty lists.
        return result(shape)
    require_rank(indices.shape, "indices", 2)
    *outer, depth = indices.shape
    if not 1 <= depth <= len(shape):
        raise invalid("indices", f"has the shape {list(indices.shape)}, whose last size must be 1 to {len(shape)}")
    require_shape(updates, "updates", (*outer, *shape[depth:]), "a slice for each index")
    return result(shape)


@op({"output": AnyTensor}, example=(_UPDATES | {"shape": [4]}, {"output": [20, 0, 40, 0]}), differences=_SUMS)
def ScatterNd(
    indices: Indices,
    updates: AnyTensor,
    shape: Annotated[Spec, Index(attr="Tindices", static=True)],
    bad_indices_policy: Policy = "",
) -> Result:
    """Zeros of this shape, with each slice of `updates` added at its index. Booleans are ORed, and strings joined.

    The last axis of `indices` holds one index, into the first axes of the result. An index out of range is an error,
    unless `bad_indices_policy` is "IGNORE".
    """
    return _scatter(tuple(read_sizes(shape, "shape")), "shape", indices, updates)


@op({"output": Numbers}, example=({"tensor": [1, 2, 3]} | _UPDATES, {"output": [21, 2, 43]}), differences=_SUMS)
def TensorScatterAdd(tensor: Numbers, indices: Indices, updates: Numbers, bad_indices_policy: Policy = "") -> Result:
    """`tensor` with each slice of `updates` added at its index, by the rules of ScatterNd."""
    return _scatter(tensor.shape, "tensor", indices, updates)


@op({"output": AnyTensor}, example=({"tensor": [1, 2, 3]} | _UPDATES, {"output": [20, 2, 30]}))
def TensorScatterUpdate(
    tensor: AnyTensor, indices: Indices, updates: AnyTensor, bad_indices_policy: Policy = ""
) -> Result:
    """`tensor` with each slice of `updates` put at its index, by the rules of ScatterNd. The last of repeats wins."""
    return _scatter(tensor.shape, "tensor", indices, updates)
