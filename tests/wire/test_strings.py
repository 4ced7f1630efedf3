"""String tensors in JSON and in safetensors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwire import InvalidArgumentError, OpwireError
from opwire.functions.arguments import read_tensor
from opwire.values.strings import StringTensor
from opwire.wire import json, safetensors


def writable(body):
    return np.frombuffer(bytearray(bytes(body)), np.uint8)


@st.composite
def string_tensors(draw):
    shape = tuple(draw(st.lists(st.integers(0, 3), max_size=3)))
    elements = st.binary(max_size=5) | st.text(max_size=5).map(str.encode) | st.just(b"Infinity")
    size = int(np.prod(shape))
    return StringTensor.from_items(draw(st.lists(elements, min_size=size, max_size=size)), shape)


@given(string_tensors(), st.booleans())
def test_any_bytes_survive(tensor, flat):
    from_json = json.read_tensor(json.decode(bytes(json.encode({"x": tensor}, flat=flat)))["x"], "x")
    _, from_binary = safetensors.split(writable(safetensors.encode({"x": tensor})))
    for read in (from_json, from_binary["x"]):
        assert (read.shape, read.items()) == (tensor.shape, tensor.items())


@pytest.mark.parametrize("shape", [(90_000,), (30_000, 3), (1, 90_000)])
def test_long_json_is_written_and_read_in_pieces(shape):
    items = [b'%d",]' % n if n % 7 else b"\xff%d" % n for n in range(90_000)]
    text = bytes(json.encode({"x": StringTensor.from_items(items, shape)}))
    read = json.read_tensor(json.decode(text)["x"], "x")
    assert (read.shape, read.items()) == (shape, items)


def test_the_bytes_are_a_view_of_the_body():
    body = writable(safetensors.encode({"x": StringTensor.from_items([b"ab", b"c"])}))
    assert np.shares_memory(safetensors.split(body)[1]["x"].data, body)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["a", 1], r"x\[1\] = 1 is not a string"),
        ([["a"], [{"b64": "!"}]], r"x\[1, 0\] = .* is not valid base64"),
        ([{"b64": 1}], "is not valid base64"),
        ([{"b64": "", "more": 1}], "is not a string or"),
        (["a"] * 70_000 + [None], r"x\[70000\] = None"),
        (["\ud800"], "lone surrogate"),
    ],
)
def test_a_bad_element_is_named(data, message):
    with pytest.raises(InvalidArgumentError, match=message):
        json.read_tensor({"dtype": "string", "data": data}, "x")


def read_binary(data, ends):
    body = writable(safetensors.encode({"x": {"bytes": data, "ends": ends}}))
    return read_tensor(safetensors.build_tree(*safetensors.split(body))["x"], "x")


@given(st.integers(0, 4), st.lists(st.integers(-1, 5) | st.sampled_from([-(2**63), 2**32, 2**32 + 4, 2**63 - 1])))
def test_ends_are_accepted_only_if_they_rise_to_the_length_of_the_bytes(length, ends):
    data = np.arange(length, dtype=np.uint8)
    if [0, *ends] == sorted([0, *ends]) and [0, *ends][-1] == length:
        assert b"".join(read_binary(data, np.int64(ends)).items()) == data.tobytes()
    else:
        with pytest.raises(InvalidArgumentError, match=r"x\.ends"):
            read_binary(data, np.int64(ends))


def test_a_fall_between_two_blocks_of_ends_is_found():
    ends = np.ones(70_000, np.int64)
    ends[65_536] = 0
    with pytest.raises(InvalidArgumentError, match=r"x.ends\[65536\] = 0 is less than 1"):
        read_binary(np.uint8([1]), ends)


@pytest.mark.parametrize(
    ("data", "ends"), [(np.int8([1]), np.int64([1])), (np.uint8([[1]]), np.int64([1])), (np.uint8([1]), np.int32([1]))]
)
def test_parts_of_another_form_are_refused(data, ends):
    with pytest.raises(InvalidArgumentError, match="U8, flat"):
        read_binary(data, ends)


def test_a_damaged_file_is_refused_or_has_its_strings_inside_its_bytes():
    sound = writable(safetensors.encode({"x": StringTensor.from_items([b"ab", b"", b"cde", b"f"], (2, 2))}))
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(3000):
        body = sound.copy()
        body[-1 - rng.integers(0, rng.choice([38, body.size]))] = rng.choice([0, 1, 4, 7, 48, 51, 128, 255])
        try:
            _, tensors = safetensors.split(body)
        except OpwireError:
            continue
        if strings := tensors.get("x"):
            accepted += 1
            assert (strings.starts.astype(int) + strings.lengths <= strings.data.size).all()
    assert 0 < accepted < 3000
