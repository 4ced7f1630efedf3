"""The speed targets that ops' workloads count towards. A speed-up is the peer's time over ours."""

from typing import NamedTuple

TENSORFLOW, NUMPY = "TensorFlow", "NumPy or SciPy"


class Target(NamedTuple):
    name: str
    each: float | None = None
    """The least speed-up of any workload."""
    mean: float | None = None
    """The least geometric mean of the speed-ups."""
    peers: tuple[str, ...] = (TENSORFLOW, NUMPY)
    """The faster of these counts."""
    small_too: bool = False
    """Whether small inputs are held to it as well."""
    sparse: bool = False
    """Whether the workloads are made once for each pattern of sparsity."""


DENSE = Target("Other dense ops", each=0.8)
VECTORISED = Target("Transcendental functions, softmaxes, reductions and moves", each=1, small_too=True)
NO_DATA = Target("Ops that move no data, and so show the cost of a call", each=1, peers=(TENSORFLOW,), small_too=True)
IRREGULAR = Target("Segment ops, scatters, sorts and counts", each=1, mean=3, small_too=True)
PRODUCTS = Target("Dense products", each=0.91, peers=(NUMPY,), small_too=True)
WINDOWS = Target("Convolutions and pools", each=1, peers=(TENSORFLOW,), small_too=True)
STRINGS = Target("String ops, on batches of 4,096", each=1, peers=(TENSORFLOW,))
HASHING = Target("Hashes and crosses, on batches of 4,096", each=2, peers=(TENSORFLOW,))
SPARSE = Target("Every sparse op", each=1, peers=(TENSORFLOW,), sparse=True)
SPARSE_WORK = Target("Sparse ops that do real work", mean=3, peers=(TENSORFLOW,), sparse=True)
