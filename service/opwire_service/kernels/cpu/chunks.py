"""Ways to cut work other than `work.split`."""

from collections.abc import Iterator

from opwire_service.kernels.workspace import Workspace


def in_chunks(work: Workspace, start: int, stop: int, cost: int) -> Iterator[tuple[int, int]]:
    """For work that cannot be spread over threads: each chunk's start and stop, with a checkpoint between them."""
    for part in work.parts(stop - start, cost):
        if part.start:
            work.check_cancelled()
        yield start + part.start, start + part.stop


def few_parts(work: Workspace, count: int, cost: int) -> list[slice]:
    """`work.parts`, but one for each thread unless that would take milliseconds. Every part waits for the GIL."""
    parts = len(work.parts(min(count, max(work.threads, cost >> 26)), cost))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
