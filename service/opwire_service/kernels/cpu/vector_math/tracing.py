"""Python arithmetic that writes LLVM instructions instead of computing.

numba would widen float32 beside a constant and int32 after every operation, and might turn a choice into a branch.
Here a constant takes its partner's type, and each operation is one instruction, which rounds the same in any loop.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from opwire_service.kernels.compiler import INLINE

SINGLE, DOUBLE = ir.FloatType(), ir.DoubleType()
Operand: TypeAlias = "Value | float"


def _operator(on_floats: str, on_integers: str, *, reflected: bool = False) -> Callable[["Value", Operand], "Value"]:
    def emit(self: "Value", other: Operand) -> "Value":
        left, right = (self.like(other), self) if reflected else (self, self.like(other))
        return self.emit(on_floats if self.is_float else on_integers, left.code, right.code)

    return emit


def _comparison(symbol: str) -> Callable[["Value", Operand], "Value"]:
    def emit(self: "Value", other: Operand) -> "Value":
        return self.emit("fcmp_ordered" if self.is_float else "icmp_signed", symbol, self.code, self.like(other).code)

    return emit


class Value:
    """A float, a signed integer or a truth value in the code that is being written. Comparisons with NaN are false."""

    def __init__(self, builder: Any, code: Any) -> None:
        self.builder, self.code = builder, code
        self.is_float = not isinstance(code.type, ir.IntType)
        self.is_double: bool = code.type == DOUBLE

    def emit(self, instruction: str, *operands: Any) -> "Value":
        return Value(self.builder, getattr(self.builder, instruction)(*operands))

    def like(self, other: Operand) -> "Value":
        """A constant in this value's type. Another value stays as it is."""
        return other if isinstance(other, Value) else Value(self.builder, self.code.type(other))

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("fdiv", "sdiv"), _operator("fdiv", "sdiv", reflected=True)
    __and__, __or__, __xor__ = _operator("", "and_"), _operator("", "or_"), _operator("", "xor")
    __lshift__, __rshift__ = _operator("", "shl"), _operator("", "ashr")
    __lt__, __le__, __gt__, __ge__, equals = map(_comparison, ("<", "<=", ">", ">=", "=="))

    def __neg__(self) -> "Value":
        return self.emit("fneg", self.code)

    def __invert__(self) -> "Value":
        return self.emit("not_", self.code)

    def __abs__(self) -> "Value":
        return _call("llvm.fabs", self)

    @property
    def limits(self) -> np.finfo[Any]:
        return np.finfo(np.float64 if self.is_double else np.float32)

    @property
    def bits(self) -> "Value":
        return self.emit("bitcast", self.code, ir.IntType(self.limits.bits))

    def as_float(self) -> "Value":
        """The float that has these bits."""
        return self.emit("bitcast", self.code, DOUBLE if self.code.type.width == 64 else SINGLE)

    def widened(self) -> "Value":
        return self.emit("fpext", self.code, DOUBLE)

    def narrowed(self) -> "Value":
        """From 64 bits to 32."""
        return (
            self.emit("fptrunc", self.code, SINGLE) if self.is_float else self.emit("trunc", self.code, ir.IntType(32))
        )


def _call(name: str, *operands: Operand) -> Value:
    first = next(operand for operand in operands if isinstance(operand, Value))
    kind = first.code.type
    function = first.builder.module.declare_intrinsic(name, [kind], ir.FunctionType(kind, [kind] * len(operands)))
    return first.emit("call", function, [first.like(operand).code for operand in operands])


def fma(x: Operand, y: Operand, z: Operand) -> Value:
    """`x * y + z`, rounded once."""
    return _call("llvm.fma", x, y, z)


def rint(x: Value) -> Value:
    return _call("llvm.rint", x)


def copysign(magnitude: Operand, sign: Value) -> Value:
    return _call("llvm.copysign", magnitude, sign)


def where(condition: Value, if_true: Operand, if_false: Value) -> Value:
    return condition.emit("select", condition.code, if_false.like(if_true).code, if_false.code)


def at_most(x: Value, limit: float) -> Value:
    """NaN stays."""
    return where(x > limit, limit, x)


def at_least(x: Value, limit: float) -> Value:
    """NaN stays."""
    return where(x < limit, limit, x)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """By Horner's rule. The constant term comes first."""
    return functools.reduce(lambda total, term: fma(total, x, term), coefficients[-2::-1], x.like(coefficients[-1]))


def look_up(table: Sequence[float], index: Value) -> Value:
    """`table[index]`, as a float64."""
    module, kind = index.builder.module, ir.ArrayType(DOUBLE, len(table))
    variable = ir.GlobalVariable(module, kind, module.get_unique_name("table"))
    variable.initializer, variable.global_constant, variable.linkage = kind(list(table)), True, "private"
    return index.emit("load", index.builder.gep(variable, [index.like(0).code, index.code], inbounds=True))


def replace_on_cpu(scalar: Callable[..., Any], traced: Callable[..., Value]) -> None:
    """Makes the CPU's compiled code run `traced` where it calls `scalar` on one or two floats of one type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return traced(*(Value(builder, code) for code in arguments)).code

    unary: Any = intrinsic(lambda context, x: (x(x), generate))
    binary: Any = intrinsic(lambda context, x, y: (x(x, y), generate))

    def for_one(x):  # type: ignore[no-untyped-def]  # numba compares the signatures, annotations included.
        return (lambda x: unary(x)) if isinstance(x, numba.types.Float) else None

    def for_two(x, y):  # type: ignore[no-untyped-def]
        return (lambda x, y: binary(x, y)) if isinstance(x, numba.types.Float) and x == y else None

    choose = for_one if len(inspect.signature(scalar).parameters) == 1 else for_two
    overload(scalar, target="cpu", jit_options=INLINE)(choose)
