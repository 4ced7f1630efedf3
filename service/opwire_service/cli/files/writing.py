"""Results to files."""

import gzip
import os
import secrets
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor
from opwire.values.tensors import BFLOAT16
from opwire.wire import json, safetensors
from opwire_service.cli import UsageError
from opwire_service.cli.display import flatten
from opwire_service.cli.files import npz, strings, tables
from opwire_service.cli.files.extensions import DELIMITERS, extension_of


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
    if isinstance(result, StringTensor):
        if extension in DELIMITERS:
            file.write(strings.write_table(result, DELIMITERS[extension]))
            return
        if extension in (".mtx", ".mtx.gz"):
            raise ValueError("Matrix Market has no strings")
        result = strings.to_numpy(result)
    arrays = {
        name: strings.to_numpy(leaf) if isinstance(leaf, StringTensor) else leaf
        for name, leaf in flatten(reply).items()
        if isinstance(leaf, np.ndarray | StringTensor)
    }
    if extension in (".npy", ".npz") and any(array.dtype == BFLOAT16 for array in arrays.values()):
        raise ValueError("NumPy's files have no bfloat16; write .safetensors")
    if extension == ".npz":
        npz.write(file, arrays, result)
    elif result is None:
        raise ValueError(
            f"the result is {len(arrays)} tensors, and {extension} holds one; write .npz, .safetensors or .json"
        )
    elif extension in (".mtx", ".mtx.gz"):
        from opwire_service.cli.files import matrix_market

        content = matrix_market.write(result.to_sparse_tensor() if isinstance(result, CSRMatrix) else result)
        file.write(gzip.compress(content, 6) if extension == ".mtx.gz" else content)
    elif not isinstance(result, np.ndarray):
        raise ValueError(f"the result is sparse, and {extension} holds a dense tensor; write .mtx or .npz")
    elif extension == ".npy":
        np.save(file, result)
    else:
        file.write(tables.write(result, DELIMITERS[extension]))
