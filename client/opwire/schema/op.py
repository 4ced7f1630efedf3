"""The `op` decorator: a function's signature is the op's schema, and its body is the op's shape rule."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from opwire.errors import NotFoundError, quote, suggest
from opwire.schema.parameters import Dense, DTypeAttr, Index, Sparse, SparseList
from opwire.values.tensors import INTEGERS

Derived: TypeAlias = dict[str, Any] | None
"""What a rule has worked out, such as the output's shape. The kernel gets it with, or in place of, the arguments."""

Rule: TypeAlias = Callable[..., Derived]
Example: TypeAlias = tuple[dict[str, Any], dict[str, Any]]

CATALOGUE: dict[str, "Op"] = {}


class Op:
    """All that is known of an op apart from its kernels."""

    def __init__(
        self, rule: Rule, returns: Mapping[str, Any] | Sparse, example: Example, differences: tuple[str, ...]
    ) -> None:
        self.name = rule.__name__
        self.method = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", self.name).lower()
        self.family = rule.__module__.rpartition(".")[2]
        self.doc = inspect.cleandoc(rule.__doc__ or "")
        self.rule = rule
        self.signature = inspect.signature(rule)
        self.example_request, self.example_reply = example
        self.differences = differences

        self.operands: dict[str, Dense | Sparse] = {}
        """Inputs as Python sees them, a sparse tensor being one."""
        self.attrs: dict[str, type | DTypeAttr] = {}
        for name, parameter in self.signature.parameters.items():
            meaning = _meaning(parameter.annotation)
            if isinstance(meaning, Dense | Sparse):
                self.operands[name] = meaning
            elif isinstance(meaning, DTypeAttr) or meaning in (bool, int):
                self.attrs[name] = meaning
            else:
                raise TypeError(f"{self.name}: {name} is annotated as neither an input nor an attr")

        self.inputs: dict[str, Dense] = {}
        """Inputs by their names on the wire."""
        self.list_inputs: set[str] = set()
        for name, operand in self.operands.items():
            self.inputs |= operand.on_wire() if isinstance(operand, Sparse) else {name: operand}
            if isinstance(operand, SparseList):
                self.list_inputs |= operand.on_wire().keys()

        self.sparse_result = returns if isinstance(returns, Sparse) else None
        self.outputs: dict[str, Dense] = (
            returns.on_wire() if isinstance(returns, Sparse) else {name: _meaning(t) for name, t in returns.items()}
        )

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    @functools.cached_property
    def type_attrs(self) -> dict[str, DTypeAttr]:
        """The attrs that follow from the inputs, and so may be left out."""
        return {
            spec.attr: DTypeAttr(INTEGERS if isinstance(spec, Index) else spec.dtypes)
            for spec in self.inputs.values()
            if spec.attr
        }

    def __repr__(self) -> str:
        return f"<Op {self.name}>"


def _meaning(annotation: Any) -> Any:
    return getattr(annotation, "__metadata__", [annotation])[0]


def op(
    returns: Mapping[str, Any] | Sparse, *, example: Example, differences: tuple[str, ...] = ()
) -> Callable[[Rule], Op]:
    """Declares an op. `example` is a request and its reply, in literals; `differences` are those from TensorFlow."""

    def declare(rule: Rule) -> Op:
        CATALOGUE[rule.__name__] = declared = Op(rule, returns, example, differences)
        return declared

    return declare


def find(name: str) -> Op:
    try:
        return CATALOGUE[name]
    except KeyError:
        raise NotFoundError(f"there is no op {quote(name)}; {suggest(name, CATALOGUE)}") from None
