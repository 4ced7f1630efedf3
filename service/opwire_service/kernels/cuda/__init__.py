"""The GPU's primitives, and the kernels that it has of its own. CUDA is imported only when one is first needed."""

from opwire.ops import CATALOGUE

OPS = frozenset(
    {op.name for op in CATALOGUE.values() if op.family in ("elementwise", "math", "activations")} - {"Bucketize"}
    | {"InvertPermutation", "GatherV2", "Reshape", "Sum", "SparseSparseMinimum", "SparseSparseMaximum"}
    | {"Shape", "Size", "Rank", "BroadcastGradientArgs", "ExpandDims", "Squeeze"}
    | {"CSRSparseMatrixComponents", "SparseMatrixMatMul"}
)
"""The ops that the GPU can run, with a kernel of its own or with the portable one."""
