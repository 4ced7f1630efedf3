"""The one way in which a model's files are opened."""

from pathlib import Path
from typing import BinaryIO

from opwire.errors import quote
from opwire_service.models.model import ModelError


def open_inside(folder: Path, name: str) -> BinaryIO:
    """Refuses a name or a link that leads out of the model's folder, and anything but a plain file."""
    try:
        path = (folder / name).resolve(strict=True)
        if not path.is_relative_to(folder.resolve()):
            raise ModelError(f"{quote(name)} leads outside the model's folder")
        if not path.is_file():  # Reading a pipe could wait for ever.
            raise ModelError(f"{quote(name)} is not a plain file")
        return path.open("rb")
    except (OSError, RuntimeError, ValueError) as error:  # The last two are a loop of links and a NUL in the name.
        cause = getattr(error, "strerror", None) or "it is no valid path"  # The error's own text has the whole path.
        raise ModelError(f"{quote(name)} cannot be read: {cause}") from None
