"""Each example against NumPy or SciPy."""

import httpx
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

import opwire
from examples import clean_sensors, conjugate_gradient, graph_convolution, jaccard, pagerank, permute


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-5)])
@pytest.mark.parametrize("form", [scipy.sparse.csr_array, lambda matrix: matrix.toarray()], ids=["sparse", "dense"])
def test_conjugate_gradient_is_one_request_that_stops_when_it_has_converged(server, form, dtype, tolerance):
    root = scipy.sparse.random_array((300, 300), density=0.02, rng=0)
    matrix = (root @ root.T + scipy.sparse.eye_array(300)).astype(dtype)
    b, requests, scipy_steps = np.random.default_rng(0).standard_normal(300).astype(dtype), [], []
    with httpx.Client(event_hooks={"request": [requests.append]}) as http:
        x, steps = conjugate_gradient.solve(opwire.Client(server.url, http_client=http), form(matrix), b, tolerance)
    scipy.sparse.linalg.cg(matrix, b, rtol=tolerance, callback=scipy_steps.append)
    assert len(requests) == 1 and x.dtype == dtype and abs(steps - len(scipy_steps)) <= 1
    np.testing.assert_allclose(x, np.linalg.solve(matrix.toarray(), b), atol=20 * tolerance)


def test_pagerank(client):
    links = scipy.sparse.random_array((200, 200), density=0.01, rng=0)
    weight_out = links.sum(axis=1)[:, None]
    moves = np.where(weight_out, links.toarray() / np.where(weight_out, weight_out, 1), 1 / 200)
    exact = np.linalg.solve(np.eye(200) - 0.85 * moves.T, np.full(200, 0.15 / 200))
    np.testing.assert_allclose(pagerank.pagerank(client, links), exact, rtol=1e-6)


def test_graph_convolution(client):
    rng = np.random.default_rng(0)
    edges = scipy.sparse.random_array((50, 50), density=0.1, rng=rng)
    features, first, second = map(rng.standard_normal, [(50, 6), (6, 5), (5, 3)])
    links = (edges + edges.T).toarray() + np.eye(50)
    links /= np.sqrt(np.outer(links.sum(1), links.sum(1)))
    wanted = links @ np.maximum(links @ features @ first, 0) @ second
    scores, classes = graph_convolution.classify(client, edges + edges.T, features, first, second)
    np.testing.assert_allclose(scores, wanted)
    np.testing.assert_array_equal(classes, wanted.argmax(1))


def test_jaccard(client):
    a, b = (scipy.sparse.random_array((30, 10), density=0.1, rng=seed) for seed in (0, 1))
    shared, either = (pick(a.toarray(), b.toarray()).sum(1) for pick in (np.minimum, np.maximum))
    np.testing.assert_allclose(jaccard.row_similarity(client, a, b), shared / np.where(either, either, 1))


def test_clean_sensors(client):
    readings = np.array([[1, np.nan, np.inf], [-999, 500, np.nan], [3, 2, -999]], "float32")
    cleaned, failures = clean_sensors.clean(client, readings, 0, 10)
    assert (cleaned.tolist(), failures.tolist()) == ([[1, 6, 0], [2, 10, 0], [3, 2, 0]], [1, 1, 3])


def test_permute(client):
    matrix, order = np.arange(400).reshape(20, 20), np.random.default_rng(0).permutation(20)
    permuted = permute.permute(client, matrix, order)
    np.testing.assert_array_equal(permuted, matrix[order][:, order])
    np.testing.assert_array_equal(permute.undo(client, permuted, order), matrix)
