"""Values from files."""

import gzip
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from opwire.errors import OpwireError, suggest
from opwire.values.sparse import CSR_PARTS, SparseTensor
from opwire.values.tensors import UINT8
from opwire.wire import safetensors
from opwire_service.cli import UsageError
from opwire_service.cli.files import json_text, npz, strings, tables
from opwire_service.cli.files.extensions import DELIMITERS, EXTENSIONS, extension_of
from opwire_service.cli.files.tables import TableOptions

_FAULTS = (
    ValueError,
    OSError,
    EOFError,
    OverflowError,
    LookupError,
    OpwireError,
    zipfile.BadZipFile,
    zlib.error,
)
_ONE_VALUE_KEYS = {"dtype", "data", "ref", "indices", *CSR_PARTS[:-1]}


@dataclass(frozen=True)
class Untyped:
    """A matrix from a text file. Like a literal, its numbers take the dtype that the op needs."""

    value: Any


@dataclass(frozen=True)
class Table:
    rows: list[tuple[Any, ...]]
    form: str = ""
    """The word vector or matrix, if the caller said which a single row or column is."""


def read_value(source: str, options: TableOptions, argument: str, *, is_text: bool) -> Any:
    """One value from `path`, or from `path:name` if the file holds several. `is_text` is for a table of strings."""
    path, _, name = (
        (source, "", "") if source.lower().endswith(EXTENSIONS) or ":" not in source else source.rpartition(":")
    )
    if name == "text" and extension_of(path) in DELIMITERS:
        name, is_text = "", True
    content = read(path, options, as_tree=not name, text_for=argument if is_text else None)
    if isinstance(content, Table) and name in ("vector", "matrix"):
        if name == "vector" and 1 not in (len(content.rows), len(content.rows[0])):
            raise UsageError(f"{path} has several rows and columns, so it is not a vector")
        return Table(content.rows, name)
    if name:
        if not isinstance(content, dict) or name not in content:
            raise UsageError(
                f"{path} has no value named {name!r}; {suggest(name, content if isinstance(content, dict) else ())}"
            )
        return content[name]
    while isinstance(content, dict) and len(content) == 1 and "ref" not in content:
        (content,) = content.values()
    if isinstance(content, dict) and len(content) == 3:  # A sparse result, under its op's names.
        indices, shape = (next((key for key in content if key.endswith(end)), "") for end in ("indices", "shape"))
        if indices and shape:
            (values,) = content.keys() - {indices, shape}
            return {"indices": content[indices], "values": content[values], "dense_shape": content[shape]}
    if isinstance(content, dict) and len(content.keys() & _ONE_VALUE_KEYS) < (1 if "ref" in content else 2):
        raise UsageError(f"{path} holds {', '.join(list(content)[:10]) or 'nothing'}; pick one, as in @{path}:NAME")
    return content


def read(path: str, options: TableOptions | None = None, *, as_tree: bool = True, text_for: str | None = None) -> Any:
    """`text_for` names the argument, if a table's cells are to be strings."""
    extension = extension_of(path)
    try:
        return _read(Path(path).expanduser(), extension, options or TableOptions(), as_tree, text_for)
    except UnicodeDecodeError:
        raise UsageError(f"{path}: it is not UTF-8 text; save it with that encoding") from None
    except _FAULTS as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path, extension: str, options: TableOptions, as_tree: bool, text_for: str | None) -> Any:
    if extension == ".npy":
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    if extension in (".npz", ".safetensors"):
        rest, tensors = (None, npz.read(path)) if extension == ".npz" else safetensors.split(np.fromfile(path, UINT8))
        if isinstance(tensors, SparseTensor) or not as_tree or (len(tensors) == 1 and rest is None):
            return tensors
        return safetensors.build_tree(rest, tensors)

    if extension in DELIMITERS and text_for is not None:
        text = path.read_bytes().decode("utf-8-sig")  # Line ends inside a quoted cell stay as they are.
        return Table(strings.read_table(text, DELIMITERS[extension], options, text_for))
    with (gzip.open if extension == ".mtx.gz" else open)(path, "rt", encoding="utf-8-sig") as text_file:
        text = text_file.read()
    if extension == ".json":
        return json_text.parse(text, "it")
    if extension in DELIMITERS:
        return Table(tables.read(text, DELIMITERS[extension], options))
    from opwire_service.cli.files import matrix_market  # Only now, since SciPy is slow to import.

    return Untyped(matrix_market.read(text))
