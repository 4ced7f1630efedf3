"""A loaded model: its signatures, each a Function with typed inputs and outputs."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opwire.errors import NotFoundError, invalid, quote, suggest
from opwire.functions.arguments import Ref
from opwire.functions.function import Function
from opwire.functions.requests import Invocation
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import Array, DType

DEFAULT_SIGNATURE = "serving_default"


class ModelError(Exception):
    """A model's files cannot be loaded."""


@dataclass(frozen=True)
class TensorType:
    dtype: DType
    shape: tuple[int | None, ...] | None
    """None stands for any size, or for any rank."""
    kind: str = "dense"

    def fits(self, shape: tuple[int, ...]) -> bool:
        if self.shape is None:
            return True
        return len(shape) == len(self.shape) and all(
            want in (None, size) for want, size in zip(self.shape, shape, strict=True)
        )

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{'a CSR matrix of ' if self.kind == 'csr' else ''}{self.dtype}[{sizes}]"


@dataclass(frozen=True, eq=False)
class Signature:
    """The function's inputs and outputs are in the order of `inputs` and `outputs`. Weights are its constants."""

    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType]
    function: Function
    defaults: Mapping[str, Array] = field(default_factory=dict)
    method_name: str = "tensorflow/serving/predict"
    plans: dict[Hashable, Any] = field(default_factory=dict)
    """Kept here, and not in the server's cache, so that they and the weights in them go when the model does."""

    def bind(self, arguments: Mapping[str, Any], find: Callable[[Ref], Any], *, keep: bool = False) -> Invocation:
        """Checks arrays, literals and refs against the inputs. `find` gives a ref's value."""
        if unknown := arguments.keys() - self.inputs.keys():
            name = min(unknown)
            raise invalid(name[:60], f"is not an input of this signature; {suggest(name, self.inputs)}")
        inputs = [self._checked(name, arguments.get(name), find) for name in self.inputs]
        return Invocation(self.function, inputs, len(self.outputs) if keep else 0, self.plans)

    def _checked(self, name: str, given: Any, find: Callable[[Ref], Any]) -> Any:
        wanted = self.inputs[name]
        if given is None:
            if name not in self.defaults:
                raise invalid(name, f"is missing; the inputs are {quote(list(self.inputs))}")
            return self.defaults[name].copy()  # An input may be overwritten.
        if isinstance(given, Literal):
            given = given.to_array(wanted.dtype)
            if given.shape == (0,) and wanted.shape:  # `[]` cannot say what its other sizes are.
                given = given.reshape([0, *(size or 0 for size in wanted.shape[1:])])
        value = find(given) if isinstance(given, Ref) else given
        found = TensorType(value.dtype, value.shape, "csr" if isinstance(value, CSRMatrix) else "dense")
        if (found.dtype, found.kind) != (wanted.dtype, wanted.kind) or not wanted.fits(value.shape):
            raise invalid(name, f"is {found}, but the signature takes {wanted}")
        return given


@dataclass(frozen=True, eq=False)
class Model:
    signatures: Mapping[str, Signature]
    refused: Mapping[str, list[str]] = field(default_factory=dict)
    """For each signature that cannot run, everything that stops it."""

    def signature(self, name: str) -> Signature:
        if name in self.refused:
            raise invalid("signature", f"{quote(name)} cannot run: {'; '.join(self.refused[name])}")
        if name not in self.signatures:
            raise NotFoundError(f"the model has no signature {quote(name)}; {suggest(name, self.signatures)}")
        return self.signatures[name]
