"""What the command line prints."""

import sys
import textwrap
from typing import Any

import numpy as np

from opwire.errors import quote
from opwire.ops import CATALOGUE, families, find
from opwire.schema.manual import manual_page
from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor
from opwire.values.tensors import HALVES, Array
from opwire.wire import json

_SCREENFUL = 1000


def show_ops(name: str | None) -> None:
    if name:
        print(manual_page(find(name)))
        return
    column = max(map(len, CATALOGUE))
    for family in families():
        print(family)
        for op in CATALOGUE.values():
            if op.family == family:
                print(f"  {op.name:{column}}  {textwrap.shorten(op.summary, 85, placeholder=' ...')}")


def printable(text: str) -> str:
    """Names from a model's files must not be able to control the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def flatten(tree: Any, path: str = "") -> dict[str, Any]:
    """The leaves of a reply by their dotted paths."""
    node = tree.parts() if isinstance(tree, CSRMatrix) else tree
    if not isinstance(node, dict | list):
        return {path[1:]: node}
    items = node.items() if isinstance(node, dict) else enumerate(node)
    return {name: leaf for key, child in items for name, leaf in flatten(child, f"{path}.{key}").items()}


def show_reply(reply: dict[str, Any]) -> None:
    """As JSON, unless that would flood a terminal."""
    if not (sys.stdout.isatty() and json.least_length(reply) > _SCREENFUL):
        sys.stdout.buffer.writelines([*json.encode(reply).pieces(1 << 20), b"\n"])
        return
    for name, leaf in flatten(reply).items():
        print(f"{name}: {_summary(leaf) if isinstance(leaf, np.ndarray | StringTensor) else leaf}")
    print("This is a summary. For every value, use -o FILE or a pipe.")


def _summary(array: Array | StringTensor) -> str:
    facts = [f"{array.dtype}{list(array.shape)}"]
    if isinstance(array, StringTensor):
        return f"{facts[0]}, {array.data.size:,} bytes\n  {quote(array.items(slice(24)))}"
    if array.dtype == bool:
        facts.append(f"{np.count_nonzero(array):,} true")
    elif array.size and array.dtype.kind != "c":
        array = array.astype(np.float32) if array.dtype in HALVES else array
        facts.append(f"min {np.fmin.reduce(array, None)}, max {np.fmax.reduce(array, None)}")
        if missing := np.count_nonzero(np.isnan(array)):
            facts.append(f"{missing:,} NaN")
    return ", ".join(facts) + "\n" + textwrap.indent(np.array2string(array, threshold=24, edgeitems=3), "  ")
