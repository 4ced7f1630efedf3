"""Ops that cut a tensor: slices, splits and reversals."""

from typing import Annotated, NamedTuple, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.parameters import AnyTensor, Dense, Index, StaticInt32
from opwire.schema.regions import Region, extracted
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import (
    differ,
    read_axes,
    read_axis,
    read_only_element,
    read_scalar,
    read_sizes,
    require_rank,
    require_shape,
)
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import ALL_AND_STRING, MAX_RANK, Shape

Bounds: TypeAlias = Annotated[Spec, Index(attr="Index", static=True)]
Pieces: TypeAlias = Annotated[Spec, Dense(ALL_AND_STRING, count="num_split")]

_MATRIX = [[1, 2, 3], [4, 5, 6]]
_ANY_RANK = "Takes any rank."


@op(
    {"output": AnyTensor},
    example=({"input": _MATRIX, "begin": [0, 1], "size": [-1, 2]}, {"output": [[2, 3], [5, 6]]}),
    differences=(_ANY_RANK,),
)
def Slice(input: AnyTensor, begin: Bounds, size: Bounds) -> Result:
    """`size[i]` elements along each axis `i`, from `begin[i]` on. A size of -1 takes all the rest."""
    require_shape(begin, "begin", (input.ndim,), "one entry for each axis of input")
    require_shape(size, "size", (input.ndim,), "one entry for each axis of input")
    region = Region.whole(input.shape)
    starts, sizes = read_sizes(begin, "begin"), read_sizes(size, "size", least=-1)
    for axis, (length, start, count) in enumerate(zip(input.shape, starts, sizes, strict=True)):
        if is_known(start, length) and start > length:
            raise invalid(f"begin[{axis}]", f"= {start} is not in [0, {length}]")
        if is_known(start, length, count) and start + count > length:
            raise invalid(f"size[{axis}]", f"= {count} is more than the {length - start} elements from {start} on")
        region = region.slice(axis, start, unknown() if not is_known(count) else length - start if count < 0 else count)
    return result(extracted(input, region, region.shape), region=region)


class _Masks(NamedTuple):
    begin: int
    end: int
    ellipsis: int
    new_axis: int
    shrink_axis: int

    def at(self, entry: int) -> "_Masks":
        """The bits for one entry. An ellipsis overrides the others."""
        return _Masks(0, 0, 1, 0, 0) if self.ellipsis >> entry & 1 else _Masks(*(mask >> entry & 1 for mask in self))


def _strided_region(shape: Shape, begin: Spec, end: Spec, strides: Spec, masks: _Masks) -> tuple[Region, Shape]:
    """What a strided slice takes from a tensor of this shape, and the shape that it gives that."""
    require_rank(begin.shape, "begin", 1, 1)
    require_shape(end, "end", begin.shape, "that of begin")
    require_shape(strides, "strides", begin.shape, "that of begin")
    if begin.size > 2 * MAX_RANK:
        raise invalid("begin", f"has {begin.size} entries; the limit is {2 * MAX_RANK}")
    if masks.ellipsis & (masks.ellipsis - 1):
        raise invalid("ellipsis_mask", f"= {masks.ellipsis} has more than one bit set")
    entries = [masks.at(entry) for entry in range(begin.size)]
    indexed = sum(not (bits.ellipsis or bits.new_axis) for bits in entries)
    if indexed > len(shape):
        raise invalid("begin", f"indexes {indexed} axes, but the shape {list(shape)} has {len(shape)}")

    region, sizes, axis = Region.whole(shape), list[int](), 0
    bounds = zip(entries, begin.value.tolist(), end.value.tolist(), strides.value.tolist(), strict=True)
    for entry, (bits, start, stop, step) in enumerate(bounds):
        if bits.ellipsis:
            sizes += shape[axis : axis + len(shape) - indexed]
            axis += len(shape) - indexed
        elif bits.new_axis:
            sizes.append(1)
        elif is_known(step) and (step == 0 or (step < 0 and bits.shrink_axis)):
            raise invalid(f"strides[{entry}]", f"= {step} must be {'positive' if bits.shrink_axis else 'other than 0'}")
        elif bits.shrink_axis:
            region = region.slice(axis, _position(start, shape[axis], f"begin[{entry}]"), 1)
            axis += 1
        else:
            first, size = _clamped(None if bits.begin else start, None if bits.end else stop, step, shape[axis])
            region = region.slice(axis, first, size, step)
            sizes.append(size)
            axis += 1
    return region, (*sizes, *shape[axis:])


def _position(index: int, length: int, path: str) -> int:
    if not is_known(index, length):
        return unknown()
    if not -length <= index < length:
        raise invalid(path, f"= {index} is not in [{-length}, {length})")
    return index % length


def _clamped(start: int | None, stop: int | None, step: int, length: int) -> tuple[int, int]:
    """The first position and the size of Python's `[start:stop:step]`."""
    if is_known(start, stop, step, length):
        positions = range(length)[start:stop:step]
        return positions.start, len(positions)
    is_whole = start is None and stop is None and is_known(step) and abs(step) == 1
    return unknown(), length if is_whole else unknown()


@op(
    {"output": AnyTensor},
    example=(
        {"input": _MATRIX, "begin": [1, 0], "end": [0, 3], "strides": [1, 2], "shrink_axis_mask": 1},
        {"output": [4, 6]},
    ),
    differences=(_ANY_RANK,),
)
def StridedSlice(
    input: AnyTensor,
    begin: Bounds,
    end: Bounds,
    strides: Bounds,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Result:
    """NumPy's `input[...]`, where entry `i` of the index is `begin[i]:end[i]:strides[i]`.

    Bit `i` of a mask changes that entry. `begin_mask` and `end_mask` leave out a bound, `ellipsis_mask` makes it
    `...`, `new_axis_mask` makes it `None`, and `shrink_axis_mask` makes it the single position `begin[i]`.
    """
    masks = _Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    region, shape = _strided_region(input.shape, begin, end, strides, masks)
    return result(extracted(input, region, shape), region=region)


@op(
    {"output": AnyTensor},
    example=({"shape": [5], "begin": [1], "end": [5], "strides": [2], "dy": [7, 8]}, {"output": [0, 7, 0, 8, 0]}),
    differences=(_ANY_RANK,),
)
def StridedSliceGrad(
    shape: Bounds,
    begin: Bounds,
    end: Bounds,
    strides: Bounds,
    dy: AnyTensor,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Result:
    """Zeros of this shape, with `dy` in the places that StridedSlice would take."""
    sizes = tuple(read_sizes(shape, "shape"))
    masks = _Masks(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    region, sliced = _strided_region(sizes, begin, end, strides, masks)
    require_shape(dy, "dy", sliced, "that of the slice")
    return result(sizes, region=region)


@op(
    {"output": AnyTensor},
    example=({"tensor": _MATRIX, "axis": [1]}, {"output": [[3, 2, 1], [6, 5, 4]]}),
    differences=(_ANY_RANK,),
)
def ReverseV2(tensor: AnyTensor, axis: Annotated[Spec, Index(attr="Tidx", static=True)]) -> Result:
    """`tensor` in reverse order along each axis in the list `axis`."""
    require_rank(axis.shape, "axis", 1, 1)
    region = Region.whole(tensor.shape)
    for along in read_axes(axis, tensor.ndim, "axis"):
        region = region.slice(along, tensor.shape[along] - 1, tensor.shape[along], -1)
    return result(extracted(tensor, region, tensor.shape), region=region)


def _split(value: Spec, axis: int, sizes: list[int]) -> Result:
    regions = Region.whole(value.shape).split(axis, sizes)
    return result([extracted(value, region, region.shape) for region in regions], regions=regions)


def _require_pieces(num_split: int) -> None:
    if num_split < 1:
        raise invalid("num_split", f"= {num_split} must be 1 or more")


@op({"output": Pieces}, example=({"split_dim": 0, "value": [1, 2, 3, 4], "num_split": 2}, {"output": [[1, 2], [3, 4]]}))
def Split(split_dim: StaticInt32, value: AnyTensor, num_split: int) -> Result:
    """`value` in `num_split` pieces of equal length along the axis `split_dim`."""
    _require_pieces(num_split)
    axis = read_axis(read_scalar(split_dim, "split_dim"), value.ndim, "split_dim")
    length = value.shape[axis]
    if is_known(length) and length % num_split:
        raise invalid("num_split", f"= {num_split} does not divide {length}, the length of axis {axis}; use SplitV")
    return _split(value, axis, [length // num_split] * num_split)


@op(
    {"output": Pieces},
    example=({"value": [1, 2, 3], "size_splits": [1, -1], "split_dim": 0, "num_split": 2}, {"output": [[1], [2, 3]]}),
    differences=("The size of a lone piece may be -1 too.",),
)
def SplitV(
    value: AnyTensor,
    size_splits: Annotated[Spec, Index(attr="Tlen", static=True)],
    split_dim: StaticInt32,
    num_split: int,
) -> Result:
    """`value` in pieces of the lengths `size_splits` along the axis `split_dim`. One may be -1, for the rest."""
    _require_pieces(num_split)
    require_shape(size_splits, "size_splits", (num_split,), "as num_split says")
    axis = read_axis(read_only_element(split_dim, "split_dim"), value.ndim, "split_dim")
    length, sizes = value.shape[axis], size_splits.value.tolist()
    if not is_known(length, *sizes):
        return _split(value, axis, [size if is_known(size) and size >= 0 else unknown() for size in sizes])
    if -1 in sizes:
        sizes[sizes.index(-1)] = max(length - sum(sizes) - 1, 0)
    for position, size in enumerate(sizes):
        if size < 0:
            raise invalid(f"size_splits[{position}]", f"= {size} must be 0 or more; only one size may be -1")
    if sum(sizes) != length:
        given = quote(size_splits.value.tolist())
        raise invalid("size_splits", f"= {given} must add up to {length}, the length of axis {axis}")
    return _split(value, axis, sizes)


@op(
    {"output": Annotated[Spec, Dense(ALL_AND_STRING, count="num")]},
    example=({"value": _MATRIX, "num": 3, "axis": 1}, {"output": [[1, 4], [2, 5], [3, 6]]}),
)
def Unpack(value: AnyTensor, num: int, axis: int = 0) -> Result:
    """The `num` slices of `value` along `axis`, each without that axis. It undoes Pack."""
    axis = read_axis(axis, value.ndim, "axis")
    if differ((value.shape[axis],), (num,)):
        raise invalid("num", f"= {num} must be {value.shape[axis]}, the length of axis {axis}")
    regions = Region.whole(value.shape).split(axis, [1] * num)
    shape = value.shape[:axis] + value.shape[axis + 1 :]
    return result([extracted(value, region, shape) for region in regions], regions=regions, shape=shape)
