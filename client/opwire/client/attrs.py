"""A caller's attrs, in Python's or NumPy's types, as JSON has them. The server checks their values."""

from typing import Any

import numpy as np

from opwire.errors import invalid, quote
from opwire.ops import Op
from opwire.schema.parameters import Sparse


def attr_to_wire(op: Op, name: str, value: Any) -> Any:
    if isinstance(sparse := op.operands.get(name), Sparse):
        raise invalid(name, f"is an argument of the method {op.method}; `call` takes {', '.join(sparse.on_wire())}")
    attr = op.attrs.get(name) or op.implied_attrs.get(name)
    if attr is None:
        return None  # The server refuses the key, whatever its value.
    return _to_json(value, name, is_dtype=attr.kind in ("dtype", "list(dtype)"))


def _to_json(value: Any, path: str, *, is_dtype: bool) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_to_json(item, f"{path}[{position}]", is_dtype=is_dtype) for position, item in enumerate(value)]
    if isinstance(value, int | float | str | None):
        return value
    if not is_dtype:
        raise invalid(path, f"= {quote(value)} is not a number, a string, a bool or a list of them")
    try:
        return np.dtype(value).name
    except TypeError:
        raise invalid(path, f"= {quote(value)} is not a dtype") from None
