"""One exception for each error code, raised by the server and raised again by the client."""

import contextlib
import difflib
import heapq
import itertools
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple


class Location(NamedTuple):
    """A line of the user's program."""

    file: str
    line: int
    text: str


class OpwireError(Exception):
    """The base of every error that opwire raises."""

    code: ClassVar[str] = "INTERNAL"
    status = 500

    def __init__(
        self, detail: str, *, argument: str | None = None, node: str | None = None, status: int | None = None
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.argument = argument
        self.node = node
        self.status = status or self.status
        self.request_id: str | None = None
        self.location: Location | None = None
        """Where the node was made, if the client built the graph."""

    def blame_node(self, name: str) -> None:
        """Called from the inside out, so that a node in a loop is named as `loop/body/node`."""
        if name:
            self.node = name if self.node is None else f"{name}/{self.node}"

    def __str__(self) -> str:
        message = self.detail if self.node is None else f"node {self.node}: {self.detail}"
        if self.location is None:
            return message
        file, line, text = self.location
        return f'{message}\n  The node was made in "{file}", line {line}\n    {text}'.rstrip()


class MalformedRequestError(OpwireError):
    """The body cannot be read in its format."""

    code, status = "MALFORMED_REQUEST", 400


class UnauthenticatedError(OpwireError):
    """The API key is missing or wrong."""

    code, status = "UNAUTHENTICATED", 401


class PermissionDeniedError(OpwireError):
    """The request came with a foreign Origin or Host."""

    code, status = "PERMISSION_DENIED", 403


class NotFoundError(OpwireError):
    """There is no such op or resident value."""

    code, status = "NOT_FOUND", 404


class TooLargeError(OpwireError):
    """The body, or the result that it asks for, can never fit the server's limits."""

    code, status = "TOO_LARGE", 413


class InvalidArgumentError(OpwireError, ValueError):
    """The op does not take these arguments, or is not available on the device asked for."""

    code, status = "INVALID_ARGUMENT", 422


class InternalError(OpwireError):
    """A bug in the server, which logged it under `request_id`."""


class UnavailableError(OpwireError):
    """The server has no room now, or is shutting down."""

    code, status = "UNAVAILABLE", 503


class ConnectionFailedError(UnavailableError, ConnectionError):
    """The server cannot be reached, or the connection broke."""


class TimedOutError(UnavailableError, TimeoutError):
    """The work passed its deadline, or the server stayed silent for longer than the client's timeout or a proxy's."""

    code, status = "DEADLINE_EXCEEDED", 504


_WITH_OWN_CODE: list[type[OpwireError]] = [*OpwireError.__subclasses__(), TimedOutError]
ERRORS: Mapping[str, type[OpwireError]] = {error.code: error for error in _WITH_OWN_CODE}


class _Brief(reprlib.Repr):
    repr_bytes = reprlib.Repr.repr_str  # Which cuts before it escapes.

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        # The base class sorts the keys, of which there may be a million.
        return super().repr_dict(dict(itertools.islice(x.items(), self.maxdict + 1)), level)


_brief = _Brief()
_brief.maxstring = _brief.maxother = 60
_brief.maxlevel = 2


@contextlib.contextmanager
def blaming(node: str) -> Iterator[None]:
    """Names this node in any error of ours that passes through."""
    try:
        yield
    except OpwireError as error:
        error.blame_node(node)
        raise


def quote(value: Any) -> str:
    """A user's value for a message: escaped, and short however large it is."""
    return _brief.repr(value)


def invalid(path: str, complaint: str) -> InvalidArgumentError:
    """The error "<path> <complaint>", blamed on the argument that the path starts with."""
    return InvalidArgumentError(f"{path} {complaint}", argument=path.partition(".")[0].partition("[")[0])


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    name = name[:40].lower()
    # difflib is slow, and a graph's names are the caller's own, so it sees only a short list of short ones.
    likely = heapq.nlargest(64, known, key=lambda candidate: len(os.path.commonprefix([name, candidate.lower()])))  # noqa: RUF071
    by_lower_case = {candidate[:40].lower(): candidate for candidate in likely}
    nearest = difflib.get_close_matches(name, by_lower_case, n=1, cutoff=0)
    return f"did you mean {quote(by_lower_case[nearest[0]])}?" if nearest else "there are none"
