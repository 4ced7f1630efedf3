"""The values that ops pass around: dense tensors and checked CSR matrices, on either device."""

from collections.abc import Callable
from typing import Any

from opwire.values.sparse import CSRMatrix, SparseTensor, csr_of
from opwire.values.strings import StringTensor
from opwire_service.kernels.device_array import DeviceArray

ARRAY_OVERHEAD = 256
"""About what Python spends on an array, beside its elements."""


def arrays_of(value: Any) -> list[Any]:
    if type(value) is StringTensor:
        return [array for array in (value.data, value.spans, value.ends) if array is not None]
    return list(value.parts().values()) if isinstance(value, CSRMatrix) else [value]


def map_arrays(value: Any, change: Callable[[Any], Any]) -> Any:
    """The same kind of value, made of changed arrays."""
    if isinstance(value, CSRMatrix):
        return csr_of({name: change(array) for name, array in value.parts().items()})
    if type(value) is StringTensor:
        return StringTensor(*map(change, arrays_of(value)))
    return change(value)


def nbytes_of(value: Any) -> int:
    return sum(array.nbytes for array in arrays_of(value))


def owner_of(array: Any) -> Any:
    """The buffer whose memory this one keeps alive."""
    if type(array) is DeviceArray:
        return array.block
    return array.base if type(array.base) is type(array) else array


def is_on_gpu(value: Any) -> bool:
    """Whether any of an argument's data is."""
    if type(value) is list:
        return any(map(is_on_gpu, value))
    if isinstance(value, SparseTensor):
        return is_on_gpu(value.indices) or is_on_gpu(value.values)
    return type(value.values if isinstance(value, CSRMatrix) else value) is DeviceArray
