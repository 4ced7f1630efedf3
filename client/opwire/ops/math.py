"""Functions of each element of a tensor, and the sum of a list of tensors."""

import itertools
from typing import Annotated, TypeAlias

import numpy as np

from opwire.errors import invalid
from opwire.ops.elementwise import Signed
from opwire.schema.parameters import AnyTensor, Dense, Floats, Inexact, Mask, Numbers, Tensor
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import require_shape
from opwire.schema.specs import Spec
from opwire.values.tensors import FLOAT32, FLOAT64, FLOATS, INT32, INT64, NUMBERS

Roundable: TypeAlias = Annotated[Spec, Dense((INT32, INT64, *FLOATS))]


@op({"sum": Numbers}, example=({"inputs": [[1, 2], [10, 20], [100, 200]]}, {"sum": [111, 222]}))
def AddN(inputs: Annotated[list[Spec], Dense(NUMBERS, count="N")]) -> Result:
    """The sum of tensors of one shape, added from first to last. Integers wrap."""
    if not inputs:
        raise invalid("inputs", "must list at least one tensor")
    for position, term in enumerate(inputs):
        require_shape(term, f"inputs.{position}", inputs[0].shape, "that of inputs.0")
    return result(inputs[0].shape)


@op(
    {"output": Annotated[Spec, Dense((INT32,), attr=None)]},
    example=({"input": [-5, 10, 150], "boundaries": [0, 10, 100]}, {"output": [0, 2, 3]}),
)
def Bucketize(input: Annotated[Spec, Dense((INT32, INT64, FLOAT32, FLOAT64))], boundaries: tuple[float, ...]) -> Result:
    """For each element, how many of the sorted `boundaries` are at or below it. NaN goes in the last bucket.

    As in TensorFlow, the boundaries are rounded to float32, and so are integers before they are compared.
    """
    with np.errstate(over="ignore"):
        edges = np.array(boundaries, FLOAT32)
    for position, (before, edge) in enumerate(itertools.pairwise([-np.inf, *edges.tolist()])):
        if not before <= edge:
            raise invalid(f"boundaries[{position}]", f"= {boundaries[position]} is out of order; they must be sorted")
    return result(input.shape, edges=edges.astype(FLOAT64) if input.dtype == FLOAT64 else edges)


@op({"y": AnyTensor}, example=({"x": [3, 4]}, {"y": [0, 0]}))
def ZerosLike(x: AnyTensor) -> Result:
    """Zeros, or empty strings, in the shape and dtype of `x`."""
    return result(x.shape)


@op({"y": Tensor}, example=({"x": [3, 4]}, {"y": [1, 1]}))
def OnesLike(x: Tensor) -> Result:
    """Ones in the shape and dtype of `x`."""
    return result(x.shape)


@op({"y": Mask}, example=({"x": [1.0, "NaN", "-Infinity"]}, {"y": [False, False, True]}))
def IsInf(x: Floats) -> Result:
    """Whether `x` is infinite."""
    return result(x.shape)


@op({"y": Mask}, example=({"x": [1.0, "NaN", "-Infinity"]}, {"y": [False, True, False]}))
def IsNan(x: Floats) -> Result:
    """Whether `x` is NaN."""
    return result(x.shape)


@op({"y": Signed}, example=({"x": [-3, 0, 2]}, {"y": [-1, 0, 1]}))
def Sign(x: Signed) -> Result:
    """-1, 0 or 1, as `x` is negative, zero or positive. NaN stays, and a complex `x` gives `x / abs(x)`."""
    return result(x.shape)


@op({"y": Floats}, example=({"x": [-1.5, 2.5]}, {"y": [-2.0, 2.0]}))
def Floor(x: Floats) -> Result:
    """The largest whole number that is not above `x`."""
    return result(x.shape)


@op({"y": Floats}, example=({"x": [-1.5, 2.5]}, {"y": [-1.0, 3.0]}))
def Ceil(x: Floats) -> Result:
    """The smallest whole number that is not below `x`."""
    return result(x.shape)


@op({"y": Roundable}, example=({"x": [0.5, 1.5, 2.6]}, {"y": [0.0, 2.0, 3.0]}))
def Round(x: Roundable) -> Result:
    """The nearest whole number. A tie goes to the even one."""
    return result(x.shape)


@op({"y": Numbers}, example=({"x": [-2, 3]}, {"y": [4, 9]}))
def Square(x: Numbers) -> Result:
    """`x * x`. Integers wrap."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [4.0, 0.25]}, {"y": [2.0, 0.5]}))
def Sqrt(x: Inexact) -> Result:
    """The square root. That of a negative float is NaN."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [4.0, -0.5]}, {"y": [0.25, -2.0]}))
def Reciprocal(x: Inexact) -> Result:
    """`1 / x`."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [0.0, "-Infinity"]}, {"y": [1.0, 0.0]}))
def Exp(x: Inexact) -> Result:
    """e to the power `x`."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [1e-20, "-Infinity"]}, {"y": [1e-20, -1.0]}))
def Expm1(x: Inexact) -> Result:
    """`exp(x) - 1`, accurate near 0 too."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [1.0, 2.0]}, {"y": [0.0, 0.6931471805599453]}))
def Log(x: Inexact) -> Result:
    """The natural logarithm. That of a negative float is NaN."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [1e-20, 1.0]}, {"y": [1e-20, 0.6931471805599453]}))
def Log1p(x: Inexact) -> Result:
    """`log(1 + x)`, accurate near 0 too."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [0.0, 1.5707963267948966]}, {"y": [0.0, 1.0]}))
def Sin(x: Inexact) -> Result:
    """The sine of an angle in radians."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [0.0, 3.141592653589793]}, {"y": [1.0, -1.0]}))
def Cos(x: Inexact) -> Result:
    """The cosine of an angle in radians."""
    return result(x.shape)


@op(
    {"y": Floats},
    example=({"x": [-10.0, 0.0, 10.0]}, {"y": [-1.0, 0.0, 1.0]}),
    differences=("An infinite float64 gives 1 or -1, where TensorFlow may give NaN.",),
)
def Erf(x: Floats) -> Result:
    """The error function."""
    return result(x.shape)


@op({"y": Floats}, example=({"x": [-10.0, 0.0, 30.0]}, {"y": [2.0, 1.0, 0.0]}))
def Erfc(x: Floats) -> Result:
    """`1 - erf(x)`, accurate for a large `x` too."""
    return result(x.shape)
