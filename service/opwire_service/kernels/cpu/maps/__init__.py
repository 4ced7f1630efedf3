"""The CPU's `map` primitive."""

from collections.abc import Sequence

from opwire.ops import elementwise as ops
from opwire.values.tensors import Array
from opwire_service.kernels.cpu import casting
from opwire_service.kernels.cpu.elementwise import _apply
from opwire_service.kernels.elementwise_ops import _RULES
from opwire_service.kernels.maps import MapProgram
from opwire_service.kernels.workspace import Workspace


class PreparedMap:
    is_instant = False

    def __init__(self, program: MapProgram) -> None:
        self._program = program

    def run(self, work: Workspace, *inputs: Array) -> Sequence[Array]:
        registers = list(inputs)
        for step in self._program.instructions:
            operands = [registers[register] for register in step.operands]
            if step.op is ops.Cast:
                registers.append(casting.cast(work, operands[0], step.dtype))
            else:
                registers.append(_apply(work, _RULES[step.op], operands, step.shape, step.dtype))
        outputs: list[Array] = []
        for register in self._program.outputs:
            value = registers[register]
            if any(value is other for other in (*inputs, *outputs)):
                value, source = work.empty(value.shape, value.dtype), value
                value[...] = source
            outputs.append(value)
        return outputs


def prepare_map(program: MapProgram) -> PreparedMap:
    return PreparedMap(program)
