"""Products of dense tensors."""

from typing import Annotated

from opwire.schema.equations import read_equation
from opwire.schema.parameters import Dense, Numbers
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import broadcast, product_shape, require_rank
from opwire.schema.specs import Spec
from opwire.values.tensors import NUMBERS


@op({"product": Numbers}, example=({"a": [[1, 2], [3, 4]], "b": [[1], [10]]}, {"product": [[21], [43]]}))
def MatMul(
    a: Numbers,
    b: Numbers,
    transpose_a: bool = False,
    transpose_b: bool = False,
    grad_a: bool = False,
    grad_b: bool = False,
) -> Result:
    """The product of two matrices.

    `transpose_a` and `transpose_b` take the transpose first, without conjugating. Half floats accumulate in float32.
    `grad_a` and `grad_b` are hints to TensorFlow's compiler, and change nothing.
    """
    require_rank(a.shape, "a", 2, 2)
    require_rank(b.shape, "b", 2, 2)
    return result(product_shape(a.shape, transpose_a, b.shape, transpose_b, "b"))


@op({"output": Numbers}, example=({"x": [[1, 2], [3, 4]], "y": [[1], [10]]}, {"output": [[21], [43]]}))
def BatchMatMulV2(
    x: Numbers, y: Numbers, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False
) -> Result:
    """The matrix products over the last two axes; the axes before them broadcast.

    `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
    are hints to TensorFlow's compiler, and change nothing.
    """
    require_rank(x.shape, "x", 2)
    require_rank(y.shape, "y", 2)
    return result(broadcast(x=x.shape[:-2], y=y.shape[:-2]) + product_shape(x.shape, adj_x, y.shape, adj_y, "y"))


@op(
    {"output": Numbers},
    example=({"inputs": [[[1, 2], [3, 4]], [1, 10]], "equation": "ij,j->i"}, {"output": [21, 43]}),
    differences=('A dot that is not part of "..." is an error; TensorFlow takes it for an ellipsis.',),
)
def Einsum(inputs: Annotated[list[Spec], Dense(NUMBERS, count="N")], equation: str) -> Result:
    """Sums of products of one or two tensors, by an equation such as `"bij,bjk->bik"` that labels every axis.

    Axes with the same label must have the same length, and labels that are not after the `->` are summed over. A label
    that repeats in an input takes the diagonal; in the output, it makes one. `...` stands for any other axes, which
    broadcast. Every character is a label, a space too. Half floats accumulate in float32.
    """
    subscripts, shape = read_equation(equation, [tensor.shape for tensor in inputs])
    return result(shape, subscripts=subscripts)
