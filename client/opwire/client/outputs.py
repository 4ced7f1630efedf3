"""What a call returns: one output as it is, and several as a named tuple. An output may itself be a list."""

import functools
from collections import namedtuple
from collections.abc import Mapping
from typing import Any

from opwire.ops import Op


def pack_outputs(op: Op, results: Mapping[str, Any]) -> Any:
    values = list(results.values())
    return values[0] if len(values) == 1 else _named_outputs(op.name, tuple(results), *values)


def _named_outputs(op_name: str, names: tuple[str, ...], *values: Any) -> Any:
    return _outputs_type(op_name, names)(*values)


@functools.cache
def _outputs_type(op_name: str, names: tuple[str, ...]) -> Any:
    class Outputs(namedtuple("Outputs", names, rename=True)):  # type: ignore[misc]
        __slots__ = ()

        def __reduce__(self) -> Any:
            """pickle would look for the class in a module, and it is in none."""
            return _named_outputs, (op_name, names, *self)

    Outputs.__name__ = Outputs.__qualname__ = f"{op_name}Outputs"
    return Outputs
