"""The operators and methods of nodes and handles. Each names the NumPy function that does the same for arrays."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from opwire.client.operands import Remote

Result = TypeVar("Result")
Axes: TypeAlias = int | Sequence[int] | None
ArrayFunction: TypeAlias = Callable[..., Any]


def _unary(ufunc: np.ufunc) -> "Callable[[RemoteArray[Result]], Result]":
    return lambda self: self._apply(ufunc, self)


def _binary(ufunc: np.ufunc) -> "Callable[[RemoteArray[Result], Any], Result]":
    return lambda self, other: self._apply(ufunc, self, other)


def _reflected(ufunc: np.ufunc) -> "Callable[[RemoteArray[Result], Any], Result]":
    return lambda self, other: self._apply(ufunc, other, self)


class RemoteArray(Remote, Generic[Result]):
    """Acts as a NumPy array, but has the server compute. What has no op raises, rather than download the value."""

    __slots__ = ()
    # Above those of masked arrays and pandas' frames, whose operators then leave the work to ours.
    __array_priority__ = __pandas_priority__ = 5000

    def _apply(self, function: ArrayFunction, /, *args: Any, **options: Any) -> Result:
        """Does what NumPy's `function` does. This value is among the arguments."""
        raise NotImplementedError

    __add__, __radd__ = _binary(np.add), _reflected(np.add)
    __sub__, __rsub__ = _binary(np.subtract), _reflected(np.subtract)
    __mul__, __rmul__ = _binary(np.multiply), _reflected(np.multiply)
    __truediv__, __rtruediv__ = _binary(np.divide), _reflected(np.divide)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _reflected(np.floor_divide)
    __mod__, __rmod__ = _binary(np.remainder), _reflected(np.remainder)
    __pow__, __rpow__ = _binary(np.power), _reflected(np.power)
    __matmul__, __rmatmul__ = _binary(np.matmul), _reflected(np.matmul)
    __and__, __rand__ = _binary(np.bitwise_and), _reflected(np.bitwise_and)
    __or__, __ror__ = _binary(np.bitwise_or), _reflected(np.bitwise_or)
    __xor__, __rxor__ = _binary(np.bitwise_xor), _reflected(np.bitwise_xor)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)  # type: ignore[assignment]
    __pos__, __neg__ = _unary(np.positive), _unary(np.negative)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)
    __hash__ = object.__hash__
    __iter__ = None  # Python would otherwise iterate by indexing, at a request or a node for each row.

    def __getitem__(self, key: Any) -> Result:
        return self._apply(operator.getitem, self, key)

    def __len__(self) -> int:
        if self.shape == ():
            raise TypeError("a scalar has no len()")
        if self.shape is None or self.shape[0] is None:
            raise TypeError("this node's length shows only at run time; np.size(node, 0) is a node for it")
        return self.shape[0]

    @property
    def size(self) -> int | None:
        """The number of elements, or None if that shows only at run time."""
        if self.shape is None or None in self.shape:
            return None
        return math.prod(size or 0 for size in self.shape)

    @property
    def T(self) -> Result:
        return self._apply(np.transpose, self)

    def transpose(self, *axes: int | Sequence[int]) -> Result:
        return self._apply(np.transpose, self, axes[0] if len(axes) == 1 else axes or None)

    def reshape(self, *shape: int | Remote | Sequence[int | Remote]) -> Result:
        return self._apply(np.reshape, self, shape[0] if len(shape) == 1 else shape)

    def ravel(self) -> Result:
        return self._apply(np.ravel, self)

    flatten = ravel

    def squeeze(self, axis: Axes = None) -> Result:
        return self._apply(np.squeeze, self, axis)

    def astype(self, dtype: DTypeLike) -> Result:
        return self._apply(np.astype, self, dtype)

    def clip(self, min: Any = None, max: Any = None) -> Result:
        return self._apply(np.clip, self, min, max)

    def dot(self, other: Any) -> Result:
        return self._apply(np.dot, self, other)

    def sum(self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.sum, self, axis, dtype, keepdims=keepdims)

    def prod(self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.prod, self, axis, dtype, keepdims=keepdims)

    def mean(self, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.mean, self, axis, dtype, keepdims=keepdims)

    def var(self, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Result:
        return self._apply(np.var, self, axis, ddof=ddof, keepdims=keepdims)

    def std(self, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Result:
        return self._apply(np.std, self, axis, ddof=ddof, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.max, self, axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.min, self, axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.any, self, axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.all, self, axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.argmax, self, axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Result:
        return self._apply(np.argmin, self, axis, keepdims=keepdims)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> Result:
        return self._apply(np.cumsum, self, axis, dtype)

    def argsort(self, axis: int | None = -1) -> Result:
        return self._apply(np.argsort, self, axis)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Result:
        """NumPy calls this for `array + handle`, as it does for `np.add(array, handle)`."""
        if method != "__call__":
            refuse(f"{ufunc.__name__}.{method}")
        if options:  # `array += handle` passes `out`.
            refuse(f"{ufunc.__name__} with the option {', '.join(options)}")
        return self._apply(ufunc, *operands)

    def __array_function__(
        self, function: ArrayFunction, types: Any, args: Sequence[Any], options: Mapping[str, Any]
    ) -> Result:
        return self._apply(function, *args, **options)


def refuse(what: str) -> NoReturn:
    raise TypeError(f"no op does {what}, so the server cannot; call an op method, or fetch the value first")
