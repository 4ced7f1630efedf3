"""Runs an op's `infer`: from the specs of its inputs to those of its outputs, with every check that needs no data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from opwire.errors import invalid
from opwire.schema.op import Op, paths_of
from opwire.schema.parameters import Csr, Sparse
from opwire.schema.results import Output, Result
from opwire.schema.shapes import differ, read_sizes, require_shape
from opwire.schema.specs import MAX_STATIC_ELEMENTS, NotKnownError, SparseSpec, Spec, is_known
from opwire.values.sparse import CSR_PARTS, csr_dimensions
from opwire.values.tensors import BOOL, DType, count_bytes


class Inference(NamedTuple):
    outputs: dict[str, Spec]
    """By path."""
    derived: dict[str, Any]
    """What `infer` worked out for the kernel."""


def infer(op: Op, inputs: Mapping[str, Spec], attrs: Mapping[str, Any], dtypes: Mapping[str, DType]) -> Inference:
    """`inputs` and the outputs' `dtypes` are by path. What cannot be worked out from these specs is left unknown."""
    try:
        arguments = {name: _operand(op, name, inputs, attrs) for name in op.operands}
        inferred = op.infer(**arguments, **{name: attrs[name] for name in op.attrs})
        if not isinstance(inferred, Result):
            raise TypeError(f"the declaration of {op.name} must return result(...), not a {type(inferred).__name__}")
        outputs, derived = inferred
        if op.sparse_result:
            outputs = tuple(part for name, part in zip(op.sparse_result.names, outputs, strict=True) if name)
    except NotKnownError:
        return Inference(unknown_outputs(op, dtypes), {})
    flat = [item for output in outputs for item in (output if isinstance(output, list) else [output])]
    specs = {
        path: _output_spec(output, dtype, _output_kind(op, path))
        for (path, dtype), output in zip(dtypes.items(), flat, strict=True)
    }
    return Inference(specs, derived)


def unknown_outputs(op: Op, dtypes: Mapping[str, DType]) -> dict[str, Spec]:
    return {path: Spec(dtype, kind=_output_kind(op, path)) for path, dtype in dtypes.items()}


def _output_kind(op: Op, path: str) -> str:
    return op.outputs[path.partition(".")[0]].kind


def _output_spec(output: Output, dtype: DType, kind: str) -> Spec:
    if isinstance(output, np.ndarray):
        is_whole = output.dtype != object or is_known(*output.flat)
        return Spec(dtype, output.shape, np.array(output, dtype, order="C") if is_whole else output)
    if output is not None and kind == "dense" and is_known(*output):
        count_bytes(output, dtype, "the result")
    return Spec(dtype, output, kind=kind)


def _operand(op: Op, name: str, inputs: Mapping[str, Spec], attrs: Mapping[str, Any]) -> Spec | list[Spec]:
    parameter = op.operands[name]
    if isinstance(parameter, Csr) and name not in inputs:
        return csr_spec({part: inputs[path] for part in CSR_PARTS if (path := f"{name}.{part}") in inputs}, name)
    paths = paths_of(name, parameter, attrs)
    if isinstance(parameter, Sparse):
        specs: list[Spec] = [_sparse_spec(parameter, path.removeprefix(name), inputs) for path in paths]
    else:
        specs = [require_readable(inputs[path], path) if parameter.static else inputs[path] for path in paths]
    return specs if parameter.count else specs[0]


def require_readable(spec: Spec, path: str) -> Spec:
    if spec.known_shape is not None and is_known(spec.size) and spec.size > MAX_STATIC_ELEMENTS:
        raise invalid(path, f"has {spec.size:,} elements; this input may have {MAX_STATIC_ELEMENTS:,}")
    return spec


def _sparse_spec(parameter: Sparse, suffix: str, inputs: Mapping[str, Spec]) -> SparseSpec:
    """Checks that the parts fit each other."""
    indices_path, values_path, shape_path = (f"{name}{suffix}" for name in parameter.names)
    shape = tuple(read_sizes(inputs[shape_path], shape_path))
    indices = inputs[indices_path].shape
    if len(indices) == 1 and is_known(*indices) and indices == (0,):
        indices = (0, len(shape))
    elif parameter.loose and len(indices) < 2:
        indices = (inputs[indices_path].size, 1)
    if len(indices) != 2 or differ(indices[1:], (len(shape),)):
        raise invalid(
            indices_path,
            f"must have the shape [entries, {len(shape)}], since {shape_path} has {len(shape)} dimensions, "
            f"not {list(indices)}",
        )
    if not shape and indices[0] > 1:
        raise invalid(indices_path, f"has {indices[0]} entries, but a tensor of rank 0 has room for one")
    values = inputs.get(values_path)
    if values and not (parameter.loose and values.ndim == 0):
        require_shape(values, values_path, indices[:1], f"one value for each row of {indices_path}")
    return SparseSpec(values.dtype if values else BOOL, shape, indices[0])


def csr_spec(parts: Mapping[str, Spec], path: str) -> Spec:
    """Checks that the parts of a CSR matrix fit each other."""
    dense_shape, columns = require_readable(parts["dense_shape"], f"{path}.dense_shape").value, parts["col_indices"]
    batches, _, _ = csr_dimensions(dense_shape, parts["row_pointers"].shape, f"{path}.")
    if is_known(columns.size) and columns.size >= 2**31:
        raise invalid(f"{path}.col_indices", f"has {columns.size} entries; CSR holds fewer than 2**31")
    require_shape(columns, f"{path}.col_indices", (columns.size,), "a flat list")
    require_shape(parts["values"], f"{path}.values", (columns.size,), "one value for each of col_indices")
    if "batch_pointers" in parts:
        require_shape(parts["batch_pointers"], f"{path}.batch_pointers", (batches + 1,), "one more than the matrices")
    return Spec(parts["values"].dtype, tuple(dense_shape.tolist()), kind="csr")
