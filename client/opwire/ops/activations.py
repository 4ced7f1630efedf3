"""The element-wise parts of a neural network's layer: its bias and its activation function."""

from typing import Literal

from opwire.schema.parameters import Floats, Inexact, Numbers, Reals
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import require_rank, require_shape


@op({"output": Numbers}, example=({"value": [[1, 2], [3, 4]], "bias": [10, 20]}, {"output": [[11, 22], [13, 24]]}))
def BiasAdd(value: Numbers, bias: Numbers, data_format: Literal["NHWC", "NCHW"] = "NHWC") -> Result:
    """Adds the vector `bias` along the channels of `value`: its last axis, or with `NCHW` its second."""
    require_rank(value.shape, "value", 2)
    channels = value.shape[-1 if data_format == "NHWC" else 1]
    require_shape(bias, "bias", (channels,), "one for each channel of value")
    return result(value.shape)


@op({"activations": Reals}, example=({"features": [-2, 3]}, {"activations": [0, 3]}))
def Relu(features: Reals) -> Result:
    """`max(features, 0)`. NaN stays."""
    return result(features.shape)


@op({"activations": Reals}, example=({"features": [-2, 3, 8]}, {"activations": [0, 3, 6]}))
def Relu6(features: Reals) -> Result:
    """`features` limited to the range from 0 to 6. NaN stays."""
    return result(features.shape)


@op({"activations": Floats}, example=({"features": [-2.0, 3.0], "alpha": 0.25}, {"activations": [-0.5, 3.0]}))
def LeakyRelu(features: Floats, alpha: float = 0.2) -> Result:
    """`features` where it is positive, and `alpha * features` elsewhere. `alpha` is rounded to float32."""
    return result(features.shape)


@op({"activations": Floats}, example=({"features": [-50.0, 3.0]}, {"activations": [-1.0, 3.0]}))
def Elu(features: Floats) -> Result:
    """`exp(features) - 1` where `features` is negative, and `features` elsewhere."""
    return result(features.shape)


@op({"activations": Floats}, example=({"features": [0.0, 1.0]}, {"activations": [0.0, 1.0507009873554805]}))
def Selu(features: Floats) -> Result:
    """Elu scaled by about 1.758 where `features` is negative, and by about 1.051 elsewhere."""
    return result(features.shape)


@op({"activations": Floats}, example=({"features": [-1000.0, 1000.0]}, {"activations": [0.0, 1000.0]}))
def Softplus(features: Floats) -> Result:
    """`log(1 + exp(features))`, without overflow."""
    return result(features.shape)


@op({"y": Inexact}, example=({"x": [0.0, 50.0]}, {"y": [0.5, 1.0]}))
def Sigmoid(x: Inexact) -> Result:
    """`1 / (1 + exp(-x))`."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [-50.0, 0.0, 50.0]}, {"y": [-1.0, 0.0, 1.0]}))
def Tanh(x: Inexact) -> Result:
    """The hyperbolic tangent."""
    return result(x.shape)
