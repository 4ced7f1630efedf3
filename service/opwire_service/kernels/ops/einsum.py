"""Einsum, as a batch of matrix products between strided copies."""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from opwire.ops.elementwise import Mul
from opwire.ops.products import Einsum
from opwire.schema.equations import Labels, Subscripts
from opwire.schema.regions import Region
from opwire.values.tensors import FLOAT32, HALVES, DType, Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.layout import is_small_product
from opwire_service.kernels.registry import kernel

_Sizes: TypeAlias = Mapping[str | int, int]


class _Operand(NamedTuple):
    """How an input becomes a batch of matrices."""

    region: Region | None
    """None if its elements are in the right order already."""
    shape: Shape
    is_transposed: bool
    terms: int
    """Each element of the matrices is the sum of so many that follow one another in the region."""


class _Plan(NamedTuple):
    operands: tuple[_Operand, ...]
    is_swapped: bool
    product_shape: Shape
    has_sums: bool
    """Whether the product adds anything up."""
    region: Region | None
    """Where the product's elements go in the output, unless they are in order."""


@kernel(Einsum, instant=is_small_product)
def einsum(device: Device, inputs: list[Tensor], subscripts: Subscripts, shape: Shape, dtype: DType) -> Tensor:
    if not all(x.size for x in inputs):
        return device.fill(shape, dtype, 0)
    operands, is_swapped, product_shape, has_sums, region = _plan(subscripts, shape, *[x.shape for x in inputs])
    if dtype in HALVES and any(operand.terms > 1 for operand in operands):  # So that the result is rounded once.
        inputs = [device.cast(x, FLOAT32) for x in inputs]
    matrices = [_as_matrices(device, *pair) for pair in zip(inputs[:: -1 if is_swapped else 1], operands, strict=True)]
    if has_sums:
        x, y = matrices
        product = device.matmul(x, y, operands[0].is_transposed, operands[1].is_transposed, product_shape)
    else:
        product = device.map(Mul, *matrices) if len(matrices) == 2 else matrices[0]
    product = device.cast(product, dtype)
    if region is None:
        return product.reshape(shape)
    out = device.empty(shape, dtype) if product.size == math.prod(shape) else device.fill(shape, dtype, 0)
    device.insert(out, region, product)
    return out


def _as_matrices(device: Device, x: Tensor, operand: _Operand) -> Tensor:
    region, shape, _, terms = operand
    if region:
        x = device.extract(x, region, region.shape)
    if terms > 1:
        x = device.matmul(
            x.reshape((-1, terms)), device.fill((terms, 1), x.dtype, 1), False, False, (x.size // terms, 1)
        )
    return x.reshape(shape)


@functools.lru_cache(256)
def _plan(subscripts: Subscripts, output_shape: Shape, *shapes: Shape) -> _Plan:
    """Axes of length 1 are left out, so that one which broadcasts belongs to the other input alone."""
    output = _long_axes(subscripts.output, output_shape)
    inputs = list(map(_long_axes, subscripts.inputs, shapes))
    left, right = inputs if len(inputs) == 2 else (inputs[0], _Axes((), ()))
    sizes = dict(zip(left.labels + right.labels, left.shape + right.shape, strict=True))
    kept = tuple(dict.fromkeys(output.labels))
    # With the output's last axis among the right operand's, the product is more often in order.
    is_swapped = len(inputs) == 2 and bool(kept) and kept[-1] not in right.labels
    if is_swapped:
        left, right = right, left

    batch = tuple(label for label in kept if label in left.labels and label in right.labels)
    rows = tuple(label for label in kept if label not in right.labels)
    columns = tuple(label for label in kept if label not in left.labels)
    larger = max(left, right, key=lambda axes: math.prod(axes.shape))
    shared = set(left.labels) & set(right.labels)
    inner = tuple(label for label in dict.fromkeys(larger.labels) if label in shared and label not in kept)
    operands = _operand(left, batch, rows, inner, sizes), _operand(right, batch, inner, columns, sizes)
    product_shape = _matrix_shape(batch, rows, columns, sizes)
    region = _region(output, batch + rows + columns, sizes)
    return _Plan(operands[: len(inputs)], is_swapped, product_shape, bool(inner), region)


class _Axes(NamedTuple):
    labels: Labels
    shape: Shape


def _long_axes(labels: Labels, shape: Shape) -> _Axes:
    is_long = [size > 1 for size in shape]
    return _Axes(tuple(itertools.compress(labels, is_long)), tuple(itertools.compress(shape, is_long)))


def _operand(axes: _Axes, batch: Labels, rows: Labels, columns: Labels, sizes: _Sizes) -> _Operand:
    summed = tuple(label for label in dict.fromkeys(axes.labels) if label not in batch + rows + columns)
    is_transposed = bool(rows and columns) and axes.labels == batch + columns + rows
    if is_transposed:
        rows, columns = columns, rows
    region = _region(axes, batch + rows + columns + summed, sizes)
    terms = math.prod(sizes[label] for label in summed)
    return _Operand(region, _matrix_shape(batch, rows, columns, sizes), is_transposed, terms)


def _matrix_shape(batch: Labels, rows: Labels, columns: Labels, sizes: _Sizes) -> Shape:
    groups = (batch, rows, columns) if batch else (rows, columns)
    return tuple(math.prod(sizes[label] for label in group) for group in groups)


def _region(axes: _Axes, order: Labels, sizes: _Sizes) -> Region | None:
    """A tensor with its axes in another order. A label that it has twice steps along both: the diagonal."""
    if axes.labels == order:
        return None
    strides = dict.fromkeys(order, 0)
    for label, stride in zip(axes.labels, Region.whole(axes.shape).strides, strict=True):
        strides[label] += stride
    return Region(tuple(sizes[label] for label in order), 0, tuple(strides.values()))
