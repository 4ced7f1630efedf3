# Generated from the declarations in opwire.ops by `make generate`.

from collections.abc import Sequence
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar, overload

from numpy.typing import ArrayLike, DTypeLike

from opwire.client.arguments import Remote
from opwire.ops import Op

class _HasDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...

_Tensor: TypeAlias = ArrayLike | _HasDLPack | Remote | dict[str, Any]
_Matrix: TypeAlias = _HasShape | Remote | dict[str, Any]
_Device: TypeAlias = Literal["auto", "cpu", "gpu"]

_Dense = TypeVar("_Dense")
_Sparse = TypeVar("_Sparse")
_Csr = TypeVar("_Csr")
_Several = TypeVar("_Several")
_Kept = TypeVar("_Kept")
_SeveralKept = TypeVar("_SeveralKept")

class OpMethods(Generic[_Dense, _Sparse, _Csr, _Several, _Kept, _SeveralKept]):
    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any: ...
    def call(self, op: str, /, *, keep: bool = False, device: _Device = "auto", **arguments: Any) -> Any:
        """Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."""
    @overload
    def clip_by_value(
        self,
        t: _Tensor,
        clip_value_min: _Tensor,
        clip_value_max: _Tensor,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    @overload
    def clip_by_value(
        self,
        t: _Tensor,
        clip_value_min: _Tensor,
        clip_value_max: _Tensor,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def logical_not(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    @overload
    def logical_not(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether both are true."""
    @overload
    def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether either is true."""
    @overload
    def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def equal(
        self,
        x: _Tensor,
        y: _Tensor,
        incompatible_shape_error: bool = True,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    @overload
    def equal(
        self,
        x: _Tensor,
        y: _Tensor,
        incompatible_shape_error: bool = True,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def not_equal(
        self,
        x: _Tensor,
        y: _Tensor,
        incompatible_shape_error: bool = True,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    @overload
    def not_equal(
        self,
        x: _Tensor,
        y: _Tensor,
        incompatible_shape_error: bool = True,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether `x < y`."""
    @overload
    def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether `x <= y`."""
    @overload
    def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether `x > y`."""
    @overload
    def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def greater_equal(
        self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """Whether `x >= y`."""
    @overload
    def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The smaller of `x` and `y`. NaN wins."""
    @overload
    def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The larger of `x` and `y`. NaN wins."""
    @overload
    def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x + y`. Integers wrap."""
    @overload
    def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def add(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """AddV2 by its older name."""
    @overload
    def add(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x - y`. Integers wrap."""
    @overload
    def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x * y`. Integers wrap."""
    @overload
    def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x / y`."""
    @overload
    def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x / y`, or 0 where `y` is 0."""
    @overload
    def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def floor_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x / y`, rounded down.

        Dividing an integer by 0 is an error, and the lowest integer over -1 wraps to itself. For floats it is the floor of
        the rounded quotient, so 1 over 0.1 is 10, where NumPy's `//` gives 9.
        """
    @overload
    def floor_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def floor_mod(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The remainder of `x / y` that has the sign of `y`. For integers, a `y` of 0 is an error."""
    @overload
    def floor_mod(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def pow(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x` to the power `y`. Integers wrap, and for them a negative `y` is an error."""
    @overload
    def pow(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def squared_difference(
        self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """`(x - y) ** 2`. For complex numbers it is the square of the distance."""
    @overload
    def squared_difference(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def select(
        self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """`t` where `condition` is true, and `e` elsewhere, without broadcasting.

        `t` and `e` have one shape. `condition` has it too, or is a scalar, or is a vector that picks along the first axis.
        """
    @overload
    def select(
        self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def select_v2(
        self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """`t` where `condition` is true, and `e` elsewhere."""
    @overload
    def select_v2(
        self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def neg(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`-x`. The lowest integer wraps to itself."""
    @overload
    def neg(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def abs(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The absolute value. The lowest signed integer wraps to itself."""
    @overload
    def abs(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def is_finite(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether `x` is neither NaN nor infinite."""
    @overload
    def is_finite(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def rsqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`1 / sqrt(x)`."""
    @overload
    def rsqrt(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def cast(
        self,
        x: _Tensor,
        DstT: DTypeLike,
        Truncate: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    @overload
    def cast(
        self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def add_n(self, inputs: Sequence[_Tensor], *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The sum of tensors of one shape, added from first to last. Integers wrap."""
    @overload
    def add_n(self, inputs: Sequence[_Tensor], *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def bucketize(
        self, input: _Tensor, boundaries: Sequence[float], *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """For each element, how many of the sorted `boundaries` are at or below it. NaN goes in the last bucket.

        As in TensorFlow, the boundaries are rounded to float32, and so are integers before they are compared.
        """
    @overload
    def bucketize(
        self, input: _Tensor, boundaries: Sequence[float], *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def zeros_like(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Zeros in the shape and dtype of `x`."""
    @overload
    def zeros_like(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def ones_like(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Ones in the shape and dtype of `x`."""
    @overload
    def ones_like(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def is_inf(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether `x` is infinite."""
    @overload
    def is_inf(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def is_nan(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Whether `x` is NaN."""
    @overload
    def is_nan(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sign(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """-1, 0 or 1, as `x` is negative, zero or positive. NaN stays, and a complex `x` gives `x / abs(x)`."""
    @overload
    def sign(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def floor(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The largest whole number that is not above `x`."""
    @overload
    def floor(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def ceil(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The smallest whole number that is not below `x`."""
    @overload
    def ceil(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def round(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The nearest whole number. A tie goes to the even one."""
    @overload
    def round(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def square(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x * x`. Integers wrap."""
    @overload
    def square(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The square root. That of a negative float is NaN."""
    @overload
    def sqrt(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def reciprocal(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`1 / x`."""
    @overload
    def reciprocal(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def exp(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """e to the power `x`."""
    @overload
    def exp(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def expm1(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`exp(x) - 1`, accurate near 0 too."""
    @overload
    def expm1(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def log(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The natural logarithm. That of a negative float is NaN."""
    @overload
    def log(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def log1p(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`log(1 + x)`, accurate near 0 too."""
    @overload
    def log1p(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sin(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The sine of an angle in radians."""
    @overload
    def sin(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def cos(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The cosine of an angle in radians."""
    @overload
    def cos(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def erf(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The error function."""
    @overload
    def erf(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def erfc(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`1 - erf(x)`, accurate for a large `x` too."""
    @overload
    def erfc(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def bias_add(
        self,
        value: _Tensor,
        bias: _Tensor,
        data_format: str = "NHWC",
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """Adds the vector `bias` along the channels of `value`: its last axis, or with `NCHW` its second."""
    @overload
    def bias_add(
        self, value: _Tensor, bias: _Tensor, data_format: str = "NHWC", *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def relu(self, features: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`max(features, 0)`. NaN stays."""
    @overload
    def relu(self, features: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def relu6(self, features: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`features` limited to the range from 0 to 6. NaN stays."""
    @overload
    def relu6(self, features: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def leaky_relu(
        self, features: _Tensor, alpha: float = 0.2, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """`features` where it is positive, and `alpha * features` elsewhere. `alpha` is rounded to float32."""
    @overload
    def leaky_relu(
        self, features: _Tensor, alpha: float = 0.2, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def elu(self, features: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`exp(features) - 1` where `features` is negative, and `features` elsewhere."""
    @overload
    def elu(self, features: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def selu(self, features: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """Elu scaled by about 1.758 where `features` is negative, and by about 1.051 elsewhere."""
    @overload
    def selu(self, features: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def softplus(self, features: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`log(1 + exp(features))`, without overflow."""
    @overload
    def softplus(self, features: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sigmoid(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`1 / (1 + exp(-x))`."""
    @overload
    def sigmoid(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def tanh(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The hyperbolic tangent."""
    @overload
    def tanh(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def invert_permutation(self, x: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    @overload
    def invert_permutation(self, x: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def gather_v2(
        self,
        params: _Tensor,
        indices: _Tensor,
        axis: _Tensor,
        batch_dims: int = 0,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    @overload
    def gather_v2(
        self,
        params: _Tensor,
        indices: _Tensor,
        axis: _Tensor,
        batch_dims: int = 0,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    @overload
    def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def reshape(
        self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    @overload
    def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def where(self, input: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto") -> _Dense:
        """The indices of the elements that are true, or not zero, in row-major order."""
    @overload
    def where(self, input: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sum(
        self,
        input: _Tensor,
        reduction_indices: _Tensor,
        keep_dims: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    @overload
    def sum(
        self,
        input: _Tensor,
        reduction_indices: _Tensor,
        keep_dims: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def arg_max(
        self,
        input: _Tensor,
        dimension: _Tensor,
        output_type: DTypeLike = "int64",
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    @overload
    def arg_max(
        self,
        input: _Tensor,
        dimension: _Tensor,
        output_type: DTypeLike = "int64",
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def batch_mat_mul_v2(
        self,
        x: _Tensor,
        y: _Tensor,
        adj_x: bool = False,
        adj_y: bool = False,
        grad_x: bool = False,
        grad_y: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    def batch_mat_mul_v2(
        self,
        x: _Tensor,
        y: _Tensor,
        adj_x: bool = False,
        adj_y: bool = False,
        grad_x: bool = False,
        grad_y: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_sparse_minimum(
        self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    @overload
    def sparse_sparse_minimum(
        self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_sparse_maximum(
        self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    @overload
    def sparse_sparse_maximum(
        self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_add(
        self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    @overload
    def sparse_add(
        self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_reorder(self, input: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto") -> _Sparse:
        """The same entries in row-major order."""
    @overload
    def sparse_reorder(self, input: _Matrix, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sparse_reshape(
        self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    @overload
    def sparse_reshape(
        self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_to_dense(
        self,
        sparse: _Matrix,
        default_value: _Tensor,
        validate_indices: bool = True,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    @overload
    def sparse_to_dense(
        self,
        sparse: _Matrix,
        default_value: _Tensor,
        validate_indices: bool = True,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_tensor_dense_mat_mul(
        self,
        a: _Matrix,
        b: _Tensor,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    @overload
    def sparse_tensor_dense_mat_mul(
        self,
        a: _Matrix,
        b: _Tensor,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_reduce_sum(
        self,
        input: _Matrix,
        reduction_axes: _Tensor,
        keep_dims: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    @overload
    def sparse_reduce_sum(
        self,
        input: _Matrix,
        reduction_axes: _Tensor,
        keep_dims: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_reduce_max(
        self,
        input: _Matrix,
        reduction_axes: _Tensor,
        keep_dims: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    @overload
    def sparse_reduce_max(
        self,
        input: _Matrix,
        reduction_axes: _Tensor,
        keep_dims: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_slice(
        self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    @overload
    def sparse_slice(
        self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_concat(
        self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    @overload
    def sparse_concat(
        self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto") -> _Sparse:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    @overload
    def sparse_softmax(self, logits: _Matrix, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sparse_dense_cwise_mul(
        self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    @overload
    def sparse_dense_cwise_mul(
        self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def csr_sparse_matrix_components(
        self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Several:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    @overload
    def csr_sparse_matrix_components(
        self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _SeveralKept: ...
    @overload
    def sparse_tensor_to_csr_sparse_matrix(
        self, sparse: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Csr:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    @overload
    def sparse_tensor_to_csr_sparse_matrix(
        self, sparse: _Matrix, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def dense_to_csr_sparse_matrix(
        self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Csr:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    @overload
    def dense_to_csr_sparse_matrix(
        self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def csr_sparse_matrix_to_dense(
        self, sparse_input: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """A dense tensor, with zeros for the missing entries."""
    @overload
    def csr_sparse_matrix_to_dense(
        self, sparse_input: _Matrix, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def csr_sparse_matrix_to_sparse_tensor(
        self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Sparse:
        """The same entries as a sparse tensor, in row-major order."""
    @overload
    def csr_sparse_matrix_to_sparse_tensor(
        self, sparse_matrix: _Matrix, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_matrix_nnz(
        self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Dense:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    @overload
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sparse_matrix_transpose(
        self, input: _Matrix, conjugate: bool = False, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Csr:
        """Each matrix transposed, and conjugated if asked."""
    @overload
    def sparse_matrix_transpose(
        self, input: _Matrix, conjugate: bool = False, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_matrix_mat_mul(
        self,
        a: _Matrix,
        b: _Tensor,
        transpose_a: bool = False,
        transpose_b: bool = False,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
        transpose_output: bool = False,
        conjugate_output: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Dense:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    @overload
    def sparse_matrix_mat_mul(
        self,
        a: _Matrix,
        b: _Tensor,
        transpose_a: bool = False,
        transpose_b: bool = False,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
        transpose_output: bool = False,
        conjugate_output: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_matrix_sparse_mat_mul(
        self,
        a: _Matrix,
        b: _Matrix,
        transpose_a: bool = False,
        transpose_b: bool = False,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Csr:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    @overload
    def sparse_matrix_sparse_mat_mul(
        self,
        a: _Matrix,
        b: _Matrix,
        transpose_a: bool = False,
        transpose_b: bool = False,
        adjoint_a: bool = False,
        adjoint_b: bool = False,
        *,
        keep: Literal[True],
        device: _Device = "auto",
    ) -> _Kept: ...
    @overload
    def sparse_matrix_add(
        self,
        a: _Matrix,
        b: _Matrix,
        alpha: _Tensor,
        beta: _Tensor,
        *,
        keep: Literal[False] = False,
        device: _Device = "auto",
    ) -> _Csr:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    @overload
    def sparse_matrix_add(
        self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[True], device: _Device = "auto"
    ) -> _Kept: ...
    @overload
    def sparse_matrix_mul(
        self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: _Device = "auto"
    ) -> _Csr:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    @overload
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
    @overload
    def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: _Device = "auto") -> _Csr:
        """The softmax of each row's stored entries."""
    @overload
    def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[True], device: _Device = "auto") -> _Kept: ...
