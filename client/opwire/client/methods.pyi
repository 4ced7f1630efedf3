# Generated from the declarations in opwire.ops by `make generate`.
# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, overload

from numpy.typing import ArrayLike, DTypeLike

from opwire.client.graph.nodes import Node
from opwire.client.handles import Handle
from opwire.client.operands import Remote
from opwire.devices import Device
from opwire.ops import Op
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array

class _HasDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...

_Tensor: TypeAlias = ArrayLike | _HasDLPack | Remote | dict[str, Any]
_Matrix: TypeAlias = _HasShape | Remote | dict[str, Any]

class OpMethods:
    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any: ...
    def _find_op(self, name: str) -> Op: ...
    def call(self, op: str, /, *, keep: bool = False, device: Device = "auto", **arguments: Any) -> Any:
        "Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."

class BlockingMethods(OpMethods):
    @overload
    def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    @overload
    def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def logical_not(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    @overload
    def logical_not(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether both are true."""
    @overload
    def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether either is true."""
    @overload
    def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    @overload
    def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    @overload
    def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x < y`."""
    @overload
    def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x <= y`."""
    @overload
    def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x > y`."""
    @overload
    def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x >= y`."""
    @overload
    def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smaller of `x` and `y`. NaN wins."""
    @overload
    def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The larger of `x` and `y`. NaN wins."""
    @overload
    def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x + y`. Integers wrap."""
    @overload
    def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x - y`. Integers wrap."""
    @overload
    def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x * y`. Integers wrap."""
    @overload
    def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`."""
    @overload
    def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`, or 0 where `y` is 0."""
    @overload
    def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`t` where `condition` is true, and `e` elsewhere."""
    @overload
    def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def neg(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`-x`. The lowest integer wraps to itself."""
    @overload
    def neg(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def abs(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The absolute value. The lowest signed integer wraps to itself."""
    @overload
    def abs(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def is_finite(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is neither NaN nor infinite."""
    @overload
    def is_finite(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def rsqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / sqrt(x)`."""
    @overload
    def rsqrt(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    @overload
    def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def invert_permutation(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    @overload
    def invert_permutation(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    @overload
    def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    @overload
    def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    @overload
    def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def where(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The indices of the elements that are true, or not zero, in row-major order."""
    @overload
    def where(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    @overload
    def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    @overload
    def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    @overload
    def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    @overload
    def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    @overload
    def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reorder(self, input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries in row-major order."""
    @overload
    def sparse_reorder(self, input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    @overload
    def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    @overload
    def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    @overload
    def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    @overload
    def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    @overload
    def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    @overload
    def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    @overload
    def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    @overload
    def sparse_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    @overload
    def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array, Array]:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    @overload
    def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle, Handle]: ...
    @overload
    def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    @overload
    def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    @overload
    def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with zeros for the missing entries."""
    @overload
    def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries as a sparse tensor, in row-major order."""
    @overload
    def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    @overload
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """Each matrix transposed, and conjugated if asked."""
    @overload
    def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    @overload
    def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    @overload
    def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    @overload
    def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    @overload
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The softmax of each row's stored entries."""
    @overload
    def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...

class AsyncMethods(OpMethods):
    @overload
    async def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    @overload
    async def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def logical_not(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    @overload
    async def logical_not(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether both are true."""
    @overload
    async def logical_and(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether either is true."""
    @overload
    async def logical_or(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    @overload
    async def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    @overload
    async def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x < y`."""
    @overload
    async def less(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x <= y`."""
    @overload
    async def less_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x > y`."""
    @overload
    async def greater(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x >= y`."""
    @overload
    async def greater_equal(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The smaller of `x` and `y`. NaN wins."""
    @overload
    async def minimum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The larger of `x` and `y`. NaN wins."""
    @overload
    async def maximum(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x + y`. Integers wrap."""
    @overload
    async def add_v2(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x - y`. Integers wrap."""
    @overload
    async def sub(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x * y`. Integers wrap."""
    @overload
    async def mul(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`."""
    @overload
    async def real_div(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x / y`, or 0 where `y` is 0."""
    @overload
    async def div_no_nan(self, x: _Tensor, y: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`t` where `condition` is true, and `e` elsewhere."""
    @overload
    async def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def neg(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`-x`. The lowest integer wraps to itself."""
    @overload
    async def neg(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def abs(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The absolute value. The lowest signed integer wraps to itself."""
    @overload
    async def abs(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def is_finite(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """Whether `x` is neither NaN nor infinite."""
    @overload
    async def is_finite(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def rsqrt(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`1 / sqrt(x)`."""
    @overload
    async def rsqrt(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    @overload
    async def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def invert_permutation(self, x: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    @overload
    async def invert_permutation(self, x: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    @overload
    async def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    @overload
    async def transpose(self, x: _Tensor, perm: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    @overload
    async def reshape(self, tensor: _Tensor, shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def where(self, input: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The indices of the elements that are true, or not zero, in row-major order."""
    @overload
    async def where(self, input: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    @overload
    async def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    @overload
    async def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64', *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    @overload
    async def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    @overload
    async def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    @overload
    async def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    @overload
    async def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reorder(self, input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries in row-major order."""
    @overload
    async def sparse_reorder(self, input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    @overload
    async def sparse_reshape(self, input: _Matrix, new_shape: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    @overload
    async def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    @overload
    async def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    @overload
    async def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    @overload
    async def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    @overload
    async def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    @overload
    async def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    @overload
    async def sparse_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    @overload
    async def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> tuple[Array, Array, Array]:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    @overload
    async def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor, *, keep: Literal[True], device: Device = "auto") -> tuple[Handle, Handle, Handle]: ...
    @overload
    async def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    @overload
    async def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    @overload
    async def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """A dense tensor, with zeros for the missing entries."""
    @overload
    async def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> SparseTensor:
        """The same entries as a sparse tensor, in row-major order."""
    @overload
    async def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    @overload
    async def sparse_matrix_nnz(self, sparse_matrix: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """Each matrix transposed, and conjugated if asked."""
    @overload
    async def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> Array:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    @overload
    async def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    @overload
    async def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    @overload
    async def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    @overload
    async def sparse_matrix_mul(self, a: _Matrix, b: _Tensor, *, keep: Literal[True], device: Device = "auto") -> Handle: ...
    @overload
    async def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[False] = False, device: Device = "auto") -> CSRMatrix:
        """The softmax of each row's stored entries."""
    @overload
    async def sparse_matrix_softmax(self, logits: _Matrix, *, keep: Literal[True], device: Device = "auto") -> Handle: ...

class GraphMethods(OpMethods):
    def clip_by_value(self, t: _Tensor, clip_value_min: _Tensor, clip_value_max: _Tensor) -> Node:
        """Limits each element of `t` to a range.

        Each bound is a scalar or has exactly the shape of `t`. The upper bound applies first, so the lower wins where
        they cross. NaN in `t` stays, a NaN bound is ignored, and -0.0 survives.

        Complex values are clipped part by part.
        """
    def logical_not(self, x: _Tensor) -> Node:
        """Negates each element. Numbers are refused: compare them with 0 first."""
    def logical_and(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether both are true."""
    def logical_or(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether either is true."""
    def equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True) -> Node:
        """Whether `x == y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single false.
        """
    def not_equal(self, x: _Tensor, y: _Tensor, incompatible_shape_error: bool = True) -> Node:
        """Whether `x != y`.

        With `incompatible_shape_error` false, shapes that do not broadcast give a single true.
        """
    def less(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x < y`."""
    def less_equal(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x <= y`."""
    def greater(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x > y`."""
    def greater_equal(self, x: _Tensor, y: _Tensor) -> Node:
        """Whether `x >= y`."""
    def minimum(self, x: _Tensor, y: _Tensor) -> Node:
        """The smaller of `x` and `y`. NaN wins."""
    def maximum(self, x: _Tensor, y: _Tensor) -> Node:
        """The larger of `x` and `y`. NaN wins."""
    def add_v2(self, x: _Tensor, y: _Tensor) -> Node:
        """`x + y`. Integers wrap."""
    def sub(self, x: _Tensor, y: _Tensor) -> Node:
        """`x - y`. Integers wrap."""
    def mul(self, x: _Tensor, y: _Tensor) -> Node:
        """`x * y`. Integers wrap."""
    def real_div(self, x: _Tensor, y: _Tensor) -> Node:
        """`x / y`."""
    def div_no_nan(self, x: _Tensor, y: _Tensor) -> Node:
        """`x / y`, or 0 where `y` is 0."""
    def select_v2(self, condition: _Tensor, t: _Tensor, e: _Tensor) -> Node:
        """`t` where `condition` is true, and `e` elsewhere."""
    def neg(self, x: _Tensor) -> Node:
        """`-x`. The lowest integer wraps to itself."""
    def abs(self, x: _Tensor) -> Node:
        """The absolute value. The lowest signed integer wraps to itself."""
    def is_finite(self, x: _Tensor) -> Node:
        """Whether `x` is neither NaN nor infinite."""
    def rsqrt(self, x: _Tensor) -> Node:
        """`1 / sqrt(x)`."""
    def cast(self, x: _Tensor, DstT: DTypeLike, Truncate: bool = False) -> Node:
        """`x` in the dtype `DstT`.

        Floats become integers by dropping the fraction, integers wrap, and complex numbers lose their imaginary part.
        With `Truncate`, a cast to a narrower float drops the extra bits instead of rounding.
        """
    def invert_permutation(self, x: _Tensor) -> Node:
        """The permutation that undoes `x`: `y[x[i]] = i`.

        `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
        int32 for int32, and int64 for any other integers.
        """
    def gather_v2(self, params: _Tensor, indices: _Tensor, axis: _Tensor, batch_dims: int = 0) -> Node:
        """The slices of `params` along `axis` that `indices` name. A negative index is an error.

        The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
        """
    def transpose(self, x: _Tensor, perm: _Tensor) -> Node:
        """`x` with its axes in the order `perm`. Negative axes count from the end."""
    def reshape(self, tensor: _Tensor, shape: _Tensor) -> Node:
        """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    def where(self, input: _Tensor) -> Node:
        """The indices of the elements that are true, or not zero, in row-major order."""
    def sum(self, input: _Tensor, reduction_indices: _Tensor, keep_dims: bool = False) -> Node:
        """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    def arg_max(self, input: _Tensor, dimension: _Tensor, output_type: DTypeLike = 'int64') -> Node:
        """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    def batch_mat_mul_v2(self, x: _Tensor, y: _Tensor, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False) -> Node:
        """The matrix products over the last two axes; the axes before them broadcast.

        `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
        are hints to TensorFlow's compiler, and change nothing.
        """
    def sparse_sparse_minimum(self, a: _Matrix, b: _Matrix) -> Node:
        """The element-wise minimum of two sparse tensors of one shape.

        The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
        result are kept, and NaN wins.
        """
    def sparse_sparse_maximum(self, a: _Matrix, b: _Matrix) -> Node:
        """The element-wise maximum of two sparse tensors of one shape, by the rules of SparseSparseMinimum."""
    def sparse_add(self, a: _Matrix, b: _Matrix, thresh: _Tensor = 0) -> Node:
        """The sum of two sparse tensors of one shape.

        Where both have an entry, a sum whose magnitude is below `thresh` is left out. Integers wrap.
        """
    def sparse_reorder(self, input: _Matrix) -> Node:
        """The same entries in row-major order."""
    def sparse_reshape(self, input: _Matrix, new_shape: _Tensor) -> Node:
        """The indices of the same entries, in the order given, in another shape. One size may be -1."""
    def sparse_to_dense(self, sparse: _Matrix, default_value: _Tensor, validate_indices: bool = True) -> Node:
        """A dense tensor, with `default_value` for the missing entries.

        A vector's indices may be a flat list or one number, and one value may stand for all. With `validate_indices`,
        indices out of order or repeated are an error; without it, the last of a repeated index wins.
        """
    def sparse_tensor_dense_mat_mul(self, a: _Matrix, b: _Tensor, adjoint_a: bool = False, adjoint_b: bool = False) -> Node:
        """The product of a sparse matrix and a dense one. Entries may come in any order, and repeats add up."""
    def sparse_reduce_sum(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False) -> Node:
        """The dense sum over `reduction_axes`. An empty list reduces nothing; repeats add up."""
    def sparse_reduce_max(self, input: _Matrix, reduction_axes: _Tensor, keep_dims: bool = False) -> Node:
        """The dense maximum of the stored entries over `reduction_axes`, or 0 where there are none.

        Missing entries do not count as zeros. An empty list reduces nothing.
        """
    def sparse_slice(self, input: _Matrix, start: _Tensor, size: _Tensor) -> Node:
        """The entries in the box at `start`, of `size` or as much of it as lies within the tensor."""
    def sparse_concat(self, inputs: Sequence[_Matrix], concat_dim: int) -> Node:
        """Sparse tensors joined along the axis `concat_dim`, which may be negative, in row-major order."""
    def sparse_softmax(self, logits: _Matrix) -> Node:
        """The softmax of the stored entries along the last axis. Missing entries take no part."""
    def sparse_dense_cwise_mul(self, sparse: _Matrix, dense: _Tensor) -> Node:
        """Each stored entry times the element of `dense` at its index. `dense` broadcasts to the sparse shape."""
    def csr_sparse_matrix_components(self, csr_sparse_matrix: _Matrix, index: _Tensor) -> tuple[Node, Node, Node]:
        """The row pointers, columns and values of the matrix at `index` in a batch.

        A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
        """
    def sparse_tensor_to_csr_sparse_matrix(self, sparse: _Matrix) -> Node:
        """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    def dense_to_csr_sparse_matrix(self, dense_input: _Tensor, indices: _Tensor) -> Node:
        """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    def csr_sparse_matrix_to_dense(self, sparse_input: _Matrix) -> Node:
        """A dense tensor, with zeros for the missing entries."""
    def csr_sparse_matrix_to_sparse_tensor(self, sparse_matrix: _Matrix) -> Node:
        """The same entries as a sparse tensor, in row-major order."""
    def sparse_matrix_nnz(self, sparse_matrix: _Matrix) -> Node:
        """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    def sparse_matrix_transpose(self, input: _Matrix, conjugate: bool = False) -> Node:
        """Each matrix transposed, and conjugated if asked."""
    def sparse_matrix_mat_mul(self, a: _Matrix, b: _Tensor, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False, transpose_output: bool = False, conjugate_output: bool = False) -> Node:
        """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    def sparse_matrix_sparse_mat_mul(self, a: _Matrix, b: _Matrix, transpose_a: bool = False, transpose_b: bool = False, adjoint_a: bool = False, adjoint_b: bool = False) -> Node:
        """The CSR product of two CSR matrices, or of two batches.

        A batch of one broadcasts. Sums that cancel stay stored.
        """
    def sparse_matrix_add(self, a: _Matrix, b: _Matrix, alpha: _Tensor, beta: _Tensor) -> Node:
        """`alpha * a + beta * b`, with an entry wherever either has one."""
    def sparse_matrix_mul(self, a: _Matrix, b: _Tensor) -> Node:
        """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    def sparse_matrix_softmax(self, logits: _Matrix) -> Node:
        """The softmax of each row's stored entries."""
