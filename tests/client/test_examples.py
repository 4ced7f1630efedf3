"""Each example against NumPy or SciPy."""

import httpx
import numpy as np
import pytest
import scipy.cluster.vq
import scipy.sparse
import scipy.sparse.linalg

import opwire
from examples import conjugate_gradient, graph_convolution, jaccard, kmeans, pagerank, recommend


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


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_kmeans(client, dtype):
    points = np.random.default_rng(0).standard_normal((300, 3)).astype(dtype)
    centres, labels = kmeans.cluster(client, points, points[:4])
    wanted_centres, wanted_labels = scipy.cluster.vq.kmeans2(points, points[:4], iter=100, minit="matrix")
    np.testing.assert_allclose(centres, wanted_centres, atol=1e-5, strict=True)
    np.testing.assert_array_equal(labels, wanted_labels)


def test_recommender_takes_batches_of_any_size(client):
    items = np.random.default_rng(0).standard_normal((50, 4))
    recommended, unit = recommend.recommender(client, items, 3), items / np.linalg.norm(items, axis=1)[:, None]
    for users in (1, 6):
        ratings = scipy.sparse.random_array((users, 50), density=0.2, rng=users)
        scores = ratings @ unit @ unit.T / np.maximum(ratings.sum(axis=1), 1)[:, None]
        scores[ratings.coords] = -np.inf
        best, best_scores = recommended(ratings)
        np.testing.assert_array_equal(best, np.argsort(-scores)[:, :3])
        np.testing.assert_allclose(best_scores, -np.sort(-scores)[:, :3])
