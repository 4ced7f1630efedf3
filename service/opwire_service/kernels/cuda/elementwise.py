"""Element-wise kernels: the shared scalar functions in a grid-stride loop."""

import functools
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import FLOAT32, HALVES, DType, Shape, element_path, part_dtype
from opwire_service.kernels import faults, scalars
from opwire_service.kernels.cuda.launching import Launcher, as_words
from opwire_service.kernels.cuda.toolkit import cuda, device_function, kernel, kernel_factory, loader, storer
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.kernels.elementwise_ops import Scalar, attr_operands, result_dtype
from opwire_service.kernels.layout import row_major_strides
from opwire_service.kernels.maps import decompose, is_checked_cast, truncated_bits
from opwire_service.kernels.precision import integer_range

_UINT64 = np.dtype(np.uint64)
_UNROLL = 4


def apply(work: Launcher, op: Op, *inputs: DeviceArray, attrs: Mapping[str, Any] = MappingProxyType({})) -> DeviceArray:
    return decompose(functools.partial(_apply_one, work, attrs), op, inputs[-1].dtype, inputs)


def _apply_one(work: Launcher, attrs: Mapping[str, Any], op: Op, *inputs: DeviceArray) -> DeviceArray:
    dtype = result_dtype(op, inputs[-1].dtype, attrs)
    shape = np.broadcast_shapes(*(array.shape for array in inputs))
    constants = [work.device.upload(array) for array in attr_operands(op, inputs[-1].dtype, attrs)]
    return _launch(work, scalars.formula_for(op, inputs[-1].dtype, dtype).scalar, (*inputs, *constants), shape, dtype)


def _launch(work: Launcher, scalar: Scalar, operands: Sequence[DeviceArray], shape: Shape, dtype: DType) -> DeviceArray:
    out = work.empty(shape, dtype)
    if not out.size:
        return out
    arrays, target = (
        [array if array.size in (1, out.size) else _expanded(work, array, shape) for array in operands],
        out,
    )
    # An index is ANDed with its operand's mask: all of it, or 0 for a scalar.
    masks = [-1 if array.size == out.size else 0 for array in arrays]
    if scalar is scalars.logical_not:  # Eight bools a word, as byte-wide loads cannot fill the bus.
        scalar, arrays, target = _negate_eight_bools, [arrays[0].view(_UINT64)], out.view(_UINT64)
    loop = _map(scalar, tuple(array.dtype for array in arrays), target.dtype)
    work.launch(loop, -(-target.size // _UNROLL), *(arrays * 3)[:3], *(masks * 3)[:3], target, target.size)
    return out


@kernel_factory
def _map(scalar: Scalar, dtypes: tuple[DType, ...], dtype: DType) -> Callable[..., None]:
    compute, store, arity = device_function(scalar), storer(dtype), len(dtypes)
    load_x, load_y, load_z = map(loader, (dtypes * 3)[:3])

    @device_function
    def element(x: Any, y: Any, z: Any, x_mask: int, y_mask: int, z_mask: int, i: int) -> Any:
        if arity == 1:
            return store(compute(load_x(x[i & x_mask])))
        if arity == 2:
            return store(compute(load_x(x[i & x_mask]), load_y(y[i & y_mask])))
        return store(compute(load_x(x[i & x_mask]), load_y(y[i & y_mask]), load_z(z[i & z_mask])))

    def loop(x: Any, y: Any, z: Any, x_mask: int, y_mask: int, z_mask: int, out: Any, count: int) -> None:
        i, stride = cuda.grid(1), cuda.gridsize(1)
        # Four coalesced reads in flight before any write: one at a time leaves the memory bus idle.
        while i + 3 * stride < count:
            a = element(x, y, z, x_mask, y_mask, z_mask, i)
            b = element(x, y, z, x_mask, y_mask, z_mask, i + stride)
            c = element(x, y, z, x_mask, y_mask, z_mask, i + 2 * stride)
            d = element(x, y, z, x_mask, y_mask, z_mask, i + 3 * stride)
            out[i], out[i + stride], out[i + 2 * stride], out[i + 3 * stride] = a, b, c, d
            i += 4 * stride
        for rest in range(i, count, stride):
            out[rest] = element(x, y, z, x_mask, y_mask, z_mask, rest)

    return loop


def _expanded(work: Launcher, array: DeviceArray, shape: Shape) -> DeviceArray:
    out = work.empty(shape, array.dtype)
    target = as_words(out)
    scale = target.size // out.size
    strides = [0] * (len(shape) - array.ndim) + [scale * stride for stride in row_major_strides(array.shape)]
    axes = [(size, stride) for size, stride in zip((*shape, scale), (*strides, 1), strict=True) if size > 1]
    work.launch(_expand, target.size, as_words(array), work.upload_integers(axes), len(axes), target, target.size)
    return out


@kernel
def _expand(source: Any, axes: Any, rank: int, out: Any, count: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        rest, at = np.int64(i), 0
        for axis in range(rank - 1, -1, -1):
            outer = rest // axes[2 * axis]
            at += (rest - outer * axes[2 * axis]) * axes[2 * axis + 1]
            rest = outer
        out[i] = source[at]


def _negate_eight_bools(x: Any) -> Any:
    return x ^ np.uint64(0x0101010101010101)


def cast(work: Launcher, x: DeviceArray, dtype: DType, *, truncate: bool = False) -> DeviceArray:
    if x.dtype == dtype:
        return x
    source = x
    if is_checked_cast(x.dtype, dtype):
        slots, computed = work.fault_slots(1), FLOAT32 if x.dtype in HALVES else part_dtype(x.dtype)
        work.launch(_find_uncastable(x.dtype), x.size, x, x.size, *integer_range(dtype, computed), slots)
        if (first := work.read_faults(slots)[0]) is not None:
            raise faults.not_castable(element_path("x", first, x.shape), work.device.read_elements(x, first)[0], dtype)
    elif truncate and (extra := truncated_bits(x.dtype, dtype)):
        source = work.empty(x.shape, x.dtype)
        bits, infinity = as_words(x.view(part_dtype(x.dtype))), np.array([np.inf], part_dtype(x.dtype))
        masks = (bits.dtype.type(word) for word in (infinity.view(bits.dtype)[0], np.iinfo(bits.dtype).max >> 1, extra))
        work.launch(_truncate, bits.size, bits, *masks, source.view(bits.dtype), bits.size)
    return apply(work, ops.Cast, source, attrs={"DstT": dtype})


@kernel_factory
def _find_uncastable(dtype: DType) -> Callable[..., None]:
    load = loader(dtype)

    def find(x: Any, count: int, below: Any, above: Any, slots: Any) -> None:
        for i in range(cuda.grid(1), count, cuda.gridsize(1)):
            if not below < load(x[i]).real < above:
                cuda.atomic.min(slots, 0, i)

    return find


@kernel
def _truncate(bits: Any, infinity: Any, magnitude: Any, extra: Any, out: Any, count: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        out[i] = bits[i] if bits[i] & magnitude > infinity else bits[i] >> extra << extra
