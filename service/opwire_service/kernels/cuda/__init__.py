"""The GPU's kernels, in modules named after the families of ops. CUDA is imported only when one is first needed."""

from opwire.ops import CATALOGUE

OPS = frozenset(
    {op.name for op in CATALOGUE.values() if op.family == "elementwise"}
    | {"InvertPermutation", "GatherV2", "Reshape", "Sum", "SparseSparseMinimum", "SparseSparseMaximum"}
    | {"CSRSparseMatrixComponents", "SparseMatrixMatMul"}
)
"""The ops that have a kernel here."""
