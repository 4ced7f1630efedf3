"""The memory and the work that loading one model may take."""

import os
from collections.abc import Callable
from pathlib import Path

from opwire.errors import TooLargeError
from opwire.values.tensors import Array, DType, Shape, count_bytes
from opwire_service.models.files import open_inside
from opwire_service.models.model import ModelError
from opwire_service.runtime.memory import TRACKED_BYTES, Account

MAX_GRAPH_SIZE = 1_000_000
"""The nodes of a whole model, with their inputs and outputs, once its calls are inlined."""
_BYTES_PER_GRAPH_ITEM = 256


class Budget:
    def __init__(self, account: Account, check_cancelled: Callable[[], None]) -> None:
        self.check_cancelled = check_cancelled
        self._account = account
        self._untracked_bytes = self._graph_size = 0

    def allocate(self, shape: Shape, dtype: DType) -> Array:
        nbytes = count_bytes(shape, dtype, "one of the model's tensors")
        if nbytes < TRACKED_BYTES:
            self._untracked_bytes += nbytes
        self.require_room(nbytes)
        return self._account.allocate(nbytes).view(dtype).reshape(shape)

    def reserve(self, nbytes: int) -> None:
        """For what Python is about to allocate. It has to fit beside the weights until loading ends."""
        self._untracked_bytes += nbytes
        self.require_room(0)

    def read_file(self, folder: Path, name: str) -> bytes:
        with open_inside(folder, name) as file:
            size = os.fstat(file.fileno()).st_size
            self.reserve(2 * size)  # Parsing makes a copy.
            return file.read(size)

    def require_graph_room(self, size: int) -> None:
        if self._graph_size + size > MAX_GRAPH_SIZE:
            raise ModelError(
                f"the model has more than {MAX_GRAPH_SIZE:,} nodes, inputs and outputs once its calls are inlined"
            )

    def grow_graph(self, size: int) -> None:
        self.check_cancelled()
        self.require_graph_room(size)
        self._graph_size += size
        self.reserve(_BYTES_PER_GRAPH_ITEM * size)

    def require_room(self, nbytes: int) -> None:
        """For what is about to be allocated, and soon freed."""
        try:
            self._account.require_room(self._untracked_bytes + nbytes, "the model")
        except TooLargeError as error:
            raise ModelError(error.detail) from None
