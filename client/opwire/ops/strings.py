"""Ops on strings: hashing, crossing, joining, splitting and cleaning them, and converting to and from numbers."""

from typing import Annotated, Any, Literal, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.attrs import DTypeAttr
from opwire.schema.parameters import AnyTensor, Dense, Index, Int32, Int64, Sparse, Strings
from opwire.schema.registry import op
from opwire.schema.results import Result, result, sparse_result
from opwire.schema.shapes import differ, read_sizes, require_rank, require_shape
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import COMPLEX, FLOAT32, FLOAT64, FLOATS, INT32, INT64, STRING, UINT32, UINT64, DType

MAX_PRECISION = 1074
"""The most decimal places that a float64 has. Any further digit would be 0."""

_FEATURES = (INT64, STRING)
_PARSED = (FLOAT32, FLOAT64, INT32, INT64, UINT32, UINT64)
FeatureType: TypeAlias = Annotated[DType, DTypeAttr(_FEATURES)]
FeatureIndices: TypeAlias = Annotated[list[Spec], Index(count="N", may_be_empty=True)]
FeatureValues: TypeAlias = Annotated[list[Spec], Dense(_FEATURES, "sparse_types", count="sparse_types")]
FeatureShapes: TypeAlias = Annotated[list[Spec], Index(count="N", may_be_empty=True, static=True)]
DenseFeatures: TypeAlias = Annotated[list[Spec], Dense(_FEATURES, "dense_types", count="dense_types")]

_ROWS_IN_ORDER = "A row that is out of order or outside the batch is an error; TensorFlow drops entries there."


def _require_at_least(number: int, path: str, least: int) -> None:
    if number < least:
        raise invalid(path, f"= {number} must be {least} or more")


@op({"output": Int64}, example=({"input": ["Hello", "TensorFlow", "2.x"], "num_buckets": 3}, {"output": [0, 2, 2]}))
def StringToHashBucketFast(input: Strings, num_buckets: int) -> Result:
    """Each string's FarmHash Fingerprint64, modulo `num_buckets`."""
    _require_at_least(num_buckets, "num_buckets", 1)
    return result(input.shape)


@op({"output": Int64}, example=({"input": ["Hello", "TF"], "num_buckets": 3, "key": [1, 2]}, {"output": [2, 0]}))
def StringToHashBucketStrong(input: Strings, num_buckets: int, key: tuple[int, ...]) -> Result:
    """Each string's SipHash-2-4 under a key of two integers, modulo `num_buckets`.

    Without the key, nobody can choose strings that share a bucket.
    """
    _require_at_least(num_buckets, "num_buckets", 1)
    if len(key) != 2:
        raise invalid("key", f"must have 2 integers, not {len(key)}")
    return result(input.shape)


def _cross(indices: list[Spec], values: list[Spec], shapes: list[Spec], dense_inputs: list[Spec]) -> Result:
    if len(values) != len(indices):
        raise invalid("values", f"has {len(values)} tensors, but indices has {len(indices)}")
    batches = {}
    for n, shape in enumerate(shapes):
        require_shape(shape, f"shapes.{n}", (2,), "the rows and columns of a matrix")
        require_rank(values[n].shape, f"values.{n}", 1, 1)
        require_shape(indices[n], f"indices.{n}", (values[n].size, 2), f"a row and a column for each of values.{n}")
        batches[f"shapes.{n}"] = read_sizes(shape, f"shapes.{n}")[0]
    for n, dense in enumerate(dense_inputs):
        require_rank(dense.shape, f"dense_inputs.{n}", 2, 2)
        batches[f"dense_inputs.{n}"] = dense.shape[0]
    batch = next(filter(is_known, batches.values()), next(iter(batches.values()), 0))
    for path, rows in batches.items():
        if differ((rows,), (batch,)):
            raise invalid(path, f"is for {rows} rows, but an earlier feature has {batch}")
    return sparse_result((batch, unknown()), batch=batch)


def _cross_example(joined: list[str], **more: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    sparse = {"indices": [[[0, 0], [1, 0], [1, 1]]], "values": [["a", "b", "c"]], "shapes": [[2, 2]]}
    reply = {"output_indices": [[0, 0], [1, 0], [1, 1]], "output_values": joined, "output_shape": [2, 2]}
    return sparse | {"dense_inputs": [[[7], [8]]]} | more, reply


@op(
    Sparse(_FEATURES, "output_indices", "output_values", "output_shape", attr="out_type"),
    example=_cross_example(
        ["a_X_7", "b_X_8", "c_X_8"],
        hashed_output=False,
        num_buckets=0,
        hash_key=0,
        out_type="string",
        internal_type="string",
    ),
    differences=(_ROWS_IN_ORDER, "Takes any `internal_type`, which has no effect on the result."),
)
def SparseCross(
    indices: FeatureIndices,
    values: FeatureValues,
    shapes: FeatureShapes,
    dense_inputs: DenseFeatures,
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
    out_type: FeatureType,
    internal_type: FeatureType,
) -> Result:
    """For each row of a batch, every way to take one value from each feature. The last feature varies fastest.

    The features are sparse matrices, given as three lists, and then dense ones. With `out_type` string, the values are
    joined by `_X_`. With int64, each value (a string's Fingerprint64, or an integer itself) is mixed into `hash_key` by
    FingerprintCat64, and the result is taken modulo `num_buckets`, or modulo 2**63 - 1 if that is 0. As in TensorFlow,
    it is `out_type` that decides, not `hashed_output`.
    """
    _require_at_least(num_buckets, "num_buckets", 0)
    return _cross(indices, values, shapes, dense_inputs)


@op(
    Sparse((STRING,), "output_indices", "output_values", "output_shape"),
    example=_cross_example(["a-7", "b-8", "c-8"], sep="-"),
    differences=(_ROWS_IN_ORDER,),
)
def SparseCrossV2(
    indices: FeatureIndices, values: FeatureValues, shapes: FeatureShapes, dense_inputs: DenseFeatures, sep: Strings
) -> Result:
    """SparseCross into strings, whose parts are joined by `sep`."""
    require_shape(sep, "sep", (), "a single string")
    return _cross(indices, values, shapes, dense_inputs)


@op({"output": Strings}, example=({"inputs": [["a", "b"], "z"], "separator": "-"}, {"output": ["a-z", "b-z"]}))
def StringJoin(
    inputs: Annotated[list[Spec], Dense((STRING,), None, count="N", may_be_empty=True)], separator: str = ""
) -> Result:
    """Joins the tensors' strings, element by element. Those that are not scalars must have the same shape."""
    shape = next((item.shape for item in inputs if item.ndim), ())
    for position, item in enumerate(inputs):
        if item.ndim:
            require_shape(item, f"inputs.{position}", shape, "that of the first input that is not a scalar")
    return result(shape)


@op(
    Sparse((STRING,), "indices", "values", "shape"),
    example=(
        {"input": ["a,b", "c"], "sep": ","},
        {"indices": [[0, 0], [0, 1], [1, 0]], "values": ["a", "b", "c"], "shape": [2, 2]},
    ),
)
def StringSplitV2(input: Strings, sep: Strings, maxsplit: int = -1) -> Result:
    """A sparse matrix with a row of pieces for each string of a vector.

    Each occurrence of `sep` is a cut, so pieces may be empty. An empty `sep` cuts at runs of ASCII white space, and
    gives no empty piece. After `maxsplit` cuts, if that is not negative, the rest is the last piece, even if empty.
    """
    require_rank(input.shape, "input", 1, 1)
    require_shape(sep, "sep", (), "a single string")
    return sparse_result((input.size, unknown()))


@op({"output": Int32}, example=({"input": ["abc", "Zoë"]}, {"output": [3, 4]}))
def StringLength(input: Strings, unit: Literal["BYTE", "UTF8_CHAR"] = "BYTE") -> Result:
    """The number of bytes in each string, or of characters: the bytes that do not continue a UTF-8 sequence."""
    return result(input.shape)


@op(
    {"output": Strings},
    example=({"input": ["Hello", "ZOË"], "encoding": "utf-8"}, {"output": ["hello", "zoë"]}),
    differences=(
        "With `utf-8`, a NUL is kept; TensorFlow drops it and all that follows.",
        "With `utf-8`, the letters are those of the Unicode version of the server's Python.",
    ),
)
def StringLower(input: Strings, encoding: str = "") -> Result:
    """Turns A to Z into lower case, or with `encoding` "utf-8" all letters. Invalid UTF-8 then becomes U+FFFD."""
    if encoding not in ("", "utf-8"):
        raise invalid("encoding", f'= {quote(encoding)} must be "" or "utf-8"')
    return result(input.shape)


@op({"output": Strings}, example=({"input": ["  a b ", "c\n"]}, {"output": ["a b", "c"]}))
def StringStrip(input: Strings) -> Result:
    """Each string without the ASCII white space at its start and end."""
    return result(input.shape)


@op(
    {"output": Strings},
    example=({"input": ["a1 b2"], "pattern": "([a-z])([0-9])", "rewrite": "\\2\\1"}, {"output": ["1a 2b"]}),
    differences=(
        "A `rewrite` with a stray backslash or a group that the pattern lacks is an error; TensorFlow ignores some or "
        "all of it. It may have 100 escapes.",
    ),
)
def StaticRegexReplace(input: Strings, pattern: str, rewrite: str, replace_global: bool = True) -> Result:
    """Replaces each match of an RE2 pattern, or without `replace_global` the first in each string.

    In `rewrite`, a backslash and a digit stand for that group, where 0 is the whole match. Two backslashes give one.
    """
    return result(input.shape)


@op(
    {"output": Strings},
    example=({"input": [3.14159, -2.0], "precision": 2}, {"output": ["3.14", "-2.00"]}),
    differences=(
        f"`precision` is at most {MAX_PRECISION}, past which every digit is 0.",
        "A subnormal number is written as it is; TensorFlow writes 0.",
        "`width` always holds; with `scientific` or `shortest`, TensorFlow ignores it for vast and tiny numbers.",
    ),
)
def AsString(
    input: AnyTensor,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
) -> Result:
    """Each element as C's `printf` writes it: floats by `%f`, or `%e` if `scientific`, or `%g` if `shortest`.

    `width` and `precision` apply unless negative, and `fill` is a flag: `0`, `-`, `+`, `#` or a space. A complex number
    is `(real,imaginary)`, a bool is `true` or `false` at any width, and a string is only padded.
    """
    if fill not in ("", " ", "+", "-", "0", "#"):
        raise invalid("fill", f'= {quote(fill)} must be "", " ", "+", "-", "0" or "#"')
    if input.dtype not in (*FLOATS, *COMPLEX, STRING):
        for name, is_given in ("precision", precision >= 0), ("scientific", scientific), ("shortest", shortest):
            if is_given:
                raise invalid(name, f"is for floats, but input is {input.dtype}")
    if scientific and shortest:
        raise invalid("shortest", "cannot be combined with scientific")
    if precision > MAX_PRECISION:
        raise invalid("precision", f"= {precision} must be at most {MAX_PRECISION}")
    return result(input.shape)


@op(
    {"output": Dense(_PARSED, "out_type")},
    example=({"string_tensor": ["1.5", " -2e3 "]}, {"output": [1.5, -2000.0]}),
)
def StringToNumber(string_tensor: Strings, out_type: Annotated[DType, DTypeAttr(_PARSED)] = FLOAT32) -> Result:
    """The number in each string, which may have white space around it. Anything else is an error.

    An integer is decimal and must fit. A float is rounded correctly, and may be hexadecimal, `inf` or `nan`.
    """
    return result(string_tensor.shape)
