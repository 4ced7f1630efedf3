"""The transcendental functions. The GPU runs them as written, with its math library; the CPU has `vector_math`.

NumPy's versions round in other ways, so the functions of real numbers have no NumPy form.
"""

import cmath
import math
from typing import Any

import numpy as np

from opwire.ops import activations
from opwire.ops import math as ops
from opwire.ops.elementwise import Pow
from opwire_service.kernels.elementwise_ops import Formula, elementwise
from opwire_service.kernels.scalars.domains import refuse_negative_exponent


def exp_complex(x: Any) -> Any:
    return cmath.exp(x)


@elementwise(ops.Exp, on_complex=Formula(exp_complex, np.exp, numpy_only=True))
def exp(x: Any) -> Any:
    return math.exp(x)


def expm1_complex(x: Any) -> Any:
    real = math.expm1(x.real) * math.cos(x.imag) - 2 * math.sin(x.imag / 2) ** 2
    return complex(real, math.exp(x.real) * math.sin(x.imag))


@elementwise(ops.Expm1, on_complex=Formula(expm1_complex, np.expm1, numpy_only=True))
def expm1(x: Any) -> Any:
    return math.expm1(x)


def log_complex(x: Any) -> Any:
    return complex(math.log(abs(x)), math.atan2(x.imag, x.real))


@elementwise(ops.Log, on_complex=Formula(log_complex, np.log, numpy_only=True))
def log(x: Any) -> Any:
    return math.log(x)


def _log1p_complex_arrays(x: Any) -> Any:
    """np.log1p adds the 1 first, and so loses a small real part."""
    out = np.asarray(np.log1p(x))
    np.copyto(out.real, np.log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2, where=abs(x) < 0.5)
    return out


def log1p_complex(x: Any) -> Any:
    plain = log_complex(complex(1 + x.real, x.imag))
    return complex(math.log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2, plain.imag) if abs(x) < 0.5 else plain


@elementwise(ops.Log1p, on_complex=Formula(log1p_complex, _log1p_complex_arrays, numpy_only=True))
def log1p(x: Any) -> Any:
    return math.log1p(x)


def sin_complex(x: Any) -> Any:
    return complex(math.sin(x.real) * math.cosh(x.imag), math.cos(x.real) * math.sinh(x.imag))


@elementwise(ops.Sin, on_complex=Formula(sin_complex, np.sin, numpy_only=True))
def sin(x: Any) -> Any:
    return math.sin(x)


def cos_complex(x: Any) -> Any:
    return complex(math.cos(x.real) * math.cosh(x.imag), -math.sin(x.real) * math.sinh(x.imag))


@elementwise(ops.Cos, on_complex=Formula(cos_complex, np.cos, numpy_only=True))
def cos(x: Any) -> Any:
    return math.cos(x)


def tanh_complex(x: Any) -> Any:
    return cmath.tanh(x)


@elementwise(activations.Tanh, on_complex=Formula(tanh_complex, np.tanh, numpy_only=True))
def tanh(x: Any) -> Any:
    return math.tanh(x)


@elementwise(ops.Erf)
def erf(x: Any) -> Any:
    return math.erf(x)


@elementwise(ops.Erfc)
def erfc(x: Any) -> Any:
    return math.erfc(x)


def power_of_integers(x: Any, y: Any) -> Any:
    """By repeated squaring, in unsigned integers, which wrap."""
    product, factor, rest = np.uint64(1), np.uint64(x), np.int64(y)
    while rest > 0:
        if rest & 1:
            product *= factor
        factor *= factor
        rest >>= 1
    return product


def power_complex(x: Any, y: Any) -> Any:
    if y == 0:
        return 1 + 0j
    if x == 0:
        return 0j if y.real > 0 else complex(math.nan, math.nan)
    return cmath.exp(y * log_complex(np.complex128(x)))


@elementwise(
    Pow,
    on_integers=Formula(power_of_integers, np.power),
    on_complex=Formula(power_complex, np.power, numpy_only=True),
    check_integers=refuse_negative_exponent,
)
def power(x: Any, y: Any) -> Any:
    return math.pow(x, y)
