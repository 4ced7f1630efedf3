"""From the raw tensors of a binary body to a tree: views of their bytes, each placed at its dotted path."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.errors import MalformedRequestError, quote
from opwire.values.tensors import BOOL, UINT8, Array, DType

_LIST_POSITION = re.compile(r"0|[1-9][0-9]{0,8}")
_MAX_PATH_DEPTH = 8

Allocate = Callable[[tuple[int, ...], DType], Array]


def view_as(raw: Array, dtype: DType, shape: tuple[int, ...], allocate: Allocate) -> Array:
    """Writable bytes as a tensor, copied only if they are unaligned. Any byte but 0 is a true bool."""
    if dtype == BOOL and raw.size and raw.max() > 1:
        np.minimum(raw, 1, out=raw)
    array = raw.view(dtype).reshape(shape)
    if not array.flags.aligned:
        array = allocate(shape, dtype)
        array.reshape(-1).view(UINT8)[:] = raw
    return array


def place(tree: dict[str, Any], tensors: dict[str, Array]) -> None:
    """Puts each tensor at its path. In sorted order a list's items come in turn, however the file had them."""
    if tree.keys().isdisjoint(tensors) and "." not in "".join(tensors):  # As for most ops.
        tree.update(tensors)
        return
    lists: dict[int, tuple[str, list[Any]]] = {}
    for name in sorted(tensors, key=lambda name: [(len(key), key) for key in name.split(".", _MAX_PATH_DEPTH)]):
        keys = name.split(".", _MAX_PATH_DEPTH)
        node: Any = tree
        for depth, key in enumerate(keys, 1):
            slot: Any = key
            if isinstance(node, list) and _LIST_POSITION.fullmatch(key):
                slot = int(key)
                lists[id(node)] = name, node
                if slot > len(node):
                    raise MalformedRequestError(f"tensor {quote(name)} leaves a gap in its list")
                if slot == len(node):
                    node.append(None)
            elif isinstance(node, dict):
                node.setdefault(key, None)
            else:
                raise MalformedRequestError(f"tensor {quote(name)} lies inside another value")
            if depth == len(keys):
                if node[slot] is not None:
                    raise MalformedRequestError(f"there are two values for {quote(name)}")
                node[slot] = tensors[name]
            elif node[slot] is None:
                node[slot] = [] if _LIST_POSITION.fullmatch(keys[depth]) else {}
            node = node[slot]
    for name, items in lists.values():
        if any(item is None for item in items):
            raise MalformedRequestError(f"the list of tensor {quote(name)} has a gap")
