"""Vectors as values in compiled code, for loops that keep their sums in registers. numba has only scalars and arrays.

A vector is a few of the processor's registers wide. That number is the length of a `unit`, a tuple, since numba
takes a tuple's length as a constant. Arrays are contiguous, and positions count their elements in row-major order.
"""

# mypy: disable-error-code="no-untyped-call, untyped-decorator"

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

from opwire_service.kernels.numba_internals import CPU_FEATURES

intrinsic: Any = _intrinsic

REGISTER_BYTES = 64 if "+avx512f" in CPU_FEATURES else 32 if "+avx" in CPU_FEATURES else 16
REGISTERS = 32 if {"+avx512f", "+neon"} & CPU_FEATURES else 16

_INT32 = ir.IntType(32)
_MAY_FUSE = ["contract"]


class _Vector(numba.types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes, self.is_float = dtype, lanes, isinstance(dtype, numba.types.Float)
        super().__init__(f"Vector({dtype}, {lanes})")

    @classmethod
    def of(cls, dtype: Any, unit: Any) -> "_Vector":
        return cls(dtype, len(unit) * REGISTER_BYTES * 8 // dtype.bitwidth)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def _repeated(builder: Any, scalar: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, count)(ir.Undefined), scalar, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, count)(None))


def _call(builder: Any, name: str, vector: Any, result: Any, *arguments: Any, **options: Any) -> Any:
    """Calls the form for this type of vector of one of LLVM's intrinsics, whose name has {} in its place."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _lanes_used(builder: Any, count: Any, vector: Any) -> Any:
    return builder.select(builder.icmp_signed("<", count, count.type(vector.count)), count, count.type(vector.count))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """For arguments that start with an array, a position and a count."""
    array, (at, count) = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1:3]
    if context.enable_boundscheck:
        last = builder.sub(_lanes_used(builder, count, vector), count.type(1))
        for position in (at, builder.add(at, last)):
            with builder.if_then(builder.icmp_signed("<", position, position.type(0))):
                cgutils.do_boundscheck(context, builder, array.nitems, array.nitems)
            cgutils.do_boundscheck(context, builder, position, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def _is_whole(builder: Any, count: Any, vector: Any) -> Any:
    """Whole vectors go without a mask, which is slow on some processors, and several times so out of the cache."""
    return builder.icmp_signed(">=", count, count.type(vector.count))


def _mask(builder: Any, count: Any, vector: Any) -> Any:
    positions = ir.VectorType(_INT32, vector.count)(list(range(vector.count)))
    used = builder.trunc(_lanes_used(builder, count, vector), _INT32)
    return builder.icmp_signed("<", positions, _repeated(builder, used, vector.count))


@intrinsic
def lanes(typing_context: Any, array: Any, unit: Any) -> Any:
    """How many of the array's elements a vector holds."""
    return numba.intp(array, unit), lambda *_: cgutils.intp_t(_Vector.of(array.dtype, unit).lanes)


@intrinsic
def broadcast(typing_context: Any, number: Any, like: Any) -> Any:
    """The number in every lane of a vector like the given one."""
    return like(like.dtype, like), lambda _, builder, __, arguments: _repeated(builder, arguments[0], like.lanes)


@intrinsic
def zeros(typing_context: Any, array: Any, unit: Any) -> Any:
    vector = _Vector.of(array.dtype, unit)
    return vector(array, unit), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic
def load(typing_context: Any, array: Any, at: Any, count: Any, like: Any) -> Any:
    """The elements from `at` on, but no more than `count`, which is positive. Any other lanes are 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, count = arguments[3].type, arguments[2]
        address, loaded = _address(context, builder, signature, arguments, vector), cgutils.alloca_once(builder, vector)
        with builder.if_else(_is_whole(builder, count, vector), likely=True) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=1), loaded)
            with part:
                operands = address, _INT32(1), _mask(builder, count, vector), vector(None)
                builder.store(_call(builder, "llvm.masked.load.{}.p0", vector, vector, *operands), loaded)
        return builder.load(loaded)

    return like(array, numba.intp, numba.intp, like), generate


@intrinsic
def store(typing_context: Any, array: Any, at: Any, count: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        count, value = arguments[2:]
        address = _address(context, builder, signature, arguments, value.type)
        with builder.if_else(_is_whole(builder, count, value.type), likely=True) as (whole, part):
            with whole:
                builder.store(value, address, align=1)
            with part:
                operands = value, address, _INT32(1), _mask(builder, count, value.type)
                _call(builder, "llvm.masked.store.{}.p0", value.type, ir.VoidType(), *operands)

    return numba.void(array, numba.intp, numba.intp, value), generate


@intrinsic
def add(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments) if a.is_float else builder.add(*arguments)

    return a(a, a), generate


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, total: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if a.is_float:
            return builder.fadd(builder.fmul(*arguments[:2], flags=_MAY_FUSE), arguments[2], flags=_MAY_FUSE)
        return builder.add(builder.mul(*arguments[:2]), arguments[2])

    return a(a, a, a), generate


@intrinsic
def divide(typing_context: Any, a: Any, b: Any) -> Any:
    """For floats."""
    return a(a, a), lambda _, builder, __, arguments: builder.fdiv(*arguments)


@intrinsic
def maximum(typing_context: Any, a: Any, b: Any) -> Any:
    """NaN in `b` is skipped."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old, new = arguments
        integers = builder.icmp_unsigned if a.is_float or not a.dtype.signed else builder.icmp_signed
        return builder.select((builder.fcmp_ordered if a.is_float else integers)(">", new, old), new, old)

    return a(a, a), generate


@intrinsic
def total(typing_context: Any, a: Any) -> Any:
    """The sum of the lanes, which are floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        operands = vector.element(0), arguments[0]
        return _call(builder, "llvm.vector.reduce.fadd.{}", vector, vector.element, *operands, fastmath=["reassoc"])

    return a.dtype(a), generate
