"""Ops that prepare batches of sparse features: filling, splitting, scaling, and adding to dense ones."""

from typing import Annotated, Any

from opwire.errors import invalid, quote
from opwire.schema.parameters import AnyTensor, Int64, Mask, Numbers, Reals, Sparse, StaticInt64
from opwire.schema.registry import op
from opwire.schema.results import Result, result, sparse_parts, sparse_result
from opwire.schema.shapes import read_axis, read_scalar, require_broadcast_to, require_shape
from opwire.schema.specs import SparseSpec, is_known, unknown
from opwire.values.tensors import ALL_AND_STRING, NUMBERS, REALS

_SORTED = "Indices out of order give the result for the sorted input; a repeated index is an error."


def _example(*names: str) -> dict[str, Any]:
    return dict(zip(names, ([[0, 0], [0, 2], [2, 1]], [2, 4, 6], [3, 3]), strict=True))


@op(
    {
        "output": Sparse(ALL_AND_STRING, "output_indices", "output_values", None, rest="input"),
        "empty_row_indicator": Mask,
        "reverse_index_map": Int64,
    },
    example=(
        _example("indices", "values", "dense_shape") | {"default_value": 9},
        {
            "output_indices": [[0, 0], [0, 2], [1, 0], [2, 1]],
            "output_values": [2, 4, 9, 6],
            "empty_row_indicator": [False, True, False],
            "reverse_index_map": [0, 1, 3],
        },
    ),
    differences=(_SORTED,),
)
def SparseFillEmptyRows(
    input: Annotated[SparseSpec, Sparse(ALL_AND_STRING, "indices", "values", "dense_shape")], default_value: AnyTensor
) -> Result:
    """The same entries in row-major order, with `default_value` at the start of each row that has none.

    It also gives which rows were empty, and where each entry went.
    """
    if not input.shape:
        raise invalid("dense_shape", "= [] must have 1 or more dimensions")
    require_shape(default_value, "default_value", (), "a single value")
    indices, values, _ = sparse_parts(input.shape)
    return result(indices, values, input.shape[:1], (input.entries,))


@op(
    {"output": Sparse(ALL_AND_STRING, "output_indices", "output_values", "output_shape", count="num_split")},
    example=(
        {"split_dim": 1} | _example("indices", "values", "shape") | {"num_split": 2},
        {
            "output_indices": [[[0, 0], [2, 1]], [[0, 0]]],
            "output_values": [[2, 6], [4]],
            "output_shape": [[3, 2], [3, 1]],
        },
    ),
    differences=(_SORTED,),
)
def SparseSplit(
    split_dim: StaticInt64,
    input: Annotated[SparseSpec, Sparse(ALL_AND_STRING, "indices", "values", "shape")],
    num_split: int,
) -> Result:
    """A sparse tensor cut into `num_split` along an axis. If they cannot be equal, the first ones are longer by 1."""
    axis = read_axis(read_scalar(split_dim, "split_dim"), len(input.shape), "split_dim")
    length = input.shape[axis]
    if num_split < 1 or (is_known(length) and num_split > length):
        raise invalid("num_split", f"= {quote(num_split)} must be from 1 to {length}, the size of axis {axis}")
    sizes = [
        (length + num_split - 1 - piece) // num_split if is_known(length) else unknown() for piece in range(num_split)
    ]
    pieces = [sparse_parts((*input.shape[:axis], size, *input.shape[axis + 1 :])) for size in sizes]
    indices, values, shapes = map(list, zip(*pieces, strict=True))
    return result(indices, values, shapes, axis=axis, shapes=shapes)


@op(
    Sparse(REALS, None, "output", None, rest="sparse"),
    example=(_example("sp_indices", "sp_values", "sp_shape") | {"dense": [[2], [0], [4]]}, {"output": [1, 2, 1]}),
)
def SparseDenseCwiseDiv(
    sparse: Annotated[SparseSpec, Sparse(REALS, "sp_indices", "sp_values", "sp_shape")], dense: Reals
) -> Result:
    """Each stored entry divided by the element of `dense` at its index, as in SparseDenseCwiseMul.

    A quotient of integers is rounded toward zero. Dividing an entry by 0 is an error, in every dtype.
    """
    require_broadcast_to(dense.shape, sparse.shape, "dense")
    return sparse_result(sparse.shape, sparse.entries)


@op(
    {"output": Numbers},
    example=(
        _example("a_indices", "a_values", "a_shape") | {"b": [[1, 1, 1], [1, 1, 1], [1, 1, 1]]},
        {"output": [[3, 1, 5], [1, 1, 1], [1, 7, 1]]},
    ),
    differences=("Takes any rank.",),
)
def SparseTensorDenseAdd(
    a: Annotated[
        SparseSpec, Sparse(NUMBERS, "a_indices", "a_values", "a_shape", index_attr="Tindices", shape_attr="Tindices")
    ],
    b: Numbers,
) -> Result:
    """The dense sum of a sparse tensor and a dense one of its shape. Entries may come in any order; repeats add up."""
    require_shape(b, "b", a.shape, "a_shape")
    return result(a.shape if b.known_shape is None else b.shape)
