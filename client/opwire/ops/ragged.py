"""Ops on ragged tensors: flat values, and for each ragged axis a partition that cuts them into rows."""

from typing import Annotated, Literal, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.attrs import DTypeAttr
from opwire.schema.parameters import AnyTensor, Dense, Index, Sparse
from opwire.schema.registry import op
from opwire.schema.results import Result, result, sparse_result
from opwire.schema.shapes import (
    MAX_SPARSE_RANK,
    differ,
    read_sizes,
    require_broadcast_to,
    require_rank,
    require_shape,
)
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import ALL_AND_STRING, FLOAT32, FLOAT64, INT32, INT64, DType

Bounds: TypeAlias = Annotated[Spec, Dense((INT32, INT64, FLOAT32, FLOAT64))]

_WHOLE = "A partition that does not cover exactly the next one's rows, or the values, is an error."


def _count_rows(splits: Spec, path: str) -> int:
    require_rank(splits.shape, path, 1, 1)
    if is_known(splits.size) and not splits.size:
        raise invalid(path, "is empty, but row splits start with 0")
    return splits.size - 1


@op(
    {"rt_nested_splits": Dense((INT64, INT32), "Tsplits"), "rt_dense_values": Bounds},
    example=(
        {"starts": [0, 5, 2], "limits": [3, 5, 4], "deltas": 1},
        {"rt_nested_splits": [0, 3, 3, 5], "rt_dense_values": [0, 1, 2, 2, 3]},
    ),
)
def RaggedRange(
    starts: Bounds, limits: Bounds, deltas: Bounds, Tsplits: Annotated[DType, DTypeAttr((INT32, INT64))] = INT64
) -> Result:
    """A row for each range, from its start up to but not including its limit.

    Each input is a vector, or one number for all rows. Each value is the one before plus the delta, which is not 0.
    """
    rows = None
    for path, spec in {"starts": starts, "limits": limits, "deltas": deltas}.items():
        require_rank(spec.shape, path, 0, 1)
        if spec.ndim and rows is not None:
            require_shape(spec, path, (rows,), "as the vectors before it")
        if spec.ndim and (rows is None or not is_known(rows)):
            rows = spec.size
    rows = 1 if rows is None else rows
    return result((rows + 1,), (unknown(),), rows=rows)


@op(
    Sparse(ALL_AND_STRING, "sparse_indices", "sparse_values", "sparse_dense_shape"),
    example=(
        {"rt_nested_splits": [[0, 2, 2, 3]], "rt_dense_values": [7, 8, 9]},
        {"sparse_indices": [[0, 0], [0, 1], [2, 0]], "sparse_values": [7, 8, 9], "sparse_dense_shape": [3, 2]},
    ),
    differences=(_WHOLE,),
)
def RaggedTensorToSparse(
    rt_nested_splits: Annotated[list[Spec], Index((INT64, INT32), "Tsplits", count="RAGGED_RANK")],
    rt_dense_values: AnyTensor,
) -> Result:
    """The sparse tensor with an entry for each value, in the smallest shape that holds every row.

    `rt_nested_splits` has the row splits of each ragged axis, from the outermost: row i is from `splits[i]` up to
    `splits[i + 1]`.
    """
    require_rank(rt_dense_values.shape, "rt_dense_values", 1)
    if len(rt_nested_splits) + rt_dense_values.ndim > MAX_SPARSE_RANK:
        raise invalid("rt_nested_splits", f"would give a sparse tensor more than {MAX_SPARSE_RANK} dimensions")
    rows = [_count_rows(splits, f"rt_nested_splits.{axis}") for axis, splits in enumerate(rt_nested_splits)]
    return sparse_result((rows[0], *(unknown() for _ in rows), *rt_dense_values.shape[1:]), rt_dense_values.size)


def _check_partitions(tensors: list[Spec], types: tuple[str, ...]) -> int:
    """Returns the number of rows."""
    if len(types) != len(tensors):
        raise invalid("row_partition_types", f"names {len(types)} partitions, but there are {len(tensors)}")
    if types[0] == "VALUE_ROWIDS" or types[-1] == "FIRST_DIM_SIZE" or "FIRST_DIM_SIZE" in types[1:]:
        raise invalid(
            "row_partition_types",
            f"= {quote(list(types))} must start with ROW_SPLITS, or with the only FIRST_DIM_SIZE and then a partition",
        )
    for position, (spec, kind) in enumerate(zip(tensors, types, strict=True)):
        path = f"row_partition_tensors.{position}"
        if kind == "ROW_SPLITS":
            _count_rows(spec, path)
        elif kind == "VALUE_ROWIDS":
            require_rank(spec.shape, path, 1, 1)
        else:
            require_shape(spec, path, (), "the number of rows")
    return tensors[0].size - 1 if types[0] == "ROW_SPLITS" else unknown()


@op(
    {"result": AnyTensor},
    example=(
        {
            "shape": -1,
            "values": [7, 8, 9],
            "default_value": 0,
            "row_partition_tensors": [[0, 2, 2, 3]],
            "row_partition_types": ["ROW_SPLITS"],
        },
        {"result": [[7, 8], [0, 0], [9, 0]]},
    ),
    differences=(_WHOLE,),
)
def RaggedTensorToTensor(
    shape: Annotated[Spec, Index(attr="Tshape", static=True)],
    values: AnyTensor,
    default_value: AnyTensor,
    row_partition_tensors: Annotated[list[Spec], Index((INT64, INT32), "Tindex", count="num_row_partition_tensors")],
    row_partition_types: tuple[Literal["ROW_SPLITS", "VALUE_ROWIDS", "FIRST_DIM_SIZE"], ...],
) -> Result:
    """A dense tensor, with each row cut to `shape` or padded with `default_value`.

    A size of -1 is that of the longest row, and `shape` = -1 says so for every axis. Each partition is row splits, or
    the sorted row of each value. If the first is of the latter kind, the number of rows comes before it.
    """
    require_rank(values.shape, "values", 1)
    rows, element = _check_partitions(row_partition_tensors, row_partition_types), values.shape[1:]
    require_broadcast_to(default_value.shape, element, "default_value")
    outer = 1 + len(row_partition_types) - row_partition_types.count("FIRST_DIM_SIZE")
    if shape.ndim:
        require_shape(shape, "shape", (outer + len(element),), "a size for each axis")
        sizes = read_sizes(shape, "shape", least=-1)
    elif differ((shape.value.item(),), (-1,)):
        raise invalid("shape", f"= {shape.value.item()} must be -1, or a list of sizes")
    else:
        sizes = [-1] * (outer + len(element))
    for axis, (size, own) in enumerate(zip(sizes[outer:], element, strict=True), outer):
        if is_known(size, own) and size not in (-1, own):
            raise invalid(f"shape[{axis}]", f"= {size} must be -1 or {own}, the size that values has there")
    bounds = [rows, *(unknown() for _ in range(outer - 1))]
    known = [
        unknown() if not is_known(size) else bound if size < 0 else size
        for size, bound in zip(sizes, bounds, strict=False)
    ]
    return result((*known, *element), sizes=sizes[:outer])
