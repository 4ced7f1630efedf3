"""How a kernel is attached to an op, and the table of each device."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias, TypeVar

from opwire.ops import Op

Function = TypeVar("Function", bound=Callable[..., Any])
Instant: TypeAlias = bool | Callable[..., bool]
"""The answer, or a function that gives it from the first output's dtype and the size of each input and output."""


class Kernel:
    """A function of a device and then the op's inputs, in order, without the static ones.

    By name it may also take a static input, an attr, anything that `infer` derived, and the first output's `shape` and
    `dtype`. It returns the output, or a tuple of them.
    """

    def __init__(self, op: Op, function: Callable[..., Any], instant: Instant) -> None:
        self.function = function
        self.is_instant: Callable[..., bool] = instant if callable(instant) else lambda *_: instant
        """Whether it uses no compiled code and takes time in proportion to its dense inputs and outputs. Only such a
        kernel may run on the event loop."""
        self.operands = [name for name, operand in op.operands.items() if not getattr(operand, "static", False)]
        _, *parameters = inspect.signature(function).parameters.values()
        kinds, names = {parameter.kind for parameter in parameters}, [parameter.name for parameter in parameters]
        if inspect.Parameter.VAR_POSITIONAL not in kinds and names[: len(self.operands)] != self.operands:
            raise TypeError(f"a kernel for {op.name} must take a device and then {', '.join(self.operands)}")
        self._keywords = None if inspect.Parameter.VAR_KEYWORD in kinds else frozenset(names)

    def bind(self, offered: Mapping[str, Any]) -> Callable[..., Any]:
        """The function, with those of the offered values that it asks for."""
        wanted = {name: value for name, value in offered.items() if self._keywords is None or name in self._keywords}
        return partial(self.function, **wanted) if wanted else self.function


class Kernels(dict[str, Kernel]):
    """By the name of the op."""

    def implements(self, op: Op, *, instant: Instant = False) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            if op.name in self:
                raise ValueError(f"{function.__module__} has a kernel for {op.name}, which has one already")
            self[op.name] = Kernel(op, function, instant)
            return function

        return register


PORTABLE = Kernels()
"""Kernels that use only a Device's primitives."""
kernel = PORTABLE.implements

# A device's own kernels, which it uses in place of the portable ones.
CPU = Kernels()
GPU = Kernels()

ON_STRINGS = Kernels()
"""For ops that take numbers too, and need another kernel for strings."""
