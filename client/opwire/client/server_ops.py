"""Ops that a server has and this client does not declare, such as a plug-in's, as `GET /v1/ops` describes them."""

from typing import Any, NoReturn

from opwire.errors import NotFoundError, quote, suggest
from opwire.ops import CATALOGUE, Op
from opwire.schema.attrs import REQUIRED, attr_of_kind
from opwire.schema.parameters import Csr, Dense
from opwire.schema.specs import NotKnownError
from opwire.values.tensors import BY_NAME


class ServerOps:
    """The client's own ops, and those that its server has listed."""

    def __init__(self) -> None:
        self._listed: dict[str, Op] = {}

    def __contains__(self, name: str) -> bool:
        return name in CATALOGUE or name in self._listed

    def find(self, name: str, advice: str = "") -> Op:
        if op := CATALOGUE.get(name) or self._listed.get(name):
            return op
        raise NotFoundError(f"there is no op {quote(name)}; {suggest(name, [*CATALOGUE, *self._listed])}{advice}")

    def learn(self, listing: dict[str, Any]) -> list[dict[str, Any]]:
        """Takes the reply of `GET /v1/ops`, and returns its entries."""
        entries: list[dict[str, Any]] = listing["ops"]
        self._listed = {entry["name"]: _ListedOp(entry) for entry in entries if entry["name"] not in CATALOGUE}
        return entries


class _ListedOp(Op):
    """Has enough to be called by name, and for its outputs' dtypes to be known. Their shapes are not."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.name = entry["name"]
        self.infer = _infer_nothing
        self.inputs = {tensor["name"]: _parameter(tensor) for tensor in entry["inputs"]}
        self.operands = dict(self.inputs)
        self.outputs = {tensor["name"]: _parameter(tensor) for tensor in entry["outputs"]}
        self.results, self.sparse_result = dict(self.outputs), None
        of_inputs = {name for parameter in self.inputs.values() for name in (parameter.attr, parameter.count)}
        self.attrs = {
            attr["name"]: attr_of_kind(attr["type"], REQUIRED if attr["required"] else attr["default"])
            for attr in entry["attrs"]
            if attr["required"] or attr["default"] is not None or attr["name"] not in of_inputs
        }
        self.implied_attrs = self._find_implied_attrs()


def _parameter(tensor: dict[str, Any]) -> Dense:
    dtypes = tuple(BY_NAME[name] for name in tensor["dtypes"] if name in BY_NAME)
    return (Csr if tensor["kind"] == "csr" else Dense)(dtypes, tensor["type_attr"], count=tensor["length_attr"])


def _infer_nothing(**arguments: Any) -> NoReturn:
    raise NotKnownError
