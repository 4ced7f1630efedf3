"""Python's operators on handles, and what they share with those on nodes."""

import asyncio
import operator

import httpx
import numpy as np
import pytest
import scipy.sparse

import opwire
from opwire import CSRMatrix, SparseTensor

SQUARE = np.array([[0, -2.0], [4, 0.5]])
OTHER = np.array([[1, -2.0], [8, 0.25]])
SPARSE_FORMS = [SparseTensor.from_dense, CSRMatrix.from_dense]
BINARY = ["add", "sub", "mul", "truediv", "matmul", "lt", "le", "gt", "ge", "eq", "ne"]


@pytest.fixture
def requests():
    return []


@pytest.fixture
def client(server, requests):
    """A client that notes its requests, but for those that free values."""

    def note(request):
        if request.url.path != "/v1/tensors/free":
            requests.append((request.method, request.url.path))

    with httpx.Client(event_hooks={"request": [note]}) as http, opwire.Client(server.url, http_client=http) as noting:
        yield noting


@pytest.mark.parametrize("name", BINARY)
def test_a_binary_operator_gives_a_handle_and_downloads_nothing(client, requests, name):
    apply, left, right = getattr(operator, name), client.put(SQUARE), client.put(OTHER)
    requests.clear()
    results = [apply(left, right), apply(left, OTHER), apply(SQUARE, right), apply(SQUARE.tolist(), right)]
    assert requests == [("POST", "/v1/graph")] * 4
    for result in results:
        np.testing.assert_array_equal(result.get(), apply(SQUARE, OTHER), strict=True)


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x == 0,
        lambda x: 1 - abs(-x) / 4,
        lambda x: np.float32(2) * x,
        lambda x: ~(x < 0) & (x != 4) | (np.float32(3) < x),
        lambda x: True & (x > 0),
    ],
)
def test_formulas_with_numbers(client, formula):
    x = SQUARE.astype("float32")
    np.testing.assert_array_equal(formula(client.put(x)).get(), formula(x), strict=True)


def test_a_handle_with_a_node_gives_a_node(client):
    graph, handle = client.graph(), client.put(SQUARE)
    node = graph.input(OTHER)
    got = graph.run(handle @ node, node - handle, np.subtract(handle, node))
    np.testing.assert_array_equal(got, [SQUARE @ OTHER, OTHER - SQUARE, SQUARE - OTHER])


def test_a_vast_sparse_handle_stays_sparse(client):
    identity, column = client.put(scipy.sparse.eye_array(200_000)), np.arange(200_000.0)[:, None]
    np.testing.assert_array_equal((identity @ column).get(), column)
    np.testing.assert_array_equal((column.T @ identity).get(), column.T)
    result = -(3 * identity - identity @ identity)
    assert result.kind == "csr" and (result.get().values == -2).all()


@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128"])
@pytest.mark.parametrize("right_form", [np.array, *SPARSE_FORMS])
@pytest.mark.parametrize("left_form", [np.array, *SPARSE_FORMS])
def test_negation_and_sums_keep_infinities(client, left_form, right_form, dtype):
    if (left_form is np.array) != (right_form is np.array):
        with pytest.raises(TypeError, match="no op does add on"):
            client.put(left_form(SQUARE)) + right_form(SQUARE)
        return
    a = np.array([[complex(np.inf, 1), 0, 2], [0, complex(3, -np.inf), 0]])
    b = np.array([[1, complex(-np.inf, 2), 0], [0, 5, complex(1, np.inf)]])
    a, b = ((x if "complex" in dtype else x.real).astype(dtype) for x in (a, b))
    graph, handles = client.graph(), (client.put(left_form(a)), client.put(right_form(b)))
    nodes = [graph.input(handle) for handle in handles]
    for formula in (lambda x, _: -x, operator.add, operator.sub, lambda x, y: -(x + y) - y):
        for got in (formula(*handles).get(), *graph.run(formula(*nodes))):
            dense = got if left_form is np.array else got.to_dense()
            assert dense.dtype == dtype and dense.tolist() == formula(a, b).tolist()
            assert left_form is not right_form or type(got) is type(left_form(a))


@pytest.mark.parametrize("form", [np.array, *SPARSE_FORMS])
@pytest.mark.parametrize(
    "use",
    [
        np.arctan,
        np.linalg.inv,
        lambda x: np.sum(x, out=SQUARE),
        lambda x: x & x,
        np.add.reduce,
        list,
        lambda x: operator.iadd(SQUARE.copy(), x),
        lambda x: operator.setitem(x, 0, 1),
        lambda x: 0 in x,
        lambda x: scipy.sparse.csr_array(SQUARE) @ x,
        lambda x: scipy.sparse.coo_matrix(SQUARE) * x,
        lambda x: scipy.sparse.csr_array(SQUARE) == x,
        lambda x: np.ma.array(SQUARE) == x,
        lambda x: x + [x, x],  # noqa: RUF005
        float,
    ],
)
def test_what_has_no_op_raises_and_sends_nothing(client, requests, form, use):
    handle = client.put(form(SQUARE))
    requests.clear()
    with pytest.raises(TypeError):
        use(handle)
    assert not requests


@pytest.mark.parametrize("form", SPARSE_FORMS)
@pytest.mark.parametrize("use", [np.exp, np.max, lambda x: x**2, lambda x: 1 / x, lambda x: x[0]])
def test_a_sparse_value_is_never_made_dense(client, form, use):
    with pytest.raises(TypeError, match=r"no op does .* (sparse|CSR)"):
        use(client.put(form(SQUARE)))


def test_one_number_converts_and_handles_are_hashable(client):
    number, many = client.put(2.5), client.put(SQUARE)
    assert (float(number), int(number), bool(number > 2), bool(number > 3)) == (2.5, 2, True, False)
    with pytest.raises(ValueError, match="not one number"):
        bool(many == 0)
    assert {number: 1, many: 2}[many] == 2


def test_an_async_clients_operators_are_awaited(server):
    async def main():
        async with opwire.AsyncClient(server.url) as client:
            handle = await client.put(SQUARE)
            result = await (OTHER + await (-handle))
            np.testing.assert_array_equal(await result.get(), OTHER - SQUARE)
            with pytest.raises(TypeError, match="await"):
                float(await client.put(1))

    asyncio.run(main())
