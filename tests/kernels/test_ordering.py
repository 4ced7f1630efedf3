"""TopKV2 and Unique on inputs that are hard for their filter, sort and hash table."""

import numpy as np
import pytest

import opwire
from cases.case import case_of
from opwire.values.tensors import INT32
from opwire_service.kernels.cpu import distinct, hashing
from tests.kernels.sparse_workspace import Work

ROWS = {
    "rising": lambda count: np.arange(count),
    "all equal": lambda count: np.zeros(count),
    "the largest share a group": lambda count: np.arange(count) * (np.arange(count) % 32 == 0),
    "few numbers among NaN": lambda count: np.where(np.arange(count) > count - 3, -5, np.nan),
    "only the low bits differ": lambda count: 1 + np.random.default_rng(0).random(count) * 1e-5,
}


def check(client, name, **arguments):
    case_of(name).check(client.call(name, **arguments), arguments)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("pattern", ROWS)
def test_top_k_of_awkward_rows(client, pattern, dtype):
    row = ROWS[pattern](3001).astype(dtype)
    for k in (1, 5, 3000):
        check(client, "TopKV2", input=np.stack([row, row[::-1], -row]), k=k)


@pytest.mark.parametrize("k", [7, 500_000])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_ties_in_a_row_that_the_threads_share_go_to_the_earlier(client, k, dtype):
    check(client, "TopKV2", input=np.random.default_rng(0).integers(0, 200_000, 600_001).astype(dtype), k=k)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": -1}, "k = -1 must be 0 or more"),
        ({"k": 40_001}, "more than the 40000 elements"),
        ({"k": 1, "index_type": "int16"}, "cannot number the 40000 positions"),
    ],
)
def test_top_k_refuses(client, arguments, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.top_kv2(np.zeros(40_000, "int8"), **arguments)


def test_unique_tells_apart_values_whose_hashes_collide(monkeypatch):
    monkeypatch.setattr(hashing, "hash_into", lambda x, out: out.fill(2**32 - 1))
    x = np.random.default_rng(0).integers(0, 700, 2000)
    case_of("Unique").check(distinct.unique(Work(), x, INT32), {"x": x})


def test_unique_of_many_nans_gives_each_its_own_place(client):
    y, idx = client.unique(np.full(300_000, np.nan, "float32"))
    assert np.isnan(y).all()
    np.testing.assert_array_equal(idx, np.arange(300_000))
