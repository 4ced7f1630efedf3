"""Keeps a plug-in's mistake from reaching shared values or our own kernels, which trust what they are given."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import numpy as np

from opwire.ops import Op
from opwire.schema.shapes import differ
from opwire.schema.specs import Spec
from opwire.values.tensors import Array
from opwire_service.logs import log
from opwire_service.runtime.values import owner_of
from opwire_service.runtime.workspace import RequestWorkspace


def guarded(op: Op, kernel: Callable[..., Any], outputs: Mapping[str, Spec]) -> Callable[..., Any]:
    """The kernel, with read-only dense inputs and with its outputs checked against the declaration."""

    def refuse(complaint: str) -> NoReturn:
        log.error("the kernel of %s %s", op.name, complaint)  # An exception's message is never logged.
        raise TypeError(complaint)

    def items(returned: Any, count: int, what: str) -> Any:
        if not isinstance(returned, list | tuple) or len(returned) != count:
            refuse(f"must give a list or a tuple of {count} for {what}")
        return returned

    def check(work: RequestWorkspace, path: str, output: Any) -> Any:
        if path not in outputs:
            count = sum(other.startswith(f"{path}.") for other in outputs)
            return [check(work, f"{path}.{n}", item) for n, item in enumerate(items(output, count, path))]
        spec, array = outputs[path], np.asarray(output)
        if array.dtype != spec.dtype or (spec.known_shape is not None and differ(array.shape, spec.shape)):
            refuse(f"gave {array.dtype}{list(array.shape)} for {path}, but its declaration says {spec}")
        return _in_budget(work, array)

    def run(work: RequestWorkspace, *operands: Any) -> Any:
        try:
            returned = kernel(work, *map(_read_only, operands))
        except SystemExit:  # It would end the thread, and leave the request unanswered.
            refuse("tried to exit")
        results = items(returned, len(op.outputs), "its outputs") if len(op.outputs) > 1 else [returned]
        checked = tuple(check(work, name, output) for name, output in zip(op.outputs, results, strict=True))
        return checked if len(checked) > 1 else checked[0]

    return run


def _in_budget(work: RequestWorkspace, array: Array) -> Array:
    """Any array but one from `work.empty` is copied: it is not paid for, and the plug-in may yet change it."""
    if work.memory.owns(owner_of(array)) and array.flags.carray:
        return array
    copy = work.empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def _read_only(operand: Any) -> Any:
    if type(operand) is list:
        return list(map(_read_only, operand))
    if type(operand) is not np.ndarray:
        return operand
    view = operand.view()
    view.flags.writeable = False
    return view
