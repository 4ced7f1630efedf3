"""A model on the server, as something to call."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from opwire.client.api import Api
from opwire.client.calls import Call
from opwire.client.model_inputs import InputTypes, fit_inputs
from opwire.errors import InvalidArgumentError


class _Model:
    """It asks for the signature when it is first called, and again if the server refuses what it sent."""

    def __init__(self, api: Api, run: Callable[..., Any], name: str, signature: str, version: int | None) -> None:
        self.name, self.signature, self.version = name, signature, version
        self._api, self._run = api, run
        self._types: InputTypes | None = None

    def _describe(self) -> Call:
        """Its result is whether the signature has changed."""

        def learn(models: list[dict[str, Any]]) -> bool:
            signatures: dict[str, Any] = next(
                (model["signatures"] for model in models if model["name"] == self.name), {}
            )
            described, before = signatures.get(self.signature), self._types
            # With no types, the call is sent empty, for the server to say why it cannot run.
            self._types = described["inputs"] if described and not described["error"] else None
            return self._types != before

        return self._api.list_models(learn)

    def _call(self, inputs: Mapping[str, Any], keep: bool, device: str) -> Call:
        tree = fit_inputs(self._types or {}, inputs)
        return self._api.model(self.name, self.signature, self.version, tree, keep, device)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}, signature {self.signature}>"


class Model(_Model):
    def __call__(
        self, inputs: Mapping[str, Any] | None = None, /, *, keep: bool = False, device: str = "auto", **named: Any
    ) -> dict[str, Any]:
        """Takes inputs by keyword, or in a dict if their names cannot be keywords. Returns the outputs by name."""
        prepare = functools.partial(self._call, _by_name(inputs, named), keep, device)
        if self._types is None:
            self._run(self._describe)
        try:
            outputs: dict[str, Any] = self._run(prepare)
        except InvalidArgumentError:
            if not self._run(self._describe):
                raise
            outputs = self._run(prepare)
        return outputs


class AsyncModel(_Model):
    async def __call__(
        self, inputs: Mapping[str, Any] | None = None, /, *, keep: bool = False, device: str = "auto", **named: Any
    ) -> dict[str, Any]:
        """`Model`'s call, to be awaited."""
        given = _by_name(inputs, named)
        prepare = functools.partial(self._call, given, keep, device)
        if self._types is None:
            await self._run(self._describe)
        try:
            outputs: dict[str, Any] = await self._run(prepare, given.values())
        except InvalidArgumentError:
            if not await self._run(self._describe):
                raise
            outputs = await self._run(prepare, given.values())
        return outputs


def _by_name(inputs: Mapping[str, Any] | None, named: Mapping[str, Any]) -> dict[str, Any]:
    if inputs is None:
        return dict(named)
    if not hasattr(inputs, "keys"):  # Which is all that `**` needs, so a data frame will do.
        raise TypeError("a model takes its inputs by name, as in model(x=value); client.list_models() has the names")
    return {**inputs, **named}
