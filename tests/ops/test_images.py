"""Convolutions and pools where random inputs do not reach."""

import numpy as np
import pytest

import opwire
from cases.case import case_of
from cases.picker import Picker

ONES = [1, 1, 1, 1]
IMAGE = np.arange(16, dtype="float32").reshape(1, 4, 4, 1)
FILTER = np.ones((3, 3, 1, 1), "float32")


def drifting(*shape):
    """A one, and then terms so small that adding each to it in float32 changes nothing."""
    terms = np.full(shape, 0.99 * 2.0**-24, "float32")
    terms.flat[0] = 1
    return terms


@pytest.mark.parametrize("shape", [(2, 700, 400, 4), (900, 20, 20, 4)], ids=["rows of an image", "whole images"])
def test_padding_is_added_a_block_at_a_time(client, shape):
    pick = Picker()
    arguments = {"input": pick.values(shape, "float32", special=False), "strides": [1, 3, 2, 1], "padding": "SAME"}
    arguments["filter"] = pick.values((4, 3, 4, 2), "float32", special=False)
    case_of("Conv2D").check(client.call("Conv2D", **arguments), arguments)


@pytest.mark.parametrize(("name", "shape"), [("Conv2D", (3, 3, 9000, 1)), ("DepthwiseConv2dNative", (30, 30, 2, 1))])
def test_a_long_convolution_does_not_drift(client, name, shape):
    x = drifting(1, *shape[:3])
    arguments = {"input": x, "filter": np.ones(shape, "float32"), "strides": ONES, "padding": "VALID"}
    np.testing.assert_allclose(client.call(name, **arguments), *case_of(name).expected(arguments), rtol=1e-5)


@pytest.mark.parametrize("size", [(40, 40), (1, 2000)])
def test_a_wide_mean_does_not_drift(client, size):
    x = drifting(1, *size, 1)
    mean = client.call("AvgPool", value=x, ksize=[1, *size, 1], strides=ONES, padding="VALID")
    np.testing.assert_allclose(mean.item(), x.mean(dtype="float64"), rtol=1e-5)


def test_a_vast_window_costs_no_more_than_the_image(client):
    largest = client.call("MaxPool", input=IMAGE, ksize=[1, 2**31 - 1, 2**31 - 1, 1], strides=ONES, padding="SAME")
    np.testing.assert_array_equal(largest, np.full_like(IMAGE, 15))


def test_a_window_just_too_large_gives_an_empty_result(client):
    assert client.call("Conv2D", input=IMAGE[:, :2], filter=FILTER, strides=ONES, padding="VALID").shape == (1, 0, 2, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data_format": "NCHW"}, "NCHW.* is not implemented"),
        ({"strides": [2, 1, 1, 1]}, "strides.* must have the form"),
        ({"dilations": [1, 0, 1, 1]}, r"dilations\[1\]"),
        ({"dilations": [1, 1, 3, 1]}, "spans 7 columns"),
        ({"explicit_paddings": [0] * 8}, "must be empty"),
        ({"padding": "EXPLICIT", "explicit_paddings": [0, 0, 0, -1, 0, 0, 0, 0]}, r"explicit_paddings\[3\]"),
    ],
)
def test_a_bad_window_is_refused_by_name(client, change, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.call("Conv2D", input=IMAGE, filter=FILTER, **{"strides": ONES, "padding": "VALID"} | change)
