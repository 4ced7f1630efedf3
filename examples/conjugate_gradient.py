"""Conjugate gradient as one request: the loop runs on the server, and stops when it has converged."""

import numpy as np
import scipy.sparse

import opwire


def solve(client, matrix, b, tolerance=1e-10, max_steps=10_000):
    """`x` with `matrix @ x == b`, and the number of steps taken. The matrix is symmetric and positive definite."""
    graph = client.graph()
    a, b = graph.input(matrix), graph.input(b)
    goal = tolerance * np.linalg.norm(b)

    def goes_on(steps, x, residual, direction, error):
        return (steps < max_steps) & (np.sqrt(error) > goal)

    def step(steps, x, residual, direction, error):
        change = a @ direction
        length = error / (direction @ change)
        residual = residual - length * change
        new_error = residual @ residual
        return steps + 1, x + length * direction, residual, residual + new_error / error * direction, new_error

    steps, x, *_ = graph.while_loop(goes_on, step, (0, np.zeros_like(b), b, b, b @ b))
    return graph.run(x, steps)


if __name__ == "__main__":
    heat_flow = scipy.sparse.diags_array([-1, 2.01, -1], offsets=[-1, 0, 1], shape=(100_000, 100_000))
    with opwire.Client() as client:
        x, steps = solve(client, heat_flow, np.ones(100_000))
    print(f"{steps} steps; largest error: {abs(heat_flow @ x - 1).max():.1e}")
