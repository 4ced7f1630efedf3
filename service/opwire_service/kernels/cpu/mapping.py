"""The one element-wise driver: broadcasting, threads and reuse of inputs, around a NumPy ufunc or a compiled rule."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwire.values.tensors import HALVES, Array, DType, Shape, blocks, part_dtype
from opwire_service.kernels.compiler import inline, jit_independent, variant
from opwire_service.kernels.cpu.storage import load, numeric, store
from opwire_service.kernels.workspace import Workspace

_TILE = 1024
"""A scalar operand is repeated this often, which fits the first-level cache and spares a loop for each mix of them."""
_BLOCK_BYTES = 1 << 19
_SHORT_ROW, _LONG_ROW = 64, 16384


class Elementwise:
    """A rule for one element, and the ufunc that does the same at memory speed, if there is one."""

    def __init__(self, rule: Callable[..., Any], ufunc: Any = None, *, for_complex: Any = None) -> None:
        """With neither `ufunc` nor `for_complex`, the rule takes a complex number part by part."""
        self._rule, self._ufunc, self._for_complex = rule, ufunc, for_complex or ufunc

    def __call__(self, work: Workspace, operands: Sequence[Array], shape: Shape, dtype: DType) -> Array:
        out = work.empty(shape, dtype)
        self.fill(work, operands, out)
        return out

    def fill(self, work: Workspace, operands: Sequence[Array], out: Array) -> None:
        """`out` may be one of the operands."""
        if not out.size:
            return
        dtype = operands[-1].dtype
        ufunc = self._for_complex if dtype.kind == "c" else self._ufunc
        if out.size > _TILE and (dtype in HALVES or out.dtype in HALVES):
            ufunc = None  # NumPy's half floats take twenty times as long as its float32.
        if out.size <= _TILE:
            if ufunc:
                ufunc(*operands, out)
            else:
                self.run_compiled(*(_flat(a, out) for a in operands), out.ravel())
            return
        apply = ufunc or self.run_compiled
        cost = out.nbytes + sum(operand.itemsize for operand in operands if operand.size > 1) * out.size
        if all(operand.size in (1, out.size) for operand in operands):
            flat = [array.reshape(-1) for array in (*operands, out)]
            work.split(lambda part: apply(*(a[part] if a.size > 1 else a for a in flat)), out.size, cost)
            return
        if out.size >= 4 * _LONG_ROW and (period := _short_period(operands, out)):
            self._fill_many_rows_at_once(work, operands, out, _LONG_ROW // period * period)
            return
        views = [*(np.broadcast_to(operand, out.shape) for operand in operands), out]
        size = max(out.size // len(work.parts(out.size, cost)), 1) if ufunc else _BLOCK_BYTES // out.itemsize
        pieces = list(blocks(out.shape, size))

        def apply_to_blocks(part: slice) -> None:
            for block in pieces[part]:
                apply(*(view[block] if ufunc else _flat(view[block], out[block]) for view in views))

        work.split(apply_to_blocks, len(pieces), cost)

    def _fill_many_rows_at_once(self, work: Workspace, operands: Sequence[Array], out: Array, length: int) -> None:
        """NumPy starts its loop anew for each row, which costs more than a short one's work."""
        whole, flat = out.size // length * length, [array.reshape(-1) for array in (*operands, out)]
        for part, shape in ((slice(whole), (-1, length)), (slice(whole, None), (out.size - whole,))):
            *rows, target = (
                a[part].reshape(shape) if a.size == out.size else np.tile(a, shape[-1] // a.size) for a in flat
            )
            self.fill(work, rows, target)

    def run_compiled(self, *arrays: Array) -> None:
        """Flat operands, each as long as the output or a single element, and then the output."""
        count, dtype = arrays[-1].size, arrays[-1].dtype
        ready = [array if array.size == count else array.repeat(min(count, _TILE)) for array in arrays]
        if dtype.kind == "c":
            ready = [array.view(part_dtype(dtype)) for array in ready]
        elif dtype in HALVES or ready[0].dtype in HALVES:
            ready = list(map(numeric, ready))
        out = ready.pop()
        _compiled_loop(self._rule, len(ready))(*(ready * 3)[:3], out)


def _short_period(operands: Sequence[Array], out: Array) -> int:
    """The length of a short row that is all that broadcasts, or 0."""
    row = min((operand for operand in operands if operand.size > 1), key=lambda operand: operand.size)
    is_last_axis = row.size == out.shape[-1] == row.shape[-1] <= _SHORT_ROW
    return row.size if is_last_axis and all(o is row or o.size in (1, out.size) for o in operands) else 0


def _flat(operand: Array, out: Array) -> Array:
    """One element if that is all that it has, or else as many as `out`, contiguous."""
    if (operand.shape == out.shape and operand.flags.c_contiguous) or operand.size == 1:
        return operand.ravel()
    view = np.broadcast_to(operand, out.shape)
    return view.ravel() if any(view.strides) else view.flat[:1]


@functools.cache
def _compiled_loop(rule: Callable[..., Any], arity: int) -> Callable[..., None]:
    inline(rule)

    def loop(x: Array, y: Array, z: Array, out: Array) -> None:
        for start in range(0, out.size, _TILE):
            xs = x[start if x.size == out.size else 0 :]
            ys = y[start if y.size == out.size else 0 :]
            zs = z[start if z.size == out.size else 0 :]
            tile = out[start : start + _TILE]
            for i in range(tile.size):
                if arity == 1:
                    store(tile, i, rule(load(xs, i)))
                elif arity == 2:
                    store(tile, i, rule(load(xs, i), load(ys, i)))
                else:
                    store(tile, i, rule(load(xs, i), load(ys, i), load(zs, i)))

    return jit_independent(variant(loop, rule))
