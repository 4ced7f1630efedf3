"""ParseExampleV2. All its outputs lie in one buffer, and its strings stay where they are in the records."""

import math
from typing import Any, NamedTuple

import numpy as np

from opwire.errors import InvalidArgumentError, invalid, quote
from opwire.ops import parsing as ops
from opwire.schema.attrs import PartialShape
from opwire.values.strings import SPAN, StringTensor
from opwire.values.tensors import FLOAT32, INT64, STRING, UINT32, UINT64, Array, DType, Shape, element_path
from opwire_service.kernels.cpu import key_index
from opwire_service.kernels.cpu.examples import passes
from opwire_service.kernels.cpu.examples.passes import FIXED, PADDED, RAGGED, REQUIRED, SPARSE
from opwire_service.kernels.cpu.examples.protobuf import BYTES_LIST, FLOAT_LIST, INT64_LIST
from opwire_service.kernels.cpu.moving import copy_into, filled
from opwire_service.kernels.cpu.storage import read_only
from opwire_service.kernels.cpu.strings.buffers import with_one_buffer
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_KINDS = {STRING: BYTES_LIST, FLOAT32: FLOAT_LIST, INT64: INT64_LIST}
_NO_OUTPUT = np.empty(0, UINT64), np.empty(0, UINT32)
_BYTE_COST, _FEATURE_COST = 16, 64
_PADDING = 16
"""Keeps the counts of different threads out of one cache line."""


class _Feature(NamedTuple):
    layout: int
    dtype: DType
    sizes: Shape = ()
    """A dense feature's shape, without a leading -1."""


@CPU.implements(ops.ParseExampleV2)
def parse_examples(
    work: Workspace,
    serialized: StringTensor,
    names: StringTensor,
    sparse_keys: StringTensor,
    dense_keys: StringTensor,
    ragged_keys: StringTensor,
    dense_defaults: list[Any],
    sparse_types: tuple[DType, ...],
    ragged_value_types: tuple[DType, ...],
    ragged_split_types: tuple[DType, ...],
    dense_shapes: tuple[PartialShape, ...],
) -> tuple[list[Any], ...]:
    features = [_Feature(SPARSE, dtype) for dtype in sparse_types]
    features += map(_dense_feature, dense_shapes, dense_defaults)
    features += [_Feature(RAGGED, dtype) for dtype in ragged_value_types]
    key_data, key_spans = with_one_buffer(work, [sparse_keys, dense_keys, ragged_keys])
    keys = StringTensor(key_data, np.concatenate(key_spans, axis=None))
    data, (spans, *text_defaults) = with_one_buffer(
        work, [serialized, *(default for default in dense_defaults if default.dtype is STRING)]
    )
    records = _Records(work, StringTensor(data, spans), names, keys, features)
    defaults = [text_defaults.pop(0) if default.dtype is STRING else default for default in dense_defaults]
    arrays, indices = records.read(dict(enumerate(defaults, len(sparse_types))))

    values = [StringTensor(data, array) if array.dtype == SPAN else array for array in arrays]
    sparse, first_ragged = range(len(sparse_types)), len(sparse_types) + len(dense_shapes)
    splits = [part if serialized.ndim else part[:0] for part in indices[first_ragged:]]
    pairs = [indices[n].reshape(-1, 2) for n in sparse]
    return (
        pairs if serialized.ndim else [_converted(work, pair[:, 1:], INT64) for pair in pairs],
        values[: len(sparse)],
        [np.array((*serialized.shape, records.longest[n]), INT64) for n in sparse],
        values[len(sparse) : first_ragged],
        values[first_ragged:],
        [_row_splits(work, *pair) for pair in zip(splits, ragged_split_types, strict=True)],
    )


def _dense_feature(shape: Any, default: Any) -> _Feature:
    if shape[:1] == (None,):
        return _Feature(PADDED, default.dtype, shape[1:])
    return _Feature(FIXED if default.size else REQUIRED, default.dtype, shape)


def _converted(work: Workspace, array: Array, dtype: DType) -> Array:
    return copy_into(work, work.empty(array.shape, dtype), array)


def _row_splits(work: Workspace, splits: Array, dtype: DType) -> Array:
    splits[:1] = 0
    if dtype == INT64:
        return splits
    if splits.size and splits[-1] >= 2**31:
        raise invalid("ragged_split_types", f"has int32, which cannot count {splits[-1]:,} values")
    return _converted(work, splits, dtype)


class _Records:
    """Records that have been checked, and whose values have been counted."""

    def __init__(
        self, work: Workspace, records: StringTensor, names: StringTensor, keys: StringTensor, features: list[_Feature]
    ) -> None:
        self._work, self._records, self._names, self._keys, self._features = work, records, names, keys, features
        self._table = np.array([(f.layout, _KINDS[f.dtype], math.prod(f.sizes)) for f in features], passes.FEATURE)
        self._found = work.empty((records.size, len(features)), passes.FOUND)
        cost = _BYTE_COST * key_index.total_length(records) + _FEATURE_COST * self._found.size
        self._parts = parts = work.parts(records.size, cost)
        totals, longest = filled(work, (2, len(parts), len(features) + _PADDING), INT64, 0)
        sources = *key_index.key_parts(records), self._index_keys(), key_index.SEED, *key_index.key_parts(keys)

        def count(n: int) -> tuple[int, int, int]:
            targets = self._found, totals[n], longest[n], _NO_OUTPUT
            return passes.count_values(*sources, self._table, parts[n].start, parts[n].stop, *targets)

        for fault, record, detail in work.each(count, range(len(parts))):
            if fault != passes.VALID:
                raise self._error(fault, record, detail)
        running = totals.cumsum(axis=0)
        self._before_part, self._totals = running - totals, running[-1].tolist()
        self.longest: list[int] = longest.max(axis=0).tolist()

    def _index_keys(self) -> Array:
        slots, positions = key_index.index_keys(self._work, self._keys)
        for position, last in enumerate(positions.tolist()):
            if position != last:
                raise InvalidArgumentError(f"the feature {_quoted(self._keys, position)} is among the keys twice")
        return read_only(slots)

    def read(self, defaults: dict[int, Array]) -> tuple[list[Array], list[Array]]:
        """Each feature's values, and its indices or row splits, flat. Strings are given as their spans."""
        places, extents, words = [], [], 0
        for n, feature in enumerate(self._features):
            shape, per_word = self._shape(n), 2 if feature.dtype == FLOAT32 else 1
            size = math.prod(shape)
            middle = words + -(-size // per_word)
            end = middle + {SPARSE: 2 * size, RAGGED: self._records.size + 1}.get(feature.layout, 0)
            places.append((words * per_word, size // max(self._records.size, 1), middle))
            extents.append((shape, size, words, middle, end))
            words = end
        buffer = self._work.empty((words,), INT64)

        values = [
            buffer[start:middle].view(SPAN if feature.dtype is STRING else feature.dtype)[:size].reshape(shape)
            for feature, (shape, size, start, middle, _) in zip(self._features, extents, strict=True)
        ]
        for n, default in defaults.items():
            if default.size and self._totals[n] < values[n].size:
                values[n].reshape(-1, default.size)[:] = default.reshape(-1)
        sources = read_only(self._records.data), self._table, np.array(places, passes.PLACE), self._found
        parts, targets = self._parts, (buffer.view(UINT64), buffer.view(UINT32))
        self._work.each(
            lambda n: passes.copy_values(*sources, parts[n].start, parts[n].stop, self._before_part[n], *targets),
            range(len(parts)),
        )
        return values, [buffer[middle:end] for *_, middle, end in extents]

    def _shape(self, n: int) -> Shape:
        layout, _, sizes = self._features[n]
        if layout == PADDED:
            return (*self._records.shape, self.longest[n] // math.prod(sizes), *sizes)
        return (self._totals[n],) if layout in (SPARSE, RAGGED) else self._records.shape + sizes

    def _error(self, fault: int, record: int, detail: int) -> InvalidArgumentError:
        path = element_path("serialized", record, self._records.shape)
        named = f"(named {_quoted(self._names, record)}) " if self._names.size else ""
        if fault == passes.MALFORMED:
            return invalid(path, f"{named}is not a tf.Example: it is malformed or cut short after {detail} bytes")
        feature, found, key = self._features[detail], self._found[record, detail], _quoted(self._keys, detail)
        if fault == passes.MISSING:
            complaint = f"lacks the feature {key}, which has no default"
        elif fault == passes.WRONG_KIND:
            actual = next(dtype for dtype, kind in _KINDS.items() if kind == self._records.data[found["start"]])
            complaint = f"has {actual} values for the feature {key}, which must be of {feature.dtype}"
        elif fault == passes.WRONG_COUNT:
            wanted = f"{'a multiple of ' if feature.layout == PADDED else ''}{math.prod(feature.sizes)}"
            complaint = f"has {found['count']} values for the feature {key}, whose shape calls for {wanted}"
        else:
            complaint = f"is not a tf.Example: its feature {key} is malformed or cut short"
        return invalid(path, named + complaint)


def _quoted(strings: StringTensor, position: int) -> str:
    return quote(strings.item(position)[:256].decode(errors="replace"))
