"""A two-layer graph convolution that classifies every node, in one request."""

import numpy as np
import scipy.sparse

import opwire


def classify(client, adjacency, features, first_weights, second_weights):
    """Each node's scores and class. `adjacency` is symmetric, and all four have one dtype."""
    graph = client.graph()
    links = graph.input(adjacency + scipy.sparse.eye_array(adjacency.shape[0], dtype=adjacency.dtype))
    scale = links.sum(axis=1, keepdims=True) ** -0.5

    def convolve(signal, weights):
        return scale * (links @ (scale * (signal @ weights)))

    hidden = np.maximum(convolve(graph.input(features), first_weights), 0)
    scores = convolve(hidden, second_weights)
    return graph.run(scores, scores.argmax(axis=1))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    edges = scipy.sparse.random_array((10_000, 10_000), density=5e-4, rng=rng)
    with opwire.Client() as client:
        _, classes = classify(client, edges + edges.T, *map(rng.standard_normal, [(10_000, 64), (64, 16), (16, 4)]))
    print("nodes in each class:", np.bincount(classes))
