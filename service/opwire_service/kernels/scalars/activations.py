"""The activation functions of neural networks. Tanh is among the elementary functions."""

import cmath
from typing import Any

import numpy as np

from opwire.ops import activations as ops
from opwire_service.kernels.elementwise_ops import Formula, elementwise
from opwire_service.kernels.scalars.arithmetic import ONE, ZERO, reciprocal_complex
from opwire_service.kernels.scalars.elementary import exp, expm1, log1p

_SIX = np.uint8(6)
_SELU_SCALE, _SELU_LIMIT = 1.0507009873554805, 1.7580993408473768


def _relu_array(x: Any) -> Any:
    return np.maximum(x, 0) + 0  # The sum makes 0.0 of a -0.0, which `maximum` may or may not let through.


@elementwise(ops.Relu, _relu_array)
def relu(x: Any) -> Any:
    return ZERO if x <= 0 else x


@elementwise(ops.Relu6, lambda x: np.minimum(_relu_array(x), 6))
def relu6(x: Any) -> Any:
    return _SIX if x > 6 else relu(x)


@elementwise(ops.LeakyRelu, lambda x, alpha: np.where(x > 0, x, x * alpha), attrs=["alpha"])
def leaky_relu(x: Any, alpha: Any) -> Any:
    return x if x > 0 else x * alpha


@elementwise(ops.Elu)
def elu(x: Any) -> Any:
    curved = expm1(x)
    return curved if x < 0 else x


@elementwise(ops.Selu)
def selu(x: Any) -> Any:
    return elu(x) * (type(x)(_SELU_LIMIT) if x < 0 else type(x)(_SELU_SCALE))


@elementwise(ops.Softplus)
def softplus(x: Any) -> Any:
    return relu(x) + log1p(exp(-abs(x)))


def sigmoid_complex(x: Any) -> Any:
    return reciprocal_complex(1 + cmath.exp(-x))


@elementwise(ops.Sigmoid, on_complex=Formula(sigmoid_complex, lambda x: 1 / (1 + np.exp(-x)), numpy_only=True))
def sigmoid(x: Any) -> Any:
    small = exp(-abs(x))  # It cannot overflow, so the lower tail keeps its digits.
    return (small if x < 0 else ONE) / (ONE + small)
