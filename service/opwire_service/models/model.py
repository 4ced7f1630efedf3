"""A loaded model: its signatures, each a Function with typed inputs and outputs."""

import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opwire.errors import NotFoundError, invalid, quote, suggest
from opwire.functions.arguments import Ref, Shared, read_csr, read_tensor
from opwire.functions.function import Function, OpNode
from opwire.functions.requests import Invocation, as_input
from opwire.ops.internal import CsrMatrix
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT64, NAMES, Array, DType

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

    def nearly_fits(self, shape: tuple[int, ...]) -> bool:
        """TensorFlow Serving checks no shapes, and its own examples send a batch for [1], and a vector for [?, 1]."""
        if self.shape is None or self.kind != "dense":
            return False
        if self.shape in ((), (1,)):
            return True
        first, *rest = self.shape
        while len(rest) >= len(shape) and rest[-1:] == [1]:
            rest.pop()
        return replace(self, shape=(None if first == 1 else first, *rest)).fits(shape or (1,))

    def describe(self) -> dict[str, Any]:
        """As `GET /v1/models` shows it."""
        return {"dtype": NAMES[self.dtype], "shape": self.shape, "kind": self.kind}

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{'a CSR matrix of ' if self.kind == 'csr' else ''}{self.dtype}[{sizes}]"


@dataclass(frozen=True, eq=False)
class Signature:
    """The function takes `inputs` and then `constants`, and returns `outputs`, each in their order here."""

    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType]
    function: Function
    defaults: Mapping[str, Array] = field(default_factory=dict)
    constants: Sequence[Shared | Literal] = ()
    """The weights of a saved graph. A SavedModel has none here, as its weights are inside the function."""
    method_name: str = "tensorflow/serving/predict"
    plans: dict[Hashable, Any] = field(default_factory=dict)
    """Kept here, and not in the server's cache, so that they and the weights in them go when the model does."""
    _functions_on_csr_parts: dict[tuple[str, ...], Function] = field(default_factory=dict, init=False)

    def gather(self, tensors: dict[str, Any], nest: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        """A tree of tensors by dotted path. An input's own name may have a dot, so `nest` gets only the others."""
        named = {name: tensors[name] for name in self.inputs if name in tensors}
        tree = nest({path: tensor for path, tensor in tensors.items() if path not in named})
        if tree and (twice := tree.keys() & named.keys()):
            raise invalid(min(twice), "is given twice")
        return tree | named

    def read(self, tree: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of `bind`, from a tree in the wire's form."""
        self._check_names(tree)
        return {name: self._read_input(name, node) for name, node in tree.items()}

    def _read_input(self, name: str, node: Any) -> Any:
        if self.inputs[name].kind != "csr":
            return as_input(read_tensor(node, name))
        parts = {path: as_input(part) for path, part in read_csr(node, name).items()}
        return parts[name] if name in parts else {path.rpartition(".")[2]: part for path, part in parts.items()}

    def bind(
        self, arguments: Mapping[str, Any], find: Callable[[Ref], Any], *, keep: bool = False, is_lenient: bool = False
    ) -> Invocation:
        """Checks arrays, literals, refs and dicts of a CSR matrix's parts. `find` gives a ref's value."""
        self._check_names(arguments)
        inputs = [self._checked(name, arguments.get(name), find, is_lenient) for name in self.inputs]
        function, inputs = self.function, [*inputs, *self.constants]
        if dict in map(type, inputs):
            function, inputs = self._with_csr_parts(inputs)
        return Invocation(function, inputs, len(self.outputs) if keep else 0, self.plans)

    def _check_names(self, arguments: Mapping[str, Any]) -> None:
        if unknown := arguments.keys() - self.inputs.keys():
            name = min(unknown)
            raise invalid(name[:60], f"is not an input of this signature; {suggest(name, self.inputs)}")

    def _with_csr_parts(self, given: list[Any]) -> tuple[Function, list[Any]]:
        """A function that first builds and checks the matrices that are given as their parts, and its inputs."""
        inputs, nodes = dict[str, Any](), list[OpNode]()
        for name, path, value in itertools.zip_longest(self.inputs, self.function.inputs, given):
            if type(value) is dict:
                inputs |= {f"#{name}.{part}": tensor for part, tensor in value.items()}
                nodes.append(OpNode(name, CsrMatrix, {f"value.{part}": f"#{name}.{part}" for part in value}, {}))
                nodes[-1].outputs = [path]
            else:
                inputs[path] = value
        function = replace(self.function, inputs=list(inputs), nodes=[*nodes, *self.function.nodes])
        return self._functions_on_csr_parts.setdefault(tuple(inputs), function), list(inputs.values())

    def _checked(self, name: str, given: Any, find: Callable[[Ref], Any], is_lenient: bool) -> Any:
        wanted = self.inputs[name]
        if given is None:
            if name not in self.defaults:
                raise invalid(name, f"is missing; the inputs are {quote(list(self.inputs))}")
            return self.defaults[name].copy()  # An input may be overwritten.
        if type(given) is dict:
            given = {
                part: _typed(tensor, wanted.dtype) if part == "values" else tensor for part, tensor in given.items()
            }
            sizes = _value_of(_typed(given["dense_shape"], INT64), find)
            if type(sizes) is not np.ndarray or sizes.shape not in ((2,), (3,)):
                raise invalid(f"{name}.dense_shape", "must be two or three sizes, in host memory")
            dtype, shape, kind = _value_of(given["values"], find).dtype, tuple(sizes.tolist()), "csr"
        else:
            if isinstance(given, Literal):
                given = given.to_array(wanted.dtype)
                if given.shape == (0,) and wanted.shape:  # `[]` cannot say what its other sizes are.
                    given = given.reshape([0, *(size or 0 for size in wanted.shape[1:])])
            value = _value_of(given, find)
            dtype, shape, kind = value.dtype, value.shape, "csr" if isinstance(value, CSRMatrix) else "dense"
        fits = wanted.fits(shape) or (is_lenient and wanted.nearly_fits(shape))
        if dtype != wanted.dtype or kind != wanted.kind or not fits:
            raise invalid(name, f"is {TensorType(dtype, shape, kind)}, but the signature takes {wanted}")
        return given


def _typed(given: Any, dtype: DType) -> Any:
    return given.to_array(dtype) if isinstance(given, Literal) else given


def _value_of(given: Any, find: Callable[[Ref], Any]) -> Any:
    return find(given) if isinstance(given, Ref) else given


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
