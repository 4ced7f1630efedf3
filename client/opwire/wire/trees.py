"""From the raw tensors of a binary body to a tree: views of their bytes, each placed at its dotted path."""

import heapq
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from opwire.errors import MalformedRequestError, quote
from opwire.values.checkpoints import Checkpoint, never_stop, with_checkpoints
from opwire.values.tensors import UINT8, Array, DType

_LIST_POSITION = re.compile(r"0|[1-9][0-9]{0,8}")
_MAX_PATH_DEPTH = 8
_SORTED_AT_ONCE = 4096

Item = TypeVar("Item", bound=tuple[Any, ...])
Allocate = Callable[[tuple[int, ...], DType], Array]


def view_as(body: Array, start: int, dtype: DType, shape: tuple[int, ...], allocate: Allocate) -> Array:
    """The tensor at `start` in some writable bytes, copied only if it is unaligned. Any byte but 0 is a true bool."""
    array: Array = np.ndarray(shape, dtype, body, start)
    if dtype.kind == "b" and array.size and (raw := array.view(UINT8)).max() > 1:
        np.minimum(raw, 1, out=raw)
    if not array.flags.aligned:
        array = allocate(shape, dtype)
        array.reshape(-1).view(UINT8)[:] = body[start : start + array.nbytes]
    return array


def sort_in_pieces(items: Iterable[Item], checkpoint: Checkpoint) -> Iterator[Item]:
    """As `sorted`, which would keep every other thread waiting until it had finished."""
    unsorted = iter(items)
    pieces = iter(lambda: sorted(itertools.islice(unsorted, _SORTED_AT_ONCE)), [])
    return with_checkpoints(heapq.merge(*with_checkpoints(pieces, checkpoint)), checkpoint)


def _sort_key(name: str) -> str:
    """With the length of each part before it, so that "x.9" comes before "x.10"."""
    return "".join([f"{len(key):08}{key}" for key in name.split(".", _MAX_PATH_DEPTH)])


def place(tree: dict[str, Any], tensors: Mapping[str, Any], checkpoint: Checkpoint = never_stop) -> None:
    """Puts each tensor at its path. In sorted order a list's items come in turn, however the file had them."""
    if tree.keys().isdisjoint(tensors) and "." not in "".join(tensors):  # As for most ops.
        tree.update(tensors)
        return
    lists: dict[int, tuple[str, list[Any]]] = {}
    for _, name in sort_in_pieces(((_sort_key(name), name) for name in tensors), checkpoint):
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
