"""A graph's nodes, and the ops that an operator adds for dense, sparse and CSR operands."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from opwire.client.arguments import KIND_NAMES
from opwire.client.operators import DENSE_METHODS, Operators
from opwire.values.tensors import DType


class Node(Operators["Node"]):
    """A value that a graph will compute. `+ - * / @`, comparisons, `& | ~`, `-x` and `abs` add nodes."""

    __slots__ = ("dtype", "graph", "kind", "links", "sources")

    def __init__(self, graph: Any, kind: str, links: Sequence[dict[str, str]], dtype: DType | None = None) -> None:
        self.graph, self.kind, self.links, self.dtype = graph, kind, links, dtype
        self.sources = [link["from"].partition(".")[0] for link in links]

    @property
    def paths(self) -> list[str]:
        return [link["from"] for link in self.links]

    def _apply(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> "Node":
        node: Node = add_operator(self.graph, ufunc, operands)
        return node

    def __bool__(self) -> NoReturn:
        raise TypeError("a node has no value until its graph runs; combine masks with & and |, choose with select_v2")

    def __repr__(self) -> str:
        return f"<Node {self.kind} {', '.join(self.paths)}>"


def add_operator(graph: Any, ufunc: np.ufunc, given: Sequence[Any]) -> Any:
    """Adds the ops that do for these kinds of operand what `ufunc` does for arrays. Returns the result's node."""
    operands = [graph._adopt(operand, path) for operand, path in zip(given, "xy", strict=False)]
    kinds = [getattr(operand, "kind", "dense") for operand in operands]
    if set(kinds) == {"dense"}:
        return getattr(graph, DENSE_METHODS[ufunc])(*operands)
    if ufunc is np.multiply and kinds[0] == "dense":
        operands, kinds = operands[::-1], kinds[::-1]
    has_scalar = any(np.isscalar(operand) or getattr(operand, "shape", None) == () for operand in given)
    match ufunc, *kinds:
        case np.matmul, "csr", "dense":
            return graph.sparse_matrix_mat_mul(*operands)
        case np.matmul, "sparse", "dense":
            return graph.sparse_tensor_dense_mat_mul(*operands)
        case np.matmul, "dense", _:
            dense, matrix = operands
            return graph.sparse_matrix_mat_mul(matrix, dense, transpose_a=True, transpose_b=True, transpose_output=True)
        case np.matmul, _, _:
            return graph.sparse_matrix_sparse_mat_mul(*operands)
        case np.multiply, "csr", "dense" if has_scalar:
            return graph.sparse_matrix_mul(*operands)
        case np.multiply, _, "dense":
            return graph.sparse_dense_cwise_mul(*operands)
        # These two CSR ops multiply by 1 or -1, which gives a complex infinity a NaN part.
        case np.negative, "csr" if _is_real(operands):
            return graph.sparse_matrix_mul(*operands, -1)
        case np.add | np.subtract, "csr", "csr" if _is_real(operands):
            return graph.sparse_matrix_add(*operands, 1, 1 if ufunc is np.add else -1)
        case np.negative, _:
            result = _negated(graph, *operands)
        case np.add | np.subtract, "sparse" | "csr", "sparse" | "csr":
            left, right = operands
            result = graph.sparse_add(left, right if ufunc is np.add else _negated(graph, right))
        case _:
            names = " and ".join(KIND_NAMES[kind] for kind in kinds)
            raise TypeError(f"no op does {ufunc.__name__} on {names}; see the operators in the docs on graphs")
    return result if "sparse" in kinds else graph.sparse_tensor_to_csr_sparse_matrix(result)


def _is_real(operands: Sequence[Node]) -> bool:
    """Whether the operands, which must share a dtype, are known not to be complex."""
    return any(node.dtype is not None and node.dtype.kind != "c" for node in operands)


def _negated(graph: Any, node: Node) -> Node:
    """A sparse tensor or a CSR matrix as a sparse tensor with its values negated."""
    indices, values, shape = graph._adopt(node, "x", "sparse").links
    negated = graph.neg(Node(graph, "dense", [values]))
    return Node(graph, "sparse", [indices, *negated.links, shape], node.dtype)
