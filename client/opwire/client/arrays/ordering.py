"""Sorting, and the positions of the largest and smallest elements."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.client.arrays.promotion import astype, cast, is_float
from opwire.client.arrays.shapes import expand_dims, ravel, read_axes, size, swapaxes
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.values.tensors import BOOL, INT64, UINT8


def argmax(graph: GraphBuilder, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Node:
    return _find(graph, graph.arg_max, graph.to_node(a, "a"), axis, keepdims)


def argmin(graph: GraphBuilder, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Node:
    return _find(graph, graph.arg_min, graph.to_node(a, "a"), axis, keepdims)


def sort(graph: GraphBuilder, a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Node:
    return _sort(graph, graph.to_node(a, "a"), axis)[0]


def argsort(graph: GraphBuilder, a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Node:
    """Always stable, whatever `kind` and `stable` say."""
    return _sort(graph, graph.to_node(a, "a"), axis)[1]


def _find(graph: GraphBuilder, op: Callable[[Node, int], Node], x: Node, axis: int | None, keepdims: bool) -> Node:
    searched, along = (ravel(graph, x), 0) if axis is None else (x, axis)
    position = op(searched, along)
    if is_float(x.dtype):  # NumPy finds the first NaN, which the ops pass over.
        is_nan = graph.is_nan(searched)
        position = graph.select_v2(graph.any(is_nan, [along]), graph.arg_max(is_nan, along), position)
    return expand_dims(graph, position, read_axes(graph, x, axis)) if keepdims else position


def _sort(graph: GraphBuilder, x: Node, axis: int | None) -> tuple[Node, Node]:
    """TopKV2 sorts downward, with ties in order and NaN last. So it gets the values turned upside down."""
    if axis is None:
        return _sort(graph, ravel(graph, x), 0)
    rows = swapaxes(graph, x if x.dtype is None else astype(graph, x, UINT8 if x.dtype == BOOL else x.dtype), axis, -1)
    values, positions = graph.top_kv2(_upside_down(rows), size(graph, rows, -1), index_type=INT64)
    return swapaxes(graph, cast(graph, _upside_down(values), x.dtype), axis, -1), swapaxes(graph, positions, axis, -1)


def _upside_down(x: Node) -> Node:
    """Reverses the order of values, and undoes itself. Negation would overflow an integer."""
    if x.dtype is None or is_float(x.dtype):
        return -x
    return (np.iinfo(x.dtype).max if x.dtype.kind == "u" else -1) - x
