"""A top-k recommender. The items' vectors stay on the server, and the graph is built once for batches of any size."""

import numpy as np
import scipy.sparse

import opwire


def recommender(client, item_vectors, k):
    """A function from a sparse matrix of users' ratings to each user's `k` best unrated items, and their scores."""
    items = client.put(item_vectors)
    items = items / np.linalg.norm(items, axis=1, keepdims=True)

    graph = client.graph()
    ratings = graph.placeholder("ratings", items.dtype, [None, len(items)], sparse=True)
    tastes = ratings @ items / np.maximum(ratings.sum(axis=1, keepdims=True), 1)
    scores = np.where(graph.sparse_to_dense(ratings, 0) > 0, -np.inf, tastes @ items.T)
    best = np.argsort(-scores)[:, :k]
    best_scores = np.take_along_axis(scores, best, axis=1)
    return lambda batch: graph.run(best, best_scores, feed={"ratings": batch})


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    with opwire.Client() as client:
        recommend = recommender(client, rng.standard_normal((10_000, 32)), k=5)
        print(*recommend(scipy.sparse.random_array((3, 10_000), density=0.002, rng=rng)), sep="\n")
