"""Attrs of every kind and lists of tensors, through a plug-in: by name, as typed methods, and in the stub."""

import ast
import asyncio
import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import opwire
from harness.servers import ROOT, Server

PLUGIN = "tests.client.plugin_ops"
ENVIRONMENT = {"PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])}
COUNTING = np.arange(5, dtype="int16")


@pytest.fixture(scope="module")
def server():
    with Server(plugin=PLUGIN, env=ENVIRONMENT) as running:
        yield running


def in_a_graph(client, op, **arguments):
    graph = client.graph()
    return graph.run(graph.call(op, **arguments))


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [
        ("scale", 2, 2.0),
        ("scale", np.float32(0.5), 0.5),
        ("scale", np.array(-np.inf), -math.inf),
        ("scale", math.nan, math.nan),
        ("label", np.str_("é"), "é"),
        ("mode", "exact", "exact"),
        ("sizes", range(2), (0, 1)),
        ("sizes", np.uint8([3, 4]), (3, 4)),
        ("weights", (np.float16(1), math.nan), (1.0, math.nan)),
        ("labels", np.array(["a", "NaN"]), ("a", "NaN")),
        ("flags", [np.True_, False], (True, False)),
        ("shape", (None, np.int64(2), -1), (None, 2, None)),
        ("shape", None, None),
        ("shapes", [(1,), None, np.array([2, 3]), ()], ((1,), None, (2, 3), ())),
        ("dtype", np.float16, np.dtype("float16")),
        ("dtypes", ["int8", np.dtype(">f4"), bool], tuple(map(np.dtype, ["int8", "float32", "bool"]))),
    ],
)
def test_attrs_arrive_as_they_were_meant(client, name, given, wanted):
    arguments = {"x": 1, name: given}
    for text in (client.call("ShowAttrs", **arguments), *in_a_graph(client, "ShowAttrs", **arguments)):
        assert ast.literal_eval(text.tobytes().decode())[name] == repr(wanted)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"label": object()}, "label = .* is not a number, a string"),
        ({"dtypes": ["int8", object()]}, r"dtypes\[1\] = .* is not a dtype"),
        ({"mode": "slow"}, "mode = 'slow' is not valid"),
        ({"size": np.ones(3)}, "did you mean 'sizes'"),
    ],
)
def test_a_wrong_attr_is_named(client, attrs, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.call("ShowAttrs", x=1, **attrs)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(
    ("attrs", "wanted"), [({}, [[0, 2, 4], [1, 3]]), ({"count": 1}, [[0, 1, 2, 3, 4]]), ({"count": 0}, [])]
)
def test_a_list_output_is_a_list(client, attrs, wanted, keep):
    parts, total = client.call("Deal", x=COUNTING, keep=keep, **attrs)
    assert type(parts) is list and all(isinstance(value, opwire.Handle) == keep for value in [*parts, total])
    assert ([np.asarray(part).tolist() for part in parts], int(total)) == (wanted, 10)


def test_lists_in_a_graph(client):
    graph = client.graph()
    dealt = graph.call("Deal", x=COUNTING, count=np.int64(3))
    negated = graph.call("NegateEach", values=[dealt.parts[1], 1j, client.put(0.5), [1] * 1000])
    assert [node.dtype for node in negated] == ["int16", "complex128", "float64", "int64"]
    wanted = [[0, 3], [1, 4], [2], 10, [-1, -4], -1j, -0.5, [-1] * 1000]
    assert [np.asarray(value).tolist() for value in graph.run(dealt, keep=negated)] == wanted


def test_a_list_of_dtypes_types_a_list_of_literals(client):
    negated = client.call("NegateEach", values=[1, 1j, [2] * 1000], types=[np.int8, "complex64", np.float16])
    assert [value.dtype for value in negated] == ["int8", "complex64", "float16"]


def test_a_plugins_outputs_pickle(client):
    assert pickle.loads(pickle.dumps(client.call("Deal", x=COUNTING))).total == 10


def test_an_unknown_name_is_matched_with_the_servers_ops(client):
    with pytest.raises(opwire.NotFoundError, match="did you mean 'NegateEach'"):
        client.call("NegateEahc")


def test_the_async_client_calls_by_name(server):
    async def main():
        async with opwire.AsyncClient(server.url) as client, opwire.AsyncClient(server.url) as other:
            assert (await client.call("Deal", x=COUNTING)).total == 10
            with pytest.raises(opwire.NotFoundError, match=r"await client\.list_ops"):
                other.graph().call("Deal", x=COUNTING)
            assert "Deal" in [op["name"] for op in await other.list_ops()]
            assert await in_a_graph(other, "NegateEach", values=[1, 2]) == (-1, -2)

    asyncio.run(main())


def test_declared_ops_have_typed_methods_shapes_and_a_stub(server):
    """In another process, where the ops are declared before the methods are made, as a built-in op is."""
    script = f"""
import sys, types
package = sys.modules["opwire"] = types.ModuleType("opwire")
package.__path__ = [{str(ROOT / "client/opwire")!r}]
import {PLUGIN}
from opwire.client.clients import Client
from scripts.generate import stub

client = Client({server.url!r})
graph = client.graph()
parts, total = graph.deal(list(range(5)), 3)
assert [part.shape for part in parts] == [(2,), (2,), (1,)]
assert client.negate_each(client.deal([1, 2], keep=True).parts) == [-1, -2]
assert b"'scale': 'nan'" in client.show_attrs(1, shape=(2,)).tobytes()
print(stub())
"""
    stub = subprocess.check_output([sys.executable, "-c", script], env=os.environ | ENVIRONMENT, text=True)
    ast.parse(stub)
    assert "def deal(self, x: _Tensor, count: int = 2) -> tuple[list[Node], Node]:" in stub
    assert "def negate_each(self, values: Sequence[_Tensor]) -> list[Node]:" in stub
    assert "scale: float = ..., " in stub and "dtypes: Sequence[DTypeLike] | Array = []" in stub
