"""The data that benchmark workloads are made from, at any size."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse

from opwire import CSRMatrix, SparseTensor

PATTERNS = ("scattered", "banded", "power-law")


class Workload(NamedTuple):
    arguments: dict
    peer: Callable | None
    """The NumPy or SciPy call that does the same job, if there is one."""
    note: str = ""
    """Tells an op's workloads apart. It is the same at every size."""
    in_place: bool = False
    """Whether the op may overwrite its inputs, as it may a request's body. It then runs on its own results."""
    uses_blas: bool = False
    """Whether the peer needs BLAS's threads."""


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).standard_normal(shape, "float32").astype(dtype)


@functools.lru_cache(8)
def matrix(pattern, side, entries, seed=0):
    """About this many entries, as canonical CSR."""
    rng = np.random.default_rng(seed)
    if pattern == "power-law":
        rows = rng.permutation(side)[(side * rng.random(entries) ** 4).astype(int)]
    else:
        rows = rng.integers(0, side, entries)
    band = 4 * entries // side + 1
    columns = (
        (rows + rng.integers(-band, band + 1, entries)) % side
        if pattern == "banded"
        else rng.integers(0, side, entries)
    )
    return scipy.sparse.coo_array(
        (normal(entries, seed=seed), (rows.astype("int32"), columns.astype("int32"))), (side, side)
    ).tocsr()


def triple(prefix, sparse, shuffled=False):
    sparse = SparseTensor.from_scipy(sparse)
    order = np.random.default_rng(0).permutation(sparse.nnz) if shuffled else slice(None)
    return {
        f"{prefix}indices": sparse.indices[order],
        f"{prefix}values": sparse.values[order],
        f"{prefix}shape": sparse.dense_shape,
    }


class Samples:
    """Dense float32 arrays of `count` elements, a square number, and sparse ones of about `entries` entries."""

    def __init__(self, count, entries, pattern=PATTERNS[0]):
        self.count, self.entries, self.pattern = count, entries, pattern
        self.side = math.isqrt(count)
        self.sparse_side = max(entries // 10, 8)

    @property
    def rng(self):
        """A new one each time, so that a workload does not depend on which others ran."""
        return np.random.default_rng(0)

    @functools.cached_property
    def x(self):
        return normal(self.side, self.side)

    @functools.cached_property
    def y(self):
        return normal(self.side, self.side, seed=1)

    @property
    def a(self):
        """As SciPy's CSR."""
        return matrix(self.pattern, self.sparse_side, self.entries)

    @property
    def b(self):
        return matrix(self.pattern, self.sparse_side, self.entries, 1)

    @property
    def csr(self):
        """`a` as ours."""
        return CSRMatrix.from_scipy(self.a)

    @property
    def compact(self):
        """A sparse matrix that is small enough to make dense."""
        return matrix(self.pattern, 3 * math.isqrt(self.entries), self.entries)
