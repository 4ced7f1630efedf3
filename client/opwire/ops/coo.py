"""Ops on sparse tensors in coordinate form: indices, values and a dense shape."""

import math
from typing import Annotated, Any, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.parameters import AnyTensor, Dense, Numbers, Reals, Sparse, StaticInt32, StaticInt64
from opwire.schema.registry import op
from opwire.schema.results import Result, result, sparse_result
from opwire.schema.shapes import (
    differ,
    product_shape,
    read_axes,
    read_axis,
    read_sizes,
    reduced,
    require_broadcast_to,
    require_rank,
    require_shape,
    reshaped,
)
from opwire.schema.specs import SparseSpec, Spec, is_known
from opwire.values.tensors import ALL_AND_STRING, FLOATS, NUMBERS, REALS

RealA: TypeAlias = Annotated[SparseSpec, Sparse(REALS, "a_indices", "a_values", "a_shape")]
RealB: TypeAlias = Annotated[SparseSpec, Sparse(REALS, "b_indices", "b_values", "b_shape")]

_EXTREMUM = Sparse(REALS, "output_indices", "output_values", None, rest="a")
_OUTPUT = ("output_indices", "output_values", "output_shape")
_INPUT = ("input_indices", "input_values", "input_shape")
_SP = ("sp_indices", "sp_values", "sp_shape")
_SORTED = "Indices out of order give the result for the sorted input; a repeated index is an error."


def _example(prefix: str, indices: list[list[int]], values: list[Any], shape: list[int]) -> dict[str, Any]:
    return {f"{prefix}indices": indices, f"{prefix}values": values, f"{prefix}shape": shape}


_A_AND_B = _example("a_", [[0], [2]], [5, -1], [4]) | _example("b_", [[1], [2]], [-3, 4], [4])
_MATRIX: Any = [[0, 0], [0, 2], [1, 1]], [1, 2, 3], [2, 3]


def _union(a: SparseSpec, b: SparseSpec) -> Result:
    if not a.shape:
        raise invalid("a_shape", "= [] must have 1 or more dimensions")
    if differ(a.shape, b.shape):
        raise invalid("b_shape", f"= {quote(list(b.shape))} must equal a_shape = {quote(list(a.shape))}")
    return sparse_result(a.shape)


@op(
    _EXTREMUM,
    example=(_A_AND_B, {"output_indices": [[0], [1], [2]], "output_values": [0, -3, -1]}),
    differences=(_SORTED,),
)
def SparseSparseMinimum(a: RealA, b: RealB) -> Result:
    """The element-wise minimum of two sparse tensors of one shape.

    The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
    result are kept, and NaN wins.
    """
    return _union(a, b)


@op(
    _EXTREMUM,
    example=(_A_AND_B, {"output_indices": [[0], [1], [2]], "output_values": [5, 0, 4]}),
    differences=(_SORTED,),
)
def SparseSparseMaximum(a: RealA, b: RealB) -> Result:
    """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    return _union(a, b)


@op(
    Sparse(NUMBERS, "sum_indices", "sum_values", "sum_shape"),
    example=(_A_AND_B | {"thresh": 0}, {"sum_indices": [[0], [1], [2]], "sum_values": [5, -3, 3], "sum_shape": [4]}),
    differences=(_SORTED, "A sum that is NaN, or the lowest integer, is kept; TensorFlow drops it."),
)
def SparseAdd(
    a: Annotated[SparseSpec, Sparse(NUMBERS, "a_indices", "a_values", "a_shape")],
    b: Annotated[SparseSpec, Sparse(NUMBERS, "b_indices", "b_values", "b_shape")],
    thresh: Annotated[Spec, Dense(REALS, attr="Treal")] = 0,  # type: ignore[assignment]
) -> Result:
    """The sum of two sparse tensors of one shape.

    Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
    """
    require_shape(thresh, "thresh", (), "a single number")
    return _union(a, b)


@op(
    Sparse(ALL_AND_STRING, "output_indices", "output_values", None, rest="input"),
    example=(_example("input_", [[2], [0]], [7, 8], [3]), {"output_indices": [[0], [2]], "output_values": [8, 7]}),
    differences=("Entries with one index keep their order.",),
)
def SparseReorder(input: Annotated[SparseSpec, Sparse(ALL_AND_STRING, *_INPUT)]) -> Result:
    """The same entries in row-major order."""
    return sparse_result(input.shape, input.entries)


@op(
    Sparse(ALL_AND_STRING, "output_indices", None, "output_shape", rest="input"),
    example=(
        {"input_indices": [[0, 2], [1, 1]], "input_shape": [2, 3], "new_shape": [-1]},
        {"output_indices": [[2], [4]], "output_shape": [6]},
    ),
)
def SparseReshape(
    input: Annotated[SparseSpec, Sparse(ALL_AND_STRING, "input_indices", None, "input_shape")], new_shape: StaticInt64
) -> Result:
    """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    sizes = read_sizes(new_shape, "new_shape", least=-1)
    if is_known(*input.shape) and math.prod(input.shape) >= 2**63:
        raise invalid("input_shape", f"= {quote(list(input.shape))} has 2**63 elements or more, too many to reshape")
    if is_known(*sizes) and -1 in sizes and 0 in sizes:
        raise invalid("new_shape", f"= {quote(sizes)} is ambiguous: beside a 0, the -1 could be any size")
    return sparse_result(reshaped(input.shape, sizes, "new_shape"), input.entries)


@op(
    {"dense": AnyTensor},
    example=(
        {"sparse_indices": [[0, 1], [1, 0]], "output_shape": [2, 2], "sparse_values": [5, 6], "default_value": 0},
        {"dense": [[0, 5], [6, 0]]},
    ),
)
def SparseToDense(
    sparse: Annotated[
        SparseSpec,
        Sparse(
            ALL_AND_STRING,
            "sparse_indices",
            "sparse_values",
            "output_shape",
            index_attr="Tindices",
            shape_attr="Tindices",
            loose=True,
        ),
    ],
    default_value: AnyTensor,
    validate_indices: bool = True,
) -> Result:
    """A dense tensor, with `default_value` for the missing entries.

    A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
    indices out of order or repeated are an error; without it, the last of a repeated index wins.
    """
    require_shape(default_value, "default_value", (), "a single value")
    return result(sparse.shape)


@op(
    {"product": Numbers},
    example=(_example("a_", *_MATRIX) | {"b": [[1], [10], [100]]}, {"product": [[201], [30]]}),
    differences=("Half floats accumulate in float32.",),
)
def SparseTensorDenseMatMul(
    a: Annotated[SparseSpec, Sparse(NUMBERS, "a_indices", "a_values", "a_shape", index_attr="Tindices")],
    b: Numbers,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Result:
    """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    if len(a.shape) != 2:
        raise invalid("a_shape", f"= {quote(list(a.shape))} must be that of a matrix")
    require_rank(b.shape, "b", 2, 2)
    return result(product_shape(a.shape, adjoint_a, b.shape, adjoint_b, "b"))


def _reduction(input: SparseSpec, reduction_axes: Spec, keep_dims: bool) -> Result:
    axes = read_axes(reduction_axes, len(input.shape), "reduction_axes", may_repeat=True)
    return result(reduced(input.shape, axes, keep_dims), reduction_axes=axes)


@op(
    {"output": Numbers},
    example=(_example("input_", *_MATRIX) | {"reduction_axes": [0]}, {"output": [1, 3, 2]}),
    differences=("Half floats accumulate in at least float32.",),
)
def SparseReduceSum(
    input: Annotated[SparseSpec, Sparse(NUMBERS, *_INPUT)], reduction_axes: StaticInt32, keep_dims: bool = False
) -> Result:
    """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    return _reduction(input, reduction_axes, keep_dims)


@op(
    {"output": Reals},
    example=(_example("input_", *_MATRIX) | {"reduction_axes": [1]}, {"output": [2, 3]}),
    differences=("NaN wins; in TensorFlow that depends on the order.",),
)
def SparseReduceMax(
    input: Annotated[SparseSpec, Sparse(REALS, *_INPUT)], reduction_axes: StaticInt32, keep_dims: bool = False
) -> Result:
    """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

    Missing entries do not count as zeros. An empty list reduces nothing.
    """
    return _reduction(input, reduction_axes, keep_dims)


@op(
    Sparse(ALL_AND_STRING, *_OUTPUT),
    example=(
        _example("", *_MATRIX) | {"start": [0, 1], "size": [2, 9]},
        {"output_indices": [[0, 1], [1, 0]], "output_values": [2, 3], "output_shape": [2, 2]},
    ),
    differences=(_SORTED, "A negative `start` is an error."),
)
def SparseSlice(
    input: Annotated[SparseSpec, Sparse(ALL_AND_STRING, "indices", "values", "shape")],
    start: StaticInt64,
    size: StaticInt64,
) -> Result:
    """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    for name, spec in (("start", start), ("size", size)):
        require_shape(spec, name, (len(input.shape),), "one entry for each axis")
    corner, sizes = read_sizes(start, "start"), read_sizes(size, "size")
    boxes = zip(corner, sizes, input.shape, strict=True)
    return sparse_result(tuple(max(0, min(length, end - at)) for at, length, end in boxes))


@op(
    Sparse(ALL_AND_STRING, *_OUTPUT),
    example=(
        {"indices": [[[1, 0]], [[0, 1]]], "values": [[5], [6]], "shapes": [[2, 1], [2, 2]], "concat_dim": 1},
        {"output_indices": [[0, 2], [1, 0]], "output_values": [6, 5], "output_shape": [2, 3]},
    ),
    differences=(_SORTED, "A list of one tensor is allowed."),
)
def SparseConcat(
    inputs: Annotated[list[SparseSpec], Sparse(ALL_AND_STRING, "indices", "values", "shapes", count="N")],
    concat_dim: int,
) -> Result:
    """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    first = inputs[0].shape
    axis = read_axis(concat_dim, len(first), "concat_dim")
    shapes = [sparse.shape for sparse in inputs]
    for position, shape in enumerate(shapes):
        if len(shape) != len(first) or differ(shape[:axis] + shape[axis + 1 :], first[:axis] + first[axis + 1 :]):
            raise invalid(
                f"shapes.{position}", f"= {quote(list(shape))} must equal {quote(list(first))} but for axis {axis}"
            )
    length, entries = sum(shape[axis] for shape in shapes), sum(sparse.entries for sparse in inputs)
    if is_known(length) and length >= 2**63:
        raise invalid("shapes", f"add up to {length} along axis {axis}, which does not fit int64")
    return sparse_result((*first[:axis], length, *first[axis + 1 :]), entries, concat_dim=axis)


@op(
    Sparse(FLOATS, None, "output", None, rest="logits"),
    example=(_example("sp_", [[0, 0], [0, 2], [1, 1]], [3.0, 3.0, 9.0], [2, 3]), {"output": [0.5, 0.5, 1.0]}),
    differences=("The result lines up with the indices as given, in any order; a repeated index is an error.",),
)
def SparseSoftmax(logits: Annotated[SparseSpec, Sparse(FLOATS, *_SP)]) -> Result:
    """The softmax of the stored entries along the last axis. Missing entries take no part."""
    if len(logits.shape) < 2:
        raise invalid("sp_shape", f"= {list(logits.shape)} must have 2 or more dimensions")
    return sparse_result(logits.shape, logits.entries)


@op(
    Sparse(NUMBERS, None, "output", None, rest="sparse"),
    example=(_example("sp_", *_MATRIX) | {"dense": [[10], [100]]}, {"output": [10, 20, 300]}),
)
def SparseDenseCwiseMul(sparse: Annotated[SparseSpec, Sparse(NUMBERS, *_SP)], dense: Numbers) -> Result:
    """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    require_broadcast_to(dense.shape, sparse.shape, "dense")
    return sparse_result(sparse.shape, sparse.entries)
