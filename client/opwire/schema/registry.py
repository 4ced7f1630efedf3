"""Every declared op, by name."""

import sys
from collections.abc import Callable

from opwire.errors import NotFoundError, quote, suggest
from opwire.schema.op import Example, Infer, Op, Returns

CATALOGUE: dict[str, Op] = {}
CONTROL_FLOW = ("While", "If")
"""Names that a graph's node may have as its op, and that are no ops of their own."""


def op(returns: Returns, *, example: Example, differences: tuple[str, ...] = ()) -> Callable[[Infer], Op]:
    """Declares an op. `example` is a request and its reply, in literals; `differences` are those from TensorFlow."""

    def declare(infer: Infer) -> Op:
        if infer.__name__ in CATALOGUE or infer.__name__ in CONTROL_FLOW:
            raise ValueError(f"{infer.__module__} declares the op {infer.__name__}, but that name is taken")
        CATALOGUE[infer.__name__] = declared = Op(infer, returns, example, differences)
        return declared

    return declare


def find(name: str) -> Op:
    try:
        return CATALOGUE[name]
    except KeyError:
        raise NotFoundError(f"there is no op {quote(name)}; {suggest(name, CATALOGUE)}") from None


def families() -> dict[str, str]:
    """Each family of ops, with the docstring of the module that declares it."""
    return {op.family: sys.modules[op.infer.__module__].__doc__ or "" for op in CATALOGUE.values()}
