"""From a step's flat inputs to what its kernel takes: lists, sparse tensors, CSR matrices and converted indices."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwire.schema.op import paths_of
from opwire.schema.parameters import Csr, Sparse
from opwire.schema.specs import Spec
from opwire.values.checkpoints import with_checkpoints
from opwire.values.sparse import CSR_PARTS, check_fits, implied_batch_pointer_blocks
from opwire.values.tensors import INT32, Array, DType
from opwire_service.kernels.cpu.moving import copy_into
from opwire_service.kernels.cpu.sparse import coordinates, csr_checks
from opwire_service.kernels.unchecked import UncheckedCsr, UncheckedSparse
from opwire_service.planner.plan import TypedOp
from opwire_service.runtime.workspace import RequestWorkspace

_Builder: TypeAlias = Callable[[RequestWorkspace, list[Any]], Any]
"""Makes one operand from the step's inputs."""


def plain_positions(typed: TypedOp, names: Sequence[str], given: Mapping[str, Any]) -> list[int | slice] | None:
    """Where the named operands stand among the inputs, if the kernel can take them all as they are."""
    positions: list[int | slice] = []
    for name in names:
        parameter = typed.op.operands[name]
        paths = paths_of(name, parameter, typed.attrs)
        if isinstance(parameter, Sparse):
            return None
        if any(path not in given or given[path].dtype != typed.input_dtypes[path] for path in paths):
            return None
        first = typed.input_paths.index(paths[0]) if paths else 0
        positions.append(slice(first, first + len(paths)) if parameter.count else first)
    return positions


def assembler(
    typed: TypedOp, names: Sequence[str], specs: Mapping[str, Spec], given: Mapping[str, Any]
) -> Callable[[RequestWorkspace, Sequence[Any]], list[Any]]:
    """A function from inputs like those given to the named operands. Their indices are not checked yet."""
    positions = {path: position for position, path in enumerate(typed.input_dtypes)}
    statics = {positions[path]: spec.value for path, spec in specs.items() if typed.op.input_at(path).static}
    conversions = [
        (positions[path], dtype, path)
        for path, dtype in typed.input_dtypes.items()
        if positions[path] not in statics and given[path].dtype != dtype
    ]
    builders = [_builder(typed, name, positions) for name in names]

    def assemble(work: RequestWorkspace, inputs: Sequence[Any]) -> list[Any]:
        values = list(inputs)
        for position, value in statics.items():
            values[position] = value
        for position, dtype, path in conversions:
            values[position] = _converted(work, values[position], dtype, path)
        return [build(work, values) for build in builders]

    return assemble


def checked(work: RequestWorkspace, operand: Any) -> Any:
    """No kernel on the CPU follows a sparse index that has not been through here."""
    if type(operand) is list:
        return [checked(work, item) for item in with_checkpoints(operand, work.check_cancelled)]
    if type(operand) is UncheckedSparse:
        return coordinates.check(work, operand)
    return csr_checks.check(work, operand) if type(operand) is UncheckedCsr else operand


def _converted(work: RequestWorkspace, indices: Array, dtype: DType, path: str) -> Array:
    def convert() -> Array:
        check_fits(indices, dtype, path)
        return copy_into(work, work.empty((indices.size,), dtype), indices.reshape(-1)).reshape(indices.shape)

    return work.remember(indices, f"as {dtype}", convert)


def _builder(typed: TypedOp, name: str, positions: Mapping[str, int]) -> _Builder:
    parameter = typed.op.operands[name]
    if isinstance(parameter, Csr) and name not in positions:
        parts = {part: positions[path] for part in CSR_PARTS if (path := f"{name}.{part}") in positions}
        return lambda work, values: _csr(work, name, {part: values[at] for part, at in parts.items()})
    items = [
        _sparse(parameter, path.removeprefix(name), positions)
        if isinstance(parameter, Sparse)
        else _as_given(positions[path])
        for path in paths_of(name, parameter, typed.attrs)
    ]
    return (lambda work, values: [build(work, values) for build in items]) if parameter.count else items[0]


def _as_given(position: int) -> _Builder:
    return lambda _, values: values[position]


def _sparse(parameter: Sparse, suffix: str, positions: Mapping[str, int]) -> _Builder:
    indices_path, values_path, shape_path = (f"{name}{suffix}" for name in parameter.names)
    indices_at, shape_at = positions[indices_path], positions[shape_path]
    values_at = positions[values_path] if parameter.values else None

    def build(work: RequestWorkspace, values: list[Any]) -> UncheckedSparse:
        indices, dense_shape = values[indices_at], values[shape_at]
        if indices.ndim < 2:  # No entries, or those of a vector.
            indices = indices.reshape(indices.size, dense_shape.size)
        entries = np.empty(0, bool) if values_at is None else values[values_at]
        return UncheckedSparse(indices, entries, dense_shape, indices_path)

    return build


def _csr(work: RequestWorkspace, name: str, parts: dict[str, Array]) -> UncheckedCsr:
    if "batch_pointers" not in parts:
        # Pointers that wrap here are refused with the rest, as they no longer match the row pointers.
        rows = int(parts["dense_shape"][-2])
        pointers = parts["batch_pointers"] = work.empty((parts["row_pointers"].size // (rows + 1) + 1,), INT32)
        blocks = implied_batch_pointer_blocks(parts["row_pointers"], rows)
        for place, block in with_checkpoints(blocks, work.check_cancelled):
            pointers[place] = block
    return UncheckedCsr(parts, name)
