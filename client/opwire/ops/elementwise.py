"""Element-wise ops. Their inputs broadcast as in NumPy, but for ClipByValue's and Select's."""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np

from opwire.errors import InvalidArgumentError, invalid
from opwire.schema.attrs import DTypeAttr
from opwire.schema.folding import folded_map
from opwire.schema.op import Example
from opwire.schema.parameters import AnyTensor, Dense, Floats, Inexact, Mask, Numbers, Reals
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import broadcast, differ, require_shape
from opwire.schema.specs import NotKnownError, Spec, is_known
from opwire.values.tensors import ALL, COMPLEX, FLOATS, INT32, INT64, NUMBERS, SIGNED, STRING, DType

Signed: TypeAlias = Annotated[Spec, Dense(SIGNED + FLOATS + COMPLEX)]
Addends: TypeAlias = Annotated[Spec, Dense((*NUMBERS, STRING))]
Wide: TypeAlias = Annotated[Spec, Dense((INT32, INT64, *FLOATS, *COMPLEX))]

_EITHER_ZERO = "Of -0.0 and 0.0 it may give either; TensorFlow's choice depends on the position."


def _pair(x: Spec, y: Spec) -> Result:
    return result(broadcast(x=x.shape, y=y.shape))


def _arithmetic(scalar: Callable[[int, int], int], x: Spec, y: Spec) -> Result:
    return result(folded_map(broadcast(x=x.shape, y=y.shape), scalar, x, y))


def _division(scalar: Callable[[int, int], int], x: Spec, y: Spec) -> Result:
    try:
        return _arithmetic(scalar, x, y)
    except ZeroDivisionError:  # The kernel says where.
        return _pair(x, y)


def _on_one_two_three(y: float, z: list[Any]) -> Example:
    return {"x": [1, 2, 3], "y": y}, {"z": z}


@op(
    {"output": Numbers},
    example=({"t": [-2.0, 0.25, 3.0], "clip_value_min": 0, "clip_value_max": 1}, {"output": [0.0, 0.25, 1.0]}),
    differences=("Takes uint32 and uint64 too.",),
)
def ClipByValue(t: Numbers, clip_value_min: Numbers, clip_value_max: Numbers) -> Result:
    """Limits each element of `t` to a range.

    Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
    they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

    Complex values are clipped part by part.
    """
    for name, bound in (("clip_value_min", clip_value_min), ("clip_value_max", clip_value_max)):
        if bound.shape and differ(bound.shape, t.shape):
            raise invalid(
                name,
                f"has the shape {list(bound.shape)}, but must be a scalar or have t's shape {list(t.shape)}; "
                "for bounds that broadcast, use Minimum and Maximum",
            )
    return result(t.shape)


@op({"y": Mask}, example=({"x": [True, False]}, {"y": [False, True]}))
def LogicalNot(x: Mask) -> Result:
    """Negates each element. Numbers are refused: compare them with 0 first."""
    return result(x.shape)


@op({"z": Mask}, example=({"x": [True, False], "y": True}, {"z": [True, False]}))
def LogicalAnd(x: Mask, y: Mask) -> Result:
    """Whether both are true."""
    return _pair(x, y)


@op({"z": Mask}, example=({"x": [True, False], "y": False}, {"z": [True, False]}))
def LogicalOr(x: Mask, y: Mask) -> Result:
    """Whether either is true."""
    return _pair(x, y)


def _comparison(x: Spec, y: Spec, incompatible_shape_error: bool, if_incompatible: bool) -> Result:
    if incompatible_shape_error:
        return _pair(x, y)
    if not is_known(*x.shape, *y.shape):
        raise NotKnownError
    try:
        return _pair(x, y)
    except InvalidArgumentError:
        return result(np.array(if_incompatible))


@op({"z": Mask}, example=_on_one_two_three(2, [False, True, False]))
def Equal(x: AnyTensor, y: AnyTensor, incompatible_shape_error: bool = True) -> Result:
    """Whether `x == y`.

    With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
    """
    return _comparison(x, y, incompatible_shape_error, if_incompatible=False)


@op({"z": Mask}, example=_on_one_two_three(2, [True, False, True]))
def NotEqual(x: AnyTensor, y: AnyTensor, incompatible_shape_error: bool = True) -> Result:
    """Whether `x != y`.

    With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
    """
    return _comparison(x, y, incompatible_shape_error, if_incompatible=True)


@op({"z": Mask}, example=_on_one_two_three(2, [True, False, False]))
def Less(x: Reals, y: Reals) -> Result:
    """Whether `x < y`."""
    return _pair(x, y)


@op({"z": Mask}, example=_on_one_two_three(2, [True, True, False]))
def LessEqual(x: Reals, y: Reals) -> Result:
    """Whether `x <= y`."""
    return _pair(x, y)


@op({"z": Mask}, example=_on_one_two_three(2, [False, False, True]))
def Greater(x: Reals, y: Reals) -> Result:
    """Whether `x > y`."""
    return _pair(x, y)


@op({"z": Mask}, example=_on_one_two_three(2, [False, True, True]))
def GreaterEqual(x: Reals, y: Reals) -> Result:
    """Whether `x >= y`."""
    return _pair(x, y)


@op({"z": Reals}, example=_on_one_two_three(2, [1, 2, 2]), differences=(_EITHER_ZERO,))
def Minimum(x: Reals, y: Reals) -> Result:
    """The smaller of `x` and `y`. NaN wins."""
    return _arithmetic(min, x, y)


@op({"z": Reals}, example=_on_one_two_three(2, [2, 2, 3]), differences=(_EITHER_ZERO,))
def Maximum(x: Reals, y: Reals) -> Result:
    """The larger of `x` and `y`. NaN wins."""
    return _arithmetic(max, x, y)


@op({"z": Numbers}, example=_on_one_two_three(2, [3, 4, 5]))
def AddV2(x: Numbers, y: Numbers) -> Result:
    """`x + y`. Integers wrap."""
    return _arithmetic(operator.add, x, y)


@op({"z": Addends}, example=_on_one_two_three(2, [3, 4, 5]), differences=("Takes uint16, uint32 and uint64 too.",))
def Add(x: Addends, y: Addends) -> Result:
    """AddV2 by its older name. It also joins strings."""
    return _arithmetic(operator.add, x, y)


@op({"z": Numbers}, example=_on_one_two_three(2, [-1, 0, 1]))
def Sub(x: Numbers, y: Numbers) -> Result:
    """`x - y`. Integers wrap."""
    return _arithmetic(operator.sub, x, y)


@op({"z": Numbers}, example=_on_one_two_three(2, [2, 4, 6]))
def Mul(x: Numbers, y: Numbers) -> Result:
    """`x * y`. Integers wrap."""
    return _arithmetic(operator.mul, x, y)


@op({"z": Inexact}, example=_on_one_two_three(2, [0.5, 1.0, 1.5]))
def RealDiv(x: Inexact, y: Inexact) -> Result:
    """`x / y`."""
    return _pair(x, y)


@op({"z": Inexact}, example=({"x": [1, 2], "y": [0, 4]}, {"z": [0.0, 0.5]}))
def DivNoNan(x: Inexact, y: Inexact) -> Result:
    """`x / y`, or 0 where `y` is 0."""
    return _pair(x, y)


@op({"z": Reals}, example=({"x": [7, -7], "y": 2}, {"z": [3, -4]}))
def FloorDiv(x: Reals, y: Reals) -> Result:
    """`x / y`, rounded down.

    Dividing an integer by 0 is an error, and the lowest integer over -1 wraps to itself. For floats it is the floor of
    the rounded quotient, so 1 over 0.1 is 10, where NumPy's `//` gives 9.
    """
    return _division(operator.floordiv, x, y)


@op({"z": Reals}, example=({"x": [7, -7], "y": 3}, {"z": [1, 2]}))
def FloorMod(x: Reals, y: Reals) -> Result:
    """The remainder of `x / y` that has the sign of `y`. For integers, a `y` of 0 is an error."""
    return _division(operator.mod, x, y)


@op({"z": Signed}, example=_on_one_two_three(2, [1, 4, 9]))
def Pow(x: Signed, y: Signed) -> Result:
    """`x` to the power `y`. Integers wrap, and for them a negative `y` is an error."""
    return _pair(x, y)


@op({"z": Wide}, example=_on_one_two_three(3, [4, 1, 0]))
def SquaredDifference(x: Wide, y: Wide) -> Result:
    """`(x - y) ** 2`. For complex numbers it is the square of the distance."""
    return _pair(x, y)


@op({"output": AnyTensor}, example=({"condition": [True, False], "t": [1, 2], "e": [3, 4]}, {"output": [1, 4]}))
def Select(condition: Mask, t: AnyTensor, e: AnyTensor) -> Result:
    """`t` where `condition` is true, and `e` elsewhere, without broadcasting.

    `t` and `e` have one shape. `condition` has it too, or is a scalar, or is a vector that picks along the first axis.
    """
    require_shape(e, "e", t.shape, "that of t")
    if condition.known_shape is not None and condition.ndim:
        if condition.ndim == 1 and t.ndim > 1:
            require_shape(condition, "condition", t.shape[:1], "one for each row of t")
        else:
            require_shape(condition, "condition", t.shape, "that of t; SelectV2 broadcasts")
    return result(t.shape)


@op({"output": AnyTensor}, example=({"condition": [True, False], "t": [1, 2], "e": 0}, {"output": [1, 0]}))
def SelectV2(condition: Mask, t: AnyTensor, e: AnyTensor) -> Result:
    """`t` where `condition` is true, and `e` elsewhere."""
    return result(broadcast(condition=condition.shape, t=t.shape, e=e.shape))


@op({"y": Signed}, example=({"x": [-2, 3]}, {"y": [2, -3]}))
def Neg(x: Signed) -> Result:
    """`-x`. The lowest integer wraps to itself."""
    return result(x.shape)


@op({"y": Reals}, example=({"x": [-2, 3]}, {"y": [2, 3]}))
def Abs(x: Reals) -> Result:
    """The absolute value. The lowest signed integer wraps to itself."""
    return result(x.shape)


@op({"y": Mask}, example=({"x": [1.0, "NaN", "-Infinity"]}, {"y": [True, False, False]}))
def IsFinite(x: Floats) -> Result:
    """Whether `x` is neither NaN nor infinite."""
    return result(x.shape)


@op({"y": Inexact}, example=({"x": [4.0, 0.25]}, {"y": [0.5, 2.0]}))
def Rsqrt(x: Inexact) -> Result:
    """`1 / sqrt(x)`."""
    return result(x.shape)


@op(
    {"y": Annotated[Spec, Dense(ALL, attr="DstT")]},
    example=({"x": [1.9, -2.5], "DstT": "int32"}, {"y": [1, -2]}),
    differences=(
        "Casting NaN or a float out of range to an integer is an error; in TensorFlow it depends on the processor.",
        "`Truncate` works for every cast to a narrower float; TensorFlow ignores it for some, and garbles complex64.",
    ),
)
def Cast(
    x: Annotated[Spec, Dense(ALL, attr="SrcT")], DstT: Annotated[DType, DTypeAttr(ALL)], Truncate: bool = False
) -> Result:
    """`x` in the dtype `DstT`.

    Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
    With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
    """
    return result(folded_map(x.shape, int, x, dtype=DstT))
