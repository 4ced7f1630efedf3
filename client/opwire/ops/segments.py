"""Ops that reduce groups of rows, which segment ids name: pooling, embedding lookups and counts."""

from typing import Annotated, Any, TypeAlias

from opwire.errors import invalid
from opwire.schema.parameters import Floats, Index, Numbers, Reals
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import differ, read_scalar, require_rank, require_shape
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import INT32, INT64

SegmentIds: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="Tindices")]
Indices: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="Tidx")]
IdsOfIndices: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="Tsegmentids")]
NumSegments: TypeAlias = Annotated[Spec, Index(attr="Tnumsegments", static=True)]

_SUMS = ("Long sums do not drift, and half floats accumulate in at least float32.",)
_SORTED = {"data": [[1, 8], [3, 4], [5, 6]], "segment_ids": [0, 0, 2]}
_UNSORTED = {"data": [1, 8, 3, 5], "segment_ids": [1, 0, 1, -1], "num_segments": 2}
_LOOKUP = {"data": [[1.0], [2.0], [4.0]], "indices": [0, 0, 1, 2, 2], "segment_ids": [0, 0, 0, 0, 1]}
_PADDED_LOOKUP: dict[str, Any] = _LOOKUP | {"num_segments": 3}


def _read_count(spec: Spec, path: str) -> int:
    count = read_scalar(spec, path)
    if is_known(count) and count < 0:
        raise invalid(path, f"= {count} must be 0 or more")
    return count


def _sorted(data: Spec, segment_ids: Spec) -> Result:
    require_rank(data.shape, "data", 1)
    require_shape(segment_ids, "segment_ids", data.shape[:1], "one id for each row of data")
    return result((unknown(), *data.shape[1:]))


@op({"output": Numbers}, example=(_SORTED, {"output": [[4, 12], [0, 0], [5, 6]]}), differences=_SUMS)
def SegmentSum(data: Numbers, segment_ids: SegmentIds) -> Result:
    """The sum of the rows of `data` that have each segment id.

    The ids are sorted, and none is negative. The result has a row for every id up to the last, and a segment with no
    rows gives 0. Integers wrap.
    """
    return _sorted(data, segment_ids)


@op(
    {"output": Numbers},
    example=(_SORTED, {"output": [[2, 6], [0, 0], [5, 6]]}),
    differences=(*_SUMS, "Integers are added up in 64 bits; TensorFlow's sum and count wrap in the dtype."),
)
def SegmentMean(data: Numbers, segment_ids: SegmentIds) -> Result:
    """The mean of each segment's rows, by the rules of SegmentSum. A mean of integers is rounded toward zero."""
    return _sorted(data, segment_ids)


@op({"output": Reals}, example=(_SORTED, {"output": [[3, 8], [0, 0], [5, 6]]}))
def SegmentMax(data: Reals, segment_ids: SegmentIds) -> Result:
    """The maximum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    return _sorted(data, segment_ids)


@op({"output": Reals}, example=(_SORTED, {"output": [[1, 4], [0, 0], [5, 6]]}))
def SegmentMin(data: Reals, segment_ids: SegmentIds) -> Result:
    """The minimum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    return _sorted(data, segment_ids)


def _unsorted(data: Spec, segment_ids: Spec, num_segments: Spec) -> Result:
    count = _read_count(num_segments, "num_segments")
    if differ(segment_ids.shape, data.shape[: segment_ids.ndim]):
        raise invalid(
            "segment_ids", f"has the shape {list(segment_ids.shape)}, which is not how data's {list(data.shape)} starts"
        )
    return result((count, *data.shape[segment_ids.ndim :]))


@op({"output": Numbers}, example=(_UNSORTED, {"output": [8, 4]}), differences=_SUMS)
def UnsortedSegmentSum(data: Numbers, segment_ids: SegmentIds, num_segments: NumSegments) -> Result:
    """The sum of the slices of `data` that have each segment id, or 0 where there are none.

    `segment_ids` has the shape of the first dimensions of `data`. The ids come in any order and are less than
    `num_segments`. A slice whose id is negative is left out.
    """
    return _unsorted(data, segment_ids, num_segments)


@op({"output": Reals}, example=(_UNSORTED, {"output": [8, 3]}))
def UnsortedSegmentMax(data: Reals, segment_ids: SegmentIds, num_segments: NumSegments) -> Result:
    """The maximum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

    Every maximum starts from the dtype's lowest finite value, which is what an empty segment gives.
    """
    return _unsorted(data, segment_ids, num_segments)


@op({"output": Reals}, example=(_UNSORTED, {"output": [8, 1]}))
def UnsortedSegmentMin(data: Reals, segment_ids: SegmentIds, num_segments: NumSegments) -> Result:
    """The minimum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

    Every minimum starts from the dtype's highest finite value, which is what an empty segment gives.
    """
    return _unsorted(data, segment_ids, num_segments)


def _lookup(data: Spec, indices: Spec, segment_ids: Spec, num_segments: Spec | None = None) -> Result:
    count = unknown() if num_segments is None else _read_count(num_segments, "num_segments")
    require_rank(data.shape, "data", 1)
    if indices.known_shape is not None:
        require_rank(indices.shape, "indices", 1, 1)
        require_shape(segment_ids, "segment_ids", indices.shape, "one id for each of indices")
    return result((count, *data.shape[1:]))


@op({"output": Reals}, example=(_LOOKUP, {"output": [[8.0], [4.0]]}), differences=_SUMS)
def SparseSegmentSum(data: Reals, indices: Indices, segment_ids: IdsOfIndices, sparse_gradient: bool = False) -> Result:
    """SegmentSum of the rows of `data` that `indices` pick: an embedding lookup. `sparse_gradient` has no effect."""
    return _lookup(data, indices, segment_ids)


@op({"output": Floats}, example=(_LOOKUP, {"output": [[2.0], [4.0]]}), differences=_SUMS)
def SparseSegmentMean(
    data: Floats, indices: Indices, segment_ids: IdsOfIndices, sparse_gradient: bool = False
) -> Result:
    """SparseSegmentSum, with each sum divided by the number of its terms."""
    return _lookup(data, indices, segment_ids)


@op({"output": Floats}, example=(_LOOKUP, {"output": [[4.0], [4.0]]}), differences=_SUMS)
def SparseSegmentSqrtN(
    data: Floats, indices: Indices, segment_ids: IdsOfIndices, sparse_gradient: bool = False
) -> Result:
    """SparseSegmentSum, with each sum divided by the square root of the number of its terms."""
    return _lookup(data, indices, segment_ids)


@op({"output": Reals}, example=(_PADDED_LOOKUP, {"output": [[8.0], [4.0], [0.0]]}), differences=_SUMS)
def SparseSegmentSumWithNumSegments(
    data: Reals, indices: Indices, segment_ids: IdsOfIndices, num_segments: NumSegments, sparse_gradient: bool = False
) -> Result:
    """SparseSegmentSum with `num_segments` rows in its result. Every id is less than that."""
    return _lookup(data, indices, segment_ids, num_segments)


@op({"output": Floats}, example=(_PADDED_LOOKUP, {"output": [[2.0], [4.0], [0.0]]}), differences=_SUMS)
def SparseSegmentMeanWithNumSegments(
    data: Floats, indices: Indices, segment_ids: IdsOfIndices, num_segments: NumSegments, sparse_gradient: bool = False
) -> Result:
    """SparseSegmentMean with `num_segments` rows in its result. Every id is less than that."""
    return _lookup(data, indices, segment_ids, num_segments)


@op({"output": Floats}, example=(_PADDED_LOOKUP, {"output": [[4.0], [4.0], [0.0]]}), differences=_SUMS)
def SparseSegmentSqrtNWithNumSegments(
    data: Floats, indices: Indices, segment_ids: IdsOfIndices, num_segments: NumSegments, sparse_gradient: bool = False
) -> Result:
    """SparseSegmentSqrtN with `num_segments` rows in its result. Every id is less than that."""
    return _lookup(data, indices, segment_ids, num_segments)


@op(
    {"output": Numbers},
    example=({"input": [1, 2, 1, 7], "size": 3, "weights": []}, {"output": [0, 2, 1]}),
    differences=_SUMS,
)
def DenseBincount(
    input: Indices,
    size: Annotated[Spec, Index(attr="Tidx", static=True)],
    weights: Numbers,
    binary_output: bool = False,
) -> Result:
    """How often each number below `size` occurs in a vector, or in each row of a matrix.

    Larger numbers are left out, and a negative one is an error. `weights` gives the result its dtype: it is empty, or
    has what each element counts for. With `binary_output`, a number that occurs at all gives 1.
    """
    bins = _read_count(size, "size")
    require_rank(input.shape, "input", 0, 2)
    if weights.known_shape is not None and is_known(weights.size) and weights.size:
        require_shape(weights, "weights", input.shape, "that of input, unless it is empty")
    return result((*input.shape[:-1], bins))
