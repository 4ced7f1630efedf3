"""PageRank to convergence. The matrix goes up once, and each request runs ten steps beside it."""

import numpy as np
import scipy.sparse

import opwire


def pagerank(client, links, damping=0.85, tolerance=1e-9, device="auto"):
    """The rank of each page, where `links[i, j]` is the weight of the link from page i to page j."""
    pages = links.shape[0]
    weight_out = links.sum(axis=1)
    shares = scipy.sparse.diags_array(1 / np.where(weight_out, weight_out, 1)) @ links
    follow = client.put(shares.T.tocsr(), device=device)
    rank = client.put(np.full(pages, 1 / pages), device=device)
    while True:
        graph = client.graph()
        step = graph.input(rank)
        for _ in range(10):
            previous, followed = step, damping * (follow @ step)
            # Whatever rank followed no link, that of dead ends included, is spread evenly.
            step = followed + (1 - followed.sum()) / pages
        change, rank = graph.run(abs(step - previous).sum(), keep=[step], device=device)
        if change < tolerance:
            return rank.get()


if __name__ == "__main__":
    with opwire.Client() as client:
        ranks = pagerank(client, scipy.sparse.random_array((100_000, 100_000), density=1e-4, rng=0))
    print("top pages:", np.argsort(ranks)[::-1][:5])
