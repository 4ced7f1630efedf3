"""What sparse tensors and CSR matrices do of NumPy's operators. Operands come here with one dtype."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwire.client.arrays.interface import refuse
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node, all_paths
from opwire.client.operands import KIND_NAMES, kind_of
from opwire.values.tensors import CSR_VALUES

UFUNCS = (np.add, np.subtract, np.multiply, np.divide, np.negative)


def apply_ufunc(graph: GraphBuilder, ufunc: np.ufunc, operands: Sequence[Any]) -> Node:  # noqa: RET503
    if ufunc is np.multiply and kind_of(operands[0]) == "dense":
        operands = operands[::-1]
    x, y, kinds = operands[0], operands[-1], [kind_of(operand) or "dense" for operand in operands]
    match ufunc, *kinds:
        case np.multiply, "csr", "dense" if y.shape == ():
            return graph.sparse_matrix_mul(x, y)
        case np.multiply, _, "dense":
            return graph.sparse_dense_cwise_mul(x, y)
        case np.divide, _, "dense" if y.shape == ():
            return map_values(graph, x, lambda values: graph.real_div(values, y))
        case np.divide, _, "dense":
            return graph.sparse_dense_cwise_div(x, y)
        # These two CSR ops multiply by 1 or -1, which gives a complex infinity a NaN part.
        case np.negative, "csr" if _is_real(x):
            return graph.sparse_matrix_mul(x, -1)
        case np.add | np.subtract, "csr", "csr" if _is_real(x):
            return graph.sparse_matrix_add(x, y, 1, 1 if ufunc is np.add else -1)
        case np.negative, _:
            return map_values(graph, x, Node.__neg__)
        case np.add | np.subtract, "sparse" | "csr", "sparse" | "csr":
            total = graph.sparse_add(x, y if ufunc is np.add else -graph.to_node(y, "y", "sparse"))
            return total if "sparse" in kinds else graph.sparse_tensor_to_csr_sparse_matrix(total)
    refuse(f"{ufunc.__name__} on {' and '.join(KIND_NAMES[kind] for kind in kinds)}")


def matmul(graph: GraphBuilder, x: Node, y: Node) -> Node:
    match x.kind, y.kind:
        case "csr", "dense":
            return graph.sparse_matrix_mat_mul(x, y)
        case "sparse", "dense":
            return graph.sparse_tensor_dense_mat_mul(x, y)
        case "dense", "sparse" if y.dtype is not None and y.dtype not in CSR_VALUES:
            return graph.sparse_tensor_dense_mat_mul(y, x, adjoint_a=True, adjoint_b=True).T
        case "dense", _:
            return graph.sparse_matrix_mat_mul(y, x, transpose_a=True, transpose_b=True, transpose_output=True)
    return graph.sparse_matrix_sparse_mat_mul(x, y)


def transpose(graph: GraphBuilder, x: Node, order: Sequence[int]) -> Node:
    if x.kind == "csr" and tuple(order) in ((1, 0), (0, 2, 1)):
        return graph.sparse_matrix_transpose(x)
    indices, values, shape = parts_of(graph, x)
    moved = _from_parts(graph, graph.gather_v2(indices, order, 1), values, graph.gather_v2(shape, order, 0))
    return graph.sparse_reorder(moved)


def map_values(graph: GraphBuilder, x: Node, function: Callable[[Node], Node]) -> Node:
    """The same entries with other values. A CSR matrix stays one if it can hold them."""
    indices, values, shape = parts_of(graph, x)
    result = _from_parts(graph, indices, function(values), shape)
    return graph.to_node(result, "x", x.kind) if result.dtype is not None and result.dtype in CSR_VALUES else result


def parts_of(graph: GraphBuilder, x: Node) -> list[Node]:
    """The indices, the values and the shape."""
    paths = graph.bring_in(graph.to_node(x, "x", "sparse"), "x").paths
    return [Node(graph, graph.scope, "dense", [path]) for path in paths]


def _from_parts(graph: GraphBuilder, *parts: Node) -> Node:
    return Node(graph, graph.scope, "sparse", all_paths([graph.bring_in(part, "x") for part in parts]))


def _is_real(x: Node) -> bool:
    return x.dtype is not None and x.dtype.kind != "c"
