"""Dense products where random inputs do not reach."""

import numpy as np
import pytest

import opwire


@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 9001, 70), (70, 9001, 1), (7, 9001, 70), (70, 300, 17)])
@pytest.mark.parametrize("transposed", [False, True])
def test_compiled_products_do_not_drift(client, rows, depth, columns, transposed):
    a, b = np.full((rows, depth), 0.99 * 2.0**-24, "float32"), np.ones((depth, columns), "float32")
    a[:, 0] = 1
    b *= 2.0 ** (np.arange(columns) % 5)
    operands = {"a": a.T, "b": b.T} if transposed else {"a": a, "b": b}
    product = client.call("MatMul", **operands, transpose_a=transposed, transpose_b=transposed)
    np.testing.assert_allclose(product, a.astype("float64") @ b, rtol=1e-5)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij", 'exactly one "->"'),
        ("ij,jk->ik", "subscripts for 2 inputs"),
        ("ij->k", "in no input"),
        ("i.j->ij", "dots may only"),
        ("...j->j", 'needs "..." in its output'),
        ("ii->i", "3 elements along axis 1"),
        ("ijk->i", "rank does not fit"),
    ],
)
def test_a_bad_equation_is_refused(client, equation, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.call("Einsum", inputs=[np.ones((2, 3))], equation=equation)
