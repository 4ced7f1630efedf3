"""Tensors in JSON, with Python's json as the judge."""

import json as stock_json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwire import InvalidArgumentError, TooLargeError
from opwire.wire import json
from tests.wire.strategies import tensors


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
