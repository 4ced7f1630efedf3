# Generated from the declarations in opwire.ops by `make generate`.
# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, overload

from numpy.typing import ArrayLike, DTypeLike

from opwire.client.graph.nodes import Node
from opwire.client.handles import Handle
from opwire.client.operands import Remote
from opwire.devices import Device
from opwire.ops import Op
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array

class _HasDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...

_Tensor: TypeAlias = ArrayLike | _HasDLPack | Remote | dict[str, Any]
_Matrix: TypeAlias = _HasShape | Remote | dict[str, Any]

class OpMethods:
    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any: ...
    def _find_op(self, name: str) -> Op: ...
    def call(self, op: str, /, *, keep: bool = False, device: Device = "auto", **arguments: Any) -> Any:
        "Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."

class BlockingMethods(OpMethods):
    @overload
    def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    @overload
    def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def logical_not(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    @overload
    def logical_not(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether both are true."""
    @overload
    def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether either is true."""
    @overload
    def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    @overload
    def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    @overload
    def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x < y`."""
    @overload
    def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x <= y`."""
    @overload
    def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x > y`."""
    @overload
    def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x >= y`."""
    @overload
    def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smaller of `x` and `y`. NaN wins."""
    @overload
    def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The larger of `x` and `y`. NaN wins."""
    @overload
    def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x + y`. Integers wrap."""
    @overload
    def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def add(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """AddV2 by its older name. It also joins strings."""
    @overload
    def add(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x - y`. Integers wrap."""
    @overload
    def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x * y`. Integers wrap."""
    @overload
    def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`."""
    @overload
    def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`, or 0 where `y` is 0."""
    @overload
    def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def floor_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`, rounded down.

        Dividing an integer by 0 is an error, and the lowest integer over -1 wraps to itself. For floats it is the floor of
        the rounded quotient, so 1 over 0.1 is 10, where NumPy's `//` gives 9.
        """
    @overload
    def floor_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def floor_mod(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The remainder of `x / y` that has the sign of `y`. For integers, a `y` of 0 is an error."""
    @overload
    def floor_mod(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def pow(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` to the power `y`. Integers wrap, and for them a negative `y` is an error."""
    @overload
    def pow(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def squared_difference(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`(x - y) ** 2`. For complex numbers it is the square of the distance."""
    @overload
    def squared_difference(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def select(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`t` where `condition` is true, and `e` elsewhere, without broadcasting.

        `t` and `e` have one shape. `condition` has it too, or is a scalar, or is a vector that picks along the first axis.
        """
    @overload
    def select(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`t` where `condition` is true, and `e` elsewhere."""
    @overload
    def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def neg(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`-x`. The lowest integer wraps to itself."""
    @overload
    def neg(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def abs(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The absolute value. The lowest signed integer wraps to itself."""
    @overload
    def abs(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def is_finite(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is neither NaN nor infinite."""
    @overload
    def is_finite(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def rsqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / sqrt(x)`."""
    @overload
    def rsqrt(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    @overload
    def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def add_n(self, inputs: Sequence[_Tensor], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum of tensors of one shape, added from first to last. Integers wrap."""
    @overload
    def add_n(self, inputs: Sequence[_Tensor], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def bucketize(self, input: _Tensor, boundaries: Sequence[float] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """For each element, how many of the sorted `boundaries` are at or below it. NaN goes in the last bucket.

        As in TensorFlow, the boundaries are rounded to float32, and so are integers before they are compared.
        """
    @overload
    def bucketize(self, input: _Tensor, boundaries: Sequence[float] | Array, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def zeros_like(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Zeros, or empty strings, in the shape and dtype of `x`."""
    @overload
    def zeros_like(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def ones_like(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Ones in the shape and dtype of `x`."""
    @overload
    def ones_like(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def is_inf(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is infinite."""
    @overload
    def is_inf(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def is_nan(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is NaN."""
    @overload
    def is_nan(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sign(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """-1, 0 or 1, as `x` is negative, zero or positive. NaN stays, and a complex `x` gives `x / abs(x)`."""
    @overload
    def sign(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def floor(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The largest whole number that is not above `x`."""
    @overload
    def floor(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def ceil(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smallest whole number that is not below `x`."""
    @overload
    def ceil(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def round(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The nearest whole number. A tie goes to the even one."""
    @overload
    def round(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def square(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x * x`. Integers wrap."""
    @overload
    def square(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The square root. That of a negative float is NaN."""
    @overload
    def sqrt(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def reciprocal(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / x`."""
    @overload
    def reciprocal(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def exp(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """e to the power `x`."""
    @overload
    def exp(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def expm1(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`exp(x) - 1`, accurate near 0 too."""
    @overload
    def expm1(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def log(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The natural logarithm. That of a negative float is NaN."""
    @overload
    def log(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def log1p(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`log(1 + x)`, accurate near 0 too."""
    @overload
    def log1p(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sin(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sine of an angle in radians."""
    @overload
    def sin(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def cos(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The cosine of an angle in radians."""
    @overload
    def cos(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def erf(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The error function."""
    @overload
    def erf(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def erfc(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 - erf(x)`, accurate for a large `x` too."""
    @overload
    def erfc(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def bias_add(self, value: _Tensor, bias: _Tensor, data_format: str = 'NHWC', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Adds the vector `bias` along the channels of `value`: its last axis, or with `NCHW` its second."""
    @overload
    def bias_add(self, value: _Tensor, bias: _Tensor, data_format: str = 'NHWC', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def relu(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`max(features, 0)`. NaN stays."""
    @overload
    def relu(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def relu6(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`features` limited to the range from 0 to 6. NaN stays."""
    @overload
    def relu6(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def leaky_relu(self, features: _Tensor, alpha: float = 0.2, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`features` where it is positive, and `alpha * features` elsewhere. `alpha` is rounded to float32."""
    @overload
    def leaky_relu(self, features: _Tensor, alpha: float = 0.2, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def elu(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`exp(features) - 1` where `features` is negative, and `features` elsewhere."""
    @overload
    def elu(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def selu(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Elu scaled by about 1.758 where `features` is negative, and by about 1.051 elsewhere."""
    @overload
    def selu(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def softplus(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`log(1 + exp(features))`, without overflow."""
    @overload
    def softplus(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sigmoid(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / (1 + exp(-x))`."""
    @overload
    def sigmoid(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def tanh(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The hyperbolic tangent."""
    @overload
    def tanh(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def shape(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The length of each axis."""
    @overload
    def shape(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def size(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of elements."""
    @overload
    def size(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def rank(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of axes."""
    @overload
    def rank(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    @overload
    def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def expand_dims(self, input: _Tensor, dim: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input` with a new axis of length 1, which is the result's axis `dim`."""
    @overload
    def expand_dims(self, input: _Tensor, dim: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def squeeze(self, input: _Tensor, squeeze_dims: Sequence[int] | Array = [], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input` without the axes `squeeze_dims`, which must have length 1. By default, without any of length 1."""
    @overload
    def squeeze(self, input: _Tensor, squeeze_dims: Sequence[int] | Array = [], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    @overload
    def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def broadcast_to(self, input: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input`, repeated along new first axes and along its axes of length 1, so that it has this shape."""
    @overload
    def broadcast_to(self, input: _Tensor, shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def broadcast_gradient_args(self, s0: _Tensor, s1: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """For each of two shapes, the axes over which a gradient is summed to undo their broadcast.

        Those are the axes of the broadcast shape that it lacks or has with length 1; or none, if the shapes are equal.
        """
    @overload
    def broadcast_gradient_args(self, s0: _Tensor, s1: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    def slice(self, input: _Tensor, begin: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`size[i]` elements along each axis `i`, from `begin[i]` on. A size of -1 takes all the rest."""
    @overload
    def slice(self, input: _Tensor, begin: _Tensor, size: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def strided_slice(self, input: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """NumPy's `input[...]`, where entry `i` of the index is `begin[i]:end[i]:strides[i]`.

        Bit `i` of a mask changes that entry. `begin_mask` and `end_mask` leave out a bound, `ellipsis_mask` makes it
        `...`, `new_axis_mask` makes it `None`, and `shrink_axis_mask` makes it the single position `begin[i]`.
        """
    @overload
    def strided_slice(self, input: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def strided_slice_grad(self, shape: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, dy: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Zeros of this shape, with `dy` in the places that StridedSlice would take."""
    @overload
    def strided_slice_grad(self, shape: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, dy: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def reverse_v2(self, tensor: _Tensor, axis: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`tensor` in reverse order along each axis in the list `axis`."""
    @overload
    def reverse_v2(self, tensor: _Tensor, axis: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def split(self, split_dim: _Tensor, value: _Tensor, num_split: int, *, keep: Literal[False] = False, device: Device = "auto") -> list[Array]:
        """`value` in `num_split` pieces of equal length along the axis `split_dim`."""
    @overload
    def split(self, split_dim: _Tensor, value: _Tensor, num_split: int, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    def split_v(self, value: _Tensor, size_splits: _Tensor, split_dim: _Tensor, num_split: int, *, keep: Literal[False] = False, device: Device = "auto") -> list[Array]:
        """`value` in pieces of the lengths `size_splits` along the axis `split_dim`. One may be -1, for the rest."""
    @overload
    def split_v(self, value: _Tensor, size_splits: _Tensor, split_dim: _Tensor, num_split: int, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    def unpack(self, value: _Tensor, num: int, axis: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> list[Array]:
        """The `num` slices of `value` along `axis`, each without that axis. It undoes Pack."""
    @overload
    def unpack(self, value: _Tensor, num: int, axis: int = 0, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    def concat_v2(self, values: Sequence[_Tensor], axis: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The tensors one after another along `axis`. Their other axes must match."""
    @overload
    def concat_v2(self, values: Sequence[_Tensor], axis: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def pack(self, values: Sequence[_Tensor], axis: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Tensors of one shape, stacked along a new axis, which is the result's axis `axis`."""
    @overload
    def pack(self, values: Sequence[_Tensor], axis: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def tile(self, input: _Tensor, multiples: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input`, repeated `multiples[i]` times along each axis `i`."""
    @overload
    def tile(self, input: _Tensor, multiples: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def pad(self, input: _Tensor, paddings: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input` with `paddings[i, 0]` zeros before it and `paddings[i, 1]` after it, along each axis `i`."""
    @overload
    def pad(self, input: _Tensor, paddings: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def pad_v2(self, input: _Tensor, paddings: _Tensor, constant_values: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """As Pad, with the scalar `constant_values` in place of zero."""
    @overload
    def pad_v2(self, input: _Tensor, paddings: _Tensor, constant_values: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def fill(self, dims: _Tensor, value: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A tensor of the shape `dims`, with the scalar `value` in every place."""
    @overload
    def fill(self, dims: _Tensor, value: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def range(self, start: _Tensor, limit: _Tensor, delta: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`start`, `start + delta`, `start + 2 * delta` and so on, up to but without `limit`.

        Floats are counted and computed in their own dtype. A `limit` that `delta` leads away from is an error.
        """
    @overload
    def range(self, start: _Tensor, limit: _Tensor, delta: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def one_hot(self, indices: _Tensor, depth: _Tensor, on_value: _Tensor, off_value: _Tensor, axis: int = -1, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """For each index, `depth` values along the new axis `axis`: `on_value` at that index, the rest `off_value`.

        An index outside [0, depth) gives only `off_value`. The only negative axis is -1, the last.
        """
    @overload
    def one_hot(self, indices: _Tensor, depth: _Tensor, on_value: _Tensor, off_value: _Tensor, axis: int = -1, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def matrix_band_part(self, input: _Tensor, num_lower: _Tensor, num_upper: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each matrix in the last two axes, with zeros outside a band around its main diagonal.

        The band has `num_lower` diagonals below that one and `num_upper` above it. A negative number keeps them all.
        """
    @overload
    def matrix_band_part(self, input: _Tensor, num_lower: _Tensor, num_upper: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def invert_permutation(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    @overload
    def invert_permutation(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    @overload
    def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def gather_nd(self, params: _Tensor, indices: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The elements or slices of `params` that the rows of `indices` name, along its first axes.

        An index that is negative or too large is an error, or gives zeros if `bad_indices_policy` is "IGNORE".
        """
    @overload
    def gather_nd(self, params: _Tensor, indices: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def where(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The indices of the elements that are true, or not zero, in row-major order."""
    @overload
    def where(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def scatter_nd(self, indices: _Tensor, updates: _Tensor, shape: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Zeros of this shape, with each slice of `updates` added at its index. Booleans are ORed, and strings joined.

        The last axis of `indices` holds one index, into the first axes of the result. An index out of range is an error,
        unless `bad_indices_policy` is "IGNORE".
        """
    @overload
    def scatter_nd(self, indices: _Tensor, updates: _Tensor, shape: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def tensor_scatter_add(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`tensor` with each slice of `updates` added at its index, by the rules of ScatterNd."""
    @overload
    def tensor_scatter_add(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def tensor_scatter_update(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`tensor` with each slice of `updates` put at its index, by the rules of ScatterNd. The last of repeats wins."""
    @overload
    def tensor_scatter_update(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    @overload
    def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def mean(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The mean over the axes `reduction_indices`.

        Integers are added in 64 bits, and their mean is rounded towards zero. The mean of no elements is NaN for floats,
        and 0 for integers and complex numbers.
        """
    @overload
    def mean(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def prod(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product over the axes `reduction_indices`. That of no elements is 1; integers wrap."""
    @overload
    def prod(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def max(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The largest element over the axes `reduction_indices`.

        NaN wins. With no elements it is -Infinity, or the lowest integer.
        """
    @overload
    def max(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def min(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smallest element over the axes `reduction_indices`.

        NaN wins. With no elements it is Infinity, or the highest integer.
        """
    @overload
    def min(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def all(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether all elements over the axes `reduction_indices` are true. With no elements it is true."""
    @overload
    def all(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def any(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether any element over the axes `reduction_indices` is true. With no elements it is false."""
    @overload
    def any(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    @overload
    def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def arg_min(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The position of the smallest element along an axis; the first, if several tie. NaN counts as Infinity."""
    @overload
    def arg_min(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def cumsum(self, x: _Tensor, axis: _Tensor, exclusive: bool = False, reverse: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The running sums along an axis.

        With `exclusive` each leaves out its own element, and with `reverse` they run from the end. Integers wrap.
        """
    @overload
    def cumsum(self, x: _Tensor, axis: _Tensor, exclusive: bool = False, reverse: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def l2_loss(self, t: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Half the sum of the squares of all elements."""
    @overload
    def l2_loss(self, t: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def softmax(self, logits: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`exp(logits)`, scaled to add up to 1 along the last axis. Large logits do not overflow."""
    @overload
    def softmax(self, logits: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def log_softmax(self, logits: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The logarithm of Softmax, which stays finite where that rounds to 0."""
    @overload
    def log_softmax(self, logits: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def top_kv2(self, input: _Tensor, k: _Tensor, sorted: bool = True, index_type: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """The `k` largest elements along the last axis, largest first, and their positions. Of ties the earlier wins."""
    @overload
    def top_kv2(self, input: _Tensor, k: _Tensor, sorted: bool = True, index_type: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    def unique(self, x: _Tensor, out_idx: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """The distinct elements of a vector, in the order of their first appearance, and where each element is among them.

        So `x[i]` equals `y[idx[i]]`. Each NaN is distinct from all others.
        """
    @overload
    def unique(self, x: _Tensor, out_idx: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    def mat_mul(self, a: _Tensor, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, grad_a: bool = False, grad_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product of two matrices.

        `transpose_a` and `transpose_b` take the transpose first, without conjugating. Half floats accumulate in float32.
        `grad_a` and `grad_b` are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    def mat_mul(self, a: _Tensor, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, grad_a: bool = False, grad_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def einsum(self, inputs: Sequence[_Tensor], equation: str, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Sums of products of one or two tensors, by an equation such as `"bij,bjk->bik"` that labels every axis.

        Axes with the same label must have the same length, and labels that are not after the `->` are summed over. A label
        that repeats in an input takes the diagonal; in the output, it makes one. `...` stands for any other axes, which
        broadcast. Every character is a label, a space too. Half floats accumulate in float32.
        """
    @overload
    def einsum(self, inputs: Sequence[_Tensor], equation: str, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def conv2d(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, use_cudnn_on_gpu: bool = True, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Slides a filter of the shape [height, width, in, out] over the images, and adds up the products at each place.

        `strides` and `dilations` are `[1, height, width, 1]`. "VALID" adds no padding; "SAME" adds zeros, the odd one at
        the end, so that the result has `ceil(size / stride)` pixels each way; "EXPLICIT" adds `explicit_paddings`, which is
        `[0, 0, top, bottom, left, right, 0, 0]`. If the images have a multiple of `in` channels, each group of `in` gives
        its own share of the `out` channels. Half floats accumulate in float32. Only "NHWC" is implemented, and
        `use_cudnn_on_gpu` changes nothing.
        """
    @overload
    def conv2d(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, use_cudnn_on_gpu: bool = True, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def depthwise_conv2d_native(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Convolves each channel on its own, with a filter of the shape [height, width, channels, multiplier].

        Channel `c` gives the result's channels from `c * multiplier` on. The attrs are those of Conv2D.
        """
    @overload
    def depthwise_conv2d_native(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def max_pool(self, input: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The largest element of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

        NaN is skipped, and the result is never below the lowest finite number. Padding never wins, and must be narrower
        than the window. The other attrs are those of Conv2D. With `ksize` and `strides` both `[1, 1, 1, n]`, it takes the
        largest of every `n` channels instead.
        """
    @overload
    def max_pool(self, input: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def avg_pool(self, value: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, data_format: str = 'NHWC', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The mean of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

        Padding does not count towards the mean. The other attrs are those of Conv2D.
        """
    @overload
    def avg_pool(self, value: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, data_format: str = 'NHWC', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def segment_sum(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum of the rows of `data` that have each segment id.

        The ids are sorted, and none is negative. The result has a row for every id up to the last, and a segment with no
        rows gives 0. Integers wrap.
        """
    @overload
    def segment_sum(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def segment_mean(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The mean of each segment's rows, by the rules of SegmentSum. A mean of integers is rounded toward zero."""
    @overload
    def segment_mean(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def segment_max(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The maximum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    @overload
    def segment_max(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def segment_min(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The minimum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    @overload
    def segment_min(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def unsorted_segment_sum(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum of the slices of `data` that have each segment id, or 0 where there are none.

        `segment_ids` has the shape of the first dimensions of `data`. The ids come in any order and are less than
        `num_segments`. A slice whose id is negative is left out.
        """
    @overload
    def unsorted_segment_sum(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def unsorted_segment_max(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The maximum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

        Every maximum starts from the dtype's lowest finite value, which is what an empty segment gives.
        """
    @overload
    def unsorted_segment_max(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def unsorted_segment_min(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The minimum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

        Every minimum starts from the dtype's highest finite value, which is what an empty segment gives.
        """
    @overload
    def unsorted_segment_min(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_segment_sum(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SegmentSum of the rows of `data` that `indices` pick: an embedding lookup. `sparse_gradient` has no effect."""
    @overload
    def sparse_segment_sum(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_segment_mean(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSum, with each sum divided by the number of its terms."""
    @overload
    def sparse_segment_mean(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_segment_sqrt_n(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSum, with each sum divided by the square root of the number of its terms."""
    @overload
    def sparse_segment_sqrt_n(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_segment_sum_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSum with `num_segments` rows in its result. Every id is less than that."""
    @overload
    def sparse_segment_sum_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_segment_mean_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentMean with `num_segments` rows in its result. Every id is less than that."""
    @overload
    def sparse_segment_mean_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_segment_sqrt_n_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSqrtN with `num_segments` rows in its result. Every id is less than that."""
    @overload
    def sparse_segment_sqrt_n_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def dense_bincount(self, input: _Tensor, size: _Tensor, weights: _Tensor, binary_output: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """How often each number below `size` occurs in a vector, or in each row of a matrix.

        Larger numbers are left out, and a negative one is an error. `weights` gives the result its dtype: it is empty, or
        has what each element counts for. With `binary_output`, a number that occurs at all gives 1.
        """
    @overload
    def dense_bincount(self, input: _Tensor, size: _Tensor, weights: _Tensor, binary_output: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def ragged_range(self, starts: _Tensor, limits: _Tensor, deltas: _Tensor, Tsplits: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """A row for each range, from its start up to but not including its limit.

        Each input is a vector, or one number for all rows. Each value is the one before plus the delta, which is not 0.
        """
    @overload
    def ragged_range(self, starts: _Tensor, limits: _Tensor, deltas: _Tensor, Tsplits: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    def ragged_tensor_to_sparse(self, rt_nested_splits: Sequence[_Tensor], rt_dense_values: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The sparse tensor with an entry for each value, in the smallest shape that holds every row.

        `rt_nested_splits` has the row splits of each ragged axis, from the outermost: row i is from `splits[i]` up to
        `splits[i + 1]`.
        """
    @overload
    def ragged_tensor_to_sparse(self, rt_nested_splits: Sequence[_Tensor], rt_dense_values: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def ragged_tensor_to_tensor(self, shape: _Tensor, values: _Tensor, default_value: _Tensor, row_partition_tensors: Sequence[_Tensor], row_partition_types: Sequence[str] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with each row cut to `shape` or padded with `default_value`.

        A size of -1 is that of the longest row, and `shape` = -1 says so for every axis. Each partition is row splits, or
        the sorted row of each value. If the first is of the latter kind, the number of rows comes before it.
        """
    @overload
    def ragged_tensor_to_tensor(self, shape: _Tensor, values: _Tensor, default_value: _Tensor, row_partition_tensors: Sequence[_Tensor], row_partition_types: Sequence[str] | Array, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    @overload
    def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    @overload
    def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    @overload
    def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reorder(self, input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries in row-major order."""
    @overload
    def sparse_reorder(self, input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    @overload
    def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    @overload
    def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    @overload
    def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    @overload
    def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    @overload
    def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    @overload
    def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    @overload
    def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    @overload
    def sparse_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    @overload
    def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_fill_empty_rows(self, input: _Matrix, default_value: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[SparseTensor, Array, Array]:
        """The same entries in row-major order, with `default_value` at the start of each row that has none.

        It also gives which rows were empty, and where each entry went.
        """
    @overload
    def sparse_fill_empty_rows(self, input: _Matrix, default_value: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle, Handle]: ...
    @overload
    def sparse_split(self, split_dim: _Tensor, input: _Matrix, num_split: int, *, keep: Literal[False] = False, device: Device = "auto") -> list[SparseTensor]:
        """A sparse tensor cut into `num_split` along an axis. If they cannot be equal, the first ones are longer by 1."""
    @overload
    def sparse_split(self, split_dim: _Tensor, input: _Matrix, num_split: int, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    def sparse_dense_cwise_div(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Each stored entry divided by the element of `dense` at its index, as in SparseDenseCwiseMul.

        A quotient of integers is rounded toward zero. Dividing an entry by 0 is an error, in every dtype.
        """
    @overload
    def sparse_dense_cwise_div(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_tensor_dense_add(self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense sum of a sparse tensor and a dense one of its shape. Entries may come in any order; repeats add up."""
    @overload
    def sparse_tensor_dense_add(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array, Array]:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    @overload
    def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle, Handle]: ...
    @overload
    def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    @overload
    def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    @overload
    def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with zeros for the missing entries."""
    @overload
    def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries as a sparse tensor, in row-major order."""
    @overload
    def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    @overload
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """Each matrix transposed, and conjugated if asked."""
    @overload
    def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    @overload
    def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    @overload
    def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    @overload
    def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    @overload
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The softmax of each row's stored entries."""
    @overload
    def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_to_hash_bucket_fast(self, input: _Tensor, num_buckets: int, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each string's FarmHash Fingerprint64, modulo `num_buckets`."""
    @overload
    def string_to_hash_bucket_fast(self, input: _Tensor, num_buckets: int, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_to_hash_bucket_strong(self, input: _Tensor, num_buckets: int, key: Sequence[int] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each string's SipHash-2-4 under a key of two integers, modulo `num_buckets`.

        Without the key, nobody can choose strings that share a bucket.
        """
    @overload
    def string_to_hash_bucket_strong(self, input: _Tensor, num_buckets: int, key: Sequence[int] | Array, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_cross(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], hashed_output: bool, num_buckets: int, hash_key: int, out_type: DTypeLike, internal_type: DTypeLike, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """For each row of a batch, every way to take one value from each feature. The last feature varies fastest.

        The features are sparse matrices, given as three lists, and then dense ones. With `out_type` string, the values are
        joined by `_X_`. With int64, each value (a string's Fingerprint64, or an integer itself) is mixed into `hash_key` by
        FingerprintCat64, and the result is taken modulo `num_buckets`, or modulo 2**63 - 1 if that is 0. As in TensorFlow,
        it is `out_type` that decides, not `hashed_output`.
        """
    @overload
    def sparse_cross(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], hashed_output: bool, num_buckets: int, hash_key: int, out_type: DTypeLike, internal_type: DTypeLike, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_cross_v2(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], sep: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """SparseCross into strings, whose parts are joined by `sep`."""
    @overload
    def sparse_cross_v2(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], sep: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_join(self, inputs: Sequence[_Tensor], separator: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Joins the tensors' strings, element by element. Those that are not scalars must have the same shape."""
    @overload
    def string_join(self, inputs: Sequence[_Tensor], separator: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_split_v2(self, input: _Tensor, sep: _Tensor, maxsplit: int = -1, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """A sparse matrix with a row of pieces for each string of a vector.

        Each occurrence of `sep` is a cut, so pieces may be empty. An empty `sep` cuts at runs of ASCII white space, and
        gives no empty piece. After `maxsplit` cuts, if that is not negative, the rest is the last piece, even if empty.
        """
    @overload
    def string_split_v2(self, input: _Tensor, sep: _Tensor, maxsplit: int = -1, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_length(self, input: _Tensor, unit: str = 'BYTE', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of bytes in each string, or of characters: the bytes that do not continue a UTF-8 sequence."""
    @overload
    def string_length(self, input: _Tensor, unit: str = 'BYTE', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_lower(self, input: _Tensor, encoding: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Turns A to Z into lower case, or with `encoding` "utf-8" all letters. Invalid UTF-8 then becomes U+FFFD."""
    @overload
    def string_lower(self, input: _Tensor, encoding: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_strip(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each string without the ASCII white space at its start and end."""
    @overload
    def string_strip(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def static_regex_replace(self, input: _Tensor, pattern: str, rewrite: str, replace_global: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Replaces each match of an RE2 pattern, or without `replace_global` the first in each string.

        In `rewrite`, a backslash and a digit stand for that group, where 0 is the whole match. Two backslashes give one.
        """
    @overload
    def static_regex_replace(self, input: _Tensor, pattern: str, rewrite: str, replace_global: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def as_string(self, input: _Tensor, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1, fill: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each element as C's `printf` writes it: floats by `%f`, or `%e` if `scientific`, or `%g` if `shortest`.

        `width` and `precision` apply unless negative, and `fill` is a flag: `0`, `-`, `+`, `#` or a space. A complex number
        is `(real,imaginary)`, a bool is `true` or `false` at any width, and a string is only padded.
        """
    @overload
    def as_string(self, input: _Tensor, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1, fill: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def string_to_number(self, string_tensor: _Tensor, out_type: DTypeLike = 'float32', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number in each string, which may have white space around it. Anything else is an error.

        An integer is decimal and must fit. A float is rounded correctly, and may be hexadecimal, `inf` or `nan`.
        """
    @overload
    def string_to_number(self, string_tensor: _Tensor, out_type: DTypeLike = 'float32', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def parse_example_v2(self, serialized: _Tensor, names: _Tensor, sparse_keys: _Tensor, dense_keys: _Tensor, ragged_keys: _Tensor, dense_defaults: Sequence[_Tensor], num_sparse: int, sparse_types: Sequence[DTypeLike] | Array, ragged_value_types: Sequence[DTypeLike] | Array, ragged_split_types: Sequence[DTypeLike] | Array, dense_shapes: Sequence[Sequence[int | None] | Array | None] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[list[Array], list[Array], list[Array], list[Array], list[Array], list[Array]]:
        """Features of serialized `tf.train.Example` records, as sparse, dense and ragged tensors with a row for each.

        A record that lacks a dense feature gets its default; an empty default makes the feature required. If a dense shape
        starts with -1, the rows are padded with the default to the longest. If a record has a key twice, the last counts.
        `names` is empty, or has a name for each record, for use in errors. A scalar `serialized` gives no axis of rows,
        and empty row splits.
        """
    @overload
    def parse_example_v2(self, serialized: _Tensor, names: _Tensor, sparse_keys: _Tensor, dense_keys: _Tensor, ragged_keys: _Tensor, dense_defaults: Sequence[_Tensor], num_sparse: int, sparse_types: Sequence[DTypeLike] | Array, ragged_value_types: Sequence[DTypeLike] | Array, ragged_split_types: Sequence[DTypeLike] | Array, dense_shapes: Sequence[Sequence[int | None] | Array | None] | Array, *, keep: Literal[True], device: Device = "auto") -> tuple[list[Handle], list[Handle], list[Handle], list[Handle], list[Handle], list[Handle]]: ...

class AsyncMethods(OpMethods):
    @overload
    async def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    @overload
    async def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def logical_not(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    @overload
    async def logical_not(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether both are true."""
    @overload
    async def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether either is true."""
    @overload
    async def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    @overload
    async def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    @overload
    async def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x < y`."""
    @overload
    async def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x <= y`."""
    @overload
    async def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x > y`."""
    @overload
    async def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x >= y`."""
    @overload
    async def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smaller of `x` and `y`. NaN wins."""
    @overload
    async def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The larger of `x` and `y`. NaN wins."""
    @overload
    async def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x + y`. Integers wrap."""
    @overload
    async def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def add(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """AddV2 by its older name. It also joins strings."""
    @overload
    async def add(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x - y`. Integers wrap."""
    @overload
    async def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x * y`. Integers wrap."""
    @overload
    async def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`."""
    @overload
    async def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`, or 0 where `y` is 0."""
    @overload
    async def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def floor_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`, rounded down.

        Dividing an integer by 0 is an error, and the lowest integer over -1 wraps to itself. For floats it is the floor of
        the rounded quotient, so 1 over 0.1 is 10, where NumPy's `//` gives 9.
        """
    @overload
    async def floor_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def floor_mod(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The remainder of `x / y` that has the sign of `y`. For integers, a `y` of 0 is an error."""
    @overload
    async def floor_mod(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def pow(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` to the power `y`. Integers wrap, and for them a negative `y` is an error."""
    @overload
    async def pow(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def squared_difference(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`(x - y) ** 2`. For complex numbers it is the square of the distance."""
    @overload
    async def squared_difference(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def select(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`t` where `condition` is true, and `e` elsewhere, without broadcasting.

        `t` and `e` have one shape. `condition` has it too, or is a scalar, or is a vector that picks along the first axis.
        """
    @overload
    async def select(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`t` where `condition` is true, and `e` elsewhere."""
    @overload
    async def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def neg(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`-x`. The lowest integer wraps to itself."""
    @overload
    async def neg(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def abs(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The absolute value. The lowest signed integer wraps to itself."""
    @overload
    async def abs(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def is_finite(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is neither NaN nor infinite."""
    @overload
    async def is_finite(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def rsqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / sqrt(x)`."""
    @overload
    async def rsqrt(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    @overload
    async def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def add_n(self, inputs: Sequence[_Tensor], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum of tensors of one shape, added from first to last. Integers wrap."""
    @overload
    async def add_n(self, inputs: Sequence[_Tensor], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def bucketize(self, input: _Tensor, boundaries: Sequence[float] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """For each element, how many of the sorted `boundaries` are at or below it. NaN goes in the last bucket.

        As in TensorFlow, the boundaries are rounded to float32, and so are integers before they are compared.
        """
    @overload
    async def bucketize(self, input: _Tensor, boundaries: Sequence[float] | Array, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def zeros_like(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Zeros, or empty strings, in the shape and dtype of `x`."""
    @overload
    async def zeros_like(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def ones_like(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Ones in the shape and dtype of `x`."""
    @overload
    async def ones_like(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def is_inf(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is infinite."""
    @overload
    async def is_inf(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def is_nan(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is NaN."""
    @overload
    async def is_nan(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sign(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """-1, 0 or 1, as `x` is negative, zero or positive. NaN stays, and a complex `x` gives `x / abs(x)`."""
    @overload
    async def sign(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def floor(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The largest whole number that is not above `x`."""
    @overload
    async def floor(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def ceil(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smallest whole number that is not below `x`."""
    @overload
    async def ceil(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def round(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The nearest whole number. A tie goes to the even one."""
    @overload
    async def round(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def square(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x * x`. Integers wrap."""
    @overload
    async def square(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The square root. That of a negative float is NaN."""
    @overload
    async def sqrt(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def reciprocal(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / x`."""
    @overload
    async def reciprocal(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def exp(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """e to the power `x`."""
    @overload
    async def exp(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def expm1(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`exp(x) - 1`, accurate near 0 too."""
    @overload
    async def expm1(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def log(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The natural logarithm. That of a negative float is NaN."""
    @overload
    async def log(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def log1p(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`log(1 + x)`, accurate near 0 too."""
    @overload
    async def log1p(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sin(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sine of an angle in radians."""
    @overload
    async def sin(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def cos(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The cosine of an angle in radians."""
    @overload
    async def cos(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def erf(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The error function."""
    @overload
    async def erf(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def erfc(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 - erf(x)`, accurate for a large `x` too."""
    @overload
    async def erfc(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def bias_add(self, value: _Tensor, bias: _Tensor, data_format: str = 'NHWC', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Adds the vector `bias` along the channels of `value`: its last axis, or with `NCHW` its second."""
    @overload
    async def bias_add(self, value: _Tensor, bias: _Tensor, data_format: str = 'NHWC', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def relu(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`max(features, 0)`. NaN stays."""
    @overload
    async def relu(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def relu6(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`features` limited to the range from 0 to 6. NaN stays."""
    @overload
    async def relu6(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def leaky_relu(self, features: _Tensor, alpha: float = 0.2, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`features` where it is positive, and `alpha * features` elsewhere. `alpha` is rounded to float32."""
    @overload
    async def leaky_relu(self, features: _Tensor, alpha: float = 0.2, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def elu(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`exp(features) - 1` where `features` is negative, and `features` elsewhere."""
    @overload
    async def elu(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def selu(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Elu scaled by about 1.758 where `features` is negative, and by about 1.051 elsewhere."""
    @overload
    async def selu(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def softplus(self, features: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`log(1 + exp(features))`, without overflow."""
    @overload
    async def softplus(self, features: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sigmoid(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / (1 + exp(-x))`."""
    @overload
    async def sigmoid(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def tanh(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The hyperbolic tangent."""
    @overload
    async def tanh(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def shape(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The length of each axis."""
    @overload
    async def shape(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def size(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of elements."""
    @overload
    async def size(self, input: _Tensor, out_type: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def rank(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of axes."""
    @overload
    async def rank(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    @overload
    async def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def expand_dims(self, input: _Tensor, dim: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input` with a new axis of length 1, which is the result's axis `dim`."""
    @overload
    async def expand_dims(self, input: _Tensor, dim: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def squeeze(self, input: _Tensor, squeeze_dims: Sequence[int] | Array = [], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input` without the axes `squeeze_dims`, which must have length 1. By default, without any of length 1."""
    @overload
    async def squeeze(self, input: _Tensor, squeeze_dims: Sequence[int] | Array = [], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    @overload
    async def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def broadcast_to(self, input: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input`, repeated along new first axes and along its axes of length 1, so that it has this shape."""
    @overload
    async def broadcast_to(self, input: _Tensor, shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def broadcast_gradient_args(self, s0: _Tensor, s1: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """For each of two shapes, the axes over which a gradient is summed to undo their broadcast.

        Those are the axes of the broadcast shape that it lacks or has with length 1; or none, if the shapes are equal.
        """
    @overload
    async def broadcast_gradient_args(self, s0: _Tensor, s1: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    async def slice(self, input: _Tensor, begin: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`size[i]` elements along each axis `i`, from `begin[i]` on. A size of -1 takes all the rest."""
    @overload
    async def slice(self, input: _Tensor, begin: _Tensor, size: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def strided_slice(self, input: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """NumPy's `input[...]`, where entry `i` of the index is `begin[i]:end[i]:strides[i]`.

        Bit `i` of a mask changes that entry. `begin_mask` and `end_mask` leave out a bound, `ellipsis_mask` makes it
        `...`, `new_axis_mask` makes it `None`, and `shrink_axis_mask` makes it the single position `begin[i]`.
        """
    @overload
    async def strided_slice(self, input: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def strided_slice_grad(self, shape: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, dy: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Zeros of this shape, with `dy` in the places that StridedSlice would take."""
    @overload
    async def strided_slice_grad(self, shape: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, dy: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def reverse_v2(self, tensor: _Tensor, axis: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`tensor` in reverse order along each axis in the list `axis`."""
    @overload
    async def reverse_v2(self, tensor: _Tensor, axis: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def split(self, split_dim: _Tensor, value: _Tensor, num_split: int, *, keep: Literal[False] = False, device: Device = "auto") -> list[Array]:
        """`value` in `num_split` pieces of equal length along the axis `split_dim`."""
    @overload
    async def split(self, split_dim: _Tensor, value: _Tensor, num_split: int, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    async def split_v(self, value: _Tensor, size_splits: _Tensor, split_dim: _Tensor, num_split: int, *, keep: Literal[False] = False, device: Device = "auto") -> list[Array]:
        """`value` in pieces of the lengths `size_splits` along the axis `split_dim`. One may be -1, for the rest."""
    @overload
    async def split_v(self, value: _Tensor, size_splits: _Tensor, split_dim: _Tensor, num_split: int, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    async def unpack(self, value: _Tensor, num: int, axis: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> list[Array]:
        """The `num` slices of `value` along `axis`, each without that axis. It undoes Pack."""
    @overload
    async def unpack(self, value: _Tensor, num: int, axis: int = 0, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    async def concat_v2(self, values: Sequence[_Tensor], axis: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The tensors one after another along `axis`. Their other axes must match."""
    @overload
    async def concat_v2(self, values: Sequence[_Tensor], axis: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def pack(self, values: Sequence[_Tensor], axis: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Tensors of one shape, stacked along a new axis, which is the result's axis `axis`."""
    @overload
    async def pack(self, values: Sequence[_Tensor], axis: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def tile(self, input: _Tensor, multiples: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input`, repeated `multiples[i]` times along each axis `i`."""
    @overload
    async def tile(self, input: _Tensor, multiples: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def pad(self, input: _Tensor, paddings: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`input` with `paddings[i, 0]` zeros before it and `paddings[i, 1]` after it, along each axis `i`."""
    @overload
    async def pad(self, input: _Tensor, paddings: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def pad_v2(self, input: _Tensor, paddings: _Tensor, constant_values: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """As Pad, with the scalar `constant_values` in place of zero."""
    @overload
    async def pad_v2(self, input: _Tensor, paddings: _Tensor, constant_values: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def fill(self, dims: _Tensor, value: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A tensor of the shape `dims`, with the scalar `value` in every place."""
    @overload
    async def fill(self, dims: _Tensor, value: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def range(self, start: _Tensor, limit: _Tensor, delta: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`start`, `start + delta`, `start + 2 * delta` and so on, up to but without `limit`.

        Floats are counted and computed in their own dtype. A `limit` that `delta` leads away from is an error.
        """
    @overload
    async def range(self, start: _Tensor, limit: _Tensor, delta: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def one_hot(self, indices: _Tensor, depth: _Tensor, on_value: _Tensor, off_value: _Tensor, axis: int = -1, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """For each index, `depth` values along the new axis `axis`: `on_value` at that index, the rest `off_value`.

        An index outside [0, depth) gives only `off_value`. The only negative axis is -1, the last.
        """
    @overload
    async def one_hot(self, indices: _Tensor, depth: _Tensor, on_value: _Tensor, off_value: _Tensor, axis: int = -1, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def matrix_band_part(self, input: _Tensor, num_lower: _Tensor, num_upper: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each matrix in the last two axes, with zeros outside a band around its main diagonal.

        The band has `num_lower` diagonals below that one and `num_upper` above it. A negative number keeps them all.
        """
    @overload
    async def matrix_band_part(self, input: _Tensor, num_lower: _Tensor, num_upper: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def invert_permutation(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    @overload
    async def invert_permutation(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    @overload
    async def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def gather_nd(self, params: _Tensor, indices: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The elements or slices of `params` that the rows of `indices` name, along its first axes.

        An index that is negative or too large is an error, or gives zeros if `bad_indices_policy` is "IGNORE".
        """
    @overload
    async def gather_nd(self, params: _Tensor, indices: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def where(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The indices of the elements that are true, or not zero, in row-major order."""
    @overload
    async def where(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def scatter_nd(self, indices: _Tensor, updates: _Tensor, shape: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Zeros of this shape, with each slice of `updates` added at its index. Booleans are ORed, and strings joined.

        The last axis of `indices` holds one index, into the first axes of the result. An index out of range is an error,
        unless `bad_indices_policy` is "IGNORE".
        """
    @overload
    async def scatter_nd(self, indices: _Tensor, updates: _Tensor, shape: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def tensor_scatter_add(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`tensor` with each slice of `updates` added at its index, by the rules of ScatterNd."""
    @overload
    async def tensor_scatter_add(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def tensor_scatter_update(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`tensor` with each slice of `updates` put at its index, by the rules of ScatterNd. The last of repeats wins."""
    @overload
    async def tensor_scatter_update(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    @overload
    async def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def mean(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The mean over the axes `reduction_indices`.

        Integers are added in 64 bits, and their mean is rounded towards zero. The mean of no elements is NaN for floats,
        and 0 for integers and complex numbers.
        """
    @overload
    async def mean(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def prod(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product over the axes `reduction_indices`. That of no elements is 1; integers wrap."""
    @overload
    async def prod(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def max(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The largest element over the axes `reduction_indices`.

        NaN wins. With no elements it is -Infinity, or the lowest integer.
        """
    @overload
    async def max(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def min(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smallest element over the axes `reduction_indices`.

        NaN wins. With no elements it is Infinity, or the highest integer.
        """
    @overload
    async def min(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def all(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether all elements over the axes `reduction_indices` are true. With no elements it is true."""
    @overload
    async def all(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def any(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether any element over the axes `reduction_indices` is true. With no elements it is false."""
    @overload
    async def any(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    @overload
    async def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def arg_min(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The position of the smallest element along an axis; the first, if several tie. NaN counts as Infinity."""
    @overload
    async def arg_min(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def cumsum(self, x: _Tensor, axis: _Tensor, exclusive: bool = False, reverse: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The running sums along an axis.

        With `exclusive` each leaves out its own element, and with `reverse` they run from the end. Integers wrap.
        """
    @overload
    async def cumsum(self, x: _Tensor, axis: _Tensor, exclusive: bool = False, reverse: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def l2_loss(self, t: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Half the sum of the squares of all elements."""
    @overload
    async def l2_loss(self, t: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def softmax(self, logits: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`exp(logits)`, scaled to add up to 1 along the last axis. Large logits do not overflow."""
    @overload
    async def softmax(self, logits: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def log_softmax(self, logits: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The logarithm of Softmax, which stays finite where that rounds to 0."""
    @overload
    async def log_softmax(self, logits: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def top_kv2(self, input: _Tensor, k: _Tensor, sorted: bool = True, index_type: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """The `k` largest elements along the last axis, largest first, and their positions. Of ties the earlier wins."""
    @overload
    async def top_kv2(self, input: _Tensor, k: _Tensor, sorted: bool = True, index_type: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    async def unique(self, x: _Tensor, out_idx: DTypeLike = 'int32', *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """The distinct elements of a vector, in the order of their first appearance, and where each element is among them.

        So `x[i]` equals `y[idx[i]]`. Each NaN is distinct from all others.
        """
    @overload
    async def unique(self, x: _Tensor, out_idx: DTypeLike = 'int32', *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    async def mat_mul(self, a: _Tensor, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, grad_a: bool = False, grad_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product of two matrices.

        `transpose_a` and `transpose_b` take the transpose first, without conjugating. Half floats accumulate in float32.
        `grad_a` and `grad_b` are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    async def mat_mul(self, a: _Tensor, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, grad_a: bool = False, grad_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    async def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def einsum(self, inputs: Sequence[_Tensor], equation: str, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Sums of products of one or two tensors, by an equation such as `"bij,bjk->bik"` that labels every axis.

        Axes with the same label must have the same length, and labels that are not after the `->` are summed over. A label
        that repeats in an input takes the diagonal; in the output, it makes one. `...` stands for any other axes, which
        broadcast. Every character is a label, a space too. Half floats accumulate in float32.
        """
    @overload
    async def einsum(self, inputs: Sequence[_Tensor], equation: str, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def conv2d(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, use_cudnn_on_gpu: bool = True, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Slides a filter of the shape [height, width, in, out] over the images, and adds up the products at each place.

        `strides` and `dilations` are `[1, height, width, 1]`. "VALID" adds no padding; "SAME" adds zeros, the odd one at
        the end, so that the result has `ceil(size / stride)` pixels each way; "EXPLICIT" adds `explicit_paddings`, which is
        `[0, 0, top, bottom, left, right, 0, 0]`. If the images have a multiple of `in` channels, each group of `in` gives
        its own share of the `out` channels. Half floats accumulate in float32. Only "NHWC" is implemented, and
        `use_cudnn_on_gpu` changes nothing.
        """
    @overload
    async def conv2d(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, use_cudnn_on_gpu: bool = True, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def depthwise_conv2d_native(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Convolves each channel on its own, with a filter of the shape [height, width, channels, multiplier].

        Channel `c` gives the result's channels from `c * multiplier` on. The attrs are those of Conv2D.
        """
    @overload
    async def depthwise_conv2d_native(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1], *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def max_pool(self, input: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The largest element of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

        NaN is skipped, and the result is never below the lowest finite number. Padding never wins, and must be narrower
        than the window. The other attrs are those of Conv2D. With `ksize` and `strides` both `[1, 1, 1, n]`, it takes the
        largest of every `n` channels instead.
        """
    @overload
    async def max_pool(self, input: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def avg_pool(self, value: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, data_format: str = 'NHWC', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The mean of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

        Padding does not count towards the mean. The other attrs are those of Conv2D.
        """
    @overload
    async def avg_pool(self, value: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, data_format: str = 'NHWC', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def segment_sum(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum of the rows of `data` that have each segment id.

        The ids are sorted, and none is negative. The result has a row for every id up to the last, and a segment with no
        rows gives 0. Integers wrap.
        """
    @overload
    async def segment_sum(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def segment_mean(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The mean of each segment's rows, by the rules of SegmentSum. A mean of integers is rounded toward zero."""
    @overload
    async def segment_mean(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def segment_max(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The maximum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    @overload
    async def segment_max(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def segment_min(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The minimum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    @overload
    async def segment_min(self, data: _Tensor, segment_ids: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def unsorted_segment_sum(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum of the slices of `data` that have each segment id, or 0 where there are none.

        `segment_ids` has the shape of the first dimensions of `data`. The ids come in any order and are less than
        `num_segments`. A slice whose id is negative is left out.
        """
    @overload
    async def unsorted_segment_sum(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def unsorted_segment_max(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The maximum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

        Every maximum starts from the dtype's lowest finite value, which is what an empty segment gives.
        """
    @overload
    async def unsorted_segment_max(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def unsorted_segment_min(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The minimum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

        Every minimum starts from the dtype's highest finite value, which is what an empty segment gives.
        """
    @overload
    async def unsorted_segment_min(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_segment_sum(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SegmentSum of the rows of `data` that `indices` pick: an embedding lookup. `sparse_gradient` has no effect."""
    @overload
    async def sparse_segment_sum(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_segment_mean(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSum, with each sum divided by the number of its terms."""
    @overload
    async def sparse_segment_mean(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_segment_sqrt_n(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSum, with each sum divided by the square root of the number of its terms."""
    @overload
    async def sparse_segment_sqrt_n(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_segment_sum_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSum with `num_segments` rows in its result. Every id is less than that."""
    @overload
    async def sparse_segment_sum_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_segment_mean_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentMean with `num_segments` rows in its result. Every id is less than that."""
    @overload
    async def sparse_segment_mean_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_segment_sqrt_n_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """SparseSegmentSqrtN with `num_segments` rows in its result. Every id is less than that."""
    @overload
    async def sparse_segment_sqrt_n_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def dense_bincount(self, input: _Tensor, size: _Tensor, weights: _Tensor, binary_output: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """How often each number below `size` occurs in a vector, or in each row of a matrix.

        Larger numbers are left out, and a negative one is an error. `weights` gives the result its dtype: it is empty, or
        has what each element counts for. With `binary_output`, a number that occurs at all gives 1.
        """
    @overload
    async def dense_bincount(self, input: _Tensor, size: _Tensor, weights: _Tensor, binary_output: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def ragged_range(self, starts: _Tensor, limits: _Tensor, deltas: _Tensor, Tsplits: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array]:
        """A row for each range, from its start up to but not including its limit.

        Each input is a vector, or one number for all rows. Each value is the one before plus the delta, which is not 0.
        """
    @overload
    async def ragged_range(self, starts: _Tensor, limits: _Tensor, deltas: _Tensor, Tsplits: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle]: ...
    @overload
    async def ragged_tensor_to_sparse(self, rt_nested_splits: Sequence[_Tensor], rt_dense_values: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The sparse tensor with an entry for each value, in the smallest shape that holds every row.

        `rt_nested_splits` has the row splits of each ragged axis, from the outermost: row i is from `splits[i]` up to
        `splits[i + 1]`.
        """
    @overload
    async def ragged_tensor_to_sparse(self, rt_nested_splits: Sequence[_Tensor], rt_dense_values: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def ragged_tensor_to_tensor(self, shape: _Tensor, values: _Tensor, default_value: _Tensor, row_partition_tensors: Sequence[_Tensor], row_partition_types: Sequence[str] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with each row cut to `shape` or padded with `default_value`.

        A size of -1 is that of the longest row, and `shape` = -1 says so for every axis. Each partition is row splits, or
        the sorted row of each value. If the first is of the latter kind, the number of rows comes before it.
        """
    @overload
    async def ragged_tensor_to_tensor(self, shape: _Tensor, values: _Tensor, default_value: _Tensor, row_partition_tensors: Sequence[_Tensor], row_partition_types: Sequence[str] | Array, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    @overload
    async def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    @overload
    async def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    @overload
    async def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reorder(self, input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries in row-major order."""
    @overload
    async def sparse_reorder(self, input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    @overload
    async def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    @overload
    async def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    @overload
    async def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    @overload
    async def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    @overload
    async def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    @overload
    async def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    @overload
    async def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    @overload
    async def sparse_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    @overload
    async def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_fill_empty_rows(self, input: _Matrix, default_value: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[SparseTensor, Array, Array]:
        """The same entries in row-major order, with `default_value` at the start of each row that has none.

        It also gives which rows were empty, and where each entry went.
        """
    @overload
    async def sparse_fill_empty_rows(self, input: _Matrix, default_value: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle, Handle]: ...
    @overload
    async def sparse_split(self, split_dim: _Tensor, input: _Matrix, num_split: int, *, keep: Literal[False] = False, device: Device = "auto") -> list[SparseTensor]:
        """A sparse tensor cut into `num_split` along an axis. If they cannot be equal, the first ones are longer by 1."""
    @overload
    async def sparse_split(self, split_dim: _Tensor, input: _Matrix, num_split: int, *, keep: Literal[True], device: Device = "auto") -> list[Handle]: ...
    @overload
    async def sparse_dense_cwise_div(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Each stored entry divided by the element of `dense` at its index, as in SparseDenseCwiseMul.

        A quotient of integers is rounded toward zero. Dividing an entry by 0 is an error, in every dtype.
        """
    @overload
    async def sparse_dense_cwise_div(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_tensor_dense_add(self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense sum of a sparse tensor and a dense one of its shape. Entries may come in any order; repeats add up."""
    @overload
    async def sparse_tensor_dense_add(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array, Array]:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    @overload
    async def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle, Handle]: ...
    @overload
    async def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    @overload
    async def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    @overload
    async def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with zeros for the missing entries."""
    @overload
    async def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries as a sparse tensor, in row-major order."""
    @overload
    async def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    @overload
    async def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """Each matrix transposed, and conjugated if asked."""
    @overload
    async def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    @overload
    async def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    @overload
    async def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    @overload
    async def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    @overload
    async def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The softmax of each row's stored entries."""
    @overload
    async def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_to_hash_bucket_fast(self, input: _Tensor, num_buckets: int, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each string's FarmHash Fingerprint64, modulo `num_buckets`."""
    @overload
    async def string_to_hash_bucket_fast(self, input: _Tensor, num_buckets: int, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_to_hash_bucket_strong(self, input: _Tensor, num_buckets: int, key: Sequence[int] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each string's SipHash-2-4 under a key of two integers, modulo `num_buckets`.

        Without the key, nobody can choose strings that share a bucket.
        """
    @overload
    async def string_to_hash_bucket_strong(self, input: _Tensor, num_buckets: int, key: Sequence[int] | Array, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_cross(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], hashed_output: bool, num_buckets: int, hash_key: int, out_type: DTypeLike, internal_type: DTypeLike, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """For each row of a batch, every way to take one value from each feature. The last feature varies fastest.

        The features are sparse matrices, given as three lists, and then dense ones. With `out_type` string, the values are
        joined by `_X_`. With int64, each value (a string's Fingerprint64, or an integer itself) is mixed into `hash_key` by
        FingerprintCat64, and the result is taken modulo `num_buckets`, or modulo 2**63 - 1 if that is 0. As in TensorFlow,
        it is `out_type` that decides, not `hashed_output`.
        """
    @overload
    async def sparse_cross(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], hashed_output: bool, num_buckets: int, hash_key: int, out_type: DTypeLike, internal_type: DTypeLike, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_cross_v2(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], sep: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """SparseCross into strings, whose parts are joined by `sep`."""
    @overload
    async def sparse_cross_v2(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], sep: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_join(self, inputs: Sequence[_Tensor], separator: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Joins the tensors' strings, element by element. Those that are not scalars must have the same shape."""
    @overload
    async def string_join(self, inputs: Sequence[_Tensor], separator: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_split_v2(self, input: _Tensor, sep: _Tensor, maxsplit: int = -1, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """A sparse matrix with a row of pieces for each string of a vector.

        Each occurrence of `sep` is a cut, so pieces may be empty. An empty `sep` cuts at runs of ASCII white space, and
        gives no empty piece. After `maxsplit` cuts, if that is not negative, the rest is the last piece, even if empty.
        """
    @overload
    async def string_split_v2(self, input: _Tensor, sep: _Tensor, maxsplit: int = -1, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_length(self, input: _Tensor, unit: str = 'BYTE', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of bytes in each string, or of characters: the bytes that do not continue a UTF-8 sequence."""
    @overload
    async def string_length(self, input: _Tensor, unit: str = 'BYTE', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_lower(self, input: _Tensor, encoding: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Turns A to Z into lower case, or with `encoding` "utf-8" all letters. Invalid UTF-8 then becomes U+FFFD."""
    @overload
    async def string_lower(self, input: _Tensor, encoding: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_strip(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each string without the ASCII white space at its start and end."""
    @overload
    async def string_strip(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def static_regex_replace(self, input: _Tensor, pattern: str, rewrite: str, replace_global: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Replaces each match of an RE2 pattern, or without `replace_global` the first in each string.

        In `rewrite`, a backslash and a digit stand for that group, where 0 is the whole match. Two backslashes give one.
        """
    @overload
    async def static_regex_replace(self, input: _Tensor, pattern: str, rewrite: str, replace_global: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def as_string(self, input: _Tensor, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1, fill: str = '', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Each element as C's `printf` writes it: floats by `%f`, or `%e` if `scientific`, or `%g` if `shortest`.

        `width` and `precision` apply unless negative, and `fill` is a flag: `0`, `-`, `+`, `#` or a space. A complex number
        is `(real,imaginary)`, a bool is `true` or `false` at any width, and a string is only padded.
        """
    @overload
    async def as_string(self, input: _Tensor, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1, fill: str = '', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def string_to_number(self, string_tensor: _Tensor, out_type: DTypeLike = 'float32', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number in each string, which may have white space around it. Anything else is an error.

        An integer is decimal and must fit. A float is rounded correctly, and may be hexadecimal, `inf` or `nan`.
        """
    @overload
    async def string_to_number(self, string_tensor: _Tensor, out_type: DTypeLike = 'float32', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def parse_example_v2(self, serialized: _Tensor, names: _Tensor, sparse_keys: _Tensor, dense_keys: _Tensor, ragged_keys: _Tensor, dense_defaults: Sequence[_Tensor], num_sparse: int, sparse_types: Sequence[DTypeLike] | Array, ragged_value_types: Sequence[DTypeLike] | Array, ragged_split_types: Sequence[DTypeLike] | Array, dense_shapes: Sequence[Sequence[int | None] | Array | None] | Array, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[list[Array], list[Array], list[Array], list[Array], list[Array], list[Array]]:
        """Features of serialized `tf.train.Example` records, as sparse, dense and ragged tensors with a row for each.

        A record that lacks a dense feature gets its default; an empty default makes the feature required. If a dense shape
        starts with -1, the rows are padded with the default to the longest. If a record has a key twice, the last counts.
        `names` is empty, or has a name for each record, for use in errors. A scalar `serialized` gives no axis of rows,
        and empty row splits.
        """
    @overload
    async def parse_example_v2(self, serialized: _Tensor, names: _Tensor, sparse_keys: _Tensor, dense_keys: _Tensor, ragged_keys: _Tensor, dense_defaults: Sequence[_Tensor], num_sparse: int, sparse_types: Sequence[DTypeLike] | Array, ragged_value_types: Sequence[DTypeLike] | Array, ragged_split_types: Sequence[DTypeLike] | Array, dense_shapes: Sequence[Sequence[int | None] | Array | None] | Array, *, keep: Literal[True], device: Device = "auto") -> tuple[list[Handle], list[Handle], list[Handle], list[Handle], list[Handle], list[Handle]]: ...

class GraphMethods(OpMethods):
    def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor) -> Node:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    def logical_not(self, x: _Tensor) -> Node:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    def logical_and(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether both are true."""
    def logical_or(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether either is true."""
    def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True) -> Node:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True) -> Node:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    def less(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x < y`."""
    def less_equal(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x <= y`."""
    def greater(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x > y`."""
    def greater_equal(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x >= y`."""
    def minimum(self, x: _Tensor, y: _Tensor) -> Node:
        """The smaller of `x` and `y`. NaN wins."""
    def maximum(self, x: _Tensor, y: _Tensor) -> Node:
        """The larger of `x` and `y`. NaN wins."""
    def add_v2(self, x: _Tensor, y: _Tensor) -> Node:
        """`x + y`. Integers wrap."""
    def add(self, x: _Tensor, y: _Tensor) -> Node:
        """AddV2 by its older name. It also joins strings."""
    def sub(self, x: _Tensor, y: _Tensor) -> Node:
        """`x - y`. Integers wrap."""
    def mul(self, x: _Tensor, y: _Tensor) -> Node:
        """`x * y`. Integers wrap."""
    def real_div(self, x: _Tensor, y: _Tensor) -> Node:
        """`x / y`."""
    def div_no_nan(self, x: _Tensor, y: _Tensor) -> Node:
        """`x / y`, or 0 where `y` is 0."""
    def floor_div(self, x: _Tensor, y: _Tensor) -> Node:
        """`x / y`, rounded down.

        Dividing an integer by 0 is an error, and the lowest integer over -1 wraps to itself. For floats it is the floor of
        the rounded quotient, so 1 over 0.1 is 10, where NumPy's `//` gives 9.
        """
    def floor_mod(self, x: _Tensor, y: _Tensor) -> Node:
        """The remainder of `x / y` that has the sign of `y`. For integers, a `y` of 0 is an error."""
    def pow(self, x: _Tensor, y: _Tensor) -> Node:
        """`x` to the power `y`. Integers wrap, and for them a negative `y` is an error."""
    def squared_difference(self, x: _Tensor, y: _Tensor) -> Node:
        """`(x - y) ** 2`. For complex numbers it is the square of the distance."""
    def select(self, condition: _Tensor, t: _Tensor, e: _Tensor) -> Node:
        """`t` where `condition` is true, and `e` elsewhere, without broadcasting.

        `t` and `e` have one shape. `condition` has it too, or is a scalar, or is a vector that picks along the first axis.
        """
    def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor) -> Node:
        """`t` where `condition` is true, and `e` elsewhere."""
    def neg(self, x: _Tensor) -> Node:
        """`-x`. The lowest integer wraps to itself."""
    def abs(self, x: _Tensor) -> Node:
        """The absolute value. The lowest signed integer wraps to itself."""
    def is_finite(self, x: _Tensor) -> Node:
        """Whether `x` is neither NaN nor infinite."""
    def rsqrt(self, x: _Tensor) -> Node:
        """`1 / sqrt(x)`."""
    def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False) -> Node:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    def add_n(self, inputs: Sequence[_Tensor]) -> Node:
        """The sum of tensors of one shape, added from first to last. Integers wrap."""
    def bucketize(self, input: _Tensor, boundaries: Sequence[float] | Array) -> Node:
        """For each element, how many of the sorted `boundaries` are at or below it. NaN goes in the last bucket.

        As in TensorFlow, the boundaries are rounded to float32, and so are integers before they are compared.
        """
    def zeros_like(self, x: _Tensor) -> Node:
        """Zeros, or empty strings, in the shape and dtype of `x`."""
    def ones_like(self, x: _Tensor) -> Node:
        """Ones in the shape and dtype of `x`."""
    def is_inf(self, x: _Tensor) -> Node:
        """Whether `x` is infinite."""
    def is_nan(self, x: _Tensor) -> Node:
        """Whether `x` is NaN."""
    def sign(self, x: _Tensor) -> Node:
        """-1, 0 or 1, as `x` is negative, zero or positive. NaN stays, and a complex `x` gives `x / abs(x)`."""
    def floor(self, x: _Tensor) -> Node:
        """The largest whole number that is not above `x`."""
    def ceil(self, x: _Tensor) -> Node:
        """The smallest whole number that is not below `x`."""
    def round(self, x: _Tensor) -> Node:
        """The nearest whole number. A tie goes to the even one."""
    def square(self, x: _Tensor) -> Node:
        """`x * x`. Integers wrap."""
    def sqrt(self, x: _Tensor) -> Node:
        """The square root. That of a negative float is NaN."""
    def reciprocal(self, x: _Tensor) -> Node:
        """`1 / x`."""
    def exp(self, x: _Tensor) -> Node:
        """e to the power `x`."""
    def expm1(self, x: _Tensor) -> Node:
        """`exp(x) - 1`, accurate near 0 too."""
    def log(self, x: _Tensor) -> Node:
        """The natural logarithm. That of a negative float is NaN."""
    def log1p(self, x: _Tensor) -> Node:
        """`log(1 + x)`, accurate near 0 too."""
    def sin(self, x: _Tensor) -> Node:
        """The sine of an angle in radians."""
    def cos(self, x: _Tensor) -> Node:
        """The cosine of an angle in radians."""
    def erf(self, x: _Tensor) -> Node:
        """The error function."""
    def erfc(self, x: _Tensor) -> Node:
        """`1 - erf(x)`, accurate for a large `x` too."""
    def bias_add(self, value: _Tensor, bias: _Tensor, data_format: str = 'NHWC') -> Node:
        """Adds the vector `bias` along the channels of `value`: its last axis, or with `NCHW` its second."""
    def relu(self, features: _Tensor) -> Node:
        """`max(features, 0)`. NaN stays."""
    def relu6(self, features: _Tensor) -> Node:
        """`features` limited to the range from 0 to 6. NaN stays."""
    def leaky_relu(self, features: _Tensor, alpha: float = 0.2) -> Node:
        """`features` where it is positive, and `alpha * features` elsewhere. `alpha` is rounded to float32."""
    def elu(self, features: _Tensor) -> Node:
        """`exp(features) - 1` where `features` is negative, and `features` elsewhere."""
    def selu(self, features: _Tensor) -> Node:
        """Elu scaled by about 1.758 where `features` is negative, and by about 1.051 elsewhere."""
    def softplus(self, features: _Tensor) -> Node:
        """`log(1 + exp(features))`, without overflow."""
    def sigmoid(self, x: _Tensor) -> Node:
        """`1 / (1 + exp(-x))`."""
    def tanh(self, x: _Tensor) -> Node:
        """The hyperbolic tangent."""
    def shape(self, input: _Tensor, out_type: DTypeLike = 'int32') -> Node:
        """The length of each axis."""
    def size(self, input: _Tensor, out_type: DTypeLike = 'int32') -> Node:
        """The number of elements."""
    def rank(self, input: _Tensor) -> Node:
        """The number of axes."""
    def reshape(self, tensor: _Tensor, shape: _Tensor) -> Node:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    def expand_dims(self, input: _Tensor, dim: _Tensor) -> Node:
        """`input` with a new axis of length 1, which is the result's axis `dim`."""
    def squeeze(self, input: _Tensor, squeeze_dims: Sequence[int] | Array = []) -> Node:
        """`input` without the axes `squeeze_dims`, which must have length 1. By default, without any of length 1."""
    def transpose(self, x: _Tensor, perm: _Tensor) -> Node:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    def broadcast_to(self, input: _Tensor, shape: _Tensor) -> Node:
        """`input`, repeated along new first axes and along its axes of length 1, so that it has this shape."""
    def broadcast_gradient_args(self, s0: _Tensor, s1: _Tensor) -> tuple[Node, Node]:
        """For each of two shapes, the axes over which a gradient is summed to undo their broadcast.

        Those are the axes of the broadcast shape that it lacks or has with length 1; or none, if the shapes are equal.
        """
    def slice(self, input: _Tensor, begin: _Tensor, size: _Tensor) -> Node:
        """`size[i]` elements along each axis `i`, from `begin[i]` on. A size of -1 takes all the rest."""
    def strided_slice(self, input: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0) -> Node:
        """NumPy's `input[...]`, where entry `i` of the index is `begin[i]:end[i]:strides[i]`.

        Bit `i` of a mask changes that entry. `begin_mask` and `end_mask` leave out a bound, `ellipsis_mask` makes it
        `...`, `new_axis_mask` makes it `None`, and `shrink_axis_mask` makes it the single position `begin[i]`.
        """
    def strided_slice_grad(self, shape: _Tensor, begin: _Tensor, end: _Tensor, strides: _Tensor, dy: _Tensor, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0) -> Node:
        """Zeros of this shape, with `dy` in the places that StridedSlice would take."""
    def reverse_v2(self, tensor: _Tensor, axis: _Tensor) -> Node:
        """`tensor` in reverse order along each axis in the list `axis`."""
    def split(self, split_dim: _Tensor, value: _Tensor, num_split: int) -> list[Node]:
        """`value` in `num_split` pieces of equal length along the axis `split_dim`."""
    def split_v(self, value: _Tensor, size_splits: _Tensor, split_dim: _Tensor, num_split: int) -> list[Node]:
        """`value` in pieces of the lengths `size_splits` along the axis `split_dim`. One may be -1, for the rest."""
    def unpack(self, value: _Tensor, num: int, axis: int = 0) -> list[Node]:
        """The `num` slices of `value` along `axis`, each without that axis. It undoes Pack."""
    def concat_v2(self, values: Sequence[_Tensor], axis: _Tensor) -> Node:
        """The tensors one after another along `axis`. Their other axes must match."""
    def pack(self, values: Sequence[_Tensor], axis: int = 0) -> Node:
        """Tensors of one shape, stacked along a new axis, which is the result's axis `axis`."""
    def tile(self, input: _Tensor, multiples: _Tensor) -> Node:
        """`input`, repeated `multiples[i]` times along each axis `i`."""
    def pad(self, input: _Tensor, paddings: _Tensor) -> Node:
        """`input` with `paddings[i, 0]` zeros before it and `paddings[i, 1]` after it, along each axis `i`."""
    def pad_v2(self, input: _Tensor, paddings: _Tensor, constant_values: _Tensor) -> Node:
        """As Pad, with the scalar `constant_values` in place of zero."""
    def fill(self, dims: _Tensor, value: _Tensor) -> Node:
        """A tensor of the shape `dims`, with the scalar `value` in every place."""
    def range(self, start: _Tensor, limit: _Tensor, delta: _Tensor) -> Node:
        """`start`, `start + delta`, `start + 2 * delta` and so on, up to but without `limit`.

        Floats are counted and computed in their own dtype. A `limit` that `delta` leads away from is an error.
        """
    def one_hot(self, indices: _Tensor, depth: _Tensor, on_value: _Tensor, off_value: _Tensor, axis: int = -1) -> Node:
        """For each index, `depth` values along the new axis `axis`: `on_value` at that index, the rest `off_value`.

        An index outside [0, depth) gives only `off_value`. The only negative axis is -1, the last.
        """
    def matrix_band_part(self, input: _Tensor, num_lower: _Tensor, num_upper: _Tensor) -> Node:
        """Each matrix in the last two axes, with zeros outside a band around its main diagonal.

        The band has `num_lower` diagonals below that one and `num_upper` above it. A negative number keeps them all.
        """
    def invert_permutation(self, x: _Tensor) -> Node:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0) -> Node:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    def gather_nd(self, params: _Tensor, indices: _Tensor, bad_indices_policy: str = '') -> Node:
        """The elements or slices of `params` that the rows of `indices` name, along its first axes.

        An index that is negative or too large is an error, or gives zeros if `bad_indices_policy` is "IGNORE".
        """
    def where(self, input: _Tensor) -> Node:
        """The indices of the elements that are true, or not zero, in row-major order."""
    def scatter_nd(self, indices: _Tensor, updates: _Tensor, shape: _Tensor, bad_indices_policy: str = '') -> Node:
        """Zeros of this shape, with each slice of `updates` added at its index. Booleans are ORed, and strings joined.

        The last axis of `indices` holds one index, into the first axes of the result. An index out of range is an error,
        unless `bad_indices_policy` is "IGNORE".
        """
    def tensor_scatter_add(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '') -> Node:
        """`tensor` with each slice of `updates` added at its index, by the rules of ScatterNd."""
    def tensor_scatter_update(self, tensor: _Tensor, indices: _Tensor, updates: _Tensor, bad_indices_policy: str = '') -> Node:
        """`tensor` with each slice of `updates` put at its index, by the rules of ScatterNd. The last of repeats wins."""
    def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    def mean(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """The mean over the axes `reduction_indices`.

        Integers are added in 64 bits, and their mean is rounded towards zero. The mean of no elements is NaN for floats,
        and 0 for integers and complex numbers.
        """
    def prod(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """The product over the axes `reduction_indices`. That of no elements is 1; integers wrap."""
    def max(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """The largest element over the axes `reduction_indices`.

        NaN wins. With no elements it is -Infinity, or the lowest integer.
        """
    def min(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """The smallest element over the axes `reduction_indices`.

        NaN wins. With no elements it is Infinity, or the highest integer.
        """
    def all(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """Whether all elements over the axes `reduction_indices` are true. With no elements it is true."""
    def any(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """Whether any element over the axes `reduction_indices` is true. With no elements it is false."""
    def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64') -> Node:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    def arg_min(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64') -> Node:
        """The position of the smallest element along an axis; the first, if several tie. NaN counts as Infinity."""
    def cumsum(self, x: _Tensor, axis: _Tensor, exclusive: bool = False, reverse: bool = False) -> Node:
        """The running sums along an axis.

        With `exclusive` each leaves out its own element, and with `reverse` they run from the end. Integers wrap.
        """
    def l2_loss(self, t: _Tensor) -> Node:
        """Half the sum of the squares of all elements."""
    def softmax(self, logits: _Tensor) -> Node:
        """`exp(logits)`, scaled to add up to 1 along the last axis. Large logits do not overflow."""
    def log_softmax(self, logits: _Tensor) -> Node:
        """The logarithm of Softmax, which stays finite where that rounds to 0."""
    def top_kv2(self, input: _Tensor, k: _Tensor, sorted: bool = True, index_type: DTypeLike = 'int32') -> tuple[Node, Node]:
        """The `k` largest elements along the last axis, largest first, and their positions. Of ties the earlier wins."""
    def unique(self, x: _Tensor, out_idx: DTypeLike = 'int32') -> tuple[Node, Node]:
        """The distinct elements of a vector, in the order of their first appearance, and where each element is among them.

        So `x[i]` equals `y[idx[i]]`. Each NaN is distinct from all others.
        """
    def mat_mul(self, a: _Tensor, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, grad_a: bool = False, grad_b: bool = False) -> Node:
        """The product of two matrices.

        `transpose_a` and `transpose_b` take the transpose first, without conjugating. Half floats accumulate in float32.
        `grad_a` and `grad_b` are hints to TensorFlow's compiler, and change nothing.
        """
    def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False) -> Node:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    def einsum(self, inputs: Sequence[_Tensor], equation: str) -> Node:
        """Sums of products of one or two tensors, by an equation such as `"bij,bjk->bik"` that labels every axis.

        Axes with the same label must have the same length, and labels that are not after the `->` are summed over. A label
        that repeats in an input takes the diagonal; in the output, it makes one. `...` stands for any other axes, which
        broadcast. Every character is a label, a space too. Half floats accumulate in float32.
        """
    def conv2d(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, use_cudnn_on_gpu: bool = True, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1]) -> Node:
        """Slides a filter of the shape [height, width, in, out] over the images, and adds up the products at each place.

        `strides` and `dilations` are `[1, height, width, 1]`. "VALID" adds no padding; "SAME" adds zeros, the odd one at
        the end, so that the result has `ceil(size / stride)` pixels each way; "EXPLICIT" adds `explicit_paddings`, which is
        `[0, 0, top, bottom, left, right, 0, 0]`. If the images have a multiple of `in` channels, each group of `in` gives
        its own share of the `out` channels. Half floats accumulate in float32. Only "NHWC" is implemented, and
        `use_cudnn_on_gpu` changes nothing.
        """
    def depthwise_conv2d_native(self, input: _Tensor, filter: _Tensor, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC', dilations: Sequence[int] | Array = [1, 1, 1, 1]) -> Node:
        """Convolves each channel on its own, with a filter of the shape [height, width, channels, multiplier].

        Channel `c` gives the result's channels from `c * multiplier` on. The attrs are those of Conv2D.
        """
    def max_pool(self, input: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, explicit_paddings: Sequence[int] | Array = [], data_format: str = 'NHWC') -> Node:
        """The largest element of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

        NaN is skipped, and the result is never below the lowest finite number. Padding never wins, and must be narrower
        than the window. The other attrs are those of Conv2D. With `ksize` and `strides` both `[1, 1, 1, n]`, it takes the
        largest of every `n` channels instead.
        """
    def avg_pool(self, value: _Tensor, ksize: Sequence[int] | Array, strides: Sequence[int] | Array, padding: str, data_format: str = 'NHWC') -> Node:
        """The mean of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

        Padding does not count towards the mean. The other attrs are those of Conv2D.
        """
    def segment_sum(self, data: _Tensor, segment_ids: _Tensor) -> Node:
        """The sum of the rows of `data` that have each segment id.

        The ids are sorted, and none is negative. The result has a row for every id up to the last, and a segment with no
        rows gives 0. Integers wrap.
        """
    def segment_mean(self, data: _Tensor, segment_ids: _Tensor) -> Node:
        """The mean of each segment's rows, by the rules of SegmentSum. A mean of integers is rounded toward zero."""
    def segment_max(self, data: _Tensor, segment_ids: _Tensor) -> Node:
        """The maximum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    def segment_min(self, data: _Tensor, segment_ids: _Tensor) -> Node:
        """The minimum of each segment's rows, by the rules of SegmentSum. NaN wins."""
    def unsorted_segment_sum(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor) -> Node:
        """The sum of the slices of `data` that have each segment id, or 0 where there are none.

        `segment_ids` has the shape of the first dimensions of `data`. The ids come in any order and are less than
        `num_segments`. A slice whose id is negative is left out.
        """
    def unsorted_segment_max(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor) -> Node:
        """The maximum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

        Every maximum starts from the dtype's lowest finite value, which is what an empty segment gives.
        """
    def unsorted_segment_min(self, data: _Tensor, segment_ids: _Tensor, num_segments: _Tensor) -> Node:
        """The minimum of each segment's slices, by the rules of UnsortedSegmentSum. NaN wins.

        Every minimum starts from the dtype's highest finite value, which is what an empty segment gives.
        """
    def sparse_segment_sum(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False) -> Node:
        """SegmentSum of the rows of `data` that `indices` pick: an embedding lookup. `sparse_gradient` has no effect."""
    def sparse_segment_mean(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False) -> Node:
        """SparseSegmentSum, with each sum divided by the number of its terms."""
    def sparse_segment_sqrt_n(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, sparse_gradient: bool = False) -> Node:
        """SparseSegmentSum, with each sum divided by the square root of the number of its terms."""
    def sparse_segment_sum_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False) -> Node:
        """SparseSegmentSum with `num_segments` rows in its result. Every id is less than that."""
    def sparse_segment_mean_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False) -> Node:
        """SparseSegmentMean with `num_segments` rows in its result. Every id is less than that."""
    def sparse_segment_sqrt_n_with_num_segments(self, data: _Tensor, indices: _Tensor, segment_ids: _Tensor, num_segments: _Tensor, sparse_gradient: bool = False) -> Node:
        """SparseSegmentSqrtN with `num_segments` rows in its result. Every id is less than that."""
    def dense_bincount(self, input: _Tensor, size: _Tensor, weights: _Tensor, binary_output: bool = False) -> Node:
        """How often each number below `size` occurs in a vector, or in each row of a matrix.

        Larger numbers are left out, and a negative one is an error. `weights` gives the result its dtype: it is empty, or
        has what each element counts for. With `binary_output`, a number that occurs at all gives 1.
        """
    def ragged_range(self, starts: _Tensor, limits: _Tensor, deltas: _Tensor, Tsplits: DTypeLike = 'int64') -> tuple[Node, Node]:
        """A row for each range, from its start up to but not including its limit.

        Each input is a vector, or one number for all rows. Each value is the one before plus the delta, which is not 0.
        """
    def ragged_tensor_to_sparse(self, rt_nested_splits: Sequence[_Tensor], rt_dense_values: _Tensor) -> Node:
        """The sparse tensor with an entry for each value, in the smallest shape that holds every row.

        `rt_nested_splits` has the row splits of each ragged axis, from the outermost: row i is from `splits[i]` up to
        `splits[i + 1]`.
        """
    def ragged_tensor_to_tensor(self, shape: _Tensor, values: _Tensor, default_value: _Tensor, row_partition_tensors: Sequence[_Tensor], row_partition_types: Sequence[str] | Array) -> Node:
        """A dense tensor, with each row cut to `shape` or padded with `default_value`.

        A size of -1 is that of the longest row, and `shape` = -1 says so for every axis. Each partition is row splits, or
        the sorted row of each value. If the first is of the latter kind, the number of rows comes before it.
        """
    def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix) -> Node:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix) -> Node:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0) -> Node:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    def sparse_reorder(self, input: _Matrix) -> Node:
        """The same entries in row-major order."""
    def sparse_reshape(self, input: _Matrix, new_shape: _Tensor) -> Node:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True) -> Node:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False) -> Node:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False) -> Node:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False) -> Node:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor) -> Node:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int) -> Node:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    def sparse_softmax(self, logits: _Matrix) -> Node:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor) -> Node:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    def sparse_fill_empty_rows(self, input: _Matrix, default_value: _Tensor) -> tuple[Node, Node, Node]:
        """The same entries in row-major order, with `default_value` at the start of each row that has none.

        It also gives which rows were empty, and where each entry went.
        """
    def sparse_split(self, split_dim: _Tensor, input: _Matrix, num_split: int) -> list[Node]:
        """A sparse tensor cut into `num_split` along an axis. If they cannot be equal, the first ones are longer by 1."""
    def sparse_dense_cwise_div(self, sparse: _Matrix, dense: _Tensor) -> Node:
        """Each stored entry divided by the element of `dense` at its index, as in SparseDenseCwiseMul.

        A quotient of integers is rounded toward zero. Dividing an entry by 0 is an error, in every dtype.
        """
    def sparse_tensor_dense_add(self, a: _Matrix, b: _Tensor) -> Node:
        """The dense sum of a sparse tensor and a dense one of its shape. Entries may come in any order; repeats add up."""
    def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor) -> tuple[Node, Node, Node]:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix) -> Node:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor) -> Node:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix) -> Node:
        """A dense tensor, with zeros for the missing entries."""
    def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix) -> Node:
        """The same entries as a sparse tensor, in row-major order."""
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix) -> Node:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False) -> Node:
        """Each matrix transposed, and conjugated if asked."""
    def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False) -> Node:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False) -> Node:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor) -> Node:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor) -> Node:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    def sparse_matrix_softmax(self, logits: _Matrix) -> Node:
        """The softmax of each row's stored entries."""
    def string_to_hash_bucket_fast(self, input: _Tensor, num_buckets: int) -> Node:
        """Each string's FarmHash Fingerprint64, modulo `num_buckets`."""
    def string_to_hash_bucket_strong(self, input: _Tensor, num_buckets: int, key: Sequence[int] | Array) -> Node:
        """Each string's SipHash-2-4 under a key of two integers, modulo `num_buckets`.

        Without the key, nobody can choose strings that share a bucket.
        """
    def sparse_cross(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], hashed_output: bool, num_buckets: int, hash_key: int, out_type: DTypeLike, internal_type: DTypeLike) -> Node:
        """For each row of a batch, every way to take one value from each feature. The last feature varies fastest.

        The features are sparse matrices, given as three lists, and then dense ones. With `out_type` string, the values are
        joined by `_X_`. With int64, each value (a string's Fingerprint64, or an integer itself) is mixed into `hash_key` by
        FingerprintCat64, and the result is taken modulo `num_buckets`, or modulo 2**63 - 1 if that is 0. As in TensorFlow,
        it is `out_type` that decides, not `hashed_output`.
        """
    def sparse_cross_v2(self, indices: Sequence[_Tensor], values: Sequence[_Tensor], shapes: Sequence[_Tensor], dense_inputs: Sequence[_Tensor], sep: _Tensor) -> Node:
        """SparseCross into strings, whose parts are joined by `sep`."""
    def string_join(self, inputs: Sequence[_Tensor], separator: str = '') -> Node:
        """Joins the tensors' strings, element by element. Those that are not scalars must have the same shape."""
    def string_split_v2(self, input: _Tensor, sep: _Tensor, maxsplit: int = -1) -> Node:
        """A sparse matrix with a row of pieces for each string of a vector.

        Each occurrence of `sep` is a cut, so pieces may be empty. An empty `sep` cuts at runs of ASCII white space, and
        gives no empty piece. After `maxsplit` cuts, if that is not negative, the rest is the last piece, even if empty.
        """
    def string_length(self, input: _Tensor, unit: str = 'BYTE') -> Node:
        """The number of bytes in each string, or of characters: the bytes that do not continue a UTF-8 sequence."""
    def string_lower(self, input: _Tensor, encoding: str = '') -> Node:
        """Turns A to Z into lower case, or with `encoding` "utf-8" all letters. Invalid UTF-8 then becomes U+FFFD."""
    def string_strip(self, input: _Tensor) -> Node:
        """Each string without the ASCII white space at its start and end."""
    def static_regex_replace(self, input: _Tensor, pattern: str, rewrite: str, replace_global: bool = True) -> Node:
        """Replaces each match of an RE2 pattern, or without `replace_global` the first in each string.

        In `rewrite`, a backslash and a digit stand for that group, where 0 is the whole match. Two backslashes give one.
        """
    def as_string(self, input: _Tensor, precision: int = -1, scientific: bool = False, shortest: bool = False, width: int = -1, fill: str = '') -> Node:
        """Each element as C's `printf` writes it: floats by `%f`, or `%e` if `scientific`, or `%g` if `shortest`.

        `width` and `precision` apply unless negative, and `fill` is a flag: `0`, `-`, `+`, `#` or a space. A complex number
        is `(real,imaginary)`, a bool is `true` or `false` at any width, and a string is only padded.
        """
    def string_to_number(self, string_tensor: _Tensor, out_type: DTypeLike = 'float32') -> Node:
        """The number in each string, which may have white space around it. Anything else is an error.

        An integer is decimal and must fit. A float is rounded correctly, and may be hexadecimal, `inf` or `nan`.
        """
    def parse_example_v2(self, serialized: _Tensor, names: _Tensor, sparse_keys: _Tensor, dense_keys: _Tensor, ragged_keys: _Tensor, dense_defaults: Sequence[_Tensor], num_sparse: int, sparse_types: Sequence[DTypeLike] | Array, ragged_value_types: Sequence[DTypeLike] | Array, ragged_split_types: Sequence[DTypeLike] | Array, dense_shapes: Sequence[Sequence[int | None] | Array | None] | Array) -> tuple[list[Node], list[Node], list[Node], list[Node], list[Node], list[Node]]:
        """Features of serialized `tf.train.Example` records, as sparse, dense and ragged tensors with a row for each.

        A record that lacks a dense feature gets its default; an empty default makes the feature required. If a dense shape
        starts with -1, the rows are padded with the default to the longest. If a record has a key twice, the last counts.
        `names` is empty, or has a name for each record, for use in errors. A scalar `serialized` gives no axis of rows,
        and empty row splits.
        """
