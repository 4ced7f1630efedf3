"""String tensors as a model's files hold them."""

import math
from typing import Any

import google_crc32c
import numpy as np

from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, STRING, UINT8, Array, Shape
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import table
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.symbols import Constant, Symbol
from opwire_service.models.saved_model.tensors import read_shape

_MAX_LENGTH_BYTES = 5
_CRC_BYTES = 4


def string_constant(*items: bytes, shape: Shape | None = None) -> Constant:
    return Constant(STRING, lambda: StringTensor.from_items(items, shape))


def constant_strings(symbol: Symbol) -> StringTensor | None:
    """None unless they are known as the model is loaded."""
    return symbol.array if isinstance(symbol, Constant) and symbol.dtype is STRING else None


def read_strings(tensor: Any, budget: Budget, what: str) -> StringTensor:
    """Those of a Const node."""
    shape = read_shape(tensor.tensor_shape, what)
    if content := tensor.tensor_content:
        lengths, rest = _split_lengths(np.frombuffer(content, UINT8), math.prod(shape), budget, what)
        return _from_lengths(_copy(rest, budget), lengths, shape, budget, what)
    if len(listed := tensor.string_val) > math.prod(shape):
        raise ModelError(f"{what} lists {len(listed):,} strings, which do not fit its shape")
    items = list(listed) or [b""]
    data = _copy(np.frombuffer(b"".join(items), UINT8), budget)
    given = _from_lengths(data, np.fromiter(map(len, items), INT64, len(items)), (len(items),), budget, what)
    if given.size == math.prod(shape):
        return given.reshape(shape)
    spans = budget.allocate((math.prod(shape),), given.spans.dtype)
    spans[: len(listed)], spans[len(listed) :] = given.spans[: len(listed)], given.spans[-1]  # The last is repeated.
    return StringTensor(data, spans.reshape(shape))


def read_saved_strings(raw: Array, shape: Shape, budget: Budget, what: str) -> tuple[StringTensor, int]:
    """From a checkpoint's entry: the lengths, their checksum, and the bytes. It also gives the entry's CRC."""
    lengths, rest = _split_lengths(raw, math.prod(shape), budget, what)
    crc = table.extend_crc(google_crc32c.value(lengths.astype("<u4").tobytes()), rest)
    return _from_lengths(rest[_CRC_BYTES:], lengths, shape, budget, what), crc


def _split_lengths(raw: Array, count: int, budget: Budget, what: str) -> tuple[Array, Array]:
    """The `count` varints that `raw` starts with, and what follows them."""
    budget.reserve(8 * min(raw.size, _MAX_LENGTH_BYTES * count))
    last_bytes = np.flatnonzero(raw[: _MAX_LENGTH_BYTES * count] < 0x80)[:count]
    sizes = np.diff(last_bytes, prepend=-1)
    if last_bytes.size < count or sizes.max(initial=0) > _MAX_LENGTH_BYTES:
        raise ModelError(f"{what} does not have a length for each of its strings")
    lengths = raw[last_bytes].astype(INT64)
    for back in range(1, sizes.max(initial=0)):
        longer = sizes > back
        lengths[longer] = lengths[longer] << 7 | raw[last_bytes[longer] - back] & 0x7F
    return lengths, raw[sizes.sum() :]


def _from_lengths(data: Array, lengths: Array, shape: Shape, budget: Budget, what: str) -> StringTensor:
    if lengths.max(initial=0) > data.size or lengths.sum() != data.size:
        raise ModelError(f"the lengths of the strings of {what} do not add up to its {data.size:,} bytes")
    ends = np.cumsum(lengths, out=budget.allocate(lengths.shape, INT64))
    return StringTensor.from_ends(data, ends.reshape(shape), budget.allocate)


def _copy(data: Array, budget: Budget) -> Array:
    out = budget.allocate(data.shape, UINT8)
    out[:] = data
    return out
