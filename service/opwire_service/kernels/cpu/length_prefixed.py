"""Strings as Triton's binary extension has them: each one's bytes, after their length in four little-endian bytes."""

import math

import numpy as np

from opwire.errors import MalformedRequestError, quote
from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import UINT8, Array, Shape
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.strings import copy_bytes, reading_cost
from opwire_service.kernels.workspace import Workspace

_PREFIX = 4


def read(work: Workspace, data: Array, shape: Shape, name: str) -> StringTensor:
    """From untrusted bytes, which are not copied."""
    check_total_bytes(data.size)
    count = math.prod(shape)
    if _PREFIX * count <= data.size:
        strings, offset = StringTensor(data, work.empty(shape, SPAN)), 0
        for part in work.parts(count, data.size):
            work.check_cancelled()
            offset = _find_bounds(data, offset, strings.bounds[part])
        if offset == data.size:
            return strings
    raise MalformedRequestError(
        f"the {data.size:,} bytes of {quote(name)} are not {count:,} strings, each after its length in four bytes"
    )


@jit
def _find_bounds(data: Array, offset: int, bounds: Array) -> int:
    """Returns where the last string ends, which is past the data if that is too short."""
    for i in range(len(bounds)):
        if offset + _PREFIX > data.size:
            return data.size + 1
        length = np.int64(0)
        for k in range(_PREFIX):
            length |= np.int64(data[offset + k]) << 8 * k
        bounds[i, 0], bounds[i, 1] = offset + _PREFIX, length
        offset += _PREFIX + int(length)
    return offset


def write(work: Workspace, strings: StringTensor) -> Array:
    """From a packed tensor."""
    out, offset = work.empty((_PREFIX * strings.size + strings.data.size,), UINT8), 0
    for part in work.parts(strings.size, reading_cost(strings)):
        work.check_cancelled()
        offset = _write(strings.data, strings.bounds[part], offset, out)
    return out


@jit
def _write(data: Array, bounds: Array, offset: int, out: Array) -> int:
    for i in range(len(bounds)):
        for k in range(_PREFIX):
            out[offset + k] = np.int64(bounds[i, 1]) >> 8 * k & 255
        offset = copy_bytes(data, bounds, i, out, offset + _PREFIX)
    return offset
