"""Makes a step ready for inputs of certain shapes: runs `infer`, and binds what it found to the kernel."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from opwire.errors import blaming
from opwire.schema.inference import infer
from opwire.schema.specs import MAX_STATIC_ELEMENTS, Spec, is_known
from opwire.values.sparse import CSRMatrix, check_fits
from opwire.values.tensors import STRING, Array, DType
from opwire_service.kernels.catalogue import find_kernel
from opwire_service.kernels.cpu.maps import PreparedMap, prepare_map
from opwire_service.kernels.maps import Instruction, MapProgram
from opwire_service.kernels.picking import picker
from opwire_service.kernels.registry import Kernel
from opwire_service.planner.plan import KernelStep, MapStep, TypedOp
from opwire_service.runtime import moving_strings, operands, plugin_guard
from opwire_service.runtime.scheduler import UNBOUNDED
from opwire_service.runtime.small_steps import named_values, prepare_small
from opwire_service.runtime.workspace import RequestWorkspace

MAX_GUARDED_ELEMENTS = 32
"""A launch that depends on the elements of a longer input is not kept."""


class Launch(NamedTuple):
    run: Callable[..., Any]
    """Takes the workspace and the step's inputs, and returns a sequence of its outputs."""
    cost: float
    has_known_shapes: bool = False
    """Whether every run gives outputs of the same shapes."""
    is_constant: bool = False
    """Whether every run gives the same outputs."""
    direct: tuple[Callable[..., Any], Sequence[int]] | None = None
    """A function that returns the only output, and where its arguments stand among those of `run`."""


class MapLaunch:
    """A launch whose cost falls once its code has been compiled."""

    __slots__ = ("_nbytes", "_prepared", "run")
    has_known_shapes, is_constant, direct = True, False, None

    def __init__(self, prepared: PreparedMap, nbytes: int) -> None:
        self.run, self._prepared, self._nbytes = prepared.run, prepared, nbytes

    @property
    def cost(self) -> float:
        return self._nbytes if self._prepared.is_instant else UNBOUNDED


def prepare_map_step(step: MapStep, values: list[Array]) -> MapLaunch:
    registers = [Spec(value.dtype, value.shape) for value in values]
    instructions, inferred = [], dict[Any, Spec]()
    for typed, sources in step.instructions:
        specs = [registers[register] for register in sources]
        key = typed.op, *typed.output_dtypes.values(), *[spec.shape for spec in specs]
        if key not in inferred:
            with blaming(typed.node):
                inputs = dict(zip(typed.input_dtypes, specs, strict=True))
                (inferred[key],) = infer(typed.op, inputs, typed.attrs, typed.output_dtypes).outputs.values()
        registers.append(result := inferred[key])
        instructions.append(Instruction(typed.op, typed.attrs, sources, result.dtype, result.shape))
    dtypes, shapes = tuple(value.dtype for value in values), tuple(value.shape for value in values)
    prepared = prepare_map(MapProgram(dtypes, shapes, tuple(instructions), step.output_registers, step.overwritable))
    return MapLaunch(prepared, _bytes_in(registers))


def prepare_kernel(step: KernelStep, values: list[Any]) -> Launch:
    typed, op = step.typed, step.typed.op
    if op.name in moving_strings.OPS and typed.has_strings:
        on_spans = prepare_kernel(*moving_strings.on_spans(step, values))
        return Launch(moving_strings.on_strings(step, on_spans.run), UNBOUNDED)
    given = dict(zip(typed.input_paths, values, strict=True))
    with blaming(step.node):
        specs = {
            path: _spec(value, typed.input_dtypes[path], path, position in step.readable)
            for position, (path, value) in enumerate(given.items())
        }
        inference = infer(op, specs, typed.attrs, typed.output_dtypes)
    outputs = list(inference.outputs.values())
    if all(spec.is_constant for spec in outputs):
        constants = [spec.value for spec in outputs]
        return Launch(lambda *_: constants, 0, has_known_shapes=True, is_constant=True)

    flatten, has_known_shapes = _flattener(typed), all(spec.has_known_shape for spec in outputs)

    def calling(function: Callable[..., Any], positions: list[int], cost: float) -> Launch:
        pick, direct = picker(positions), (function, positions) if flatten is _alone else None
        return Launch(lambda *arguments: flatten(function(*pick(arguments))), cost, has_known_shapes, direct=direct)

    if not step.on_gpu and (small := prepare_small(typed, specs, inference)):
        return calling(small.function, [1], small.cost)

    declared = find_kernel(op, "gpu" if step.on_gpu else "cpu", on_strings=typed.has_strings)
    assert declared, f"{op.name} has no kernel"
    kernel = declared.bind(named_values(typed, specs, inference))
    if op.is_plugin:
        kernel = plugin_guard.guarded(op, kernel, inference.outputs)

    if not step.on_gpu and (positions := operands.plain_positions(typed, declared.operands, given)) is not None:
        cost = _cost(declared, list(specs.values()), outputs)
        if len(singles := [1 + at for at in positions if isinstance(at, int)]) == len(positions):
            return calling(kernel, [0, *singles], cost)
        return Launch(
            lambda work, *inputs: flatten(kernel(work, *map(list(inputs).__getitem__, positions))),
            cost,
            has_known_shapes,
        )

    assemble = operands.assembler(typed, declared.operands, specs, given)

    def run_on_cpu(work: RequestWorkspace, *inputs: Any) -> Sequence[Any]:
        return flatten(kernel(work, *[operands.checked(work, operand) for operand in assemble(work, inputs)]))

    def run_on_gpu(work: RequestWorkspace, *inputs: Any) -> Sequence[Any]:
        unchecked = assemble(work, inputs)
        with work.on_gpu() as gpu:
            return flatten(kernel(gpu, *map(gpu.admit, unchecked)))

    return Launch(run_on_gpu if step.on_gpu else run_on_cpu, UNBOUNDED, has_known_shapes)


def _spec(value: Any, dtype: DType, path: str, is_readable: bool) -> Spec:
    if isinstance(value, CSRMatrix):
        return Spec(dtype, value.shape, kind="csr")
    if not is_readable or dtype is STRING or value.size > MAX_STATIC_ELEMENTS:
        return Spec(dtype, value.shape)
    if value.dtype != dtype:
        check_fits(value, dtype, path)
    return Spec(dtype, value.shape, value.astype(dtype))  # A copy, as the launch outlives the request's memory.


def _cost(kernel: Kernel, inputs: list[Spec], outputs: list[Spec]) -> float:
    sizes = (spec.size for spec in inputs + outputs if spec.has_known_shape)
    return _bytes_in(inputs + outputs) if kernel.is_instant(outputs[0].dtype, *sizes) else UNBOUNDED


def _bytes_in(specs: Iterable[Spec]) -> int:
    return sum(spec.size * spec.dtype.itemsize for spec in specs if spec.kind == "dense" and is_known(*spec.shape))


def _alone(output: Any) -> Sequence[Any]:
    return (output,)


def _flattener(typed: TypedOp) -> Callable[[Any], Sequence[Any]]:
    """From what a kernel returns to the step's outputs, where each item of a list is one."""
    are_lists = [output.count is not None for output in typed.op.outputs.values()]
    if are_lists == [False]:
        return _alone
    if are_lists == [True] or not any(are_lists):
        return lambda outputs: outputs
    return lambda outputs: [
        item for output, is_list in zip(outputs, are_lists, strict=True) for item in (output if is_list else [output])
    ]
