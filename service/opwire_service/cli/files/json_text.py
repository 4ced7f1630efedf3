"""JSON from a file or from the command line."""

import math
from typing import Any

from opwire.values.tensors import FLOAT64
from opwire.wire import json

_CONTAINERS = (dict, list)
_INFINITIES = frozenset({math.inf, -math.inf})


def parse(text: str, what: str, path: str = "") -> Any:
    """Refuses a number such as 1e400 at once: sent on, it would reach the server as a true infinity."""
    tree = json.parse(text, what)
    _refuse_overflow(tree, path)
    return tree


def _refuse_overflow(node: Any, path: str) -> None:
    if isinstance(node, dict):
        for key, child in node.items():
            _refuse_overflow(child, f"{path}.{key}" if path else key)
    elif isinstance(node, list):
        for position, child in enumerate(node):
            if isinstance(child, _CONTAINERS) or child in _INFINITIES:
                _refuse_overflow(child, f"{path}[{position}]")
    elif isinstance(node, float):
        json.JsonLiteral(node, path or "its value").to_array(FLOAT64)  # Raises as on the server.
