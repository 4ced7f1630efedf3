"""The primitives that a device offers. A kernel in `ops/` is written over these, and so runs on any device."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Protocol, TypeAlias

from opwire.ops import Op
from opwire.schema.regions import Region
from opwire.schema.windows import Window
from opwire.values.tensors import Array, DType, Shape

Tensor: TypeAlias = Any
"""A contiguous array in the device's memory. A kernel may use its `shape`, `ndim`, `size`, `dtype` and `reshape`."""

Combiner: TypeAlias = Literal["sum", "max", "min", "replace"]
Reduction: TypeAlias = Literal["sum", "mean", "sqrtn", "max", "min"]
Extremum: TypeAlias = Literal["max", "min"]
Fold: TypeAlias = Literal["sum", "sum_of_squares", "product", "max", "min"]


class Device(Protocol):
    """Only `insert` writes to an argument. None checks an index: the kernel does that first, with `first_outside`."""

    def empty(self, shape: Shape, dtype: DType) -> Tensor:
        """Memory from the budget. It may hold another caller's data, so all of a result must be written."""

    def fill(self, shape: Shape, dtype: DType, value: Any) -> Tensor:
        """A tensor of one number, repeated."""

    def read(self, x: Tensor, position: int) -> Any:
        """One element, by its position in row-major order, as a Python number. It waits for the device."""

    def map(self, op: Op, *operands: Tensor, attrs: Mapping[str, Any] = ...) -> Tensor:
        """An element-wise op, with broadcasting."""

    def cast(self, x: Tensor, dtype: DType, *, truncate: bool = False) -> Tensor:
        """As the op Cast. It is `x` itself if that has the dtype."""

    def arange(self, count: int, dtype: DType, start: Any, step: Any) -> Tensor:
        """`start + i * step` for each `i` below `count`, computed in `dtype`."""

    def extract(self, x: Tensor, region: Region, shape: Shape) -> Tensor:
        """A strided copy: the elements in a region of `x`, in order, in this shape. It may share `x`'s memory."""

    def insert(self, out: Tensor, region: Region, x: Tensor) -> None:
        """The reverse, into a tensor that the kernel has made. A scalar `x` is repeated all over the region."""

    def ravel_indices(self, indices: Tensor, shape: Shape) -> Tensor:
        """The row-major position in `shape` of each row of `indices`, as int64; or -1 if that row is outside it."""

    def first_outside(self, indices: Tensor, limit: int) -> int | None:
        """The first position whose index is not in [0, limit)."""

    def search(self, edges: Array, x: Tensor) -> Tensor:
        """For each float of `x`, how many of the sorted `edges` are not above it, as int32. They are on the host."""

    def gather(self, source: Tensor, indices: Tensor) -> Tensor:
        """`out[b, r, k, :] = source[b, r, indices[b, k], :]`."""

    def scatter(
        self,
        combiner: Combiner,
        base: Tensor | float,
        positions: Tensor,
        updates: Tensor,
        rows: int,
        check: Callable[[], Any] | None = None,
    ) -> Tensor:
        """`base`, broadcast to [batches * rows, width], with a row of `updates` combined into it for each position.

        A single row of `updates` stands for all. The last of repeats replaces the others, and booleans add up by OR.
        `positions` is [batches, count], each within its own batch. Any that are not in [0, rows) are skipped, and then
        `check` is called, which may raise: so valid positions are read only once.
        """

    def row_splits(self, ids: Tensor, rows: int, path: str) -> Tensor:
        """Where each row starts among sorted ids, and where the last ends. Refuses an id out of order or of range."""

    def segment_reduce(
        self,
        reduction: Reduction,
        data: Tensor,
        splits: Tensor,
        indices: Tensor | None = None,
        weights: Tensor | None = None,
    ) -> Tensor:
        """Reduces the rows of a matrix, or those that `indices` pick, from each split to the next. No rows give 0.

        A sum of float32 or float64 may have `weights` of that dtype, one for each term.
        """

    def compact(self, mask: Tensor) -> Tensor:
        """The indices of the true elements, one row each, in row-major order."""

    def reduce(self, fold: Fold, x: Tensor, dtype: DType, divisor: int | None = None) -> Tensor:
        """Reduces the middle axis of [outer, length, inner], none of them 0, and stores the result as `dtype`.

        Floats are added and multiplied in double precision, and NaN wins a maximum or a minimum. A sum is divided by
        `divisor` before it is rounded; integers are then added in 64 bits, and the quotient is rounded towards zero.
        """

    def arg_reduce(self, extremum: Extremum, x: Tensor) -> Tensor:
        """Where the first extremum is along the middle axis of [outer, length, inner], as int64. NaN never wins."""

    def scan(self, x: Tensor, *, exclusive: bool, reverse: bool) -> Tensor:
        """The running sums along the middle axis of [outer, length, inner], kept in double precision if of floats."""

    def top_k(self, x: Tensor, k: int, dtype: DType) -> tuple[Tensor, Tensor]:
        """As the op TopKV2, on a matrix that has elements and with `k` above 0. The positions have this dtype."""

    def unique(self, x: Tensor, dtype: DType) -> tuple[Tensor, Tensor]:
        """As the op Unique. The positions have this dtype."""

    def matmul(
        self, x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool, shape: Shape, *, conjugate: bool = False
    ) -> Tensor:
        """The products over the last two axes, as a tensor of this shape. `conjugate` makes transposes adjoints."""

    def convolve(self, x: Tensor, filter: Tensor, window: Window) -> Tensor:
        """As the op Conv2D, groups included. No tensor is empty."""

    def pool(self, reduction: Reduction, x: Tensor, window: Window, weights: Tensor | None = None) -> Tensor:
        """The sum, mean or max of each channel in each window, without the padding. No tensor is empty.

        A sum may have `weights`, one for each tap and channel.
        """
