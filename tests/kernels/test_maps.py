"""The CPU's map gives the same bits however it runs, and keeps its promises about buffers, waiting and memory."""

import math
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwire.errors import InvalidArgumentError
from opwire.ops import elementwise as ops
from opwire.ops.activations import Relu, Sigmoid
from opwire.values.tensors import (
    ALL,
    BFLOAT16,
    BOOL,
    COMPLEX,
    COMPLEX64,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INT32,
    SIGNED,
)
from opwire_service.kernels.cpu import casting
from opwire_service.kernels.cpu.background import Compilation, finish_compiling
from opwire_service.kernels.cpu.maps import apply, loop, prepare_map, whole
from opwire_service.kernels.cpu.maps.functions import typed_function
from opwire_service.kernels.elementwise_ops import DEFINITIONS
from opwire_service.kernels.maps import Instruction, MapProgram, is_fusable

# Each op's number of inputs and the dtypes of its last.
from tests.kernels.map_programs import SIGNATURES, Builder, Work, assert_same_bits, fusable_ops, sample


@pytest.fixture(autouse=True)
def _no_float_warnings():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dtype", ALL, ids=str)
def test_each_op_gives_the_same_bits_small_or_large_and_compiled_or_not(rng, dtype):
    builder = Builder(sample(rng, BOOL, (4099,)), *(sample(rng, dtype, (4099,)) for _ in range(3)))
    for op, registers in fusable_ops(dtype):
        result = builder.add(op, *registers)
        builder.check([result])
        builder.check([result, result])  # The copy makes it more than one ufunc, and so it is compiled.
    for target in ALL:
        if is_fusable(ops.Cast, [dtype], {"DstT": target}):
            builder.check([builder.add(ops.Cast, 1, DstT=target)])


@pytest.mark.parametrize("dtype", [BOOL, SIGNED[0], np.dtype("uint64"), *FLOATS, COMPLEX64], ids=str)
def test_a_stage_compiled_whole_rounds_and_wraps_after_every_op(rng, dtype):
    shapes = (4099,), (4099,), ()
    builder = Builder(sample(rng, BOOL, (4099,)), *(sample(rng, dtype, shape) for shape in shapes))
    outputs, second = [], ops.LogicalAnd if dtype == BOOL else ops.Sub
    for op, registers in fusable_ops(dtype):
        if not DEFINITIONS[op].formula(dtype).numpy_only:
            result = builder.add(op, *registers)
            outputs.append(builder.add(second, result, 2) if builder.values[result].dtype == dtype else result)
    if dtype != BFLOAT16:
        outputs.append(builder.add(ops.Cast, builder.add(ops.Cast, 1, DstT=BFLOAT16), DstT=FLOAT64))
    builder.check(outputs, overwritable=[2], also_whole=True)


@given(st.data())
def test_a_random_program_gives_the_same_bits_as_its_ops(data):
    rng = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    full = data.draw(st.sampled_from([(), (7,), (3, 0, 5), (5000,), (900, 7), (3, 2100), (6, 5, 40, 4), (2, 2, 1100)]))
    dtypes = data.draw(st.lists(st.sampled_from(ALL), min_size=1, max_size=2))

    def shape():
        return tuple(size if rng.random() < 0.7 else 1 for size in full)[rng.choice([0, 0, 0, 1, len(full)]) :]

    builder = Builder(*(sample(rng, dtype, shape()) for dtype in [BOOL, *dtypes * 3]))

    def pick(dtype, shapes=None):
        fitting = [at for at, v in enumerate(builder.values) if v.dtype == dtype and (not shapes or v.shape in shapes)]
        return int(rng.choice(fitting))

    for _ in range(rng.choice([1, 3, 10, 80])):
        dtype = rng.choice([BOOL, *dtypes * 3])
        op = rng.choice([op for op, (_, accepted) in SIGNATURES.items() if dtype in accepted])
        attrs = {"DstT": rng.choice([BOOL, *dtypes])} if op is ops.Cast else {}
        first = pick(BOOL if op is ops.SelectV2 else dtype)
        shapes = [(), builder.values[first].shape] if op is ops.ClipByValue else None
        operands = [first, *(pick(dtype, shapes) for _ in range(SIGNATURES[op][0] - 1))]
        if is_fusable(op, [builder.values[at].dtype for at in operands], attrs):
            builder.add(op, *operands, **attrs)

    last = len(builder.values) - 1
    outputs = [last, *data.draw(st.lists(st.integers(0, last), max_size=4))]
    builder.check(outputs, data.draw(st.sets(st.integers(0, len(builder.inputs) - 1))), also_whole=last < 20)


@pytest.mark.parametrize(
    "shapes",
    [
        [(200_001, 3), (3,)],
        [(200_001, 3), (200_001, 1)],
        [(601, 1), (1, 1009)],
        [(50, 7, 30, 11), (7, 1, 11)],
        [(50, 1, 30, 1), (1, 70, 1, 3)],
        [(3, 200_001), (200_001,)],
        [(5, 9, 5001), (5001,)],
        [(5, 9, 1), (1, 5001)],
        [(5, 9, 5001), (9, 1)],
        [(1, 600_001), ()],
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT16, COMPLEX[1], SIGNED[0]], ids=str)
def test_broadcasting_over_threads_agrees_with_numpy(rng, monkeypatch, shapes, dtype):
    x, y = (sample(rng, dtype, shape) for shape in shapes)
    for poll in (lambda self: None, Compilation.wait):
        monkeypatch.setattr(Compilation, "poll", poll)
        assert_same_bits(apply(Work(), ops.Sub, x, y), x - y)


def test_an_overwritable_input_is_reused_only_after_its_last_read(rng):
    builder = Builder(sample(rng, FLOAT32, (5000,)))
    early = builder.add(ops.Neg, 0)
    late = builder.add(ops.Mul, early, 0)
    builder.check([early, late], overwritable=[0])
    x, work = builder.inputs[0].copy(), Work()
    results = builder.prepare([early, late], [0]).run(work, x)
    assert np.shares_memory(results[1], x) and work.allocations == 1


def test_apply_works_in_place_at_any_size():
    for size in (3, 5000):
        x = np.arange(size, dtype=FLOAT32)
        assert apply(Work(), ops.Sub, np.ones_like(x), x, out=x) is x
        assert (x == 1 - np.arange(size)).all()


def test_a_long_program_frees_what_is_dead():
    """Each step adds a fresh row to the matrix, so neither the rows nor the sums may pile up."""
    shapes, instructions, total, row = ((2, 2048), (2048,)), [], 0, 1
    for at in range(2, 10_002, 2):
        instructions.append(Instruction(ops.Abs, {}, (row,), FLOAT32, shapes[1]))
        instructions.append(Instruction(ops.AddV2, {}, (total, at), FLOAT32, shapes[0]))
        row, total = at, at + 1
    work, prepared = Work(), prepare_map(MapProgram((FLOAT32, FLOAT32), shapes, tuple(instructions), (total,)))
    (result,) = prepared.run(work, np.zeros(shapes[0], FLOAT32), np.ones(shapes[1], FLOAT32))
    assert (result == 5000).all()
    assert work.peak < 20 * result.nbytes
    assert not prepared.is_instant


def test_one_thread_too_takes_long_work_in_several_items():
    work = Work(threads=1)
    apply(work, ops.Rsqrt, np.ones(1 << 22, COMPLEX64))
    assert work.items > 2


def test_a_long_program_of_brief_stages_can_be_cancelled():
    class CancelledLater(Work):
        def check_cancelled(self):
            if self.allocations:
                raise InterruptedError

    instructions = tuple(Instruction(ops.Neg, {}, (at,), FLOAT32, (2000,)) for at in range(1000))
    prepared = prepare_map(MapProgram((FLOAT32,), ((2000,),), instructions, (1000,)))
    with pytest.raises(InterruptedError):
        prepared.run(CancelledLater(), np.ones(2000, FLOAT32))


def test_new_programs_and_shapes_compile_nothing_new(rng):
    def run_one(length, size):
        builder = Builder(np.ones(size, FLOAT32), np.ones((), FLOAT32))
        for op in [ops.AddV2, ops.Mul, *rng.choice([ops.AddV2, ops.Mul], length)]:
            result = builder.add(op, len(builder.values) - 1, rng.integers(2))
        builder.check([result])

    run_one(1, 2000)
    functions = typed_function.cache_info().currsize
    for length in range(2, 12):
        run_one(length, 2000 + length)
    assert typed_function.cache_info().currsize == functions


def test_only_so_many_stages_are_compiled_whole(monkeypatch):
    monkeypatch.setattr(Compilation, "poll", Compilation.wait)
    monkeypatch.setattr(loop, "WORTH_COMPILING_WHOLE", 0)
    monkeypatch.setattr(whole, "MAX_LOOPS", 2)
    monkeypatch.setattr(whole, "_loops", {})
    for length, size, compiled in [(2, 2000, 1), (2, 3000, 1), (3, 2000, 2), (4, 2000, 2)]:
        builder = Builder(np.ones(size, FLOAT32))
        for register in range(length):
            builder.add(ops.AddV2, register, 0)
        assert (builder.prepare([length]).run(Work(), *builder.inputs)[0] == length + 1).all()
        assert len(whole._loops) == compiled


def test_numpy_serves_while_the_compiler_is_busy():
    typed_function.cache_clear()
    release = threading.Event()
    Compilation(lambda: release.wait(30)).poll()
    x = np.arange(5000, dtype=FLOAT32)
    builder = Builder(x)
    prepared = builder.prepare([builder.add(ops.Abs, builder.add(ops.Neg, 0))])
    try:
        assert_same_bits(prepared.run(Work(), x)[0], x)
        assert all(function.loop.result is None for function in prepared._functions)
    finally:
        release.set()
    finish_compiling()
    assert all(function.loop.result for function in prepared._functions)
    assert_same_bits(prepared.run(Work(), x)[0], x)


@pytest.mark.parametrize(("size", "is_instant"), [(16, True), (1 << 22, False)])
def test_only_a_small_map_is_instant(size, is_instant):
    clip = Instruction(ops.ClipByValue, {}, (0, 1, 2), FLOAT32, (size,))
    assert prepare_map(MapProgram((FLOAT32,) * 3, ((size,), (), ()), (clip,), (3,))).is_instant is is_instant


@pytest.mark.parametrize(
    ("op", "dtype", "attrs", "expected"),
    [
        (ops.AddV2, COMPLEX64, {}, True),
        (ops.Equal, INT32, {"incompatible_shape_error": True}, True),
        (ops.Equal, INT32, {"incompatible_shape_error": False}, False),
        (ops.Equal, np.dtype(object), {}, False),
        (ops.FloorMod, FLOAT32, {}, True),
        (ops.FloorMod, INT32, {}, False),
        (ops.Cast, INT32, {"DstT": SIGNED[0], "Truncate": True}, True),
        (ops.Cast, FLOAT32, {"DstT": INT32}, False),
        (ops.Cast, FLOAT32, {"DstT": FLOAT64, "Truncate": True}, True),
        (ops.Cast, FLOAT32, {"DstT": BFLOAT16, "Truncate": True}, False),
    ],
)
def test_only_ops_that_cannot_fail_are_fusable(op, dtype, attrs, expected):
    assert is_fusable(op, [dtype], attrs) is expected


@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT64, COMPLEX64], ids=str)
@pytest.mark.parametrize("poll", [lambda self: None, Compilation.wait], ids=["numpy", "compiled"])
def test_a_cast_to_integers_names_the_first_misfit(monkeypatch, dtype, poll):
    monkeypatch.setattr(Compilation, "poll", poll)
    x = np.full(300_000, -2.5, dtype)
    assert (casting.cast(Work(), x, INT32) == -2).all()
    x[[70_001, 70_005, 200_000]] = math.nan
    with pytest.raises(InvalidArgumentError, match=r"x\[70001\]"):
        casting.cast(Work(), x, INT32)


@pytest.mark.parametrize("shape", [(), (5,), (3, 2000)], ids=str)
def test_a_map_without_a_numpy_form_is_instant_once_it_is_compiled(shape):
    typed_function.cache_clear()
    instruction = Instruction(Sigmoid, {}, (0,), FLOAT32, shape)
    prepared = prepare_map(MapProgram((FLOAT32,), (shape,), (instruction,), (1,)))
    assert not prepared.is_instant
    for _ in range(2):
        assert_same_bits(prepared.run(Work(), np.zeros(shape, FLOAT32))[0], np.full(shape, 0.5, FLOAT32))
        finish_compiling()
    assert prepared.is_instant


def test_an_op_takes_no_complex_numbers_unless_it_says_how():
    assert not is_fusable(Relu, [COMPLEX64], {})
    with pytest.raises(InvalidArgumentError, match="no kernel for complex64"):
        apply(Work(), Relu, np.ones(2, COMPLEX64))
