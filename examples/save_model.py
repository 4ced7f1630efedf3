"""The model that `make run` serves. Saving it needs no server."""

import numpy as np

import opwire


def save(folder):
    """For each list of items that a user liked, the three items nearest to their mean."""
    angles = np.linspace(0, np.pi, 10, dtype="float32")
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1)

    graph = opwire.Graph()
    liked = graph.placeholder("liked", "int64", [None, None])
    taste = graph.mean(graph.gather_v2(vectors, liked, 0), 1)
    nearest = graph.top_kv2(graph.mat_mul(taste, vectors, transpose_b=True), 3)
    graph.save(f"{folder}/similar/1", outputs={"items": nearest.indices})


if __name__ == "__main__":
    save("build/models")
