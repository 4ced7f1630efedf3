"""Long work that cannot be spread over threads, done in chunks so that it can be stopped."""

from collections.abc import Iterator

from opwire_service.kernels.workspace import Workspace


def in_chunks(work: Workspace, start: int, stop: int, cost: int) -> Iterator[tuple[int, int]]:
    """The start and stop of each chunk of a range, in order, with a check for cancellation between them."""
    for part in work.parts(stop - start, cost):
        if part.start:
            work.check_cancelled()
        yield start + part.start, start + part.stop
