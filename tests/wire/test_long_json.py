"""Texts that are read and written in pieces give what they give whole. Tiny pieces put a cut at every place."""

import contextlib
import gc
import json as stock_json
from unittest import mock

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwire import InvalidArgumentError, MalformedRequestError, OpwireError, TooLargeError
from opwire.values import literals
from opwire.values.long_lists import LongList
from opwire.values.tensors import ALL, FLOAT32, INT64
from opwire.wire import json
from opwire.wire.json import reading, writing
from tests.wire.strategies import tensors

THOROUGH = settings(max_examples=10 * settings.default.max_examples)
PIECE_SIZES = st.integers(2, 60)
STRINGS = st.text('a[]{},:"\\\n.é', max_size=6) | st.sampled_from(["Infinity", "NaN"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | STRINGS,
    lambda values: st.lists(values, max_size=6) | st.dictionaries(STRINGS, values, max_size=4),
)
AWKWARD = [
    *["0", "-0", "-0.0", "2.0", "1.5", "-1", "300", "70000", "1e18", "1e39", "1e400", "-1.0e400", "1.0e-400"],
    *[f"{2**53 + 1}", f"{2**53 + 1}.0", f"{2**63}", f"{-(2**63)}", f"{2**64}", f"{2**63}.0", f"{10**400}"],
    *["true", "null", "NaN", "-Infinity", '"NaN"', '"1.2"', "[]", "[1]", "[[1.0],2]", "{}", '{"a":1.0}'],
]


@contextlib.contextmanager
def pieces_of(size):
    with (
        mock.patch.multiple(reading, _WHOLE_TEXT_BYTES=0, _PIECE_BYTES=size, _PLAIN_LIST_ITEMS=size % 3),
        mock.patch.object(literals, "_CHUNK_ELEMENTS", size // 2),
        mock.patch.object(writing, "_PIECE_ELEMENTS", size // 2),
    ):
        yield


def outcome(function):
    try:
        return function()
    except OpwireError as error:
        return type(error), str(error)


def spelled(tree):
    """Tells 1 from 1.0 and true, and shows the order of keys."""
    return stock_json.dumps(tree, default=list)


@st.composite
def texts(draw):
    return stock_json.dumps({"x": draw(VALUES), "y": draw(VALUES)}, indent=draw(st.sampled_from([None, 0, 2]))).encode()


@st.composite
def literal_texts(draw):
    """Regular lists, with one element or row replaced by something awkward."""
    shape = draw(st.lists(st.integers(0, 5), min_size=1, max_size=3))
    elements = st.sampled_from(draw(st.sampled_from([["1", "7"], ["1.0", "8.0"], ["0.25", "3"], ["true", "false"]])))
    replaced = draw(st.tuples(*(st.integers(0, size) for size in shape[: draw(st.integers(1, 3))])))

    def write(index):
        if index == replaced:
            return draw(st.sampled_from(AWKWARD))
        if len(index) == len(shape):
            return draw(elements)
        return f"[{','.join(write((*index, row)) for row in range(shape[len(index)]))}]"

    return f'{{"x":{write(())}}}'


def typed(data, dtype):
    literal = json.JsonLiteral(data, "x")
    array = literal.to_array(dtype)
    assert array.flags.writeable
    return literal.kinds, array.dtype, array.shape, array.tobytes()


@THOROUGH
@given(texts(), PIECE_SIZES)
def test_pieces_give_the_same_tree(text, size):
    with pieces_of(size):
        assert spelled(json.decode(text)) == spelled(json.parse(text, "the body"))


@THOROUGH
@given(texts(), PIECE_SIZES, st.data())
def test_pieces_give_the_same_syntax_error(text, size, data):
    text = text.replace(b"Infinity", b"1")  # Quoting it shifts the columns of a text that is parsed whole.
    start = data.draw(st.integers(1, len(text)))
    inserted = data.draw(st.sampled_from([b"", b".5", b"\xff", *(bytes([byte]) for byte in b',:[]{}"\\\nx0')]))
    text = text[:start] + inserted + text[start + data.draw(st.sampled_from([0, 1, len(text)])) :]
    with pieces_of(size):
        assert outcome(lambda: spelled(json.decode(text))) == outcome(lambda: spelled(json.parse(text, "the body")))


@pytest.mark.parametrize("size", [4, 100, 300])
@pytest.mark.parametrize("innermost", ["", "1.5"])
@pytest.mark.parametrize("depth", [199, 200, 201, 1000])
def test_pieces_have_the_same_limit_on_nesting(depth, innermost, size):
    text = f'{{"x":{"[" * depth}{innermost}{"]" * depth}}}'
    whole = outcome(lambda: typed(json.decode(text)["x"], INT64))
    with pieces_of(size):
        assert outcome(lambda: typed(json.decode(text)["x"], INT64)) == whole


@THOROUGH
@given(literal_texts(), PIECE_SIZES, st.sampled_from(ALL))
def test_pieces_give_the_same_array_or_refuse_it_too(text, size, dtype):
    whole = outcome(lambda: typed(json.decode(text)["x"], dtype))
    with pieces_of(size):
        for data in (json.decode(text)["x"], json.parse(text, "it")["x"], list(json.decode(text)["x"])):
            result = outcome(lambda data=data: typed(data, dtype))
            # Of several faults, either may be named.
            assert result == whole or result[0] is whole[0] is InvalidArgumentError


@pytest.mark.parametrize("size", [8, 40, 100])
@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float64"])
def test_pieces_name_the_same_fault(dtype, size):
    row = "[[1,2],[3,4],[5,6]]"
    for element in AWKWARD:
        text = f'{{"x":[{f"{row}," * 7}[[1,2],[3,4],[5,{element}]],{row}]}}'
        whole = outcome(lambda text=text: typed(json.decode(text)["x"], np.dtype(dtype)))
        with pieces_of(size):
            result = outcome(lambda text=text: typed(json.decode(text)["x"], np.dtype(dtype)))
        assert result == whole or "= [a list of" in result[1]
        assert isinstance(whole[0], set) or result[1].startswith("x[7, 2, 1] ")


@given(tensors(), st.booleans(), PIECE_SIZES)
def test_pieces_write_the_same_text(array, flat, size):
    def write():
        data = json.write_data(array, flat=flat)
        return bytes(json.encode({"x": array, "\0": ["\0", array]}, flat=flat)), orjson.dumps(data)

    whole = write()
    with pieces_of(size // 4 + 2):
        assert write() == whole


def test_only_long_or_nested_lists_of_numbers_are_not_plain():
    lists = {"attr": [0.123456789] * 16_384, "refs": ["ref"] * 20_000, "nodes": [{}] * 20_000}
    tree = json.decode(stock_json.dumps(lists | {"vector": [0] * 90_000, "matrix": [[0] * 100] * 1000}))
    assert {name: tree[name] for name in lists} == lists
    assert type(tree["vector"]) is type(tree["matrix"]) is LongList


@pytest.mark.parametrize("value", [[[0]] * 400_000, [[0], []] * 200_000, [{"x": [[0]] * 400}] * 1000])
def test_rows_are_not_kept_as_python_objects(value):
    text = stock_json.dumps({"x": value})
    before = len(gc.get_objects())
    tree = json.decode(text)
    assert len(gc.get_objects()) - before < 150_000
    assert spelled(tree) == text


def test_a_text_of_too_many_objects_is_refused():
    with pytest.raises(TooLargeError, match="over 500,000 objects and lists"):
        json.decode(b'{"x":[%b{}]}' % (b"{}," * 500_000))


def test_an_object_of_too_many_keys_is_refused():
    with pytest.raises(TooLargeError, match="an object of over 500,000 keys"):
        json.decode(stock_json.dumps(dict.fromkeys(range(500_001), 0)))


def test_a_long_reply_is_refused_before_it_is_copied():
    with pytest.raises(TooLargeError, match="the reply takes at least 21 bytes"):
        json.write_data(np.zeros(10, "int8"), flat=True, limit=20)


def test_a_checkpoint_stops_each_kind_of_work():
    array = np.zeros(200_000, FLOAT32)
    text = bytes(json.encode({"x": array}))
    node = json.decode(text)["x"]
    for work in (
        lambda checkpoint: json.decode(text, checkpoint=checkpoint),
        lambda checkpoint: json.read_tensor(node, "x", checkpoint),
        lambda checkpoint: json.encode(array, checkpoint=checkpoint),
        lambda checkpoint: json.write_data(array, flat=True, checkpoint=checkpoint),
    ):
        with pytest.raises(TimeoutError):
            work(mock.Mock(side_effect=[None, None, None, TimeoutError]))


def test_a_long_text_must_be_an_object():
    with pytest.raises(MalformedRequestError, match=r"not \[a list of 90,000\]"):
        json.decode(stock_json.dumps([0] * 90_000))
