"""Values and messages of the element-wise ops that random inputs miss."""

import numpy as np
import pytest

from opwire.ops.elementwise import FloorDiv, FloorMod
from opwire.values.tensors import BFLOAT16, SIGNED
from opwire_service.kernels.cpu.maps.functions import typed_function
from opwire_service.kernels.elementwise_ops import Formula
from opwire_service.kernels.scalars import formula_for
from tests.ops.test_edges import INF, NAN, refused


@pytest.mark.parametrize("size", [3, 300_000])
def test_integers_on_which_an_op_is_not_defined_are_named(client, size):
    y = np.ones((2, size), "int32")
    y[1, 1:] = 0
    for divide in (client.floor_div, client.floor_mod):
        with refused("y[1, 1] = 0, but integers cannot be divided by zero"):
            divide(7, y)
    with refused("y[1, 1] = -1, but integers cannot be raised to a negative power"):
        client.pow(7, y - 1)


def test_an_empty_quotient_divides_nothing_by_zero(client):
    assert client.floor_div(np.zeros((0, 1), "int32"), [0, 0]).shape == (0, 2)


@pytest.mark.parametrize("dtype", SIGNED, ids=str)
def test_the_lowest_integer_over_minus_one_wraps(client, dtype):
    x = np.full((5000, 2), np.iinfo(dtype).min, dtype)
    for y in (-1, [-1, -1]):
        assert (client.floor_div(x, y) == x).all()
        assert not client.floor_mod(x, y).any()


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
def test_compiled_integer_division_agrees_with_numpy_at_every_magnitude(dtype):
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    x, y = np.frombuffer(rng.bytes(40_000 * dtype.itemsize), dtype).reshape(2, -1)
    x, y = (array >> rng.integers(0, 8 * dtype.itemsize, x.size, dtype) for array in (x, y))
    x[::5], y[y == 0] = np.iinfo(dtype).min, 1
    for op, function in ((FloorDiv, np.floor_divide), (FloorMod, np.remainder)):
        compiled = typed_function(Formula(formula_for(op, dtype, dtype).scalar), (dtype, dtype), dtype)
        with np.errstate(over="ignore"):
            np.testing.assert_array_equal(compiled.on_arrays(x, y), function(x, y))


def test_floor_div_floors_the_rounded_quotient(client):
    assert client.floor_div(1.0, 0.1) == 10
    for size in (1, 5000):  # The exact quotient is 126.77, and the nearest bfloat16 is 127.
        assert (client.floor_div(np.full(size, 204, BFLOAT16), np.array(1.609375, BFLOAT16)) == 127).all()


def test_a_vector_of_conditions_picks_rows_of_a_square_matrix(client):
    assert client.select([True, False], [[1, 2], [3, 4]], [[5, 6], [7, 8]]).tolist() == [[1, 2], [7, 8]]
    with refused("SelectV2 broadcasts"):
        client.select([[True, False]], [[1, 2], [3, 4]], [[5, 6], [7, 8]])


def test_bucketize_compares_in_float32_and_needs_sorted_boundaries(client):
    assert client.bucketize([0.1, NAN, -INF], [0.1, INF]).tolist() == [0, 2, 0]
    assert client.bucketize([2**24 + 3], [2**24 + 4]).tolist() == [1]
    with refused("boundaries[2] = 1.0 is out of order"):
        client.bucketize([0], [0, 2, 1])


def test_erf_of_infinity_is_one(client):
    assert client.erf([INF, -INF]).tolist() == [1, -1]
