"""Which elements of a tensor a slice, a transpose or a broadcast takes, and in which order."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from opwire.schema.folding import folded
from opwire.schema.results import Output
from opwire.schema.specs import Spec, is_known
from opwire.values.tensors import Shape


class Region(NamedTuple):
    """A strided view of a flat tensor. Its element `[i, j]` is at `offset + i * strides[0] + j * strides[1]`.

    A stride may be negative, to go backwards, or zero, to repeat.
    """

    shape: Shape
    offset: int
    strides: tuple[int, ...]

    @classmethod
    def whole(cls, shape: Sequence[int]) -> "Region":
        strides = [1] * len(shape)
        for axis in range(len(shape) - 1, 0, -1):
            strides[axis - 1] = strides[axis] * shape[axis]
        return cls(tuple(shape), 0, tuple(strides))

    @classmethod
    def repeat(cls, shape: Sequence[int]) -> "Region":
        """A tensor's first element, all over this shape."""
        return cls(tuple(shape), 0, (0,) * len(shape))

    def slice(self, axis: int, start: int, size: int, step: int = 1) -> "Region":
        return Region(
            (*self.shape[:axis], size, *self.shape[axis + 1 :]),
            self.offset + start * self.strides[axis],
            (*self.strides[:axis], self.strides[axis] * step, *self.strides[axis + 1 :]),
        )

    def split(self, axis: int, sizes: Sequence[int]) -> list["Region"]:
        starts = itertools.accumulate(sizes, initial=0)
        return [self.slice(axis, start, size) for start, size in zip(starts, sizes, strict=False)]

    def transpose(self, axes: Iterable[int]) -> "Region":
        pairs = [(self.shape[axis], self.strides[axis]) for axis in axes]
        return Region(tuple(size for size, _ in pairs), self.offset, tuple(stride for _, stride in pairs))

    def positions(self) -> list[int]:
        positions = [self.offset] if all(self.shape) else []
        for size, stride in zip(self.shape, self.strides, strict=True):
            positions = [position + index * stride for position in positions for index in range(size)]
        return positions


def extracted(x: Spec, region: Region, shape: Shape) -> Output:
    """The output that holds this region of `x`, in this shape."""
    if not is_known(*region.shape, region.offset, *region.strides):
        return shape
    return folded(shape, lambda elements: elements.reshape(-1)[region.positions()], x)
