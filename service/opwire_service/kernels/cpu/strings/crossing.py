"""Kernels that cross features. The crosses are counted, and then each feature in turn is spread over them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from opwire.errors import TooLargeError, invalid
from opwire.ops import strings as ops
from opwire.values.checkpoints import with_checkpoints
from opwire.values.strings import StringTensor
from opwire.values.tensors import FLOAT64, INT64, STRING, UINT64, Array, DType
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.cpu.strings.building import single
from opwire_service.kernels.cpu.strings.fingerprints import concatenate
from opwire_service.kernels.cpu.strings.formatting import format_integers
from opwire_service.kernels.cpu.strings.hashing import fingerprints
from opwire_service.kernels.cpu.strings.joining import joined
from opwire_service.kernels.cpu.strings.rows import accumulate_counts, indices_and_shape, with_edges
from opwire_service.kernels.faults import out_of_range
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_MOST_CROSSES = 2.0**53
"""They are counted in floats, which cannot wrap around and are exact up to here."""


class _Feature(NamedTuple):
    values: Any
    splits: Array
    """Where each row's values start, and where the last row's end."""


class _Crosses:
    """How many crosses each row has, and which of a feature's values goes into each."""

    def __init__(self, work: Workspace, features: list[_Feature], batch: int) -> None:
        counts = filled(work, (batch,), FLOAT64, 1)
        for feature in with_checkpoints(features, work.check_cancelled):
            _multiply_counts(feature.splits, counts)
        self.work, self.splits, self._repeats = work, work.empty((batch + 1,), INT64), work.empty((batch,), INT64)
        total = _copy_counts(counts, self.splits[1:], self._repeats)
        if total >= _MOST_CROSSES:
            raise TooLargeError(f"the cross would have {_MOST_CROSSES:,.0f} entries or more")
        self.count = int(total)
        self.indices, self.shape = indices_and_shape(work, self.splits, accumulate_counts(self.splits))

    def spread(self, feature: _Feature, words: Array) -> Array:
        """For each cross, the word of the value that it takes. Call it once for each feature, in order."""
        out = self.work.empty((self.count,), UINT64)

        def spread_rows(rows: slice) -> None:
            _spread(words, with_edges(feature.splits, rows), self._repeats[rows], with_edges(self.splits, rows), out)

        self.work.check_cancelled()
        self.work.split(spread_rows, self._repeats.size, 2 * out.nbytes)
        return out


@jit_independent
def _multiply_counts(splits: Array, counts: Array) -> None:
    for row in range(counts.size):
        counts[row] = min(counts[row] * (splits[row + 1] - splits[row]), _MOST_CROSSES)


@jit_independent
def _copy_counts(counts: Array, first: Array, second: Array) -> float:
    total = 0.0
    for row in range(counts.size):
        first[row] = second[row] = counts[row]
        total += counts[row]
    return total


@jit_independent
def _spread(words: Array, splits: Array, repeats: Array, out_splits: Array, out: Array) -> None:
    """A value repeats once for each cross of the later features. `repeats` comes with this feature counted in."""
    for row in range(repeats.size):
        first, last = splits[row], splits[row + 1]
        if last - first > 1:
            repeats[row] = unsigned(repeats[row]) // unsigned(last - first)
        at, value, left = out_splits[row], first, repeats[row]
        while at < out_splits[row + 1]:
            out[unsigned(at)] = words[unsigned(value)]
            at, left = at + 1, left - 1
            if left == 0:
                value, left = value + 1 if value + 1 < last else first, repeats[row]


def _features(
    work: Workspace, indices: list[Array], values: list[Any], dense: list[Any], batch: int
) -> Iterator[_Feature]:
    for n, entries in enumerate(indices):
        splits = filled(work, (batch + 1,), INT64, 0)
        if (at := _count_rows(entries, splits[1:])) >= 0:
            path, row = f"indices.{n}[{at}, 0]", entries[at, 0]
            if not 0 <= row < batch:
                raise out_of_range(path, row, batch)
            raise invalid(path, f"= {row} is out of order; use SparseReorder")
        accumulate_counts(splits)
        yield _Feature(values[n], splits)
    for matrix in dense:
        _equal_rows(matrix.shape[1], splits := work.empty((batch + 1,), INT64))
        yield _Feature(matrix, splits)


@jit_independent
def _count_rows(indices: Array, counts: Array) -> int:
    """Returns the first entry whose row is out of order or of range, or -1."""
    before = 0
    for entry in range(len(indices)):
        row = indices[entry, 0]
        if row < before or row >= counts.size:
            return entry
        counts[unsigned(row)] += 1
        before = row
    return -1


@jit
def _equal_rows(width: int, splits: Array) -> None:
    for row in range(splits.size):
        splits[row] = row * width


def _as_hashes(work: Workspace, features: list[_Feature], batch: int, key: int, buckets: int) -> tuple[Array, ...]:
    crosses = _Crosses(work, features, batch)
    hashes = filled(work, (crosses.count,), INT64, key)
    for n, feature in enumerate(features):
        values = feature.values
        words = fingerprints(work, values) if values.dtype is STRING else values.reshape(-1).view(UINT64)
        is_last = n == len(features) - 1
        _mix_in(work, hashes.view(UINT64), crosses.spread(feature, words), buckets if is_last else 0)
    return crosses.indices, hashes, crosses.shape


def _mix_in(work: Workspace, hashes: Array, words: Array, buckets: int) -> None:
    work.split(lambda part: _concatenate_all(hashes[part], words[part], buckets), hashes.size, 3 * hashes.nbytes)


@jit_independent
def _concatenate_all(hashes: Array, words: Array, buckets: int) -> None:
    for i in range(hashes.size):
        hashes[i] = concatenate(hashes[i], words[i])
    for i in range(hashes.size if buckets else 0):
        hashes[i] %= unsigned(buckets)


def _as_strings(work: Workspace, features: list[_Feature], batch: int, separator: StringTensor) -> tuple[Any, ...]:
    crosses, columns = _Crosses(work, features, batch), []
    for feature in features:
        text = feature.values if feature.values.dtype is STRING else format_integers(work, feature.values)
        columns.append(StringTensor(text.data, crosses.spread(feature, text.spans.reshape(-1))))
    return crosses.indices, joined(work, columns, separator, (crosses.count,)), crosses.shape


@CPU.implements(ops.SparseCross)
def sparse_cross(
    work: Workspace,
    indices: list[Array],
    values: list[Any],
    dense_inputs: list[Any],
    batch: int,
    num_buckets: int,
    hash_key: int,
    out_type: DType,
) -> tuple[Any, ...]:
    features = list(_features(work, indices, values, dense_inputs, batch))
    if out_type is STRING:
        return _as_strings(work, features, batch, single(b"_X_"))
    return _as_hashes(work, features, batch, hash_key, num_buckets or np.iinfo(INT64).max)


@CPU.implements(ops.SparseCrossV2)
def sparse_cross_v2(
    work: Workspace, indices: list[Array], values: list[Any], dense_inputs: list[Any], sep: StringTensor, batch: int
) -> tuple[Any, ...]:
    return _as_strings(work, list(_features(work, indices, values, dense_inputs, batch)), batch, sep)
