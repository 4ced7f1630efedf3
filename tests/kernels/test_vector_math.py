"""The CPU's transcendental functions, over the whole range of each float, against more precise references."""

import math

import numpy as np
import pytest

from opwire.ops import CATALOGUE
from opwire_service.kernels.cpu.maps.functions import typed_function
from opwire_service.kernels.scalars import formula_for

pytestmark = pytest.mark.parametrize("dtype", [np.dtype("float32"), np.dtype("float64")], ids=str)


def by_libm(function):
    """NumPy has no erf. The C library's is good to about one unit in float64."""
    return lambda x: np.array([function(number) for number in x.astype(float).tolist()], np.longdouble)


def elu(x):
    return np.where(x < 0, np.expm1(x), x)


# The reference, and the largest error in units in the last place.
FUNCTIONS = {
    "Exp": (np.exp, 1.5),
    "Expm1": (np.expm1, 2),
    "Log": (np.log, 1.5),
    "Log1p": (np.log1p, 2),
    "Sin": (np.sin, 3),
    "Cos": (np.cos, 3),
    "Tanh": (np.tanh, 3),
    "Erf": (by_libm(math.erf), 3),
    "Erfc": (by_libm(math.erfc), 6),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 3),
    "Softplus": (lambda x: np.logaddexp(x, 0), 3),
    "Elu": (elu, 2),
    "Selu": (lambda x: elu(x) * np.where(x < 0, 1.7580993408473768, 1.0507009873554805), 4),
}


@pytest.fixture(autouse=True)
def _no_float_warnings():
    with np.errstate(all="ignore"):
        yield


def run(name, *operands):
    dtype = operands[0].dtype
    formula = formula_for(CATALOGUE[name], dtype, dtype)
    return typed_function(formula, (dtype,) * len(operands), dtype).on_arrays(*operands)


def special_values(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.smallest_normal, 0.5, 1, 2, 3, 2**24 - 1, limits.max, np.inf, np.nan]
    return np.array([sizes, np.negative(sizes)], dtype).reshape(-1)


def samples(dtype, count=20_000):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    thresholds = np.log([limits.max, limits.smallest_normal, limits.smallest_subnormal])
    groups = [
        special_values(dtype),
        np.frombuffer(rng.bytes(count * dtype.itemsize), dtype),
        *(rng.uniform(-size, size, count) for size in (1, 6, 30, 800)),
        *(
            centre + rng.normal(size=count // 4) * 10 ** rng.uniform(-16, 0, count // 4)
            for centre in (0, 1, -1, *thresholds)
        ),
        rng.integers(0, 2 ** rng.integers(1, 40, count)) * (np.pi / 2),
        [math.ldexp(6381956970095103, 797), math.ldexp(16367173, 72)],  # Extremely close to multiples of pi / 2.
    ]
    return np.concatenate([np.asarray(group).astype(dtype) for group in groups])


def assert_within(units, got, exact):
    rounded = exact.astype(got.dtype)
    is_special = ~np.isfinite(rounded) | (exact == 0)
    np.testing.assert_array_equal(got[is_special], rounded[is_special])
    np.testing.assert_array_equal(np.signbit(got[exact == 0]), np.signbit(rounded[exact == 0]))
    unit = np.spacing(np.minimum(abs(rounded), np.finfo(got.dtype).max / 1.5))
    assert (abs(got - exact) / unit)[~is_special].max() <= units


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_within_a_few_units_everywhere(name, dtype):
    reference, units = FUNCTIONS[name]
    x = samples(dtype)
    got, exact = run(name, x), reference(x.astype(np.longdouble))
    assert_within(units, got, exact)
    # The elements after a loop's last whole vector go through other code.
    np.testing.assert_array_equal([run(name, x[at : at + 1])[0] for at in range(0, x.size, 997)], got[::997])


def test_pow_is_within_a_unit_everywhere(dtype):
    rng, x = np.random.default_rng(1), samples(dtype)
    in_range = rng.uniform(-1.2, 1.1, x.size) * np.log(np.finfo(dtype).max) / np.log(abs(x))
    for y in (in_range, np.rint(in_range), rng.permutation(x)):
        y = y.astype(dtype)
        assert_within(1, run("Pow", x, y), np.power(x.astype(np.longdouble), y))


def test_pow_has_the_special_cases_of_c(dtype):
    x, y = (grid.reshape(-1) for grid in np.meshgrid(special_values(dtype), special_values(dtype)))
    assert_within(1, run("Pow", x, y), np.power(x.astype(np.longdouble), y))


def test_a_power_that_a_float_can_hold_is_exact(dtype):
    pairs = [(x, y) for x in range(-300, 300) for y in range(54) if abs(x**y) <= 2 ** (np.finfo(dtype).nmant + 1)]
    assert run("Pow", *np.array(pairs, dtype).T).tolist() == [x**y for x, y in pairs]
