"""Python's operators on nodes and handles. Each is named by the NumPy ufunc that does the same for arrays."""

from collections.abc import Callable
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

from opwire.client.operands import Remote

Result = TypeVar("Result")

DENSE_METHODS: dict[np.ufunc, str] = {
    np.add: "add_v2",
    np.subtract: "sub",
    np.multiply: "mul",
    np.divide: "real_div",
    np.matmul: "batch_mat_mul_v2",
    np.negative: "neg",
    np.absolute: "abs",
    np.less: "less",
    np.less_equal: "less_equal",
    np.greater: "greater",
    np.greater_equal: "greater_equal",
    np.equal: "equal",
    np.not_equal: "not_equal",
    np.bitwise_and: "logical_and",
    np.bitwise_or: "logical_or",
    np.invert: "logical_not",
}
"""The op method that each operator stands for when its operands are dense."""


def _unary(ufunc: np.ufunc) -> "Callable[[Operators[Result]], Result]":
    return lambda self: self.__array_ufunc__(ufunc, "__call__", self)


def _binary(ufunc: np.ufunc) -> "Callable[[Operators[Result], Any], Result]":
    return lambda self, other: self.__array_ufunc__(ufunc, "__call__", self, other)


def _reflected(ufunc: np.ufunc) -> "Callable[[Operators[Result], Any], Result]":
    return lambda self, other: self.__array_ufunc__(ufunc, "__call__", other, self)


class Operators(Remote, Generic[Result]):
    """Has the server compute an operator, and refuses whatever NumPy would compute by converting to an array."""

    __slots__ = ()
    # Above those of masked arrays and pandas' frames, whose operators then leave the work to ours.
    __array_priority__ = __pandas_priority__ = 5000

    def _apply(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> Result:
        """`ufunc` is one of DENSE_METHODS, and this value is among the operands."""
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
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)  # type: ignore[assignment]
    __neg__, __abs__, __invert__ = _unary(np.negative), _unary(np.absolute), _unary(np.invert)
    __hash__ = object.__hash__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Result:
        """NumPy calls this for `array + handle`, as it does for `np.add(array, handle)`."""
        if method != "__call__":
            self._refuse(f"{ufunc.__name__}.{method}")
        if options:  # `array += handle` passes `out`.
            self._refuse(f"{ufunc.__name__} with the option {', '.join(options)}")
        if ufunc not in DENSE_METHODS:
            self._refuse(ufunc.__name__)
        return self._apply(ufunc, operands)

    def __array_function__(self, function: Callable[..., Any], *_: Any) -> NoReturn:
        self._refuse(function.__name__)

    def _refuse(self, name: str) -> NoReturn:
        raise TypeError(
            f"NumPy's {name} does not work on a {type(self).__name__}, whose value is on the server; "
            "call an op method, or fetch the value first"
        )
