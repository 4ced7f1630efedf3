"""Seeded weights and inputs."""

import numpy as np
import scipy.sparse as sp
import tensorflow as tf


class Random:
    def __init__(self):
        self._generator = np.random.default_rng(0)

    def normal(self, *shape):
        return self._generator.standard_normal(shape, np.float32)

    def weight(self, *shape):
        return tf.Variable(self.normal(*shape) / np.float32(np.sqrt(shape[0] if len(shape) > 1 else 4)))

    def ids(self, vocabulary, *shape):
        """The first ids are the most popular."""
        return (self._generator.random(shape) ** 2 * vocabulary).astype(np.int64)

    def words(self, vocabulary, *shape):
        """As objects: b"w0", b"w1" and so on."""
        return np.array([b"w%d" % n for n in self.ids(vocabulary, *shape).flat], object).reshape(shape)

    def scattered(self, rows, columns, per_row):
        """A SciPy matrix with about `per_row` entries in every row."""
        positions = np.repeat(np.arange(rows), per_row), self.ids(columns, rows * per_row)
        return sp.csr_array((self._generator.random(rows * per_row) + 0.1, positions), shape=(rows, columns))

    def sparse(self, rows, columns, per_row):
        return sparse_tensor(self.scattered(rows, columns, per_row))

    def bags(self, batch, vocabulary, longest, one_empty=False):
        lengths = self._generator.integers(1, longest + 1, batch)
        if one_empty:
            lengths[1] = 0
        return tf.RaggedTensor.from_row_lengths(self.ids(vocabulary, lengths.sum()), lengths)


def sparse_tensor(matrix):
    matrix = sp.csr_array(matrix).sorted_indices().tocoo()
    return tf.SparseTensor(np.stack(matrix.coords, 1).astype(np.int64), matrix.data.astype(np.float32), matrix.shape)
