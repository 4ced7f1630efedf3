"""The weighted Jaccard similarity of matching rows: the sum of their minimum over the sum of their maximum."""

import scipy.sparse

import opwire


def row_similarity(client, a, b):
    """For two sparse matrices of weights that are not negative. Two empty rows get 0."""
    graph = client.graph()
    shared = graph.sparse_sparse_minimum(a, b).sum(axis=1)
    either = graph.sparse_sparse_maximum(a, b).sum(axis=1)
    (similarity,) = graph.run(graph.div_no_nan(shared, either))
    return similarity


if __name__ == "__main__":
    before, after = (scipy.sparse.random_array((5, 1000), density=0.3, rng=seed) for seed in (0, 1))
    with opwire.Client() as client:
        print("similarity of each row:", row_similarity(client, before, after))
