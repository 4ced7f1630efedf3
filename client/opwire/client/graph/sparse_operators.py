"""The ops that an operator adds when an operand is a sparse tensor or a CSR matrix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from opwire.client.graph.nodes import Node
from opwire.client.operands import KIND_NAMES

if TYPE_CHECKING:
    from opwire.client.graph.builder import GraphBuilder


def add_sparse_operator(graph: "GraphBuilder", ufunc: np.ufunc, operands: Sequence[Any], kinds: Sequence[str]) -> Node:
    if ufunc is np.multiply and kinds[0] == "dense":
        operands, kinds = operands[::-1], kinds[::-1]
    x, y = operands[0], operands[-1]
    match ufunc, *kinds:
        case np.matmul, "csr", "dense":
            return graph.sparse_matrix_mat_mul(x, y)
        case np.matmul, "sparse", "dense":
            return graph.sparse_tensor_dense_mat_mul(x, y)
        case np.matmul, "dense", _:
            return graph.sparse_matrix_mat_mul(y, x, transpose_a=True, transpose_b=True, transpose_output=True)
        case np.matmul, _, _:
            return graph.sparse_matrix_sparse_mat_mul(x, y)
        case np.multiply, "csr", "dense" if np.isscalar(y) or getattr(y, "shape", None) == ():
            return graph.sparse_matrix_mul(x, y)
        case np.multiply, _, "dense":
            return graph.sparse_dense_cwise_mul(x, y)
        # These two CSR ops multiply by 1 or -1, which gives a complex infinity a NaN part.
        case np.negative, "csr" if _is_real(operands):
            return graph.sparse_matrix_mul(x, -1)
        case np.add | np.subtract, "csr", "csr" if _is_real(operands):
            return graph.sparse_matrix_add(x, y, 1, 1 if ufunc is np.add else -1)
        case np.negative, _:
            result = _negated(graph, x)
        case np.add | np.subtract, "sparse" | "csr", "sparse" | "csr":
            result = graph.sparse_add(x, y if ufunc is np.add else _negated(graph, y))
        case _:
            names = " and ".join(KIND_NAMES[kind] for kind in kinds)
            raise TypeError(f"no op does {ufunc.__name__} on {names}; see the operators in the docs on graphs")
    return result if "sparse" in kinds else graph.sparse_tensor_to_csr_sparse_matrix(result)


def _is_real(operands: Sequence[Node]) -> bool:
    """Whether the operands, which must share a dtype, are known not to be complex."""
    return any(node.dtype is not None and node.dtype.kind != "c" for node in operands)


def _negated(graph: "GraphBuilder", node: Node) -> Node:
    """A sparse tensor or a CSR matrix as a sparse tensor with its values negated."""
    indices, values, shape = graph.bring_in(graph.to_node(node, "x", "sparse"), "x").paths
    negated = graph.neg(Node(graph, graph.scope, "dense", [values]))
    return Node(graph, graph.scope, "sparse", [indices, *negated.paths, shape])
