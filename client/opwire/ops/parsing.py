"""Ops that read serialized records."""

import math
from typing import Annotated, TypeAlias

from opwire.errors import invalid
from opwire.schema.attrs import DTypeAttr, PartialShape
from opwire.schema.parameters import Dense, Index, Strings
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import differ, require_rank, require_shape
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import FLOAT32, INT32, INT64, STRING, DType, Shape

_FEATURE_DTYPES = (FLOAT32, INT64, STRING)
FeatureDTypes: TypeAlias = tuple[Annotated[DType, DTypeAttr(_FEATURE_DTYPES)], ...]


@op(
    {
        "sparse_indices": Index(count="num_sparse"),
        "sparse_values": Dense(_FEATURE_DTYPES, "sparse_types", count="sparse_types"),
        "sparse_shapes": Index(count="num_sparse"),
        "dense_values": Dense(_FEATURE_DTYPES, "Tdense", count="Tdense"),
        "ragged_values": Dense(_FEATURE_DTYPES, "ragged_value_types", count="ragged_value_types"),
        "ragged_row_splits": Dense((INT32, INT64), "ragged_split_types", count="ragged_split_types"),
    },
    example=(
        {
            "serialized": [{"b64": "Cg8KDQoDaWRzEgYaBAoCBwk="}, ""],
            "names": [],
            "sparse_keys": ["ids"],
            "dense_keys": ["price"],
            "ragged_keys": [],
            "dense_defaults": [0.5],
            "num_sparse": 1,
            "sparse_types": ["int64"],
            "ragged_value_types": [],
            "ragged_split_types": [],
            "dense_shapes": [[]],
        },
        {
            "sparse_indices": [[[0, 0], [0, 1]]],
            "sparse_values": [[7, 9]],
            "sparse_shapes": [[2, 2]],
            "dense_values": [[0.5, 0.5]],
            "ragged_values": [],
            "ragged_row_splits": [],
        },
    ),
    differences=(
        "A length that runs past the end of its message, a field numbered 0, and bytes after a feature's list are "
        "errors. TensorFlow ignores them.",
        "A list of numbers may come in several runs, packed or not, as protobuf allows. TensorFlow drops what follows "
        "a packed run.",
        "A repeated key whose last feature has no list counts as missing for a sparse or ragged feature. TensorFlow "
        "agrees for a batch, but takes the earlier list for a scalar.",
    ),
)
def ParseExampleV2(
    serialized: Strings,
    names: Strings,
    sparse_keys: Strings,
    dense_keys: Strings,
    ragged_keys: Strings,
    dense_defaults: Annotated[list[Spec], Dense(_FEATURE_DTYPES, "Tdense", count="Tdense")],
    num_sparse: int,
    sparse_types: FeatureDTypes,
    ragged_value_types: FeatureDTypes,
    ragged_split_types: tuple[Annotated[DType, DTypeAttr((INT32, INT64))], ...],
    dense_shapes: tuple[PartialShape, ...],
) -> Result:
    """Features of serialized `tf.train.Example` records, as sparse, dense and ragged tensors with a row for each.

    A record that lacks a dense feature gets its default; an empty default makes the feature required. If a dense shape
    starts with -1, the rows are padded with the default to the longest. If a record has a key twice, the last counts.
    `names` is empty, or has a name for each record, for use in errors. A scalar `serialized` gives no axis of rows,
    and empty row splits.
    """
    _require_length(len(sparse_types), "sparse_types", num_sparse, "num_sparse")
    _require_length(len(dense_shapes), "dense_shapes", len(dense_defaults), "dense_defaults")
    _require_length(len(ragged_split_types), "ragged_split_types", len(ragged_value_types), "ragged_value_types")
    _require_length(sparse_keys.size, "sparse_keys", num_sparse, "num_sparse")
    _require_length(dense_keys.size, "dense_keys", len(dense_defaults), "dense_defaults")
    _require_length(ragged_keys.size, "ragged_keys", len(ragged_value_types), "ragged_value_types")
    require_rank(batch := serialized.shape, "serialized", 0, 1)
    if is_known(names.size) and names.size:
        require_shape(names, "names", batch, "that of serialized, unless it is empty")
    entries = [unknown() for _ in sparse_types]
    return result(
        [(count, len(batch) + 1) for count in entries],
        [(count,) for count in entries],
        [(len(batch) + 1,) for _ in entries],
        [batch + _row_shape(n, shape, dense_defaults[n]) for n, shape in enumerate(dense_shapes)],
        [(unknown(),) for _ in ragged_value_types],
        [(batch[0] + 1 if batch else 0,) for _ in ragged_value_types],
    )


def _require_length(length: int, path: str, wanted: int, source: str) -> None:
    if differ((length,), (wanted,)):
        raise invalid(path, f"has {length} items, but {source} calls for {wanted}")


def _row_shape(position: int, shape: PartialShape, default: Spec) -> Shape:
    if shape is None or None in shape[1:]:
        raise invalid(f"dense_shapes[{position}]", "must be a list of sizes, of which only the first may be -1")
    sizes, path = tuple(size for size in shape if size is not None), f"dense_defaults.{position}"
    if math.prod(sizes) >= 2**32:
        raise invalid(f"dense_shapes[{position}]", "has more elements than a record can hold")
    if sizes == shape:
        if is_known(default.size) and default.size:
            require_shape(default, path, sizes, f"dense_shapes[{position}], unless it is empty")
        return sizes
    if 0 in sizes:
        raise invalid(f"dense_shapes[{position}]", "may not have a 0 after its -1")
    if differ((default.size,), (1,)):
        raise invalid(path, f"must be one value to pad with, not of the shape {list(default.shape)}")
    return (unknown(), *sizes)
