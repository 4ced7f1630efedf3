"""Random shapes, values and sparse structures, drawn by Hypothesis or from a seed."""

import math

import numpy as np
from hypothesis import strategies as st

from opwire import CSRMatrix
from opwire.values.tensors import ALL, INTEGERS, STRING, part_dtype

SPECIAL_FLOATS = [0.0, -0.0, np.nan, np.inf, -np.inf]
STRINGS = np.array([b"", b"a", b"b", b"a\0", b"\0", b"ab", b"\xff\xfe", "é".encode(), b"NaN", b"long" * 10], object)


def numpy_dtype(dtype):
    """Strings are objects, as the client returns them."""
    return np.dtype(object if dtype is STRING else dtype)


class Picker:
    """Hypothesis draws the structure, if there is `data`; a seeded generator fills in the elements.

    Tensors have about `size` elements, or a few if it is 0. An input gets `dtype` if it can, or else one of `dtypes`.
    """

    def __init__(self, data=None, *, seed=0, size=0, dtype=None, dtypes=ALL):
        self.data, self.size, self._dtype, self._dtypes = data, size, dtype, dtypes
        self.rng = np.random.default_rng(data.draw(st.integers(0, 1 << 16)) if data else seed)

    def integer(self, low, high):
        return self.data.draw(st.integers(low, high)) if self.data else int(self.rng.integers(low, high + 1))

    def choice(self, options):
        return options[self.integer(0, len(options) - 1)]

    def flag(self):
        return self.choice([False, True])

    def dtype(self, op, name):
        allowed = op.inputs[name].dtypes
        return numpy_dtype(self._dtype if self._dtype is not None and self._dtype in allowed else self.among(allowed))

    def among(self, dtypes):
        """One of these, as for an attr. Unlike `choice`, it keeps to the dtypes under test where it can."""
        return self.choice([dtype for dtype in dtypes if dtype in self._dtypes] or dtypes[:1])

    def length(self, large=300):
        return self.choice([1, 2, 3, large // 7, large]) if self.size else self.choice([3, 2, 1, 5, 9, 4, 0])

    def shape(self, least=0, most=4, size=None):
        if not self.size:
            return tuple(self.length() for _ in range(self.integer(least, most)))
        shape, size = (
            [self.choice([1, 2, 3, 17, 70]) for _ in range(self.integer(max(least, 1), most) - 1)],
            size or self.size,
        )
        shape.insert(self.integer(0, len(shape)), size // math.prod(shape) + 1)
        return tuple(shape)

    def broadcastable(self, shape):
        return shape if self.flag() else tuple(1 if self.flag() else n for n in shape[self.integer(0, len(shape)) :])

    def axes(self, rank):
        return np.array([axis - rank * self.flag() for axis in range(rank) if self.flag()], np.int32)

    def values(self, shape, dtype, *, special=True):
        """Without `special`, small multiples of 1/4, whose sums and products are exact in any order."""
        dtype = numpy_dtype(dtype)
        if dtype.kind == "O":
            return STRINGS[self.rng.integers(0, len(STRINGS), math.prod(shape))].reshape(shape)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.4)
        if dtype.kind == "c":
            return self.values((*shape, 2), part_dtype(dtype), special=special).view(dtype).reshape(shape)
        numbers = np.asarray(self.rng.integers(0 if dtype.kind == "u" else -8, 9, shape))
        if dtype in INTEGERS:
            array, extremes = numbers.astype(dtype), np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        else:
            array, extremes = (
                np.asarray(numbers / (3 if special else 4)).astype(dtype),
                np.array(SPECIAL_FLOATS).astype(dtype),
            )
        return np.where(self.rng.random(shape) < 0.15, self.rng.choice(extremes, shape), array) if special else array

    def sparse_shape(self, least=1, most=5, *, vast=False):
        if vast and self.integer(0, 3) == 3:
            return (2**62, 2**62, 5)[: self.integer(max(least, 1), min(most, 3))]
        return self.shape(least, most, 4 * self.size)

    def indices(self, shape, *, order=None, may_repeat=False):
        count = min(math.prod(shape), self.size // 2 if self.size else self.choice([6, 20, 1, 0]))
        rows = (
            np.stack([self.rng.integers(0, max(n, 1), count) for n in shape], 1) if shape else np.zeros((count, 0), int)
        )
        if max(shape, default=0) > 2**40:  # So that two tensors share some.
            rows = rows % 4 * (np.array(shape) // 4)
        rows = rows[np.lexsort(rows.T[::-1])] if shape else rows
        if not may_repeat:
            rows = rows[np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)][:count]]
        return rows if order == "sorted" or self.flag() else self.rng.permutation(rows)

    def sparse(self, names, shape, dtype, *, special=True, **options):
        indices = self.indices(shape, **options)
        parts = indices, self.values((len(indices),), dtype, special=special), np.array(shape, np.int64)
        return dict(zip(names, parts, strict=True))

    def batch(self):
        return self.choice([(), (1,), (3,)])

    def csr_shape(self):
        return (*self.batch(), *self.shape(2, 2, 4 * self.size))

    def csr(self, shape, dtype, *, special=True):
        indices = self.indices(shape, order="sorted")
        pointers = np.zeros((*shape[:-2], shape[-2] + 1), np.int64)
        np.add.at(pointers, (*indices.T[:-2], indices[:, -2] + 1), 1)
        if self.flag():  # Columns in any order within each row.
            indices = indices[np.lexsort([self.rng.random(len(indices)), *indices.T[-2::-1]])]
        values = self.values((len(indices),), dtype, special=special)
        return CSRMatrix(shape, None, pointers.cumsum(-1).reshape(-1), indices[:, -1], values)
