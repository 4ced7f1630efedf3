"""`x[...]`: integers, slices, `None` and `...` are one StridedSlice, and arrays and masks are a gather after it."""

import operator
from collections import Counter
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwire.client.arrays.shapes import Size, ndim, ravel, size, to_index, to_vector, transpose
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.client.operands import Remote
from opwire.values.tensors import BOOL, INT64

_WHOLE = slice(None)


def getitem(graph: GraphBuilder, a: Any, key: Any) -> Node:
    x = graph.to_node(a, "a")
    items = [_read_item(graph, item) for item in (key if isinstance(key, tuple) else [key])]
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can have only one ellipsis")
    has_arrays = any(isinstance(item, Node) for item in items)
    if x.shape is None and not has_arrays:
        return _slice(graph, x, items)
    one_for_each_axis = _spell_out(graph, x, items)
    if not has_arrays:
        return _slice(graph, x, items)

    # Beside an array, NumPy takes an integer as an array too.
    picks = {axis: item for axis, item in enumerate(one_for_each_axis) if isinstance(item, Node | int)}
    sliced = _slice(graph, x, [_WHOLE if axis in picks else item for axis, item in enumerate(one_for_each_axis)])
    indices = {axis: _from_the_start(graph, item, size(graph, sliced, axis)) for axis, item in picks.items()}
    if len(indices) == 1:
        ((axis, index),) = indices.items()
        return graph.gather_v2(sliced, index, axis)
    places = [place for place, item in enumerate(items) if isinstance(item, Node | int)]
    return _gather(graph, sliced, indices, are_adjacent=places[-1] - places[0] < len(places))


def take(graph: GraphBuilder, a: Any, indices: Any, axis: int | None = None) -> Node:
    x = ravel(graph, a) if axis is None else a
    return getitem(graph, x, (*[_WHOLE] * normalize_axis_index(axis or 0, ndim(graph, x)), to_index(graph, indices)))


def take_along_axis(graph: GraphBuilder, arr: Any, indices: Any, axis: int | None = -1) -> Node:
    x, axis = (ravel(graph, arr), 0) if axis is None else (arr, axis)
    rank = ndim(graph, x)
    if ndim(graph, indices) != rank:
        raise ValueError(f"indices must have the rank of the array, {rank}")
    key = [
        graph.range(np.int64(0), size(graph, x, along), 1)[(..., *[None] * (rank - along - 1))] for along in range(rank)
    ]
    key[normalize_axis_index(axis, rank)] = to_index(graph, indices)
    return getitem(graph, x, tuple(key))


def nonzero(graph: GraphBuilder, a: Any) -> tuple[Node, ...]:
    positions = graph.where(a)
    return tuple(positions[:, axis] for axis in range(ndim(graph, a)))


def _read_item(graph: GraphBuilder, item: Any) -> Any:
    """An array or a list becomes a node: a mask, or int64."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return operator.index(item)
    if isinstance(item, str):
        raise IndexError(f"an index must be an integer, a slice, None, ..., or an array, not {item!r}")
    if not isinstance(item, Remote | np.ndarray):
        item = np.asarray(item, None if np.size(item) else INT64)
    node = graph.to_node(item, "index")
    if node.dtype == BOOL and node.shape == ():
        raise IndexError("a single bool is no index; use np.where or graph.cond")
    return node if node.dtype == BOOL else to_index(graph, node)


def _spell_out(graph: GraphBuilder, x: Node, items: list[Any]) -> list[Any]:
    """The items with `...` as whole slices, and each mask as the positions where it is true. Checks the bounds."""
    rank, named = ndim(graph, x), sum(_count_axes(graph, item) for item in items)
    if named > rank:
        raise IndexError(f"too many indices: the array has {rank} axes, but {named} were indexed")
    axis = 0
    spelled: list[Any] = []
    for item in items:
        count = rank - named if item is ... else _count_axes(graph, item)
        if item is ...:
            spelled += [_WHOLE] * count
        elif isinstance(item, Node) and item.dtype == BOOL:
            spelled += nonzero(graph, _fit_mask(graph, item, [size(graph, x, axis + n) for n in range(count)]))
        else:
            length = x.shape[axis] if isinstance(item, int) and x.shape else None
            if length is not None and not -length <= item < length:
                raise IndexError(f"index {item} is out of bounds for axis {axis} with size {length}")
            spelled.append(item)
        axis += count
    return spelled


def _count_axes(graph: GraphBuilder, item: Any) -> int:
    if item is None or item is ...:
        return 0
    return ndim(graph, item) if isinstance(item, Node) and item.dtype == BOOL else 1


def _fit_mask(graph: GraphBuilder, mask: Node, sizes: list[Size]) -> Node:
    for own, wanted in zip(mask.shape or (), sizes, strict=True):
        if own is not None and isinstance(wanted, int) and own != wanted:
            raise IndexError(f"a mask of the shape {mask.shape} does not match an axis of size {wanted}")
    return graph.reshape(mask, to_vector(graph, sizes))  # This checks the sizes that show only at run time.


def _slice(graph: GraphBuilder, x: Node, items: list[Any]) -> Node:
    bounds: list[tuple[Any, Any, Any]] = []
    masks = Counter[str]()
    for place, item in enumerate(items):
        if isinstance(item, slice):
            if isinstance(item.step, int) and item.step == 0:
                raise ValueError("slice step cannot be zero")
            masks["begin_mask"] |= (item.start is None) << place
            masks["end_mask"] |= (item.stop is None) << place
            start, stop, step = (1 if bound is None else bound for bound in (item.start, item.stop, item.step))
            bounds.append((start, stop, step))
        else:
            name = "new_axis_mask" if item is None else "ellipsis_mask" if item is ... else "shrink_axis_mask"
            masks[name] |= 1 << place
            bounds.append((item, item + 1, 1) if isinstance(item, int) else (0, 0, 1))
    if all(isinstance(item, slice) and item.start is item.stop is item.step is None for item in items):
        return x
    begin, end, strides = (to_vector(graph, column) for column in zip(*bounds, strict=True))
    return graph.strided_slice(x, begin, end, strides, **masks)


def _from_the_start(graph: GraphBuilder, index: Node | int, length: Size) -> Node:
    """The ops take no negative index. One that is out of bounds is left as it is, for the error to show."""
    node = to_index(graph, index)
    return graph.select_v2((node < 0) & (node >= -length), node + length, node)


def _gather(graph: GraphBuilder, x: Node, indices: dict[int, Node], *, are_adjacent: bool) -> Node:
    """The indices' broadcast axes replace the indexed ones if those are adjacent, and otherwise come first."""
    zeros = sum(map(graph.zeros_like, indices.values()))
    positions = graph.pack([index + zeros for index in indices.values()], -1)
    others = [axis for axis in range(ndim(graph, x)) if axis not in indices]
    gathered = graph.gather_nd(transpose(graph, x, [*indices, *others]), positions)
    if not are_adjacent:
        return gathered
    axes, new, before = list(range(ndim(graph, gathered))), ndim(graph, positions) - 1, min(indices)
    return transpose(graph, gathered, axes[new : new + before] + axes[:new] + axes[new + before :])
