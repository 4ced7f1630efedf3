"""k-means as one request, which ends when the centres stop moving."""

import numpy as np

import opwire


def cluster(client, points, centres, max_steps=100):
    """The final centres, and the number of each point's. A centre with no points stays where it is."""
    graph = client.graph()
    x = graph.input(points)

    def nearest(centres):
        return ((centres**2).sum(axis=1) - 2 * (x @ centres.T)).argmin(axis=1)

    def step(steps, centres, moved):
        members = (nearest(centres) == np.arange(len(centres))[:, None]).astype(x.dtype)
        counts = members.sum(axis=1, keepdims=True)
        means = np.where(counts > 0, members @ x / counts, centres)
        return steps + 1, means, (means != centres).any()

    _, centres, _ = graph.while_loop(lambda steps, _, moved: moved & (steps < max_steps), step, (0, centres, True))
    return graph.run(centres, nearest(centres))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    points = rng.standard_normal((30_000, 2)) + np.tile([[0, 0], [8, 0], [0, 8]], (10_000, 1))
    with opwire.Client() as client:
        centres, labels = cluster(client, points, points[:3])
    print(centres.round(1), np.bincount(labels), sep="\n")
