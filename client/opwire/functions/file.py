"""model.safetensors: a saved graph. Users keep these files, so every version that was released must stay readable.

Version 1 is a safetensors file in the wire's form, as docs/saved-graphs.md describes it.
"""

import os
import secrets
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, SkipValidation

from opwire.errors import MalformedRequestError, quote
from opwire.functions.graphs import Nodes
from opwire.schema.models import DTypeName, Strict, validate
from opwire.values.checkpoints import Checkpoint, with_checkpoints
from opwire.values.tensors import MAX_RANK, UINT8, Array
from opwire.wire import json, safetensors
from opwire.wire.trees import Allocate

FILE_NAME = "model.safetensors"
FORMAT_VERSION = 1
MAX_HEADER_BYTES = 100_000_000
"""The safetensors format's own limit."""
_PIECE_BYTES = 1 << 22


class Port(Strict):
    """An input or an output of the model."""

    path: str
    """What the nodes call it."""
    dtype: DTypeName
    shape: Annotated[list[Annotated[int, Field(ge=0)] | None], Field(max_length=MAX_RANK)] | None
    kind: Literal["dense", "csr"]


class SavedGraph(Strict):
    inputs: dict[str, Port]
    constants: dict[str, SkipValidation[Any]] = {}
    nodes: Nodes
    outputs: dict[str, Port]


def write(folder: Path, constants: Mapping[str, Any], program: dict[str, Any]) -> Path:
    """Whole or not at all. `program` has the keys of a SavedGraph but for its constants."""
    tree = {
        "constants": dict(constants),
        "crc32": np.zeros(4, UINT8),
    }  # The last of the narrowest, so it ends the file.
    body = safetensors.encode(tree, safetensors.to_json(program), (("format_version", str(FORMAT_VERSION)),))
    # Written beside a folder that does not exist yet, so that a server never sees a version with no file in it.
    beside = folder if folder.is_dir() else folder.parent
    beside.mkdir(parents=True, exist_ok=True)
    draft = beside / f".{FILE_NAME}.{secrets.token_hex(8)}"
    try:
        with draft.open("xb") as file:
            checksum = 0
            for piece in body.pieces(_PIECE_BYTES):
                checksum = zlib.crc32(piece, checksum)
                file.write(piece)
            file.seek(-4, os.SEEK_END)
            file.write(checksum.to_bytes(4, "little"))
            file.flush()
            os.fsync(file.fileno())
        folder.mkdir(exist_ok=True)
        return draft.replace(folder / FILE_NAME)
    finally:
        draft.unlink(missing_ok=True)


def read(content: Array, allocate: Allocate, checkpoint: Checkpoint) -> SavedGraph:
    """From a file's bytes, of which the constants are views."""
    length = safetensors.header_length(content)
    if length > min(content.size - 8, MAX_HEADER_BYTES):
        raise MalformedRequestError("it is cut short, or is not a safetensors file")
    header = json.decode(content[8 : 8 + length].tobytes(), "its header", checkpoint)
    _check_version(header.get("__metadata__"))
    _check_sum(content, 8 + length, header.get("crc32"), checkpoint)
    text, tensors = safetensors.split(content, allocate, checkpoint)
    tensors.pop("crc32", None)
    return validate(SavedGraph, safetensors.build_tree(text, tensors, checkpoint))


def _check_version(metadata: Any) -> None:
    version = metadata.get("format_version") if isinstance(metadata, dict) else None
    if version is None:
        raise MalformedRequestError("it has no format_version, so it holds weights alone; `graph.save` writes a model")
    if version != str(FORMAT_VERSION):
        raise MalformedRequestError(
            f"it has the format_version {quote(version)}, and this release reads up to {FORMAT_VERSION}; upgrade opwire"
        )


def _check_sum(content: Array, data_start: int, entry: Any, checkpoint: Checkpoint) -> None:
    """The tensor `crc32`, if there is one, is that of the whole file with zeros in its place."""
    match entry:
        case None:
            return
        case {"data_offsets": [int(start), int(end)]} if 0 <= start == end - 4 and data_start + end <= content.size:
            stored = content[data_start + start : data_start + end]
        case _:
            raise MalformedRequestError("it is cut short: its checksum lies past its end")
    wanted, checksum = int.from_bytes(stored.tobytes(), "little"), 0
    stored[:] = 0
    for start in with_checkpoints(range(0, content.size, _PIECE_BYTES), checkpoint):
        checksum = zlib.crc32(content[start : start + _PIECE_BYTES].data, checksum)
    if checksum != wanted:
        raise MalformedRequestError("it is damaged: its checksum is wrong")
