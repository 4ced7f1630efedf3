"""Kernels of a model's lookup tables."""

from typing import Any

import numpy as np

from opwire.ops import internal as ops
from opwire.values.strings import SPAN, StringTensor
from opwire.values.tensors import INT64, Array, Shape
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.key_index import find_keys, index_keys
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.patterns import arange
from opwire_service.kernels.cpu.storage import read_only, unsigned, width, words
from opwire_service.kernels.cpu.strings.buffers import with_one_buffer
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

CPU.implements(ops.IndexKeys)(index_keys)


@CPU.implements(ops.TableLookup)
def table_lookup(
    work: Workspace, slots: Array, table_keys: Any, table_values: Any, keys: Any, default_value: Any, shape: Shape
) -> Array | StringTensor:
    positions = find_keys(work, slots, table_keys, keys)
    if not isinstance(table_values, StringTensor):
        return _rows_or_default(work, table_values, positions, default_value, shape)
    # Only the strings that were found join the default's in one buffer, since the table may be far larger.
    found = _rows_or_default(work, table_values.spans, positions, filled(work, table_values.shape[1:], SPAN, 0), shape)
    data, (found, default) = with_one_buffer(work, [StringTensor(table_values.data, found), default_value])
    own_rows = np.where(positions < 0, -1, arange(work, keys.size, INT64, 0, 1))
    return StringTensor(data, _rows_or_default(work, found, own_rows, default, shape))


def _rows_or_default(work: Workspace, values: Array, positions: Array, default: Array, shape: Shape) -> Array:
    out = work.empty(shape, values.dtype)
    if out.size:
        target, sources = words(out), (read_only(words(values)), positions, read_only(words(default)))
        unit = width(target.size // positions.size)
        work.split(lambda part: _take(*sources, unit, part.start, part.stop, target), positions.size, 8 * out.nbytes)
    return out


@jit
def _take(values: Array, positions: Array, default: Array, unit: Any, start: int, stop: int, out: Array) -> None:
    size = len(unit)
    default_step = size if default.size == out.size else 0
    for i in range(start, stop):
        row = positions[unsigned(i)]
        source, first = (default, i * default_step) if row < 0 else (values, row * size)
        for word in range(size):
            out[unsigned(i * size + word)] = source[unsigned(first + word)]
