"""An op's or a signature's tensors as the Open Inference Protocol names and describes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opwire.schema.parameters import Dense
from opwire.values.sparse import CSR_PARTS
from opwire.values.tensors import BY_NAME, FLOAT32, NAMES
from opwire_service.models.model import TensorType

DTYPES = {
    "BOOL": BY_NAME["bool"],
    "BYTES": BY_NAME["string"],
    "BF16": BY_NAME["bfloat16"],
    **{f"{kind.upper()}{bits}": BY_NAME[f"{kind}{bits}"] for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": BY_NAME[f"float{bits}"] for bits in (16, 32, 64)},
}
DATATYPES = {dtype: name for name, dtype in DTYPES.items()}


def typical_rank(parameter: Dense, value: Any) -> int:
    """The rank of a value in an op's example. For a list or a CSR matrix, that of its tensors."""
    if isinstance(value, dict):
        return 1
    return np.ndim(value[0] if parameter.count else value)


def describe_tensors(specs: dict[str, Dense], example: dict[str, Any]) -> list[dict[str, Any]]:
    """The protocol has room for one datatype and one rank for each tensor, so these are typical ones."""
    tensors = []
    for name, spec in specs.items():
        usual = DATATYPES[FLOAT32 if FLOAT32 in spec.dtypes else spec.dtypes[0]]
        datatypes = _csr_datatypes(name, usual) if spec.kind == "csr" else {f"{name}.0" if spec.count else name: usual}
        shape = [-1] * typical_rank(spec, example[name])
        tensors += [{"name": path, "datatype": datatype, "shape": shape} for path, datatype in datatypes.items()]
    return tensors


def describe_signature_tensors(types: Mapping[str, TensorType]) -> list[dict[str, Any]]:
    """A tensor of any rank is given as a vector, and a dtype that the protocol lacks by our own name."""
    tensors = []
    for name, tensor in types.items():
        datatype, is_csr = DATATYPES.get(tensor.dtype, NAMES[tensor.dtype].upper()), tensor.kind == "csr"
        datatypes = _csr_datatypes(name, datatype) if is_csr else {name: datatype}
        shape = [-1] if is_csr or tensor.shape is None else [-1 if size is None else size for size in tensor.shape]
        tensors += [{"name": path, "datatype": datatype, "shape": shape} for path, datatype in datatypes.items()]
    return tensors


def _csr_datatypes(name: str, of_values: str) -> dict[str, str]:
    parts = zip(CSR_PARTS, ("INT64", "INT32", "INT32", "INT32", of_values), strict=True)
    return {f"{name}.{part}": datatype for part, datatype in parts}
