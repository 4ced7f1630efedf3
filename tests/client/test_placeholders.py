"""Placeholders, and running one graph again and again."""

import asyncio

import httpx
import numpy as np
import pytest
import scipy.sparse

import opwire
from opwire import CSRMatrix, SparseTensor
from opwire.wire import safetensors

DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


def test_arrays_literals_and_handles_are_fed(client):
    graph = client.graph()
    doubled = 2 * graph.placeholder("x", "float32", [None])
    graph.placeholder("unused", "int8")
    for value in (np.float32([1, 2]), np.array([1, 2], ">f4"), [1, 2], client.put(np.float32([1, 2]))):
        np.testing.assert_array_equal(graph.run(doubled, feed={"x": value})[0], np.float32([2, 4]), strict=True)
    (kept,) = graph.run(keep=[doubled], feed={"x": [1, 2, 3], "unused": 1})
    assert kept.get().tolist() == [2, 4, 6]


@pytest.mark.parametrize(("sparse", "result_type"), [(True, SparseTensor), ("csr", CSRMatrix)])
def test_any_sparse_value_feeds_either_kind_of_placeholder(client, sparse, result_type):
    graph = client.graph()
    a = graph.placeholder("a", "float64", [2, None], sparse=sparse)
    _, product = graph.while_loop(lambda i, x: i < 1, lambda i, x: (i + 1, a @ x), (0, np.eye(3)))
    for form in (SparseTensor.from_dense, CSRMatrix.from_dense, scipy.sparse.coo_array):
        for value in (form(DENSE), client.put(form(DENSE))):
            dense, same, kept = graph.run(product, a, keep=[a], feed={"a": value})
            assert type(same) is result_type and kept.shape == (2, 3)
            np.testing.assert_array_equal([dense, same.to_dense(), np.asarray(kept)], [DENSE] * 3)


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({}, "rows is a placeholder that these outputs need"),
        ({"row": [[1, 2]]}, "'row', which is no placeholder's name; did you mean 'rows'"),
        ({"rows": np.ones((1, 2))}, "rows is fed float64, but the placeholder is int32"),
        ({"rows": [[1, 2, 3]]}, r"rows is fed the shape \[1, 3\], but must have \[\?, 2\]"),
        ({"rows": [1, 2]}, r"rows is fed the shape \[2\]"),
        ({"rows": [[1, 2.5]]}, r"rows\[0, 1\] = 2.5"),
        ({"rows": SparseTensor.from_dense([[1, 2]])}, "rows is fed a sparse tensor"),
        ({"rows": opwire.Graph().input(1)}, "rows is fed a node"),
    ],
)
def test_a_wrong_feed_names_its_placeholder(client, feed, message):
    graph = client.graph()
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        graph.run(-graph.placeholder("rows", "int32", [None, 2]), feed=feed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "taken"}, "is taken"),
        ({"name": "a.b"}, "letters, digits"),
        ({"dtype": "flaot32"}, "did you mean 'float32'"),
        ({"shape": 3}, "must list sizes"),
        ({"shape": [1.5]}, "must list sizes"),
        ({"sparse": "coo"}, "must be False, True"),
        ({"sparse": "csr", "dtype": "int32"}, "a CSR matrix holds"),
    ],
)
def test_a_wrong_placeholder(arguments, message):
    graph = opwire.Graph()
    graph.placeholder("taken", "bool")
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        graph.placeholder(**{"name": "x", "dtype": "float32"} | arguments)


def test_a_placeholder_may_have_a_name_like_those_of_nodes(client):
    graph = client.graph()
    total = -graph.input(1) + graph.placeholder("v0", "int64") - graph.placeholder("v5", "int64")
    assert graph.run(total, feed={"v0": 10, "v5": 3}) == (6,)


def test_running_again_sends_the_same_text_without_encoding_the_nodes_again(server, monkeypatch):
    texts, encoded, to_json = [], [], safetensors.to_json

    def note(request):
        texts.append(safetensors.split(np.frombuffer(bytearray().join(request.stream), "uint8"))[0])

    monkeypatch.setattr(safetensors, "to_json", lambda tree: encoded.append(tree) or to_json(tree))
    with httpx.Client(event_hooks={"request": [note]}) as http:
        graph = opwire.Client(server.url, http_client=http).graph()
        y = graph.placeholder("x", "int64", [None]) + np.array(1)
        assert [graph.run(y, feed={"x": x})[0].tolist() for x in ([1], [2, 3])] == [[2], [3, 4]]
        assert texts[0] == texts[1] and sum("nodes" in tree for tree in encoded) == 1
        assert graph.run(y, -y, feed={"x": [1]}) == (2, -2)


def test_the_async_client_feeds(server):
    async def main():
        async with opwire.AsyncClient(server.url) as client:
            graph = client.graph()
            sums = graph.sparse_reduce_sum(graph.placeholder("a", "float64", sparse=True), [1])
            runs = (graph.run(sums, feed={"a": scipy.sparse.csr_array(n * DENSE)}) for n in (1, 2))
            return [result.tolist() for (result,) in await asyncio.gather(*runs)]

    assert asyncio.run(main()) == [[-2, 2], [-4, 4]]


def test_a_dict_among_the_outputs_is_explained(client):
    graph = client.graph()
    x = graph.placeholder("x", "float32")
    for outputs in ([x, {"x": [1]}], [{"y": x}]):
        with pytest.raises(TypeError, match="nodes by position, and the placeholders' values as feed="):
            graph.run(*outputs)
