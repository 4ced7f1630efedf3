"""The two formats, with the safetensors package and Python's json as the judges."""

import json as stock_json
import re
import struct

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from opwire import InvalidArgumentError, MalformedRequestError, TooLargeError
from opwire.values.literals import Literal
from opwire.values.tensors import ALL, BFLOAT16, BY_NAME, COMPLEX128
from opwire.wire import json
from opwire.wire import safetensors as binary


@st.composite
def tensors(draw, dtypes=ALL):
    """Any bit patterns."""
    dtype, shape = (
        draw(st.sampled_from(dtypes)),
        draw(arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)),
    )
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.frombuffer(draw(st.binary(min_size=size, max_size=size)), "uint8")
    return (raw % 2 if dtype.kind == "b" else raw.copy()).view(dtype).reshape(shape)


def decode(content):
    return binary.decode(np.frombuffer(bytearray(bytes(content)), "uint8"))


def file_of(header, data=b""):
    text = header if isinstance(header, bytes) else stock_json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(begin, end, dtype="U8", shape=None):
    return {"dtype": dtype, "shape": [end - begin] if shape is None else shape, "data_offsets": [begin, end]}


@given(tensors(), st.booleans())
def test_json_round_trips_every_finite_value(array, flat):
    text = bytes(json.encode({"x": array}, flat=flat))
    node = stock_json.loads(text, parse_constant=pytest.fail)["x"]
    back = json.read_tensor(node, "x")
    assert (back.dtype, back.shape) == (array.dtype, array.shape)
    with np.errstate(invalid="ignore"):
        assert back[array == array].tobytes() == array[array == array].tobytes()
        np.testing.assert_array_equal(back != back, array != array)
    assert json.least_length(array, flat=flat) <= len(text)


@pytest.mark.parametrize("value", [7.038531e-26, -7.038531e-26, np.finfo("float32").max, 1e-45])
def test_awkward_float32s_survive(value):
    for array in (np.array([value], "float32"), np.nextafter(np.array([value], "float32"), np.float32(0))):
        assert json.read_tensor(json.decode(bytes(json.encode({"x": array})))["x"], "x") == array


@given(tensors())
def test_safetensors_round_trips_every_bit(array):
    back = decode(binary.encode({"x": array, "small": np.ones(3, "int8")}))["x"]
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


@given(tensors([dtype for dtype in ALL if dtype not in (BFLOAT16, COMPLEX128)]))
def test_the_stock_package_reads_and_writes_the_same_files(array):
    assert safetensors.numpy.load(bytes(binary.encode({"x": array})))["x"].tobytes() == array.tobytes()
    assert decode(safetensors.numpy.save({"x": array}))["x"].tobytes() == array.tobytes()


def test_tensors_are_views_of_the_body_and_pieces_are_views_of_the_array():
    array = np.arange(100_000.0)
    assert all(np.shares_memory(array, piece) for piece in list(binary.encode({"x": array}).pieces(1 << 16))[1:])
    body = np.frombuffer(bytearray(bytes(binary.encode({"x": array}))), "uint8")
    assert np.shares_memory(binary.decode(body)["x"], body)


def test_unaligned_tensors_any_order_and_bools_above_one():
    header = {"late": entry(3, 11, "F64", [1]), "flags": entry(0, 3, "BOOL")}
    tree = decode(file_of(header, b"\x00\x01\xff" + struct.pack("<d", 1.5)))
    assert tree["late"].flags.aligned and tree["late"].tolist() == [1.5]
    assert tree["flags"].view("uint8").tolist() == [0, 1, 1]


def test_tensors_go_into_lists_over_a_null_or_at_the_end():
    header = {f"x.{n}": entry(11 - n, 12 - n) for n in range(1, 12)} | {"__metadata__": {"json": '{"x": [7, null]}'}}
    assert [int(np.sum(item)) for item in decode(file_of(header, bytes(range(11))))["x"]] == [7, *range(10, -1, -1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"abc", "not a safetensors file"),
        (struct.pack("<Q", 2**63) + b"{}", "not a safetensors file"),
        (file_of(b"{"), "not valid JSON"),
        (file_of([]), "must be a JSON object"),
        (file_of({"x": 3}), "needs a dtype"),
        (file_of({"x": entry(0, 1, shape=[-1])}, b"a"), "needs a dtype"),
        (file_of({"x": entry(0, 1, "F8_E5M2")}, b"a"), "has the dtype"),
        (file_of({"x": entry(0, 2, "F32", [1])}, b"ab"), "do not fit"),
        (file_of({"x": entry(0, 2)}, b"a"), "but 1 follow"),
        (file_of({"x": entry(0, 1)}, b"ab"), "but 2 follow"),
        (file_of({"x": entry(0, 2), "y": entry(1, 2)}, b"ab"), "no gap or overlap"),
        (file_of({"x": entry(0, 1), "__metadata__": {"json": '{"x": 1}'}}, b"a"), "two values"),
        (file_of({"x": entry(0, 1), "x.y": entry(1, 2)}, b"ab"), "inside another value"),
        (file_of({"x.1": entry(0, 1)}, b"a"), "gap"),
        (file_of({"x.1": entry(0, 1), "__metadata__": {"json": '{"x": [null, null]}'}}, b"a"), "gap"),
        (file_of({"__metadata__": {"json": 3}}), "object of strings"),
        (file_of({"__metadata__": {"complex128": "x"}}), "names no tensor"),
        (file_of({"x": entry(0, 1), "__metadata__": {"complex128": "x"}}, b"a"), "last axis of 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_malformed(content, message):
    with pytest.raises(MalformedRequestError, match=message):
        decode(content)


@pytest.mark.parametrize(
    ("data", "dtype", "values"),
    [
        ([2**63 + 1, 1], "uint64", [2**63 + 1, 1]),
        ([2**53 + 1, 2.0, 1e18], "int64", [2**53 + 1, 2, 10**18]),
        ([3.4028235e38, "-Infinity", float("inf")], "float32", [float(np.finfo("float32").max), -np.inf, np.inf]),
        ([1 + 2**-8 + 2**-40, 1 + 2**-8], "bfloat16", [1 + 2**-7, 1]),
        ([2], "complex64", [2]),
        ([], "bool", []),
    ],
)
def test_literals_keep_their_values(data, dtype, values):
    assert Literal(data, "x").to_array(BY_NAME[dtype]).tolist() == values


@pytest.mark.parametrize(
    ("data", "dtype", "message"),
    [
        ([[0, 1], [2, 1.5]], "int32", "x[1, 1] = 1.5 is not an exact integer"),
        (9007199254740993.0, "int64", "is not an exact integer"),
        ([0, 300], "uint8", "x[1] = 300 does not fit uint8"),
        (-1, "uint64", "x = -1 does not fit uint64"),
        (1e39, "float32", "x = 1e+39 overflows float32"),
        (70000, "float16", "overflows float16"),
        ([10**400], "float64", "overflows float64"),
        ([1.0, None], "float32", "x[1] = null is not a number"),
        (["12"], "float32", "x[0] = '12' is not a number"),
        ([True, 2], "int64", "x[0] = true is not"),
        ([True, 2], "bool", "x[1] = 2 is not true or false"),
        (["NaN"], "int64", "is not an exact integer"),
        ([[0], [1, 2]], "int64", "x[1] = [1, 2] makes the list ragged"),
        ([[0], 1], "int64", "ragged"),
        (np.zeros((1,) * 33).tolist(), "int64", "at most 32"),
    ],
)
def test_nothing_is_silently_changed(data, dtype, message):
    with pytest.raises(InvalidArgumentError, match=re.escape(message)):
        Literal(data, "x").to_array(BY_NAME[dtype])


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ({"dtype": "int8", "data": [[1, 2], [3, 4]]}, (2, 2)),
        ({"dtype": "int8", "shape": [2, 2], "data": [1, 2, 3, 4]}, (2, 2)),
        ({"dtype": "int8", "shape": [], "data": [1]}, ()),
        ({"dtype": "int8", "shape": [2, 0, 3], "data": [[], []]}, (2, 0, 3)),
        ({"dtype": "complex64", "data": [1, 2]}, ()),
        ({"dtype": "complex64", "shape": [1, 2], "data": [[1, 2], [3, 4]]}, (1, 2)),
    ],
)
def test_forms_of_a_typed_tensor(node, shape):
    assert json.read_tensor(node, "x").shape == shape


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"dtype": "float", "data": 1}, "did you mean 'float"),
        ({"dtype": "int8", "shap": [], "data": 1}, "did you mean 'shape'"),
        ({"dtype": "int8", "shape": [2, 3], "data": [[1, 2], [3, 4], [5, 6]]}, "neither"),
        ({"dtype": "int8", "shape": [-1], "data": []}, "none negative"),
        ({"dtype": "complex64", "data": [1, 2, 3]}, "re, im"),
        ({"dtype": "int8", "shape": [2**62, 2**62, 0], "data": []}, "too large"),
        ({"data": 1}, "both"),
    ],
)
def test_a_bad_typed_tensor(node, message):
    with pytest.raises((InvalidArgumentError, TooLargeError), match=message):
        json.read_tensor(node, "x")


def test_empty_tensors_of_any_shape_are_written():
    for shape, data in [((0, 2**61), []), ((2, 1, 0, 3), [[[]], [[]]])]:
        assert stock_json.loads(bytes(json.encode({"x": np.empty(shape, "float16")})))["x"]["data"] == data
