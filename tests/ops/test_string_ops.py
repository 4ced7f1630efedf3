"""The string ops on what their random cases miss: bad input, vast results, and the edges of their shortcuts."""

import random
import re

import numpy as np
import pytest

import opwire
from cases.hash_references import fingerprint
from cases.strings import FRAGMENTS, KERAS_PUNCTUATION, cross_attrs, strings

NO_SPARSE = {"indices": [], "values": [], "shapes": []}


def test_fingerprints_at_every_length(client):
    text = strings(map(random.Random(0).randbytes, [*range(301), 5000]))
    hashes = client.string_to_hash_bucket_fast(text, 2**63 - 1)
    assert hashes.tolist() == [fingerprint(item) % (2**63 - 1) for item in text]


@pytest.mark.parametrize("pattern", [KERAS_PUNCTUATION, "[^a-z]+", r"\pL", ".", r"\s+", "a,|c ", "a*", "a.*,"])
def test_the_shortcuts_give_what_re2_gives_for_each_string(client, pattern):
    """An alternative that has an assertion and never matches turns both of them off."""
    rng, fragments = random.Random(0), [*FRAGMENTS, b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\x80"]
    text = strings(b"".join(rng.choices(fragments, k=n % 5)) for n in range(500))
    quick, plain = (client.static_regex_replace(text, form, r"<\0>") for form in (pattern, rf"{pattern}|\b\B"))
    assert quick.tolist() == plain.tolist() != text.tolist()


def test_a_separator_that_overlaps_itself(client):
    assert client.string_split_v2([b"aaabaabx"], b"aab").values.tolist() == [b"a", b"", b"x"]


def test_lower_case_keeps_nuls_and_looks_at_no_other_string(client):
    lowered = client.string_lower(["ΟΣ", "Α\0B\n", "Σ"], encoding="utf-8")  # noqa: RUF001
    assert [item.decode() for item in lowered] == ["ος", "α\0b\n", "σ"]  # noqa: RUF001


def test_ties_round_to_even(client):
    assert client.as_string([0.5, 1.5, 2.5], precision=0).tolist() == [b"0", b"2", b"2"]
    assert client.string_to_number(["16777217", "16777217.000000000001"]).tolist() == [2**24, 2**24 + 2]


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("AsString", {"input": [1, 2], "width": 2**62}),
        ("SparseCross", NO_SPARSE | {"dense_inputs": [np.zeros((1, 1000), int)] * 4} | cross_attrs(True)),
        ("SparseCrossV2", NO_SPARSE | {"dense_inputs": [np.zeros((2, 256), int)] * 200, "sep": "-"}),
        ("StringJoin", {"inputs": [[""] * 100_000, "x" * 100_000]}),
        ("Add", {"x": strings([b"x" * 100] * 10_000, (-1, 1)), "y": strings([b""] * 10_000)}),
        ("StaticRegexReplace", {"input": "a" * 100_000, "pattern": "a", "rewrite": "b" * 100_000}),
    ],
)
def test_a_vast_result_is_refused(client, name, arguments):
    with pytest.raises(opwire.TooLargeError):
        client.call(name, **arguments)


def cross_of(indices):
    return {"indices": [indices], "values": [["a", "b"]], "shapes": [[2, 1]], "dense_inputs": [], "sep": "-"}


@pytest.mark.parametrize(
    "name, arguments, message",
    [
        ("StringToNumber", {"string_tensor": [["1", "x\n" * 999]]}, r"string_tensor\[0, 1\] = 'x\\n.{0,99} cannot be"),
        ("StringToNumber", {"string_tensor": "2147483648", "out_type": "int32"}, "cannot be read as int32"),
        ("StringToNumber", {"string_tensor": str(2**64), "out_type": "uint64"}, "cannot be read as uint64"),
        ("StaticRegexReplace", {"input": "", "pattern": "(" * 99, "rewrite": ""}, r"pattern: missing \)$"),
        ("StaticRegexReplace", {"input": "", "pattern": "(a)", "rewrite": r"\2"}, "names group 2"),
        ("StaticRegexReplace", {"input": "", "pattern": "a", "rewrite": "x\\"}, "has a backslash"),
        ("StaticRegexReplace", {"input": "", "pattern": "a", "rewrite": r"\0" * 101}, "more than 100"),
        ("SparseCrossV2", cross_of([[1, 0], [0, 0]]), r"indices.0\[1, 0\] = 0 is out of order"),
        ("SparseCrossV2", cross_of([[0, 0], [2, 0]]), r"indices.0\[1, 0\] = 2 is not in \[0, 2\)"),
        ("SparseCrossV2", cross_of([[-1, 0], [0, 0]]), r"indices.0\[0, 0\] = -1 is not in"),
        ("StringToHashBucketFast", {"input": "a", "num_buckets": 0}, "must be 1 or more"),
        ("AsString", {"input": 1, "precision": 2}, "is for floats"),
    ],
)
def test_bad_input_is_named(client, name, arguments, message):
    with pytest.raises(opwire.InvalidArgumentError) as caught:
        client.call(name, **arguments)
    assert re.search(message, caught.value.detail)
