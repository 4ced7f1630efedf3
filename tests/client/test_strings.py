"""Strings as arguments, and in graphs."""

import numpy as np
import pytest

import opwire


@pytest.mark.parametrize(
    "value",
    [
        ["é", "b"],
        ("é", b"b"),
        [np.str_("é"), np.bytes_(b"b")],
        np.array(["é", "b"]),
        np.array(["é".encode(), b"b"]),
        np.array(["é", "b"], np.dtypes.StringDType()),
        np.array(["b", "", "é"], object)[::-2],
        [np.array(["é"]), np.array(["b"])],
    ],
)
def test_what_counts_as_strings(client, value):
    result = client.reshape(value, [-1])
    assert (result.dtype, result.tolist()) == (object, ["é".encode(), b"b"])


def test_text_that_spells_a_number_is_one_only_among_numbers(client):
    assert client.is_nan([1.0, "NaN"]).tolist() == [False, True]
    assert client.minimum(np.float32([1]), "-Infinity").tolist() == [-np.inf]
    assert client.equal(["NaN", "12"], "NaN").tolist() == [True, False]


@pytest.mark.parametrize("value", [np.array(["a", None], object), [b"a", 1]])
def test_an_element_that_is_no_string_is_named(client, value):
    with pytest.raises(opwire.InvalidArgumentError, match=r"x\[1\] = .* is not a string"):
        client.unique(value)


def test_sparse_strings(client):
    ordered = client.sparse_reorder(opwire.SparseTensor([[2], [0]], [b"z\0", "a"], [3]))
    assert ordered.to_dense().tolist() == [b"a", b"", b"z\0"]
    assert client.sparse_reorder(client.put(ordered), keep=True).get().values.tolist() == [b"a", b"z\0"]


def test_strings_in_loops_and_branches(client):
    graph = client.graph()
    word = graph.placeholder("word", str, [1])
    _, words = graph.while_loop(
        lambda i, words: i < 3, lambda i, words: (i + 1, graph.concat_v2([words, word], 0)), (0, ["start"])
    )
    answer = graph.cond(graph.equal(graph.reshape(word, []), "a"), lambda: "yes", lambda: "no")
    folded = graph.tile(graph.add(["x"], b"\0"), [2])
    for given, wanted in [("a", b"yes"), ("NaN", b"no")]:
        results = graph.run(words, answer, folded, feed={"word": [given]})
        assert [result.tolist() for result in results] == [[b"start", *[given.encode()] * 3], wanted, [b"x\0"] * 2]


def test_constant_strings_are_folded_unless_they_are_long(http):
    def tiled(text, repeats):
        args = {"input": {"dtype": "string", "data": [text]}, "multiples": [repeats]}
        graph = {"nodes": [{"name": "t", "op": "Tile", "args": args}], "outputs": ["t.output"]}
        return http.post("/v1/graph", json=graph)

    assert tiled("ab", 2).json()["outputs"][0]["data"] == ["ab", "ab"]
    assert tiled("a" * (1 << 20), 8000).status_code == 413


def test_scattered_strings_are_joined_in_order(client):
    joined = client.scatter_nd([[1], [9], [1]], ["a", "lost", "b"], [3], bad_indices_policy="IGNORE")
    assert joined.tolist() == [b"", b"ab", b""]


def test_handles_are_indexed_and_compared(client):
    words = client.put([["a", "NaN"], ["c", "a"]])
    assert words.T[::-1, 0].get().tolist() == [b"NaN", b"a"]
    assert words[words != "a"].get().tolist() == [b"NaN", b"c"]
    assert np.where(words == "NaN", "", words).get().tolist() == [[b"a", b""], [b"c", b"a"]]


def test_a_graphs_inputs_may_be_named_as_the_parts_of_a_string_tensor(client):
    request = {"inputs": {"bytes": np.uint8([1]), "ends": np.int64([7])}, "outputs": ["ends"]}
    assert client.send("/v1/graph", request)["outputs"][0].tolist() == [7]
