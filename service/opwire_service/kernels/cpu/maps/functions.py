"""A formula for given dtypes, in the two forms that the CPU runs: a function of arrays, and a compiled loop."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from opwire.values.tensors import FLOAT32, HALVES, Array, DType, Shape
from opwire_service.kernels.compiler import c_function, variant
from opwire_service.kernels.cpu import vector_math  # noqa: F401 (gives the scalar functions their vector code)
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.storage import load, numeric, store
from opwire_service.kernels.elementwise_ops import MAX_OPERANDS, Formula, NumPyForm, Scalar
from opwire_service.kernels.numba_internals import array_at

_UINT16 = np.dtype(np.uint16)
_read_word = ctypes.c_ssize_t.from_address
_LOOP_TYPE = ctypes.CFUNCTYPE(None, *[ctypes.c_ssize_t] * 6)


class TypedFunction:
    """There is one for each formula and dtypes, whatever programs arrive, which bounds the compiled code."""

    def __init__(self, formula: Formula, dtypes: tuple[DType, ...], dtype: DType) -> None:
        self.formula, self.dtypes, self.dtype = formula, dtypes, dtype
        *seen, result = (_UINT16 if formula.only_moves and each in HALVES else each for each in (*dtypes, dtype))
        self.loop = Compilation(lambda: _compile_loop(formula.scalar, tuple(seen), result))
        has_halves = not HALVES.isdisjoint((*seen, result))
        is_ufunc = isinstance(formula.numpy, np.ufunc)
        self.is_native_ufunc = is_ufunc and not has_halves
        """Whether NumPy is as fast as the compiled loop. Its half floats take twenty times as long as float32."""
        self.is_costly = formula.numpy is None or formula.numpy_only
        """Such an op is a transcendental function, a complex division or a plug-in's, rather than one instruction."""

        self.on_arrays: Callable[..., Any] = formula.numpy or self._call_loop
        if formula.numpy and has_halves and not is_ufunc:  # A ufunc goes by way of float32 of its own accord.
            self.on_arrays = functools.partial(self._call_in_float32, formula.numpy)

    @property
    def may_wait(self) -> bool:
        """Whether `on_arrays` has yet to be compiled."""
        return self.formula.numpy is None and self.loop.result is None

    def _call_in_float32(self, form: NumPyForm, *operands: Array) -> Any:
        wide = [operand.astype(FLOAT32) if operand.dtype in HALVES else operand for operand in operands]
        return form(*wide).astype(self.dtype, copy=False)

    def _call_loop(self, *operands: Array) -> Array:
        shape = operands[0].shape if len(operands) == 1 else np.broadcast(*operands).shape
        arrays = [_contiguous(operand, shape) for operand in operands]
        out = np.empty(shape, self.dtype)
        _caller(self.loop.wait())(address_of(out), *padded(map(address_of, arrays)), 0, out.size)
        return out


def _contiguous(operand: Array, shape: Shape) -> Array:
    if operand.shape == shape:
        return np.asarray(operand, order="C")
    expanded = np.empty(shape, operand.dtype)
    expanded[...] = operand
    return expanded


def address_of(array: Array) -> int:
    """`array.ctypes.data` in a fifth of the time. NumPy's ABI puts the pointer straight after the object's header."""
    return _read_word(id(array) + object.__basicsize__).value


typed_function = functools.cache(TypedFunction)


class Step(NamedTuple):
    """An instruction, ready to run."""

    function: TypedFunction
    operands: tuple[int, ...]
    target: int


def padded(operands: Any) -> list[Any]:
    """Every loop has the same parameters, and ignores those that it has no use for."""
    return (list(operands) * MAX_OPERANDS)[:MAX_OPERANDS]


def pointer_to(dtype: DType) -> Any:
    """The type of a loop's parameter, with half floats as `load` and `store` take them."""
    return numba.types.CPointer(numba.from_dtype(numeric(np.empty(0, dtype)).dtype))  # type: ignore[no-untyped-call]


@functools.cache
def _caller(loop: Any) -> Callable[..., None]:
    return _LOOP_TYPE(loop.address)


def _compile_loop(scalar: Scalar, dtypes: tuple[DType, ...], dtype: DType) -> Any:
    arity = len(dtypes)

    def loop(out_at: Any, x_at: Any, y_at: Any, z_at: Any, start: int, count: int) -> None:
        out, x, y, z = array_at(out_at, count), array_at(x_at, count), array_at(y_at, count), array_at(z_at, count)
        for i in range(count):
            if arity == 1:
                store(out, i, scalar(load(x, i)))
            elif arity == 2:
                store(out, i, scalar(load(x, i), load(y, i)))
            else:
                store(out, i, scalar(load(x, i), load(y, i), load(z, i)))

    signature = numba.void(*map(pointer_to, (dtype, *padded(dtypes))), numba.intp, numba.intp)
    return c_function(variant(loop, scalar, *dtypes, dtype), signature)
