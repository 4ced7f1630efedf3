"""What a declaration can say about an input or an output, and the annotations that most ops use."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, ClassVar, TypeAlias, TypeVar

from opwire.schema.specs import Spec
from opwire.values import tensors
from opwire.values.tensors import DType

Part = TypeVar("Part")


@dataclass(frozen=True)
class Dense:
    """A tensor of one of `dtypes`. Inputs and outputs that share a type attr share their dtype."""

    dtypes: tuple[DType, ...]
    attr: str | None = "T"
    _: KW_ONLY
    static: bool = False
    """Whether `infer` reads its elements, as it does a shape's or an axis's. Such an input stays on the host."""
    shape_only: bool = False
    """Whether the op has no use for its elements. Such an input stays on whichever device has it."""
    count: str | None = None
    """For a list of tensors, the attr that has its length. If that is `attr`, it lists a dtype for each tensor."""
    may_be_empty: bool = False
    """Whether such a list may have no tensor. One with a dtype for each tensor always may."""
    kind: ClassVar[str] = "dense"

    @property
    def is_mixed_list(self) -> bool:
        return self.count is not None and self.count == self.attr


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

    def part(self, name: str) -> Dense:
        """One of the five tensors that it is sent as."""
        if name == "values":
            return Dense(self.dtypes, self.attr)
        return Index(static=True) if name == "dense_shape" else Index((tensors.INT32,))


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
    _: KW_ONLY
    attr: str = "T"
    index_attr: str | None = None
    shape_attr: str | None = None
    count: str | None = None
    """For a list of sparse tensors, which is three lists on the wire, the attr that has its length."""
    loose: bool = False
    """Whether indices of rank 0 or 1 stand for those of a vector, and one value for all entries."""
    kind: ClassVar[str] = "sparse"

    @property
    def names(self) -> tuple[str | None, str | None, str | None]:
        return self.indices, self.values, self.shape

    def on_wire(self) -> dict[str, Dense]:
        parts = (
            Index(attr=self.index_attr, count=self.count),
            Dense(self.dtypes, self.attr, count=self.count),
            Index(attr=self.shape_attr, count=self.count, static=True),
        )
        return {name: part for name, part in zip(self.names, parts, strict=True) if name}

    def assemble(self, outputs: Mapping[str, Part], rest: Sequence[Part]) -> list[Part]:
        """A result's indices, values and shape: the op's outputs, filled up from the three parts of `rest`."""
        return [outputs[name] if name else rest[position] for position, name in enumerate(self.names)]


_GROUPS = {
    tensors.ALL_AND_STRING: "any dtype",
    tensors.ALL: "any dtype but string",
    (*tensors.NUMBERS, tensors.STRING): "any dtype but bool",
    tensors.NUMBERS: "any dtype but bool and string",
    tensors.REALS: "any integer or float dtype",
    tensors.INTEGERS: "any integer dtype",
    tensors.FLOATS: "any float dtype",
    tensors.FLOATS + tensors.COMPLEX: "any float or complex dtype",
}


def accepted_dtypes(parameter: Dense) -> tuple[DType, ...]:
    return tensors.INTEGERS if isinstance(parameter, Index) else parameter.dtypes


def describe_dtypes(dtypes: tuple[DType, ...]) -> str:
    return _GROUPS.get(dtypes) or " or ".join(tensors.NAMES[dtype] for dtype in dtypes)


Tensor: TypeAlias = Annotated[Spec, Dense(tensors.ALL)]
AnyTensor: TypeAlias = Annotated[Spec, Dense(tensors.ALL_AND_STRING)]
Strings: TypeAlias = Annotated[Spec, Dense((tensors.STRING,), attr=None)]
Numbers: TypeAlias = Annotated[Spec, Dense(tensors.NUMBERS)]
Reals: TypeAlias = Annotated[Spec, Dense(tensors.REALS)]
Floats: TypeAlias = Annotated[Spec, Dense(tensors.FLOATS)]
Inexact: TypeAlias = Annotated[Spec, Dense(tensors.FLOATS + tensors.COMPLEX)]
Mask: TypeAlias = Annotated[Spec, Dense((tensors.BOOL,), attr=None)]
Int32: TypeAlias = Annotated[Spec, Index((tensors.INT32,))]
Int64: TypeAlias = Annotated[Spec, Index()]
StaticInt32: TypeAlias = Annotated[Spec, Index((tensors.INT32,), static=True)]
StaticInt64: TypeAlias = Annotated[Spec, Index(static=True)]
