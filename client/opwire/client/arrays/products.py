"""`@`, and the other products."""

from collections import Counter
from typing import Any

from opwire.client.arrays import sparse
from opwire.client.arrays.interface import refuse
from opwire.client.arrays.promotion import cast, common_dtype, convert, read_operands
from opwire.client.arrays.shapes import ndim, ravel
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.values.tensors import BOOL, INT64, DType


def matmul(graph: GraphBuilder, x1: Any, x2: Any) -> Node:
    (x, y), dtype = _factors(graph, x1, x2)
    if 0 in (x.ndim, y.ndim):
        raise ValueError("@ takes no scalar; use *")
    # A vector counts as a row on the left and as a column on the right, and the product loses that axis.
    added_axes = [axis for axis, factor in ((-2, x), (-1, y)) if factor.ndim == 1]
    x, y = x.reshape(1, -1) if x.ndim == 1 else x, y.reshape(-1, 1) if y.ndim == 1 else y
    product = graph.batch_mat_mul_v2(x, y) if x.kind == y.kind == "dense" else sparse.matmul(graph, x, y)
    if added_axes and product.kind != "dense":
        refuse("@ on two sparse values of which one is a vector")
    return cast(graph, graph.squeeze(product, added_axes) if added_axes else product, dtype)


def dot(graph: GraphBuilder, a: Any, b: Any) -> Node:
    x, y = graph.to_node(a, "a"), graph.to_node(b, "b")
    if 0 in (x.ndim, y.ndim):
        return x * y
    if ndim(graph, y) > 2 and x.ndim != 1:
        refuse("dot over stacks of matrices, for which there are @ and einsum")
    return matmul(graph, x, y)


def outer(graph: GraphBuilder, a: Any, b: Any) -> Node:
    return ravel(graph, a)[:, None] * ravel(graph, b)


def einsum(graph: GraphBuilder, subscripts: str, *operands: Any, optimize: Any = False) -> Node:
    """Multiplies from left to right, two operands at a time, whatever `optimize` says."""
    if not isinstance(subscripts, str):
        refuse("einsum with its subscripts in lists")
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(operands):
        raise ValueError(f"{subscripts!r} has {len(terms)} terms, but there are {len(operands)} operands")
    if not arrow:
        once = sorted(label for label, count in Counter(inputs).items() if label.isalpha() and count == 1)
        output = "..." * ("..." in inputs) + "".join(once)
    factors, dtype = _factors(graph, *operands)
    while len(terms) > 2:
        pair, needed = terms[0] + terms[1], "".join([*terms[2:], output])
        kept = "..." * ("..." in pair) + "".join(sorted({label for label in pair if label.isalpha()} & set(needed)))
        factors[:2] = [graph.einsum(factors[:2], f"{terms[0]},{terms[1]}->{kept}")]
        terms[:2] = [kept]
    return cast(graph, graph.einsum(factors, f"{','.join(terms)}->{output}"), dtype)


def _factors(graph: GraphBuilder, *values: Any) -> tuple[list[Node], DType | None]:
    """The values in one dtype, and that of their product. Bools are multiplied as integers."""
    operands = read_operands(graph, values)
    dtype = common_dtype(operands)
    computed = INT64 if dtype == BOOL else dtype
    return [cast(graph, graph.to_node(factor, "x"), computed) for factor in convert(graph, operands, computed)], dtype
