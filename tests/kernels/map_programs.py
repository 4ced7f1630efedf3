"""Builds and checks programs for the CPU's map."""

import math
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from opwire.ops import elementwise as ops
from opwire.ops.activations import LeakyRelu
from opwire.values.tensors import (
    BOOL,
    part_dtype,
)
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.maps import apply, loop, prepare_map, whole
from opwire_service.kernels.elementwise_ops import DEFINITIONS, result_dtype
from opwire_service.kernels.maps import Instruction, MapProgram, is_fusable

# Each op's number of inputs and the dtypes of its last.
SIGNATURES = {
    op: (len(op.inputs), [*op.inputs.values()][-1].dtypes) for op in (*DEFINITIONS, ops.Cast) if not op.is_plugin
}


def fusable_ops(dtype):
    """Those that take the dtype, but for Cast, each with its operands' registers: 0 is a mask, and 1 to 3 are not."""
    for op, (arity, dtypes) in SIGNATURES.items():
        if op is not ops.Cast and dtype in dtypes and is_fusable(op, [dtype], {}):
            yield op, (0, 1, 2) if op is ops.SelectV2 else range(1, arity + 1)


class Work:
    """A workspace whose memory starts out dirty, and that records what it was asked for."""

    def __init__(self, threads=3):
        self.threads = threads
        self.live = self.peak = self.allocations = self.items = 0

    def empty(self, shape, dtype):
        memory = np.full(math.prod(shape) * dtype.itemsize, 0xA5, np.uint8)
        self.live += memory.nbytes
        self.peak, self.allocations = max(self.peak, self.live), self.allocations + 1
        weakref.finalize(memory, self._refund, memory.nbytes)
        return memory.view(dtype).reshape(shape)

    def _refund(self, nbytes):
        self.live -= nbytes

    def check_cancelled(self):
        pass

    def each(self, task, items):
        self.items += len(items)
        with ThreadPoolExecutor(self.threads, initializer=np.seterr, initargs=("ignore",)) as pool:
            return list(pool.map(task, items))

    def split(self, task, count, cost):
        return self.each(task, [slice(0, count // 2), slice(count // 2, count)])


class Builder:
    """Builds a program, and works out each register's value op by op, in slices that are too small to be fused."""

    def __init__(self, *inputs):
        self.inputs, self.values, self.instructions = inputs, list(inputs), []

    def add(self, op, *registers, **attrs):
        attrs = {"alpha": 0.3} if op is LeakyRelu else attrs
        operands = [self.values[register] for register in registers]
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        value = np.empty(shape, result_dtype(op, operands[-1].dtype, attrs))
        flat = [np.broadcast_to(operand, shape).flatten() for operand in operands]
        for start in range(0, value.size, 255):
            part = slice(start, start + 255)
            value.reshape(-1)[part] = apply(Work(), op, *(operand[part] for operand in flat), attrs=attrs)
        self.instructions.append(Instruction(op, attrs, registers, value.dtype, shape))
        self.values.append(value)
        return len(self.values) - 1

    def prepare(self, outputs, overwritable=()):
        dtypes, shapes = zip(*((array.dtype, array.shape) for array in self.inputs), strict=True)
        return prepare_map(
            MapProgram(dtypes, shapes, tuple(self.instructions), tuple(outputs), frozenset(overwritable))
        )

    def check(self, outputs, overwritable=(), *, also_whole=False):
        """With NumPy alone, then in tiles, and if asked, compiled whole."""
        prepared = self.prepare(outputs, overwritable)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Compilation, "poll", lambda self: None)
            self._check_run(prepared, outputs, overwritable)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Compilation, "poll", Compilation.wait)
            self._check_run(prepared, outputs, overwritable)
            if also_whole:
                patch.setattr(loop, "WORTH_COMPILING_WHOLE", 0)
                patch.setattr(whole, "_loops", {})
                self._check_run(prepared, outputs, overwritable)

    def _check_run(self, prepared, outputs, overwritable):
        inputs = [array.copy() for array in self.inputs]
        results = prepared.run(Work(), *inputs)
        borrowed = [register for register in range(len(inputs)) if register not in overwritable]
        for position, (register, result) in enumerate(zip(outputs, results, strict=True)):
            assert_same_bits(result, self.values[register])
            others = [*results[:position], *(inputs[register] for register in borrowed)]
            assert not any(result is other or np.shares_memory(result, other) for other in others)
        for register in borrowed:
            assert inputs[register].tobytes() == self.inputs[register].tobytes()


def assert_same_bits(actual, expected):
    assert type(actual) is np.ndarray and actual.flags.c_contiguous
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    actual, expected = (array.reshape(-1).view(part_dtype(array.dtype)) for array in (actual, expected))
    word = f"u{actual.itemsize}"
    differs = (actual.view(word) != expected.view(word)) & ~((actual != actual) & (expected != expected))
    assert not differs.any(), (differs.argmax(), actual[differs][:5], expected[differs][:5])


def sample(rng, dtype, shape):
    """A mix of arbitrary bits, ordinary numbers and special values."""
    if dtype == BOOL:
        return np.asarray(rng.random(shape) < 0.5)
    part = part_dtype(dtype)
    count = math.prod(shape) * dtype.itemsize // part.itemsize
    special = [0, 1, -1, 2] if part.kind in "iu" else [0.0, -0.0, 1, -1, math.inf, -math.inf, math.nan]
    arbitrary = np.frombuffer(rng.bytes(count * part.itemsize), part).copy()
    for other in (rng.normal(0, 20, count), rng.choice(special, count)):
        chosen = rng.random(count) < 0.4
        arbitrary[chosen] = other.astype(part)[chosen]
    return arbitrary.view(dtype).reshape(shape)
