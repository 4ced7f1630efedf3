"""Values from files and results to files, by extension. Nothing is ever unpickled."""

import csv
import gzip
import os
import secrets
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from opwire.errors import OpwireError, suggest
from opwire.sparse import CSR_PARTS, CSRMatrix, SparseTensor
from opwire.tensors import BFLOAT16, UINT8
from opwire.wire import json, safetensors
from opwire.wire.trees import place
from opwire_service.cli import UsageError, tables
from opwire_service.cli.display import flatten

EXTENSIONS = (".npy", ".npz", ".safetensors", ".mtx", ".mtx.gz", ".json", ".csv", ".tsv")
_FAULTS = (
    ValueError,
    OSError,
    EOFError,
    OverflowError,
    KeyError,
    OpwireError,
    zipfile.BadZipFile,
    zlib.error,
    csv.Error,
)
_ONE_VALUE_KEYS = {"dtype", "data", "ref", "indices", *CSR_PARTS[:-1]}


@dataclass(frozen=True)
class Untyped:
    """A matrix from a text file. Like a literal, its numbers take the dtype that the op needs."""

    value: Any


@dataclass(frozen=True)
class Table:
    rows: list[list[Any]]
    form: str = ""
    """The word vector or matrix, if the caller said which a single row or column is."""


def extension_of(path: str) -> str:
    for extension in EXTENSIONS:
        if path.lower().endswith(extension):
            return extension
    raise UsageError(f"{path}: the extension must be one of {', '.join(EXTENSIONS)}")


def read_value(source: str, has_header: bool | None) -> Any:
    """One value from `path`, or from `path:name` if the file holds several."""
    path, _, name = (
        (source, "", "") if source.lower().endswith(EXTENSIONS) or ":" not in source else source.rpartition(":")
    )
    content = read(path, has_header, as_tree=not name)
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


def read(path: str, has_header: bool | None = None, *, as_tree: bool = True) -> Any:
    extension = extension_of(path)
    try:
        return _read(Path(path).expanduser(), extension, has_header, as_tree)
    except UnicodeDecodeError:
        raise UsageError(f"{path}: it is not UTF-8 text; save it with that encoding") from None
    except _FAULTS as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path, extension: str, has_header: bool | None, as_tree: bool) -> Any:
    if extension == ".npy":
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    if extension in (".npz", ".safetensors"):
        tree, tensors = ({}, _read_archive(path)) if extension == ".npz" else safetensors.read(np.fromfile(path, UINT8))
        if extension == ".npz" and {"format", "shape", "data"} <= tensors.keys():
            import scipy.sparse

            matrix = scipy.sparse.load_npz(path)
            if hasattr(matrix, "check_format"):  # SciPy follows a compressed matrix's indices without a look.
                matrix.check_format()
            return SparseTensor.from_scipy(matrix)
        if not as_tree or (len(tensors) == 1 and not tree):
            return tensors
        place(tree, tensors)
        return tree
    with (
        gzip.open(path, "rt", encoding="utf-8-sig")
        if extension == ".mtx.gz"
        else path.open(encoding="utf-8-sig") as text_file
    ):
        text = text_file.read()
    if extension == ".json":
        return json.parse(text, "it")
    if extension in (".csv", ".tsv"):
        return Table(tables.read(text, "\t" if extension == ".tsv" else None, has_header))
    from opwire_service.cli import matrix_market

    return Untyped(matrix_market.read(text))


def _read_archive(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)


def write(path: str, reply: dict[str, Any], result: Any) -> None:
    """`result` is the reply as one value, or None if it is several. The file appears whole or not at all."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.opwire")
    try:
        with draft.open("xb") as file:
            _write(file, extension_of(path), reply, result)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except (ValueError, OSError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    finally:
        draft.unlink(missing_ok=True)


def _write(file: BinaryIO, extension: str, reply: dict[str, Any], result: Any) -> None:
    if extension in (".json", ".safetensors"):
        file.writelines((json if extension == ".json" else safetensors).encode(reply).pieces(1 << 24))
        return
    arrays = {name: leaf for name, leaf in flatten(reply).items() if isinstance(leaf, np.ndarray)}
    if extension in (".npy", ".npz") and any(array.dtype == BFLOAT16 for array in arrays.values()):
        raise ValueError("NumPy's files have no bfloat16; write .safetensors")
    if extension == ".npz":
        _write_archive(file, arrays, result)
    elif result is None:
        raise ValueError(
            f"the result is {len(arrays)} tensors, and {extension} holds one; write .npz, .safetensors or .json"
        )
    elif extension in (".mtx", ".mtx.gz"):
        from opwire_service.cli import matrix_market

        content = matrix_market.write(result.to_sparse_tensor() if isinstance(result, CSRMatrix) else result)
        file.write(gzip.compress(content, 6) if extension == ".mtx.gz" else content)
    elif not isinstance(result, np.ndarray):
        raise ValueError(f"the result is sparse, and {extension} holds a dense tensor; write .mtx or .npz")
    elif extension == ".npy":
        np.save(file, result)
    else:
        file.write(tables.write(result, "," if extension == ".csv" else "\t"))


def _write_archive(file: BinaryIO, arrays: dict[str, Any], result: Any) -> None:
    if isinstance(result, SparseTensor | CSRMatrix) and len(result.shape) == 2 and result.dtype != np.float16:
        import scipy.sparse

        scipy.sparse.save_npz(file, result.to_scipy(), compressed=False)
    else:
        np.savez(file, **(vars(result) if isinstance(result, SparseTensor) else arrays))
