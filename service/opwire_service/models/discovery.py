"""Finds the models and versions in a folder, in TensorFlow Serving's layout: DIR/NAME/VERSION/."""

import os
import re
from pathlib import Path
from typing import TypeAlias

MODEL_FILES = ("saved_model.pb", "model.safetensors")
_VERSION = re.compile(r"[0-9]{1,18}")

Fingerprint: TypeAlias = frozenset[tuple[str, int, int, int]]


def find_models(root: Path) -> dict[str, dict[int, Path]]:
    """Each model's versions, which may be none. `root` may itself be one model. Raises OSError if it cannot be read."""
    if is_one_model(root):
        return {_name(root.resolve() if root.name in ("", "..") else root): find_versions(root)}
    readable = (folder for folder in _subfolders(root) if os.access(folder, os.R_OK | os.X_OK))
    return {_name(folder): find_versions(folder) for folder in readable}


def is_one_model(root: Path) -> bool:
    return any(map(holds_a_model, find_versions(root).values()))


def _name(folder: Path) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return os.fsencode(folder.name).decode(errors="replace")


def find_versions(folder: Path) -> dict[int, Path]:
    """A model with no level for versions is version 1."""
    versions = {int(child.name): child for child in _subfolders(folder) if _VERSION.fullmatch(child.name)}
    return {1: folder} | versions if holds_a_model(folder) else versions


def holds_a_model(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in MODEL_FILES)


def _subfolders(folder: Path) -> list[Path]:
    """Hidden ones are the work in progress of rsync and Kubernetes."""
    return sorted(child for child in folder.iterdir() if not child.name.startswith(".") and child.is_dir())


def fingerprint(version: Path) -> Fingerprint:
    """It changes whenever a file that loading may read does."""
    paths = [*(version / name for name in MODEL_FILES), *version.glob("variables/*"), *version.glob("assets/**/*")]
    found = set()
    for path in paths:
        try:
            status = path.stat()
        except OSError:  # It is not there, or has just gone.
            continue
        found.add((str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return frozenset(found)
