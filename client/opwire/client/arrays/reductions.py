"""Sums, means, extremes and norms. The functions have NumPy's names, which hide Python's own in this file."""

import builtins
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from opwire.client.arrays.interface import Axes, refuse
from opwire.client.arrays.promotion import cast, is_float, is_integral
from opwire.client.arrays.shapes import ndim, ravel, read_axes, size, to_index
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.values.tensors import BOOL, FLOAT64, INT64


def sum(
    graph: GraphBuilder, a: Any, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Node:
    x = _to_accumulator(graph, a, dtype)
    reduce = graph.sum if x.kind == "dense" else graph.sparse_reduce_sum
    return reduce(x, _axes(graph, x, axis), bool(keepdims))


def prod(
    graph: GraphBuilder, a: Any, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Node:
    x = _to_accumulator(graph, a, dtype)
    return graph.prod(x, _axes(graph, x, axis), bool(keepdims))


def cumsum(graph: GraphBuilder, a: Any, axis: int | None = None, dtype: DTypeLike | None = None) -> Node:
    x = _to_accumulator(graph, a, dtype)
    return graph.cumsum(ravel(graph, x) if axis is None else x, axis or 0)


def mean(
    graph: GraphBuilder, a: Any, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Node:
    x = _to_inexact(graph, a) if dtype is None else _to_accumulator(graph, a, dtype)
    if x.kind == "dense":
        return graph.mean(x, _axes(graph, x, axis), bool(keepdims))
    return cast(graph, sum(graph, x, axis, keepdims=keepdims) / size(graph, x, axis), x.dtype)


def var(graph: GraphBuilder, a: Any, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Node:
    x = _to_real(graph, a, "var")
    spread = mean(graph, (x - mean(graph, x, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    if not ddof:
        return spread
    count = graph.to_node(size(graph, x, axis), "count")
    return spread * cast(graph, count / graph.maximum(count - ddof, 0), x.dtype)


def std(graph: GraphBuilder, a: Any, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Node:
    return graph.sqrt(var(graph, a, axis, ddof=ddof, keepdims=keepdims))


def max(graph: GraphBuilder, a: Any, axis: Axes = None, *, keepdims: bool = False) -> Node:
    x = _require_elements(graph, a, axis)
    return (graph.any if x.dtype == BOOL else graph.max)(x, _axes(graph, x, axis), bool(keepdims))


def min(graph: GraphBuilder, a: Any, axis: Axes = None, *, keepdims: bool = False) -> Node:
    x = _require_elements(graph, a, axis)
    return (graph.all if x.dtype == BOOL else graph.min)(x, _axes(graph, x, axis), bool(keepdims))


def any(graph: GraphBuilder, a: Any, axis: Axes = None, *, keepdims: bool = False) -> Node:
    x = cast(graph, graph.to_node(a, "a"), BOOL)
    return graph.any(x, _axes(graph, x, axis), bool(keepdims))


def all(graph: GraphBuilder, a: Any, axis: Axes = None, *, keepdims: bool = False) -> Node:
    x = cast(graph, graph.to_node(a, "a"), BOOL)
    return graph.all(x, _axes(graph, x, axis), bool(keepdims))


def count_nonzero(graph: GraphBuilder, a: Any, axis: Axes = None, *, keepdims: bool = False) -> Node:
    return sum(graph, cast(graph, graph.to_node(a, "a"), BOOL), axis, keepdims=keepdims)


def bincount(graph: GraphBuilder, x: Any, weights: Any = None, minlength: int = 0) -> Node:
    if ndim(graph, x) != 1:
        raise ValueError("bincount takes a vector")
    bins = to_index(graph, x)
    counted = np.zeros(0, INT64) if weights is None else cast(graph, graph.to_node(weights, "weights"), FLOAT64)
    return graph.dense_bincount(bins, graph.maximum(graph.max(bins, [0]) + 1, minlength), counted)


def norm(
    graph: GraphBuilder, x: Any, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Node:
    node = _to_real(graph, x, "norm")
    is_of_vectors = ord is None or len(read_axes(graph, node, axis)) == 1
    if ord is None or ord == (2 if is_of_vectors else "fro"):
        return graph.sqrt(sum(graph, node**2, axis, keepdims=keepdims))
    if not is_of_vectors or isinstance(ord, str):
        refuse(f"norm with ord={ord!r} over these axes")
    if math.isinf(ord):
        return (max if ord > 0 else min)(graph, abs(node), axis, keepdims=keepdims)
    if ord == 0:
        return cast(graph, count_nonzero(graph, node, axis, keepdims=keepdims), node.dtype)
    if ord == 1:
        return sum(graph, abs(node), axis, keepdims=keepdims)
    return sum(graph, abs(node) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def _axes(graph: GraphBuilder, x: Node, axis: Axes) -> Any:
    """Where the rank is unknown, the op checks them."""
    if x.shape is not None or x.kind != "dense":
        return read_axes(graph, x, axis)
    return graph.range(0, graph.rank(x), 1) if axis is None else np.ravel(axis).tolist()


def _to_accumulator(graph: GraphBuilder, a: Any, dtype: DTypeLike | None) -> Node:
    """NumPy adds bools and small integers in 64 bits."""
    x = graph.to_node(a, "a")
    if dtype is None and x.dtype is not None and is_integral(x.dtype):
        dtype = np.uint64 if x.dtype.kind == "u" else INT64
    return x if dtype is None else cast(graph, x, np.dtype(dtype))


def _to_inexact(graph: GraphBuilder, a: Any) -> Node:
    x = graph.to_node(a, "a")
    return cast(graph, x, FLOAT64) if is_integral(x.dtype) else x


def _to_real(graph: GraphBuilder, a: Any, function: str) -> Node:
    x = _to_inexact(graph, a)
    if x.dtype is not None and not is_float(x.dtype):
        refuse(f"{function} on {x.dtype}")
    return x


def _require_elements(graph: GraphBuilder, a: Any, axis: Axes) -> Node:
    x = graph.to_node(a, "a")
    if x.shape and builtins.any(x.shape[position] == 0 for position in read_axes(graph, x, axis)):
        raise ValueError("an empty axis has no largest or smallest element")
    return x
