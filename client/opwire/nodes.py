"""A graph's nodes, and the ops that Python's operators stand for."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from opwire.arguments import Remote
from opwire.tensors import DType


def _operator(method: str, *, reflected: bool = False) -> Callable[["Node", Any], "Node"]:
    def apply(self: "Node", other: Any) -> "Node":
        left, right = (other, self) if reflected else (self, other)
        node: Node = _combine(self.graph, method, left, right)
        return node

    return apply


class Node(Remote):
    """A value that a graph will compute. `+ - * / @`, comparisons, `& | ~`, `-x` and `abs` add nodes."""

    __slots__ = ("dtype", "graph", "kind", "links", "sources")
    __array_ufunc__ = None  # Makes `array * node` ours to answer, not NumPy's.

    def __init__(self, graph: Any, kind: str, links: Sequence[dict[str, str]], dtype: DType | None = None) -> None:
        self.graph, self.kind, self.links, self.dtype = graph, kind, links, dtype
        self.sources = [link["from"].partition(".")[0] for link in links]

    @property
    def paths(self) -> list[str]:
        return [link["from"] for link in self.links]

    __add__, __radd__ = _operator("add_v2"), _operator("add_v2", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("real_div"), _operator("real_div", reflected=True)
    __matmul__, __rmatmul__ = _operator("batch_mat_mul_v2"), _operator("batch_mat_mul_v2", reflected=True)
    __and__ = __rand__ = _operator("logical_and")
    __or__ = __ror__ = _operator("logical_or")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> "Node":
        return self * -1

    def __abs__(self) -> "Node":
        node: Node = self.graph.abs(self)
        return node

    def __invert__(self) -> "Node":
        node: Node = self.graph.logical_not(self)
        return node

    def __bool__(self) -> NoReturn:
        raise TypeError("a node has no value until its graph runs; combine masks with & and |, choose with select_v2")

    def __repr__(self) -> str:
        return f"<Node {self.kind} {', '.join(self.paths)}>"


def _combine(graph: Any, method: str, left: Any, right: Any) -> Any:
    """Adds the op that does for these kinds of operand what `method` does for dense ones."""
    has_scalar = any(np.isscalar(side) or getattr(side, "shape", None) == () for side in (left, right))
    left, right = graph._adopt(left, "x"), graph._adopt(right, "y")
    kinds = getattr(left, "kind", "dense"), getattr(right, "kind", "dense")
    if method == "mul" and kinds[0] == "dense" != kinds[1]:
        left, right, kinds = right, left, kinds[::-1]
    match method, *kinds:
        case _, "dense", "dense":
            return getattr(graph, method)(left, right)
        case "batch_mat_mul_v2", "csr", "dense":
            return graph.sparse_matrix_mat_mul(left, right)
        case "batch_mat_mul_v2", "sparse", "dense":
            return graph.sparse_tensor_dense_mat_mul(left, right)
        case "batch_mat_mul_v2", "dense", _:
            return graph.sparse_matrix_mat_mul(right, left, transpose_a=True, transpose_b=True, transpose_output=True)
        case "batch_mat_mul_v2", _, _:
            return graph.sparse_matrix_sparse_mat_mul(left, right)
        case "mul", "csr", "dense" if has_scalar:
            return graph.sparse_matrix_mul(left, right)
        case "mul", _, "dense":
            return graph.sparse_dense_cwise_mul(left, right)
        case "add_v2" | "sub", "csr", "csr":
            return graph.sparse_matrix_add(left, right, 1, 1 if method == "add_v2" else -1)
        case "add_v2" | "sub", "sparse" | "csr", "sparse" | "csr":
            return graph.sparse_add(left, right if method == "add_v2" else -right)
    raise TypeError(
        f"no op does {method} on a {kinds[0]} and a {kinds[1]} value; see the operators in the docs on graphs"
    )
