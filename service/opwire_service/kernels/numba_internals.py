"""All that the CPU's kernels take from numba beyond its documented decorators, each with its reason.

Any release of numba may change these, which is why pyproject.toml bounds its version. Addresses are plain integers.
"""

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
        return super().define_pipelines()  # type: ignore[no-untyped-call]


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


HAS_FLOAT16 = "+f16c" in cpu_target.target_context.codegen().magic_tuple()[2]
"""Whether the next two work. On other processors, LLVM would call a library that numba does not link."""


@_instruction(numba.float32, numba.uint16)
def widen_float16(builder: Any, bits: Any) -> Any:
    """numba has no float16 on the CPU, and the processor's own conversion is twice as fast as arithmetic."""
    return builder.fpext(builder.bitcast(bits, ir.HalfType()), ir.FloatType())


@_instruction(numba.uint16, numba.float32)
def narrow_float16(builder: Any, value: Any) -> Any:
    return builder.bitcast(builder.fptrunc(value, ir.HalfType()), ir.IntType(16))


@_instruction(numba.void, numba.intp)
def prefetch_address(builder: Any, address: Any) -> None:
    """Starts to fetch memory that will soon be needed, which numba has no way to say. No address can fault."""
    flag = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    # For reading, into every level of the cache, as data.
    arguments = [builder.inttoptr(address, cgutils.voidptr_t), flag(0), flag(3), flag(1)]
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)


@_instruction(numba.void, *[numba.intp] * 7)
def call_address(builder: Any, address: Any, *arguments: Any) -> None:
    """Calls a C function of six integers or pointers. numba's own function values cannot be kept in an array."""
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


STACK_BYTES = 1 << 16


@_instruction(numba.intp, numba.uint32)
def stack_memory(builder: Any, unused: Any) -> Any:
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
