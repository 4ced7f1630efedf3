"""One op's node as a step: its dtypes settled, its device chosen, and folded away if it can be."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwire.devices import Device
from opwire.errors import InvalidArgumentError, TooLargeError, invalid
from opwire.functions.function import OpNode
from opwire.schema.dtypes import InputType, dtype_alone, input_dtypes, output_dtypes, type_of
from opwire.schema.inference import infer, unknown_outputs
from opwire.schema.parameters import Csr
from opwire.schema.specs import Spec, is_known
from opwire.values.literals import Literal
from opwire.values.tensors import Array, DType
from opwire_service.kernels.catalogue import devices_of
from opwire_service.kernels.maps import is_fusable
from opwire_service.planner.builder import LiteralInput, PlanBuilder, Value
from opwire_service.planner.plan import KernelStep, MapStep, Step, TypedOp

Operand: TypeAlias = Value | LiteralInput | Literal
Evaluate: TypeAlias = Callable[[Step, list[Any]], Sequence[Array]]
"""Runs a step on constants."""

_MAX_FOLDED_BYTES = 1 << 16


class Lowering:
    def __init__(self, builder: PlanBuilder, device: Device, evaluate: Evaluate) -> None:
        self._builder, self._device, self._evaluate = builder, device, evaluate
        self._seen: dict[Hashable, list[Value]] = {}

    def lower(self, node: OpNode, operands: Mapping[str, Operand]) -> list[Value]:
        op = node.op
        dtypes = input_dtypes(op, {path: _type_of(operand) for path, operand in operands.items()}, node.attrs)
        values = {path: self.typed(operand, dtypes[path]) for path, operand in operands.items()}
        _check_kinds(node, values)
        typed = TypedOp(node.name, op, node.attrs, dtypes, output_dtypes(op, dtypes, node.attrs))
        if op.is_plugin:  # It may not give the same result twice, so it is neither folded nor merged with its twin.
            return self._add_step(typed, values, _infer_early(typed, values))
        key = op, repr(node.attrs), *values, *(value.slot for value in values.values())
        if key not in self._seen:
            specs = _infer_early(typed, values)
            self._seen[key] = self._fold(typed, values, specs) or self._add_step(typed, values, specs)
        return self._seen[key]

    def typed(self, operand: Operand, dtype: DType | None = None) -> Value:
        """A literal in `dtype`, or by default in its own. Any other operand stays as it is."""
        if isinstance(operand, Value):
            return operand
        dtype = dtype_alone(_type_of(operand)) if dtype is None else dtype
        if isinstance(operand, Literal):
            return self._builder.constant(operand.to_array(dtype))
        return self._builder.typed_literal(operand, dtype)

    def _fold(self, typed: TypedOp, values: Mapping[str, Value], specs: list[Spec]) -> list[Value] | None:
        """The outputs as constants, if they are small and do not depend on the Function's inputs."""
        if all(spec.is_constant for spec in specs):
            return [self._builder.constant(spec.value) for spec in specs]
        constants = [value.constant for value in values.values()]
        if any(constant is None for constant in constants) or not all(map(_is_small, specs)):
            return None
        try:
            results = self._evaluate(_step(typed, values, range(len(specs)), on_gpu=False), constants)
        except InvalidArgumentError:  # The node may be in a branch that is never taken.
            return None
        # Copies, since a plan outlives the request whose memory the results are in.
        return [self._builder.constant(np.array(result)) for result in results]

    def _add_step(self, typed: TypedOp, values: Mapping[str, Value], specs: list[Spec]) -> list[Value]:
        on_gpu = self._runs_on_gpu(typed, values)
        placed = {
            path: value if on_gpu and not _must_be_on_host(typed, path, value) else self._builder.on_host(value)
            for path, value in values.items()
        }
        outputs = [self._builder.new_value(spec, on_gpu) for spec in specs]
        self._builder.add(_step(typed, placed, [value.slot for value in outputs], on_gpu))
        return outputs

    def _runs_on_gpu(self, typed: TypedOp, values: Mapping[str, Value]) -> bool:
        has_kernel = "gpu" in devices_of(typed.op)
        if self._device == "gpu" and not has_kernel:
            raise invalid("device", f"= gpu, but {typed.op.name} has no GPU kernel; use device=auto or device=cpu")
        if self._device != "auto":
            return self._device == "gpu"
        return has_kernel and any(
            value.may_be_on_gpu and not _must_be_on_host(typed, path, value) for path, value in values.items()
        )


def _type_of(operand: Operand) -> InputType:
    if isinstance(operand, Value):
        return operand.spec.dtype
    return operand.kinds if isinstance(operand, LiteralInput) else type_of(operand)


def _check_kinds(node: OpNode, values: Mapping[str, Value]) -> None:
    for path, value in values.items():
        if value.spec.kind != node.op.input_at(path).kind:
            is_csr = value.spec.kind == "csr"
            raise invalid(
                path, "is a CSR matrix, but must be a dense tensor" if is_csr else "must be a CSR matrix, but is dense"
            )


def _infer_early(typed: TypedOp, values: Mapping[str, Value]) -> list[Spec]:
    try:
        specs = infer(typed.op, {path: v.spec for path, v in values.items()}, typed.attrs, typed.output_dtypes).outputs
    except (InvalidArgumentError, TooLargeError):  # Left to run time, where the message can give every size.
        specs = unknown_outputs(typed.op, typed.output_dtypes)
    return list(specs.values())


def _is_small(spec: Spec) -> bool:
    is_sized = spec.kind == "dense" and spec.known_shape is not None and is_known(*spec.shape)
    return is_sized and spec.size * spec.dtype.itemsize <= _MAX_FOLDED_BYTES


def _is_readable(typed: TypedOp, path: str, value: Value) -> bool:
    """A value that `infer` knows part of now is shape arithmetic, and at run time `infer` can do the rest of that."""
    return typed.op.input_at(path).static or value.spec.known_value is not None


def _must_be_on_host(typed: TypedOp, path: str, value: Value) -> bool:
    is_csr_part = "." in path and isinstance(typed.op.inputs[path.partition(".")[0]], Csr)
    return is_csr_part or value.spec.dtype != typed.input_dtypes[path] or _is_readable(typed, path, value)


def _step(typed: TypedOp, values: Mapping[str, Value], outputs: Sequence[int], on_gpu: bool) -> Step:
    inputs = tuple(value.slot for value in values.values())
    if not on_gpu and is_fusable(typed.op, [value.spec.dtype for value in values.values()], typed.attrs):
        instruction = typed, tuple(range(len(inputs)))
        return MapStep(
            node=typed.node,
            inputs=inputs,
            outputs=tuple(outputs),
            instructions=(instruction,),
            output_registers=(len(inputs),),
        )
    readable = {n: value for n, (path, value) in enumerate(values.items()) if _is_readable(typed, path, value)}
    return KernelStep(
        node=typed.node,
        inputs=inputs,
        outputs=tuple(outputs),
        guarded=tuple(position for position, value in readable.items() if value.constant is None),
        typed=typed,
        on_gpu=on_gpu,
        readable=frozenset(readable),
    )
