"""An op's schema. It is read from a function: the signature lists inputs and attrs, and the body is `infer`."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from opwire.schema.attrs import INT, REQUIRED, Attr, dtype_attr, list_attr, read_annotation
from opwire.schema.parameters import Csr, Dense, Sparse, accepted_dtypes
from opwire.schema.results import Result

Infer: TypeAlias = Callable[..., Result]
"""Takes a Spec for each input and a value for each attr. Refuses what the op does not take, and describes the rest."""

Example: TypeAlias = tuple[dict[str, Any], dict[str, Any]]
Returns: TypeAlias = Mapping[str, Any] | Sparse


class Op:
    """All that is known of an op apart from its kernels."""

    def __init__(self, infer: Infer, returns: Returns, example: Example, differences: tuple[str, ...]) -> None:
        self.name = infer.__name__
        self.method = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", self.name).lower()
        self.family = infer.__module__.rpartition(".")[2]
        self.is_plugin = not infer.__module__.startswith("opwire.")
        self.doc = inspect.cleandoc(infer.__doc__ or "")
        self.infer = infer
        self.signature = inspect.signature(infer, eval_str=True)
        self.example_request, self.example_reply = example
        self.differences = differences

        self.operands: dict[str, Dense | Sparse] = {}
        """Inputs as Python sees them, a sparse tensor being one."""
        self.inputs: dict[str, Dense] = {}
        """Inputs by their names on the wire."""
        self.attrs: dict[str, Attr] = {}
        for name, parameter in self.signature.parameters.items():
            self._add_parameter(name, parameter)
        self.reads_only_shapes = all(parameter.shape_only for parameter in self.inputs.values())
        self.implied_attrs = self._find_implied_attrs()
        """The dtypes and list lengths that follow from the inputs, and so may be left out."""

        self.sparse_result = returns if isinstance(returns, Sparse) else None
        """Set if the whole result is one sparse tensor."""
        self.results: dict[str, Dense | Sparse] = (
            {"output": returns} if isinstance(returns, Sparse) else {name: _marker(t) for name, t in returns.items()}
        )
        """Outputs as Python sees them, a sparse tensor being one."""
        self.outputs: dict[str, Dense] = {}
        """Outputs by their names on the wire."""
        for name, result in self.results.items():
            self.outputs |= result.on_wire() if isinstance(result, Sparse) else {name: result}
        if not self.outputs:
            raise TypeError(f"{self.name} has no output")
        for name, output in self.outputs.items():
            self._check_output(name, output)

    def _add_parameter(self, name: str, parameter: inspect.Parameter) -> None:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{self.name}, parameter {name}: it must be one that can be passed by its name")
        marker = _marker(parameter.annotation)
        keys = marker.on_wire() if isinstance(marker, Sparse) else {name: marker}
        if taken := keys.keys() & {*self.inputs, *self.attrs}:
            raise TypeError(f"{self.name}, parameter {name}: the key {min(taken)} is taken")
        if isinstance(marker, Dense | Sparse):
            self.operands[name] = marker
            self.inputs |= keys
            return
        try:
            default = REQUIRED if parameter.default is parameter.empty else parameter.default
            self.attrs[name] = read_annotation(parameter.annotation, default)
        except TypeError as error:
            raise TypeError(f"{self.name}, parameter {name}: {error}") from None

    def _find_implied_attrs(self) -> dict[str, Attr]:
        implied = {}
        for parameter in self.inputs.values():
            if parameter.count:
                implied[parameter.count] = INT
            if parameter.attr:
                dtype = dtype_attr(accepted_dtypes(parameter))
                implied[parameter.attr] = list_attr(dtype) if parameter.is_mixed_list else dtype
        return {name: attr for name, attr in implied.items() if name not in self.attrs}

    def _check_output(self, name: str, output: Any) -> None:
        attrs = self.attrs | self.implied_attrs
        if not isinstance(output, Dense):
            raise TypeError(f"{self.name}: the output {name} is not annotated as a tensor")
        if len(output.dtypes) > 1 and output.attr not in attrs:
            raise TypeError(f"{self.name}: no input or attr gives the output {name} its dtype, {output.attr}")
        if output.count and output.count not in attrs:
            raise TypeError(f"{self.name}: no input or attr gives the output {name} its length, {output.count}")

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    def input_at(self, path: str) -> Dense:
        """The parameter for an input (`x`), an item of a list (`values.0`) or a part of a CSR matrix (`a.values`)."""
        name, _, part = path.partition(".")
        parameter = self.inputs[name]
        return parameter.part(part) if part and isinstance(parameter, Csr) else parameter

    def output_paths(self, attrs: Mapping[str, Any]) -> list[str]:
        """One for each output, and one for each item of an output that is a list."""
        return [path for name, output in self.outputs.items() for path in paths_of(name, output, attrs)]

    def __repr__(self) -> str:
        return f"<Op {self.name}>"


def paths_of(name: str, parameter: Dense | Sparse, attrs: Mapping[str, Any]) -> list[str]:
    if not parameter.count:
        return [name]
    return [f"{name}.{position}" for position in range(list_length(attrs[parameter.count]))]


def list_length(count: int | tuple[Any, ...]) -> int:
    """From the value of a list's `count` attr."""
    return len(count) if isinstance(count, tuple) else count


def _marker(annotation: Any) -> Any:
    return getattr(annotation, "__metadata__", [annotation])[0]
