"""Compiling a much-used stage whole, into one loop that keeps its intermediates in registers.

It is about twice as fast as tiles. But numba never frees code, so only a limited number of stages get this.
"""

import ctypes
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from opwire.values.tensors import ALL, HALVES, DType
from opwire_service.kernels.compiler import c_function, inline
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.maps.functions import Step, pointer_to
from opwire_service.kernels.cpu.maps.stages import Stage
from opwire_service.kernels.cpu.storage import HALF_CONVERSIONS, load, store
from opwire_service.kernels.numba_internals import array_at

MAX_LOOPS = 64


class _Pattern(NamedTuple):
    """A stage without its sizes. Registers are numbered anew: the inputs, and then the steps' results."""

    dtypes: tuple[DType, ...]
    is_scalar: tuple[bool, ...]
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]


class WholeLoop:
    def __init__(self, pattern: _Pattern) -> None:
        dtypes = [*pattern.dtypes, *(step.function.dtype for step in pattern.steps)]
        parameters = [*pattern.dtypes, *(dtypes[register] for register in pattern.outputs)]
        self._strides = [dtype.itemsize for dtype in parameters]
        for register in np.flatnonzero(pattern.is_scalar):
            self._strides[register] = 0
        signature = numba.void(*map(pointer_to, parameters), numba.intp)
        self._compiled = c_function(_python_loop(pattern), signature, cache=False)
        self._call = ctypes.CFUNCTYPE(None, *[ctypes.c_ssize_t] * len(signature.args))(self._compiled.address)

    def run(self, addresses: Sequence[int], part: slice) -> None:
        """`addresses` are those of the stage's inputs and then its outputs."""
        starts = (address + part.start * stride for address, stride in zip(addresses, self._strides, strict=True))
        self._call(*starts, part.stop - part.start)


_loops: dict[_Pattern, Compilation[WholeLoop]] = {}
_lock = threading.Lock()


def if_compiled(stage: Stage) -> WholeLoop | None:
    """For a stage whose inputs are single elements or of full size. It is compiled in the background, given room."""
    numbers = {old: new for new, old in enumerate([*stage.inputs, *(step.target for step in stage.steps)])}
    pattern = _Pattern(
        tuple(stage.layouts[register].dtype for register in stage.inputs),
        tuple(stage.layouts[register].size < math.prod(stage.shape) for register in stage.inputs),
        tuple(Step(function, tuple(numbers[at] for at in reads), numbers[to]) for function, reads, to in stage.steps),
        tuple(numbers[register] for register in stage.outputs),
    )
    with _lock:
        if pattern not in _loops and len(_loops) < MAX_LOOPS:
            _loops[pattern] = Compilation(lambda: WholeLoop(pattern))
    return _loops[pattern].poll() if pattern in _loops else None


def _python_loop(pattern: _Pattern) -> Callable[..., None]:
    """The loop as a Python function. Its text is made of numbers and the fixed words below, and nothing of a request.

    All loads come before all stores, since an output may be an input.
    """
    names: dict[str, Any] = {"array_at": array_at, "load": load, "store": store, "__name__": __name__}
    parameters, before, body = [], [], []
    for register, is_scalar in enumerate(pattern.is_scalar):
        parameters.append(f"in{register}")
        if is_scalar:
            before.append(f"r{register} = load(array_at(in{register}, 1), 0)")
        else:
            body.append(f"r{register} = load(array_at(in{register}, count), i)")
    for function, operands, target in pattern.steps:
        names[f"scalar{target}"], names[f"round{target}"] = function.formula.scalar, _ROUND[function.dtype]
        body.append(f"r{target} = round{target}(scalar{target}({', '.join(f'r{at}' for at in operands)}))")
    for register in pattern.outputs:
        parameters.append(f"out{register}")
        body.append(f"store(array_at(out{register}, count), i, r{register})")
    lines = [*before, "for i in range(count):", *(f"    {line}" for line in body)]
    exec("\n    ".join([f"def loop({', '.join(parameters)}, count):", *lines]), names)
    loop: Callable[..., None] = names["loop"]
    return loop


def _rounding(dtype: DType) -> Any:
    """Gives a number the value that it would have if it were stored in this dtype and loaded again."""
    if dtype not in HALVES:
        return dtype.type
    widen, narrow = HALF_CONVERSIONS[dtype.name]
    return inline(lambda value: widen(narrow(np.float32(value))))


_ROUND = {dtype: _rounding(dtype) for dtype in ALL}
