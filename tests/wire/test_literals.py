"""Literals become arrays without a silent change."""

import re

import numpy as np
import pytest

from opwire import InvalidArgumentError
from opwire.values.literals import Literal
from opwire.values.tensors import BY_NAME


@pytest.mark.parametrize(
    ("data", "dtype", "values"),
    [
        ([2**63 + 1, 1], "uint64", [2**63 + 1, 1]),
        ([2**53 + 1, 2.0, 1e18], "int64", [2**53 + 1, 2, 10**18]),
        ([3.4028235e38, "-Infinity", float("inf")], "float32", [float(np.finfo("float32").max), -np.inf, np.inf]),
        ([1 + 2**-8 + 2**-40, 1 + 2**-8], "bfloat16", [1 + 2**-7, 1]),
        ([2], "complex64", [2]),
        ([], "bool", []),
    ],
)
def test_literals_keep_their_values(data, dtype, values):
    assert Literal(data, "x").to_array(BY_NAME[dtype]).tolist() == values


@pytest.mark.parametrize(
    ("data", "dtype", "message"),
    [
        ([[0, 1], [2, 1.5]], "int32", "x[1, 1] = 1.5 is not an exact integer"),
        (9007199254740993.0, "int64", "is not an exact integer"),
        ([0, 300], "uint8", "x[1] = 300 does not fit uint8"),
        (-1, "uint64", "x = -1 does not fit uint64"),
        (1e39, "float32", "x = 1e+39 overflows float32"),
        (70000, "float16", "overflows float16"),
        ([10**400], "float64", "overflows float64"),
        ([1.0, None], "float32", "x[1] = null is not a number"),
        (["12"], "float32", "x[0] = '12' is not a number"),
        ([True, 2], "int64", "x[0] = true is not"),
        ([True, 2], "bool", "x[1] = 2 is not true or false"),
        (["NaN"], "int64", "is not an exact integer"),
        ([[0], [1, 2]], "int64", "x[1] = [1, 2] makes the list ragged"),
        ([[0], 1], "int64", "ragged"),
        (np.zeros((1,) * 33).tolist(), "int64", "at most 32"),
    ],
)
def test_nothing_is_silently_changed(data, dtype, message):
    with pytest.raises(InvalidArgumentError, match=re.escape(message)):
        Literal(data, "x").to_array(BY_NAME[dtype])
