"""What is known of a value without computing it: its dtype, some of its shape, and perhaps its elements."""

import math
from typing import Any, NoReturn, cast

import numpy as np

from opwire.values.tensors import STRING, Array, DType, Shape

MAX_STATIC_ELEMENTS = 1 << 16
"""The most elements of a value that `infer` may read."""


class NotKnownError(Exception):
    """`infer` needs something that shows only at run time. It is asked again then."""


class Unknown:
    """An integer that shows only at run time, such as a batch size.

    Arithmetic on it gives another unknown, and a decision that depends on it raises NotKnownError. So an `infer` that
    is written for whole shapes also works on partly known ones. An unknown equals itself.
    """

    __slots__ = ()

    def _derive(self, *others: object) -> "Unknown":
        return Unknown()

    def _refuse(self, *others: object) -> NoReturn:
        raise NotKnownError

    __sub__ = __rsub__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __neg__ = __abs__ = _derive
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __int__ = __float__ = _refuse
    __truediv__ = __rtruediv__ = _derive
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other or self._refuse()

    def __add__(self, other: Any) -> Any:
        return self if is_known(other) and other == 0 else Unknown()

    def __mul__(self, other: Any) -> Any:
        if is_known(other) and other in (0, 1):
            return self if other else 0
        return Unknown()

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        return "?"


def unknown() -> int:
    """A new unknown, typed as the integer that it stands for."""
    return cast(int, Unknown())


def is_known(*sizes: object) -> bool:
    return Unknown not in map(type, sizes)


class Spec:
    """A dense tensor, a sparse tensor or a CSR matrix, as `infer` sees it."""

    __slots__ = ("dtype", "kind", "known_shape", "known_value")

    def __init__(
        self, dtype: DType, shape: Shape | None = None, value: Array | None = None, kind: str = "dense"
    ) -> None:
        self.dtype, self.kind = dtype, kind
        self.known_shape = shape
        """None if even the rank is unknown."""
        self.known_value = value
        """None, or the elements. If only some are known, the array holds objects: integers and unknowns."""

    @classmethod
    def of(cls, constant: Array) -> "Spec":
        is_readable = constant.size <= MAX_STATIC_ELEMENTS and constant.dtype is not STRING
        return cls(constant.dtype, constant.shape, constant if is_readable else None)

    @property
    def shape(self) -> Shape:
        if self.known_shape is None:
            raise NotKnownError
        return self.known_shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def value(self) -> Array:
        """The elements, with an unknown for each that is not known. At run time, those of a static input all are."""
        if self.known_value is not None:
            return self.known_value
        if self.size > MAX_STATIC_ELEMENTS:
            raise NotKnownError
        return np.array([Unknown() for _ in range(self.size)], object).reshape(self.shape)

    @property
    def has_known_shape(self) -> bool:
        return self.known_shape is not None and is_known(*self.known_shape)

    @property
    def is_constant(self) -> bool:
        return self.known_value is not None and self.known_value.dtype != object

    def __repr__(self) -> str:
        return f"<Spec {self.kind} {self.dtype}{'[...]' if self.known_shape is None else list(self.known_shape)}>"


class SparseSpec(Spec):
    """A sparse tensor. Its shape is the dense one."""

    __slots__ = ("entries",)

    def __init__(self, dtype: DType, shape: Shape, entries: int) -> None:
        super().__init__(dtype, shape, kind="sparse")
        self.entries = entries
