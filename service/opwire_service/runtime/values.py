"""The values that ops pass around: dense tensors and checked CSR matrices, on either device."""

from collections.abc import Callable
from typing import Any

from opwire.sparse import CSRMatrix


def arrays_of(value: Any) -> list[Any]:
    return list(value.parts().values()) if isinstance(value, CSRMatrix) else [value]


def map_arrays(value: Any, change: Callable[[Any], Any]) -> Any:
    """The same kind of value, made of changed arrays."""
    if not isinstance(value, CSRMatrix):
        return change(value)
    matrix = object.__new__(CSRMatrix)  # The constructor would read arrays that may be on the GPU.
    vars(matrix).update({name: change(array) for name, array in value.parts().items()})
    return matrix


def nbytes_of(value: Any) -> int:
    return sum(array.nbytes for array in arrays_of(value))


def owner_of(array: Any) -> Any:
    """The array whose memory this one keeps alive."""
    return array.base if type(array.base) is type(array) else array
