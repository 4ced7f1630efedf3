"""The binary format, with the safetensors package as the judge."""

import json as stock_json
import struct

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given

from opwire import MalformedRequestError
from opwire.values.tensors import ALL, BFLOAT16, COMPLEX128
from opwire.wire import safetensors as binary
from tests.wire.strategies import tensors


def decode(content):
    return binary.decode(np.frombuffer(bytearray(bytes(content)), "uint8"))


def file_of(header, data=b""):
    text = header if isinstance(header, bytes) else stock_json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(begin, end, dtype="U8", shape=None):
    return {"dtype": dtype, "shape": [end - begin] if shape is None else shape, "data_offsets": [begin, end]}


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
