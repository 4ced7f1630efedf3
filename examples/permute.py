"""Reordering a square matrix's rows and columns, and undoing it, with the matrix staying on the server."""

import numpy as np

import opwire


def permute(client, matrix, order):
    """A handle to `matrix[order][:, order]`."""
    graph = client.graph()
    (permuted,) = graph.run(keep=[graph.gather_v2(graph.gather_v2(matrix, order, 0), order, 1)])
    return permuted


def undo(client, permuted, order):
    return permute(client, permuted, client.invert_permutation(order, keep=True))


if __name__ == "__main__":
    order = [2, 0, 1]
    with opwire.Client() as client:
        shuffled = permute(client, np.arange(9).reshape(3, 3), order)
        print(shuffled.get(), undo(client, shuffled, order).get(), sep="\n")
