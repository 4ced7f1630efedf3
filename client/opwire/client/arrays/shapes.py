"""Functions that read, change or join shapes. A size is an integer, or a node if it shows only at run time."""

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from opwire.client.arrays import sparse
from opwire.client.arrays.interface import Axes
from opwire.client.arrays.promotion import astype, promote
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.client.operands import Remote
from opwire.values.tensors import INT64

Size: TypeAlias = int | Node


def ndim(graph: GraphBuilder, a: Any) -> int:
    if (rank := graph.to_node(a, "a").ndim) is None:
        raise ValueError(
            "this needs the rank of a node, which is not known: either a placeholder has no shape, "
            "or an earlier op refuses its arguments, and running that node shows why"
        )
    return rank


def shape(graph: GraphBuilder, a: Any) -> tuple[Size, ...]:
    return tuple(size(graph, a, axis) for axis in range(ndim(graph, a)))


def size(graph: GraphBuilder, a: Any, axis: Axes = None) -> Size:
    x = graph.to_node(a, "a")
    if axis is None and x.kind == "dense":
        return graph.size(x, INT64) if x.size is None else x.size
    lengths: list[Any] = []
    for position in read_axes(graph, x, axis):
        known = x.shape and x.shape[position]
        lengths.append(known if isinstance(known, int) else graph.gather_v2(_shape_vector(graph, x), position, 0))
    product: Size = math.prod(lengths[1:], start=lengths[0]) if lengths else 1
    return product


def read_axes(graph: GraphBuilder, x: Node, axis: Axes) -> tuple[int, ...]:
    """None stands for all of them, and a negative one counts from the end."""
    rank = ndim(graph, x)
    return tuple(range(rank)) if axis is None else normalize_axis_tuple(axis, rank)


def to_vector(graph: GraphBuilder, integers: Any) -> Node | list[int]:
    """One integer or several, any of which may be a node, as an op's argument."""
    if isinstance(integers, Remote):
        return graph.reshape(integers, [-1])
    items = list(integers) if np.iterable(integers) else [integers]
    if any(item is None for item in items):
        raise TypeError("a size is None; np.shape(node) has a node for each size that shows only at run time")
    if not any(isinstance(item, Remote) for item in items):
        return list(map(operator.index, items))
    return graph.pack([to_index(graph, i) if isinstance(i, Remote) else operator.index(i) for i in items])


def to_index(graph: GraphBuilder, value: Any) -> Node:
    """Integers as int64. A number that starts a loop stays an integer once it is used as one."""
    node = graph.to_node(value, "index")
    if node.dtype is not None and node.dtype.kind not in "iu":
        raise IndexError(f"an index or a size must be an integer, not {node.dtype}")
    graph.specs.untyped.use_as_index(node.values_path)
    return astype(graph, node, INT64)


def reshape(graph: GraphBuilder, a: Any, shape: Any) -> Node:
    x, sizes = graph.to_node(a, "a"), to_vector(graph, shape)
    return graph.reshape(x, sizes) if x.kind == "dense" else graph.sparse_reshape(x, sizes)


def ravel(graph: GraphBuilder, a: Any) -> Node:
    return reshape(graph, a, -1)


def transpose(graph: GraphBuilder, a: Any, axes: Axes = None) -> Node:
    x = graph.to_node(a, "a")
    unchanged = read_axes(graph, x, None)
    order = unchanged[::-1] if axes is None else read_axes(graph, x, axes)
    if len(order) != len(unchanged):
        raise ValueError(f"axes = {axes} must name each of the {len(unchanged)} axes once")
    if order == unchanged:
        return x
    with graph.inside(x.scope):  # So that a loop does not transpose an outer value in every turn.
        return graph.transpose(x, order) if x.kind == "dense" else sparse.transpose(graph, x, order)


def swapaxes(graph: GraphBuilder, a: Any, axis1: int, axis2: int) -> Node:
    order = list(range(ndim(graph, a)))
    first, second = normalize_axis_index(axis1, len(order)), normalize_axis_index(axis2, len(order))
    order[first], order[second] = second, first
    return transpose(graph, a, order)


def expand_dims(graph: GraphBuilder, a: Any, axis: int | tuple[int, ...]) -> Node:
    x = graph.to_node(a, "a")
    for position in sorted(normalize_axis_tuple(axis, ndim(graph, x) + np.size(axis))):
        x = graph.expand_dims(x, position)
    return x


def squeeze(graph: GraphBuilder, a: Any, axis: Axes = None) -> Node:
    x = graph.to_node(a, "a")
    if axis is None:
        return graph.squeeze(x)
    axes = read_axes(graph, x, axis)
    return graph.squeeze(x, axes) if axes else x


def flip(graph: GraphBuilder, m: Any, axis: Axes = None) -> Node:
    x = graph.to_node(m, "m")
    return graph.reverse_v2(x, read_axes(graph, x, axis))


def broadcast_to(graph: GraphBuilder, array: Any, shape: Any) -> Node:
    return graph.broadcast_to(array, to_vector(graph, shape))


def concatenate(graph: GraphBuilder, arrays: Sequence[Any], axis: int | None = 0) -> Node:
    parts = promote(graph, *(arrays if axis is not None else [ravel(graph, array) for array in arrays]))
    return graph.concat_v2(parts, axis or 0) if len(parts) > 1 else graph.to_node(parts[0], "arrays")


def stack(graph: GraphBuilder, arrays: Sequence[Any], axis: int = 0) -> Node:
    return graph.pack(promote(graph, *arrays), axis)


def full_like(
    graph: GraphBuilder, a: Any, fill_value: Any, dtype: DTypeLike | None = None, *, shape: Any = None
) -> Node:
    x = graph.to_node(a, "a")
    value = astype(graph, fill_value, x.dtype if dtype is None else dtype)  # type: ignore[arg-type]
    return broadcast_to(graph, value, _shape_vector(graph, x) if shape is None else shape)


def zeros_like(graph: GraphBuilder, a: Any, dtype: DTypeLike | None = None, *, shape: Any = None) -> Node:
    return graph.zeros_like(a) if dtype is None and shape is None else full_like(graph, a, 0, dtype, shape=shape)


def ones_like(graph: GraphBuilder, a: Any, dtype: DTypeLike | None = None, *, shape: Any = None) -> Node:
    return graph.ones_like(a) if dtype is None and shape is None else full_like(graph, a, 1, dtype, shape=shape)


def _shape_vector(graph: GraphBuilder, x: Node) -> Node:
    return graph.shape(x, INT64) if x.kind == "dense" else sparse.parts_of(graph, x)[2]
