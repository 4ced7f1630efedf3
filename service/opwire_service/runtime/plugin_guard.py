"""Keeps a plug-in's mistake from reaching shared values or our own kernels, which trust what they are given."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opwire.ops import Op
from opwire.schema.shapes import differ
from opwire.schema.specs import Spec


def guarded(op: Op, kernel: Callable[..., Any], outputs: Mapping[str, Spec]) -> Callable[..., Any]:
    """The kernel, with read-only dense inputs and with its outputs checked against the declaration."""

    def check(path: str, output: Any) -> Any:
        if path not in outputs:
            count = sum(other.startswith(f"{path}.") for other in outputs)
            if len(output) != count:
                raise TypeError(f"the kernel of {op.name} gave {len(output)} tensors for {path}, not {count}")
            return [check(f"{path}.{position}", item) for position, item in enumerate(output)]
        spec = outputs[path]
        value = np.require(np.asarray(output), requirements=["C", "A", "W"]) if spec.kind == "dense" else output
        if value.dtype != spec.dtype or (spec.known_shape is not None and differ(value.shape, spec.shape)):
            raise TypeError(f"the kernel of {op.name} gave {value.dtype}{list(value.shape)} for {path}, not {spec}")
        return value

    def run(work: Any, *operands: Any) -> Any:
        returned = kernel(work, *map(_read_only, operands))
        named = zip(op.outputs, returned if len(op.outputs) > 1 else [returned], strict=True)
        checked = tuple(check(name, output) for name, output in named)
        return checked if len(checked) > 1 else checked[0]

    return run


def _read_only(operand: Any) -> Any:
    if type(operand) is list:
        return list(map(_read_only, operand))
    if type(operand) is not np.ndarray:
        return operand
    view = operand.view()
    view.flags.writeable = False
    return view
