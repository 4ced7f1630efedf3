"""The names of a graph's inputs and nodes, and the line of the user's code that made each."""

import itertools
import linecache
import os
import sys
from pathlib import Path

from opwire.errors import Location, OpwireError

_OUR_FOLDER = f"{Path(__file__).parents[1]}{os.sep}"


class Names:
    """Names are unique in the whole graph, with its loops and branches."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._origins: dict[str, tuple[str, int]] = {}

    def new(self, prefix: str = "v") -> str:
        while (name := f"{prefix}{next(self._numbers)}") in self._origins:
            pass
        self._origins[name] = _calling_line()
        return name

    def claim(self, name: str) -> str:
        """This name if it is free, and otherwise one that starts with it."""
        if name in self._origins:
            return self.new(f"{name}_")
        self._origins[name] = _calling_line()
        return name

    def locate(self, error: OpwireError) -> None:
        """Adds to an error where its node was made. For `loop/body/v3`, that is the line of the innermost name."""
        for name in reversed((error.node or "").split("/")):
            if name in self._origins:
                file, line = self._origins[name]
                error.location = Location(file, line, linecache.getline(file, line).strip())
                return


def _calling_line() -> tuple[str, int]:
    """The innermost frame that is not the client's own."""
    frame = sys._getframe(2)
    while frame.f_code.co_filename.startswith(_OUR_FOLDER) and frame.f_back:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
