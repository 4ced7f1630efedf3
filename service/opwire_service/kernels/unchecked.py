"""Sparse inputs whose parts fit each other, but whose indices their device has yet to check."""

from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array


class UncheckedSparse(SparseTensor):
    def __init__(self, indices: Array, values: Array, dense_shape: Array, path: str) -> None:
        self.indices, self.values, self.dense_shape = indices, values, dense_shape
        self.path = path
        """What to call the indices in a message."""


class UncheckedCsr(CSRMatrix):
    def __init__(self, parts: dict[str, Array], path: str) -> None:
        vars(self).update(parts)
        self.path = path
