"""One op's node as a step: its dtypes settled, its device chosen, and folded away if it can be."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from opwire.devices import Device
from opwire.errors import InvalidArgumentError, TooLargeError, invalid
from opwire.functions.function import OpNode
from opwire.schema.dtypes import InputType, dtype_alone, input_dtypes, output_dtypes
from opwire.schema.inference import infer, unknown_outputs
from opwire.schema.parameters import Csr
from opwire.schema.specs import Spec
from opwire.values.literals import Literal
from opwire.values.tensors import DType
from opwire_service.kernels.catalogue import devices_of
from opwire_service.kernels.maps import is_fusable, may_pick_rows
from opwire_service.planner.builder import LiteralInput, PlanBuilder, Value
from opwire_service.planner.folding import Folder
from opwire_service.planner.literals import (
    RETYPABLE,
    FromLiterals,
    Operand,
    from_literals,
    literal_type,
    own_type,
    sharing,
)
from opwire_service.planner.plan import KernelStep, MapStep, Step, TypedOp


class _Signature(NamedTuple):
    input_dtypes: dict[str, DType]
    output_dtypes: dict[str, DType]
    is_map: bool


class Lowering:
    def __init__(self, builder: PlanBuilder, device: Device, folder: Folder) -> None:
        self._builder, self._device, self._folder = builder, device, folder
        self._signatures: dict[Hashable, _Signature] = {}
        self._inferred: dict[Hashable, list[Spec]] = {}
        self._seen: dict[Hashable, list[Value]] = {}

    def lower(self, node: OpNode, operands: Mapping[str, Operand]) -> Sequence[Operand]:
        """The node's outputs. Literal inputs are tried in their own dtypes, and then in those that the op needs."""
        # A single call is a node with no name. Its inputs are the op's arguments, so the op alone decides their dtypes.
        if not node.name or RETYPABLE.isdisjoint(map(type, operands.values())):
            return self._lower(node, operands, literal_type)
        try:
            outputs = self._lower(node, operands, own_type)
        except InvalidArgumentError:
            outputs = self._lower(node, operands, literal_type)
        return from_literals(node, operands, outputs) or outputs

    def _lower(
        self, node: OpNode, operands: Mapping[str, Operand], type_of: Callable[[Operand], InputType]
    ) -> list[Value]:
        signature = self._signature(node, operands, type_of)
        dtypes = signature.input_dtypes
        values = {path: self.typed(operand, dtypes[path], node.name) for path, operand in operands.items()}
        _check_kinds(node, values)
        # A plug-in's op may not give the same result twice, so it is neither folded nor merged with an equal node.
        key = node if node.op.is_plugin else (id(signature), *[value.slot for value in values.values()])
        if (outputs := self._seen.get(key)) is None:
            typed = TypedOp(node.name, node.op, node.attrs, dtypes, signature.output_dtypes)
            specs = self._infer(typed, values, signature)
            is_map = signature.is_map and not may_pick_rows(node.op, (value.spec for value in values.values()))
            outputs = None if node.op.is_plugin else self._fold(typed, values, specs, is_map)
            self._seen[key] = outputs = outputs or self._add_step(typed, values, specs, is_map)
        return outputs

    def _signature(
        self, node: OpNode, operands: Mapping[str, Operand], type_of: Callable[[Operand], InputType]
    ) -> _Signature:
        """One object for all the nodes that have the same op, attrs and dtypes."""
        op, attrs, types = node.op, node.attrs, list(map(type_of, operands.values()))
        prefix = op, repr(attrs) if attrs else "", *operands  # `repr` tells 0.0 from -0.0, and NaN equals NaN.
        if (signature := self._signatures.get((*prefix, *types))) is None:
            dtypes = input_dtypes(op, dict(zip(operands, types, strict=True)), attrs)
            is_map = not op.is_plugin and is_fusable(op, list(dtypes.values()), attrs)
            signature = _Signature(dtypes, output_dtypes(op, dtypes, attrs), is_map)
            signature = self._signatures.setdefault((prefix, *dtypes.values()), signature)
            self._signatures[(*prefix, *types)] = signature
        return signature

    def _infer(self, typed: TypedOp, values: Mapping[str, Value], signature: _Signature) -> list[Spec]:
        if all(value.spec.known_value is not None for value in values.values()):  # Even a map may read these elements.
            return _infer_early(typed, values)
        key = id(signature), *[_inference_key(value.spec, signature.is_map) for value in values.values()]
        if (specs := self._inferred.get(key)) is None:
            specs = _infer_early(typed, values)
            # An unknown that depends on the data, as the length of Where's result does, is that node's own.
            if signature.is_map or all(spec.has_known_shape and spec.known_value is None for spec in specs):
                self._inferred[key] = specs
        return specs

    def typed(self, operand: Operand, dtype: DType | None = None, node: str = "") -> Value:
        """A literal in `dtype`, or by default in its own. Any other operand stays as it is."""
        if isinstance(operand, Value):
            return operand
        dtype = dtype_alone(own_type(operand)) if dtype is None else dtype
        if isinstance(operand, Literal):
            return self._builder.constant(operand.to_array(dtype))
        if isinstance(operand, LiteralInput):
            return self._builder.typed_literal(operand, dtype, node)
        return self._retyped(operand, dtype)

    def _retyped(self, result: FromLiterals, dtype: DType) -> Value:
        """Repeats the ops behind it, earliest first. A chain of them may be too long for recursion."""
        pending = [result]
        while dtype not in result.by_dtype:
            current = pending[-1]
            node, attr = current.node, current.type_attr
            sources = sharing(node, current.operands, attr)
            if missing := [one for one in sources if isinstance(one, FromLiterals) and dtype not in one.by_dtype]:
                pending += missing
                continue
            if any(dtype not in output.dtypes for output in node.op.outputs.values()):
                raise InvalidArgumentError(f"{dtype} is needed here, which the node {node.name} cannot give")
            retyped = replace(node, attrs={**node.attrs, attr: dtype})
            (current.by_dtype[dtype],) = self._lower(retyped, current.operands, literal_type)
            pending.pop()
        return result.by_dtype[dtype]

    def _fold(self, typed: TypedOp, values: Mapping[str, Value], specs: list[Spec], is_map: bool) -> list[Value] | None:
        """The outputs as constants, if they are small and do not depend on the Function's inputs."""
        if all(spec.is_constant for spec in specs):
            return [self._builder.constant(spec.value) for spec in specs]
        for value in values.values():
            if value.constant is None:
                return None
        step = _step(typed, values, range(len(specs)), on_gpu=False, is_map=is_map)
        results = self._folder.fold(step, [value.constant for value in values.values()], specs)
        return None if results is None else list(map(self._builder.constant, results))

    def _add_step(self, typed: TypedOp, values: Mapping[str, Value], specs: list[Spec], is_map: bool) -> list[Value]:
        on_gpu, is_inferred = False, _is_shape_arithmetic(typed, specs)
        if not is_inferred and (self._device == "gpu" or any(value.may_be_on_gpu for value in values.values())):
            on_gpu = self._runs_on_gpu(typed, values)
            values = {
                path: value if on_gpu and not _must_be_on_host(typed, path, value) else self._builder.on_host(value)
                for path, value in values.items()
            }
        outputs = [self._builder.new_value(spec, on_gpu) for spec in specs]
        slots = [value.slot for value in outputs]
        self._builder.add(_step(typed, values, slots, on_gpu=on_gpu, is_map=is_map and not is_inferred))
        return outputs

    def _runs_on_gpu(self, typed: TypedOp, values: Mapping[str, Value]) -> bool:
        if typed.has_strings:  # Even with device=gpu, so that a model can hash its features and then use the GPU.
            return False
        has_kernel = "gpu" in devices_of(typed.op)
        if self._device == "gpu" and not has_kernel:
            raise invalid("device", f"= gpu, but {typed.op.name} has no GPU kernel; use device=auto or device=cpu")
        if self._device != "auto":
            return self._device == "gpu"
        return has_kernel and any(
            value.may_be_on_gpu and not _must_be_on_host(typed, path, value) for path, value in values.items()
        )


def _inference_key(spec: Spec, is_map: bool) -> Hashable:
    """All that `infer` can see of a spec. Unknown sizes refuse to be compared, so a shape with one goes by identity."""
    if spec.known_value is not None and not is_map:
        return spec
    return spec.known_shape if spec.has_known_shape else id(spec.known_shape)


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


def _is_shape_arithmetic(typed: TypedOp, outputs: list[Spec]) -> bool:
    """Whether `infer` will compute the outputs at run time, from shapes and from values that are on the host."""
    return typed.op.reads_only_shapes or all(spec.known_value is not None for spec in outputs)


def _is_readable(typed: TypedOp, path: str, value: Value) -> bool:
    """A value that `infer` knows part of now is shape arithmetic, and at run time `infer` can do the rest of that."""
    return typed.op.input_at(path).static or value.spec.known_value is not None


def _must_be_on_host(typed: TypedOp, path: str, value: Value) -> bool:
    is_csr_part = "." in path and isinstance(typed.op.inputs[path.partition(".")[0]], Csr)
    return is_csr_part or value.spec.dtype != typed.input_dtypes[path] or _is_readable(typed, path, value)


def _step(typed: TypedOp, values: Mapping[str, Value], outputs: Sequence[int], *, on_gpu: bool, is_map: bool) -> Step:
    inputs = tuple([value.slot for value in values.values()])
    if is_map and not on_gpu:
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
