"""Computes ops on constants while planning."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opwire.errors import InvalidArgumentError
from opwire.schema.specs import Spec
from opwire.values.strings import StringTensor
from opwire.values.tensors import Array
from opwire_service.planner.plan import Step

Evaluate: TypeAlias = Callable[[Step, list[Any]], Sequence[Array]]
"""Runs a step on constants."""

_MAX_BYTES_PER_NODE = 1 << 16
_MAX_BYTES_PER_PLAN = 1 << 20
"""Folded constants lie outside the memory budget."""


class Folder:
    """Serves one plan, with those inside it."""

    def __init__(self, evaluate: Evaluate) -> None:
        self._evaluate, self._bytes_left = evaluate, _MAX_BYTES_PER_PLAN

    def fold(self, step: Step, constants: list[Any], outputs: list[Spec]) -> list[Array] | None:
        """None if the step is left to run time."""
        if not all(spec.kind == "dense" and spec.has_known_shape for spec in outputs):
            return None
        nbytes = sum(spec.size * spec.dtype.itemsize for spec in outputs)
        if nbytes > min(_MAX_BYTES_PER_NODE, self._bytes_left):
            return None
        self._bytes_left -= nbytes
        try:
            results = self._evaluate(step, constants)
        except InvalidArgumentError:  # The node may be in a branch that is never taken.
            return None
        self._bytes_left -= (text := sum(_text_bytes(result) for result in results))
        if text > _MAX_BYTES_PER_NODE or self._bytes_left < 0:
            self._bytes_left += text
            return None
        return [result.copy() for result in results]  # A plan outlives its request's memory.


def _text_bytes(result: Array | StringTensor) -> int:
    return int(result.lengths.sum()) if isinstance(result, StringTensor) else 0
