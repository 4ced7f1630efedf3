"""The one way in which a model's files are opened."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opwire.errors import quote
from opwire_service.models.model import ModelError


@contextlib.contextmanager
def open_inside(folder: Path, name: str) -> Iterator[BinaryIO]:
    """Refuses a name or a link that leads out of the model's folder, and anything but a plain file."""
    try:
        with _resolve(folder, name).open("rb") as file:
            yield file
    except OSError as error:
        raise ModelError(f"{quote(name)} cannot be read: {error.strerror}") from None


def _resolve(folder: Path, name: str) -> Path:
    try:
        path = (folder / name).resolve(strict=True)
    except (RuntimeError, ValueError):
        raise ModelError(f"{quote(name)} cannot be read: it is a loop of links, or is no file's name") from None
    if not path.is_relative_to(folder.resolve()):
        raise ModelError(f"{quote(name)} leads outside the model's folder")
    if not path.is_file():  # Reading a pipe could wait for ever.
        raise ModelError(f"{quote(name)} is not a plain file")
    return path
