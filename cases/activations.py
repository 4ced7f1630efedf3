import numpy as np

from cases.case import case
from cases.comparison import IDENTICAL
from cases.elementwise import unary_inputs
from cases.math import approximated
from cases.samples import Workload
from cases.targets import DENSE


def bias_add_inputs(pick, op):
    shape, dtype, data_format = pick.shape(2, 5), pick.dtype(op, "value"), pick.choice(["NHWC", "NCHW"])
    bias = pick.values((shape[-1 if data_format == "NHWC" else 1],), dtype)
    return {"value": pick.values(shape, dtype), "bias": bias, "data_format": data_format}


def bias_add(value, bias, data_format="NHWC"):
    axis = -1 if data_format == "NHWC" else 1
    return np.moveaxis(np.moveaxis(value, axis, -1) + bias, -1, axis)


def bias_add_workloads(given):
    for channels in (8, given.side)[: 1 + (given.side > 8)]:
        value, bias = given.x.reshape(-1, channels), given.y[0, :channels]
        note = "8 channels" if channels == 8 else "many channels"
        yield Workload({"value": value, "bias": bias}, lambda value=value, bias=bias: value + bias, note)


case("BiasAdd", bias_add_inputs, bias_add, bias_add_workloads, [DENSE], IDENTICAL)


def piecewise_linear(name, function, inputs=unary_inputs):
    def workloads(given):
        yield Workload({"features": given.x}, lambda: function(given.x))

    def reference(features, **attrs):
        return np.asarray(function(features, **attrs)).astype(features.dtype)

    case(name, inputs, reference, workloads, [DENSE])


def leaky_relu(x, alpha=0.2):
    return np.where(x > 0, x, x * np.float32(alpha).astype(x.dtype))


piecewise_linear("Relu", lambda x: np.maximum(x, 0))
piecewise_linear("Relu6", lambda x: np.clip(x, 0, 6))
piecewise_linear(
    "LeakyRelu", leaky_relu, lambda pick, op: unary_inputs(pick, op) | {"alpha": pick.choice([0.2, 3, -1])}
)


def elu(x, alpha=1):
    return np.where(x < 0, alpha * np.expm1(x), x)


approximated("Elu", elu, argument="features")
approximated("Selu", lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772), argument="features")
approximated("Softplus", lambda x: np.logaddexp(x, 0), argument="features")
approximated("Sigmoid", lambda x: 1 / (1 + np.exp(-x)))
approximated("Tanh", np.tanh)
