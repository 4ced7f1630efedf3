"""From each NumPy function to the one that adds its ops to a graph."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opwire.client.arrays import elementwise, indexing, ordering, products, reductions, shapes, sparse
from opwire.client.arrays.interface import ArrayFunction, refuse
from opwire.client.arrays.promotion import astype, is_size
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node

DESCRIPTIONS: dict[ArrayFunction, ArrayFunction] = {np.shape: shapes.shape, np.size: shapes.size, np.ndim: shapes.ndim}
"""These need no op where the shape is known."""

_FUNCTIONS: dict[ArrayFunction, ArrayFunction] = {
    **DESCRIPTIONS,
    **{ufunc: functools.partial(elementwise.apply_ufunc, ufunc) for ufunc in elementwise.UFUNCS},
    np.astype: astype,
    np.where: elementwise.where,
    np.clip: elementwise.clip,
    np.round: elementwise.round,
    operator.getitem: indexing.getitem,
    np.take: indexing.take,
    np.take_along_axis: indexing.take_along_axis,
    np.nonzero: indexing.nonzero,
    np.reshape: shapes.reshape,
    np.ravel: shapes.ravel,
    np.transpose: shapes.transpose,
    np.swapaxes: shapes.swapaxes,
    np.expand_dims: shapes.expand_dims,
    np.squeeze: shapes.squeeze,
    np.flip: shapes.flip,
    np.broadcast_to: shapes.broadcast_to,
    np.concatenate: shapes.concatenate,
    np.stack: shapes.stack,
    np.zeros_like: shapes.zeros_like,
    np.ones_like: shapes.ones_like,
    np.full_like: shapes.full_like,
    np.sum: reductions.sum,
    np.prod: reductions.prod,
    np.mean: reductions.mean,
    np.var: reductions.var,
    np.std: reductions.std,
    np.max: reductions.max,
    np.amax: reductions.max,
    np.min: reductions.min,
    np.amin: reductions.min,
    np.any: reductions.any,
    np.all: reductions.all,
    np.count_nonzero: reductions.count_nonzero,
    np.cumsum: reductions.cumsum,
    np.bincount: reductions.bincount,
    np.linalg.norm: reductions.norm,
    np.argmax: ordering.argmax,
    np.argmin: ordering.argmin,
    np.sort: ordering.sort,
    np.argsort: ordering.argsort,
    np.matmul: products.matmul,
    np.dot: products.dot,
    np.outer: products.outer,
    np.einsum: products.einsum,
}

_TAKE_SPARSE = {*DESCRIPTIONS, *sparse.UFUNCS, np.astype, np.transpose, np.reshape, np.ravel, np.sum, np.mean}
_TAKE_SPARSE |= {np.matmul, np.dot}


def add_function(graph: GraphBuilder, function: ArrayFunction, args: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Adds the ops that do what NumPy's `function` does. Returns a node wherever that returns an array."""
    if function not in _FUNCTIONS:
        refuse(f"NumPy's {function.__name__}")
    if function not in _TAKE_SPARSE and any(map(_is_sparse, args)):
        refuse(f"{function.__name__} on a sparse value")
    result = _FUNCTIONS[function](graph, *args, **options)
    if function in DESCRIPTIONS or (isinstance(function, np.ufunc) and _are_sizes_and_numbers(args)):
        items = result if isinstance(result, tuple) else [result]
        graph.sizes.update(item.values_path for item in items if isinstance(item, Node))
    return result


def _are_sizes_and_numbers(args: Sequence[Any]) -> bool:
    return all(is_size(argument) or type(argument) in (int, float) for argument in args)


def _is_sparse(argument: Any) -> bool:
    if type(argument) in (list, tuple):
        return bool(argument) and _is_sparse(argument[0])
    return getattr(argument, "kind", None) in ("sparse", "csr")
