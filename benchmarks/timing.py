"""Contenders take turns within one run, since a small machine's speed drifts by more than the gaps being measured."""

import statistics
import time

ROUNDS = 3


def race(contenders, seconds=0.5, rest=0.0):
    """The median seconds of each. A turn is several calls in a row; its first warms the caches and is left out.

    `rest` is a pause after each turn, for libraries whose idle threads spin and would slow the next contender.
    """
    times = {name: [] for name in contenders}
    for run in contenders.values():
        run()
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            turn, deadline = [], time.perf_counter() + seconds / ROUNDS
            while len(turn) < (2 if turn and turn[0] > 0.3 else 3) or time.perf_counter() < deadline:
                started = time.perf_counter()
                run()
                turn.append(time.perf_counter() - started)
            times[name] += turn[1:]
            time.sleep(rest)
    return {name: statistics.median(samples) for name, samples in times.items()}
