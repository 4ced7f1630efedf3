"""Running a stage with NumPy, on blocks that stay in the cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.values.tensors import Array, blocks
from opwire_service.kernels.cpu.maps.stages import Stage

_SCRATCH_BYTES = 1 << 19
"""About what a thread's intermediate blocks take together, whatever the size of the arrays."""


class BlockProgram:
    def __init__(self, stage: Stage, inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
        self._steps = stage.steps
        self._outputs = dict(zip(stage.outputs, outputs, strict=True))
        self._inputs = {
            register: array.reshape(()) if array.size == 1 else np.broadcast_to(array, stage.shape)
            for register, array in zip(stage.inputs, inputs, strict=True)
        }
        self._blocks = list(blocks(stage.shape, _SCRATCH_BYTES // (stage.itemsize * (len(stage.steps) + 1))))
        self.count = len(self._blocks)

    def run(self, part: slice) -> None:
        for block in self._blocks[part]:
            values = {register: array[block] if array.ndim else array for register, array in self._inputs.items()}
            for function, operands, target in self._steps:
                values[target] = function.on_arrays(*(values[operand] for operand in operands))
                if target in self._outputs:
                    self._outputs[target][block] = values[target]


def run_ufunc(stage: Stage, inputs: Sequence[Array], out: Array, part: slice) -> None:
    """For a stage of one ufunc, each of whose operands is a single element or as large as `out`."""
    (step,) = stage.steps
    flat: list[Any] = [inputs[stage.inputs.index(operand)].reshape(-1) for operand in step.operands]
    step.function.on_arrays(*(array[part] if array.size > 1 else array for array in flat), out.reshape(-1)[part])
