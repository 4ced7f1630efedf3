"""What a declaration can say about an input or an output."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, TypeAlias

from opwire.values import tensors
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array, DType


@dataclass(frozen=True)
class Dense:
    """A tensor of one of `dtypes`. Inputs that share a type attr share their dtype."""

    dtypes: tuple[DType, ...]
    attr: str | None = "T"
    kind: ClassVar[str] = "dense"


@dataclass(frozen=True)
class Index(Dense):
    """Indices, a shape or axes: any integers whose values fit. Other dtypes become the first of `dtypes`."""

    dtypes: tuple[DType, ...] = (tensors.INT64,)
    attr: str | None = None


@dataclass(frozen=True)
class Csr(Dense):
    """A CSR matrix, or a batch of them; the dtype is that of its values."""

    dtypes: tuple[DType, ...] = tensors.CSR_VALUES
    kind: ClassVar[str] = "csr"


@dataclass(frozen=True)
class Sparse:
    """A sparse tensor: one value in Python, and up to three named tensors on the wire.

    A part that an input leaves out is not sent. One that a result leaves out is that of the argument `rest`.
    """

    dtypes: tuple[DType, ...]
    indices: str | None
    values: str | None
    shape: str | None
    rest: str = ""
    index_attr: str | None = field(default=None, kw_only=True)
    shape_attr: str | None = field(default=None, kw_only=True)
    loose: bool = field(default=False, kw_only=True)
    """Whether indices of rank 0 or 1 stand for those of a vector, and one value for all entries."""
    kind: ClassVar[str] = "sparse"

    @property
    def names(self) -> tuple[str | None, str | None, str | None]:
        return self.indices, self.values, self.shape

    def on_wire(self) -> dict[str, Dense]:
        parts = Index(attr=self.index_attr), Dense(self.dtypes), Index(attr=self.shape_attr)
        return {name: part for name, part in zip(self.names, parts, strict=True) if name}


@dataclass(frozen=True)
class SparseList(Sparse):
    """Sparse tensors, as three lists on the wire; the attr `N` is their number."""


@dataclass(frozen=True)
class DTypeAttr:
    """An attr whose value is the name of one of `dtypes`."""

    dtypes: tuple[DType, ...]


_GROUPS = {
    tensors.ALL: "any dtype",
    tensors.NUMBERS: "any dtype but bool",
    tensors.REALS: "any integer or float dtype",
    tensors.FLOATS: "any float dtype",
    tensors.FLOATS + tensors.COMPLEX: "any float or complex dtype",
}


def describe_dtypes(spec: Dense | DTypeAttr) -> str:
    if isinstance(spec, Index):
        return "any integer dtype"
    return _GROUPS.get(spec.dtypes) or " or ".join(tensors.NAMES[dtype] for dtype in spec.dtypes)


class SparseArgument(SparseTensor):
    """A sparse input whose parts fit each other. Its index values are not checked yet."""

    def __init__(self, indices: Array, values: Array, dense_shape: Array, path: str) -> None:
        self.indices, self.values, self.dense_shape = indices, values, dense_shape
        self.path = path
        """What to call the indices in a message."""


class CsrArgument(CSRMatrix):
    """A CSR input whose parts fit each other. Its pointers and columns are not checked yet."""

    def __init__(self, parts: dict[str, Array], path: str) -> None:
        vars(self).update(parts)
        self.path = path


Tensor: TypeAlias = Annotated[Array, Dense(tensors.ALL)]
Numbers: TypeAlias = Annotated[Array, Dense(tensors.NUMBERS)]
Reals: TypeAlias = Annotated[Array, Dense(tensors.REALS)]
Mask: TypeAlias = Annotated[Array, Dense((tensors.BOOL,), attr=None)]
Int32: TypeAlias = Annotated[Array, Index((tensors.INT32,))]
Int64: TypeAlias = Annotated[Array, Index()]
