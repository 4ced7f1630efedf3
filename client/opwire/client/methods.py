"""One method for each op, made from its declaration. Editors and type checkers read methods.pyi instead."""

import inspect
from collections.abc import Callable
from typing import Any

from opwire.ops import CATALOGUE, Op, find
from opwire.schema.manual import python_defaults

_OPTIONS = [
    inspect.Parameter("keep", inspect.Parameter.KEYWORD_ONLY, default=False),
    inspect.Parameter("device", inspect.Parameter.KEYWORD_ONLY, default="auto"),
]


class OpMethods:
    """The op methods of both clients and of graphs, which differ only in `_invoke`."""

    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any:
        raise NotImplementedError

    def _find_op(self, name: str) -> Op:
        return find(name)

    def call(self, op: str, /, *, keep: bool = False, device: str = "auto", **arguments: Any) -> Any:
        """Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."""
        return self._invoke(self._find_op(op), arguments, grouped=False, keep=keep, device=device)


class BlockingMethods(OpMethods):
    """In the stub, they return values."""


class AsyncMethods(OpMethods):
    """In the stub, they are coroutines."""


class GraphMethods(OpMethods):
    """In the stub, they return nodes."""


def _method(op: Op) -> Callable[..., Any]:
    written = python_defaults(op)
    parameters = [
        p.replace(annotation=p.empty, default=written.get(p.name, p.empty)) for p in op.signature.parameters.values()
    ]
    signature = inspect.Signature(parameters)
    names = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    required = sum(p.default is p.empty for p in parameters)
    default_inputs = {name: default for name, default in written.items() if name in op.operands}

    def method(self: OpMethods, /, *args: Any, keep: bool = False, device: str = "auto", **kwargs: Any) -> Any:
        # Signature.bind takes as long as building a graph's node, so it is left to the calls that need it.
        is_positional = not kwargs and required <= len(args) <= len(names)
        given = dict(zip(names, args, strict=False)) if is_positional else signature.bind(*args, **kwargs).arguments
        return self._invoke(op, default_inputs | given, grouped=True, keep=keep, device=device)

    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = inspect.Signature([receiver, *parameters, *_OPTIONS])
    method.__name__ = method.__qualname__ = op.method
    method.__doc__ = op.doc
    return method


for _op in CATALOGUE.values():
    setattr(OpMethods, _op.method, _method(_op))
