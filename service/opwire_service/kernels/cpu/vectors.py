"""Instructions that sparse products and sums need and numba does not emit."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import INLINE
from opwire_service.kernels.cpu.storage import unsigned


def add_scaled(out: Array, at: int, scale: Any, dense: Array, row: int, unit: Any) -> None:
    """`out[at] += scale * dense[row]`, for flat arrays of rows as long as `unit`. For compiled code only."""
    raise NotImplementedError


@overload(add_scaled, jit_options=INLINE)
def _add_scaled(out, at, scale, dense, row, unit):  # type: ignore[no-untyped-def]
    # numba unrolls a loop of constant length, but does not put the pieces back together as a vector.
    if isinstance(unit, numba.types.UniTuple) and len(unit) > 1 and isinstance(out.dtype, numba.types.Float):
        return lambda out, at, scale, dense, row, unit: _as_vector(out, at, scale, dense, row, unit)

    def as_loop(out, at, scale, dense, row, unit):  # type: ignore[no-untyped-def]
        for column in range(len(unit)):
            out[unsigned(at * len(unit) + column)] += scale * dense[unsigned(row * len(unit) + column)]

    return as_loop


def _vector_step(typing_context: Any, out: Any, at: Any, scale: Any, dense: Any, row: Any, unit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_data_type(out.dtype), len(unit))

        def address(array: int, position: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            first = builder.mul(arguments[position], arguments[position].type(len(unit)))
            return builder.bitcast(builder.gep(data, [first]), vector.as_pointer())

        lane = builder.insert_element(vector(ir.Undefined), arguments[2], ir.IntType(32)(0))
        scales = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), len(unit))(None))
        product = builder.fmul(scales, builder.load(address(3, 4), align=1), flags=["contract"])
        total = builder.fadd(builder.load(target := address(0, 1), align=1), product, flags=["contract"])
        builder.store(total, target, align=1)

    return numba.void(out, numba.intp, out.dtype, dense, numba.intp, unit), generate


_as_vector: Any = intrinsic(_vector_step)


def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data, flag = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        # For reading, into every level of the cache, as data.
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind),
            [address, flag(0), flag(3), flag(1)],
        )

    return numba.void(array, numba.intp), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, position)` starts to fetch an element that will soon be needed. No position can fault."""


def _unlikely(typing_context: Any, condition: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t, cgutils.bool_t])
        expect = builder.module.declare_intrinsic("llvm.expect.i1", fnty=kind)
        return builder.call(expect, [arguments[0], cgutils.false_bit])

    return numba.boolean(numba.boolean), generate


unlikely: Any = intrinsic(_unlikely)
"""`if unlikely(condition)` keeps a rare branch from taking the registers of the loop around it."""
