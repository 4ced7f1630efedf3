"""All that the CPU's kernels take from numba beyond its documented decorators, each with its reason.

Any release of numba may change these, which is why pyproject.toml bounds its version. Addresses are plain integers.
"""

# mypy: disable-error-code="no-untyped-call"

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

NO_ALLOCATION = {"_nrt": False}
"""Without numba's runtime, a kernel cannot allocate behind the budget's back, and it compiles faster."""

trailing_zeros: Any = numbers.trailing_zeros
"""One instruction finds the next set bit of a mask, where a loop would test each."""


def set_cache_folder(folder: str) -> None:
    """numba reads NUMBA_CACHE_DIR on import, and has no call to change it."""
    numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]


class AssumeNoOverlap(Compiler):
    """No option sets `noalias`. Without it, a loop whose output is also an input is not vectorised."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


def _instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turns `emit(builder, *arguments)`, which writes LLVM instructions, into a function for compiled code."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def declare(typing_context: Any, *types: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
                return emit(builder, *cgutils.unpack_tuple(builder, arguments[0]))

            # numba passes the arguments of a variadic function as one tuple.
            return result(numba.types.StarArgTuple.from_types(parameters)), generate

        return intrinsic(declare)

    return decorate


CPU_FEATURES = frozenset(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
HAS_FLOAT16 = "+f16c" in CPU_FEATURES
"""Whether the next two work. On other processors, LLVM would call a library that numba does not link."""


@_instruction(numba.float32, numba.uint16)
def widen_float16(builder: Any, bits: Any) -> Any:
    """numba has no float16 on the CPU, and the processor's own conversion is twice as fast as arithmetic."""
    return builder.fpext(builder.bitcast(bits, ir.HalfType()), ir.FloatType())


@_instruction(numba.uint16, numba.float32)
def narrow_float16(builder: Any, value: Any) -> Any:
    return builder.bitcast(builder.fptrunc(value, ir.HalfType()), ir.IntType(16))


@_instruction(numba.boolean, numba.boolean)
def unlikely(builder: Any, condition: Any) -> Any:
    """`if unlikely(condition)` keeps a rare branch from taking the registers of the loop around it."""
    kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t, cgutils.bool_t])
    return builder.call(builder.module.declare_intrinsic("llvm.expect.i1", fnty=kind), [condition, cgutils.false_bit])


@_instruction(numba.void, *[numba.intp] * 7)
def call_address(builder: Any, address: Any, *arguments: Any) -> None:
    """Calls a C function of six integers or pointers. numba's own function values cannot be kept in an array."""
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


@_instruction(numba.float64, *[numba.float64] * 3)
def fused_multiply_add(builder: Any, x: Any, y: Any, z: Any) -> Any:
    """`x * y + z`, rounded once."""
    return builder.fma(x, y, z)


@_instruction(numba.intp, numba.intp, numba.intp, numba.intp, numba.float64)
def c_format_double(builder: Any, address: Any, room: Any, template: Any, number: Any) -> Any:
    """The C library's `snprintf`. numba can neither format a float nor call a variadic function."""
    kind = ir.FunctionType(cgutils.int32_t, [cgutils.voidptr_t, room.type, cgutils.voidptr_t], var_arg=True)
    out, text = (builder.inttoptr(integer, cgutils.voidptr_t) for integer in (address, template))
    length = builder.call(cgutils.get_or_insert_function(builder.module, kind, "snprintf"), [out, room, text, number])
    return builder.sext(length, cgutils.intp_t)


def _c_parser(name: str, number: Any, llvm_number: Any) -> Any:
    """From the address of a C string to the float that it starts with, and that float's length in bytes."""

    @_instruction(numba.types.Tuple([number, numba.intp]), numba.intp)
    def parse(builder: Any, address: Any) -> Any:
        text, end = builder.inttoptr(address, cgutils.voidptr_t), cgutils.alloca_once(builder, cgutils.voidptr_t)
        kind = ir.FunctionType(llvm_number, [text.type, end.type])
        value = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [text, end])
        length = builder.sub(builder.ptrtoint(builder.load(end), address.type), address)
        return cgutils.make_anonymous_struct(builder, [value, length])

    return parse


c_parse_float = _c_parser("strtof", numba.float32, ir.FloatType())
c_parse_double = _c_parser("strtod", numba.float64, ir.DoubleType())


def _word_pointer(context: Any, builder: Any, array_type: Any, arguments: Any, word: Any) -> Any:
    first = context.make_array(array_type)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(first, [arguments[1]]), context.get_data_type(word).as_pointer())


def _load_unaligned(typing_context: Any, data: Any, position: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_word_pointer(context, builder, data, arguments, word.dtype), align=1)

    return word.dtype(data, numba.intp, word), generate


def _store_unaligned(typing_context: Any, data: Any, position: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _word_pointer(context, builder, data, arguments, word), align=1)

    return numba.void(data, numba.intp, word), generate


load_unaligned: Any = intrinsic(_load_unaligned)
"""`load_unaligned(bytes, position, np.uint64)`. A view would reach only every eighth position."""
store_unaligned: Any = intrinsic(_store_unaligned)
"""`store_unaligned(bytes, position, word)`."""


STACK_BYTES = 1 << 16


@_instruction(numba.intp)
def stack_memory(builder: Any) -> Any:
    """The address of STACK_BYTES, aligned to a cache line, until the caller returns. numba has only the heap."""
    memory = cgutils.alloca_once(builder, ir.IntType(8), size=STACK_BYTES)
    memory.align = 64
    return builder.ptrtoint(memory, cgutils.intp_t)


def _array_at(typing_context: Any, pointer: Any, count: Any) -> Any:
    array_type = numba.types.Array(pointer.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        itemsize = context.get_abi_sizeof(context.get_data_type(pointer.dtype))
        data = builder.bitcast(arguments[0], array.data.type)
        shape, strides = [arguments[1]], [cgutils.intp_t(itemsize)]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
        return array._getvalue()

    return array_type(pointer, numba.intp), generate


array_at: Any = intrinsic(_array_at)
"""`array_at(pointer, count)` is `numba.carray`, which does not compile without numba's runtime."""


def _stack_array(typing_context: Any, dtype: Any, nbytes: Any) -> Any:
    if not isinstance(nbytes, numba.types.IntegerLiteral):
        return None
    result, make_array = _array_at(typing_context, numba.types.CPointer(dtype.dtype), nbytes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, ir.IntType(8), size=nbytes.literal_value)
        memory.align = 64
        length = cgutils.intp_t(nbytes.literal_value * 8 // dtype.dtype.bitwidth)
        return make_array(context, builder, result, [memory, length])

    return result.return_type(dtype, nbytes), generate


stack_array: Any = intrinsic(prefer_literal=True)(_stack_array)
"""`stack_array(dtype, nbytes)` is `stack_memory` as an array, of a constant size."""


def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data, flag = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        for_reading, into_every_level, as_data = flag(0), flag(3), flag(1)
        instruction = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(instruction, [address, for_reading, into_every_level, as_data])

    return numba.void(array, numba.intp), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, position)` starts to fetch an element, which numba has no way to say. No position can fault."""


def _add_scaled_vector(typing_context: Any, out: Any, at: Any, scale: Any, dense: Any, row: Any, unit: Any) -> Any:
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


add_scaled_vector: Any = intrinsic(_add_scaled_vector)
"""`vectors.add_scaled` on floats. numba unrolls a loop of constant length, but does not make a vector of it."""


ADD, MAX, MIN, REPLACE = range(4)


def _combine_vectors(
    typing_context: Any, how: Any, out: Any, to: Any, source: Any, start: Any, count: Any, unit: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_data_type(out.dtype), len(unit))

        def address(array: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.bitcast(builder.gep(data, [arguments[array + 1]]), vector.as_pointer())

        lanes = ir.VectorType(ir.IntType(32), len(unit))
        limit = builder.insert_element(
            lanes(ir.Undefined), builder.trunc(arguments[5], lanes.element), lanes.element(0)
        )
        mask = builder.icmp_signed(
            "<", lanes(list(range(len(unit)))), builder.shuffle_vector(limit, limit, lanes(None))
        )
        kind = ir.FunctionType(vector, [vector.as_pointer(), lanes.element, mask.type, vector])
        name = f"llvm.masked.load.v{len(unit)}{vector.element.intrinsic_name}.p0"
        target = address(1)
        old = builder.load(target, align=1)
        masked_load = cgutils.get_or_insert_function(builder.module, kind, name)
        new = builder.call(masked_load, [address(3), lanes.element(1), mask, vector(None)])
        is_float = isinstance(out.dtype, numba.types.Float)

        def extremum(order: str) -> Any:
            if is_float:
                keep = builder.or_(builder.fcmp_ordered(order, old, new), builder.fcmp_unordered("!=", old, old))
            else:
                keep = (builder.icmp_signed if out.dtype.signed else builder.icmp_unsigned)(order, old, new)
            return builder.select(keep, old, new)

        total, chosen = (builder.fadd if is_float else builder.add)(old, new), new
        for code, value in {ADD: total, MAX: extremum(">"), MIN: extremum("<")}.items():
            chosen = builder.select(builder.icmp_signed("==", arguments[0], cgutils.intp_t(code)), value, chosen)
        builder.store(builder.select(mask, chosen, old), target, align=1)

    return numba.void(numba.intp, out, numba.intp, source, numba.intp, numba.intp, unit), generate


combine_vectors: Any = intrinsic(_combine_vectors)
"""Combines `min(count, len(unit))` elements of `source`, from `start`, into `out` at `to`, as one vector.

It reads no more of `source` than that, but `out` must have room for the whole vector. NaN wins.
"""


def _float_extremum(name: str, *assumptions: str) -> Any:
    def declare(typing_context: Any, x: Any, y: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kind = arguments[0].type
            instruction = builder.module.declare_intrinsic(name, [kind], ir.FunctionType(kind, [kind, kind]))
            return builder.call(instruction, arguments, fastmath=["nsz", *assumptions])

        return x(x, x), generate

    return intrinsic(declare)


float_maximum, float_minimum = _float_extremum("llvm.maximum"), _float_extremum("llvm.minimum")
"""NaN wins. LLVM vectorises a running result of these, but not one of the comparisons that numba would write."""
number_maximum, number_minimum = _float_extremum("llvm.maxnum", "nnan"), _float_extremum("llvm.minnum", "nnan")
"""The same in a single instruction, where neither operand can be NaN."""

MASK_BITS = 32


def _compare_vector(typing_context: Any, array: Any, start: Any, bound: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), MASK_BITS)
        data = context.make_array(array)(context, builder, arguments[0]).data
        values = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer()), align=1)
        lane = builder.insert_element(vector(ir.Undefined), arguments[2], ir.IntType(32)(0))
        bounds = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), MASK_BITS)(None))
        if isinstance(array.dtype, numba.types.Float):
            compare = builder.fcmp_ordered
        else:
            compare = builder.icmp_signed if array.dtype.signed else builder.icmp_unsigned
        masks = [builder.bitcast(compare(order, values, bounds), ir.IntType(MASK_BITS)) for order in "<>"]
        return context.make_tuple(builder, signature.return_type, [builder.zext(m, cgutils.intp_t) for m in masks])

    return numba.types.UniTuple(numba.intp, 2)(array, numba.intp, array.dtype), generate


compare_vector: Any = intrinsic(_compare_vector)
"""Which of MASK_BITS elements from `start` are below `bound`, and which above, as two masks. No loop compiles to it."""
