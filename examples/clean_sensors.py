"""Cleaning readings with masks and clipping."""

import numpy as np

import opwire


def clean(client, readings, low, high, error_code=-999):
    """Clips each column of readings, and puts its mean where a reading failed. Also counts the failures."""
    graph = client.graph()
    raw = graph.input(readings)
    failed = ~graph.is_finite(raw) | (raw == error_code)
    clipped = graph.select_v2(failed, 0, graph.clip_by_value(raw, low, high))
    mean = graph.div_no_nan(graph.sum(clipped, [0]), graph.sum(graph.cast(~failed, readings.dtype), [0]))
    return graph.run(graph.select_v2(failed, mean, clipped), graph.sum(graph.cast(failed, "int64"), [0]))


if __name__ == "__main__":
    temperatures = np.array([[20.5, np.nan], [-999, 19.0], [21.5, 400.0]], "float32")
    with opwire.Client() as client:
        print(*clean(client, temperatures, low=-40, high=85), sep="\nfailures: ")
