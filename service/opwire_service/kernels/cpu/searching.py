"""Finding where numbers belong among sorted edges."""

import functools
from typing import Any

import numpy as np

from opwire.values.tensors import INT32, Array, DType
from opwire_service.kernels.compiler import compile_for, jit_independent
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.workspace import Workspace

_WORTH_COMPILING = 512
_BLOCK = 1024
"""This many searches advance together, one step at a time, so that no step waits for the one before it."""
_FEW_EDGES = 32
"""Comparing with each of so few, in vectors, is faster than halving."""


def search(work: Workspace, edges: Array, x: Array) -> Array:
    if x.size < _WORTH_COMPILING:
        return np.asarray(edges.searchsorted(x, "right"), INT32)
    out = work.empty(x.shape, INT32)
    values, counts = x.reshape(-1), out.reshape(-1)
    values.flags.writeable = False  # Of this view alone. numba would compile again for a writeable one.
    run = _search if _compilation(x.dtype).poll() else _search_with_numpy
    work.split(lambda part: run(edges, values[part], counts[part]), x.size, x.nbytes * (2 + edges.size.bit_length()))
    return out


def _search_with_numpy(edges: Array, values: Array, counts: Array) -> None:
    for start in range(0, values.size, _BLOCK):
        counts[start : start + _BLOCK] = edges.searchsorted(values[start : start + _BLOCK], "right")


@jit_independent
def _search(edges: Array, values: Array, counts: Array) -> None:
    for start in range(0, values.size, _BLOCK):
        block, found = values[start : start + _BLOCK], counts[start : start + _BLOCK]
        for i in range(block.size):
            found[i] = 0
        if edges.size <= _FEW_EDGES:
            for edge in edges:
                for i in range(block.size):
                    found[i] += not block[i] < edge
            continue
        candidates = edges.size + 1
        while candidates > 1:
            half = candidates // 2
            for i in range(block.size):
                found[i] += half * (not block[i] < edges[unsigned(found[i] + half - 1)])
            candidates -= half


@functools.cache
def _compilation(dtype: DType) -> Compilation[Any]:
    values = np.empty(0, dtype)
    values.flags.writeable = False
    return Compilation(lambda: compile_for(_search, np.empty(0, dtype), values, np.empty(0, INT32)))
