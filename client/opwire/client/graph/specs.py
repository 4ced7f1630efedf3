"""The dtype and shape of each value in a graph, by the rules that the server uses.

They are worked out when one is first asked for, since that takes longer than building the graph does.
"""

import contextlib
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opwire.client.graph.numbers import UntypedValues, as_literal_type
from opwire.client.graph.steps import Step
from opwire.client.operands import dtype_of, kind_of, wire_parts
from opwire.errors import OpwireError
from opwire.functions.arguments import Link, read_arguments
from opwire.ops import Op
from opwire.schema.dtypes import InputType, input_dtypes, output_dtypes, type_of
from opwire.schema.inference import infer, unknown_outputs
from opwire.schema.parameters import Index
from opwire.schema.results import integers
from opwire.schema.specs import Spec, unknown
from opwire.values.literals import Literal
from opwire.values.sparse import SparseTensor
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, DType, Shape
from opwire.wire.json.syntax import parse
from opwire.wire.safetensors import to_json


class Specs:
    """A path has no spec if it depends on a bare ref, or on an op that refuses its arguments."""

    def __init__(self) -> None:
        self.untyped = UntypedValues()
        self._known: dict[str, Spec | None] = {}
        self._pending: deque[tuple[Op, Step]] = deque()

    def __getitem__(self, path: str) -> Spec | None:
        while self._pending and path not in self._known:
            self._infer_next()
        return self._known.get(path)

    def __setitem__(self, path: str, spec: Spec | None) -> None:
        self._known[path] = spec

    def defer(self, op: Op, step: Step) -> None:
        self._pending.append((op, step))

    def infer_all(self) -> None:
        while self._pending:
            self._infer_next()

    def copy(self, source: str, target: str) -> None:
        """For a value that enters or leaves a While or an If. A literal input gets its own dtype there."""
        self[target] = spec = self[source]
        if spec and self.untyped.follows_loop_numbers(source):
            self.untyped.share_dtype([source], spec.dtype, [target])

    def _infer_next(self) -> None:
        op, step = self._pending.popleft()
        self._known |= dict.fromkeys(step.outputs)
        with contextlib.suppress(OpwireError):  # The server reports it, if the step is ever needed.
            self._infer(op, step)

    def _infer(self, op: Op, step: Step) -> None:
        # Through JSON, as the server gets them: an infinity, for one, arrives as a string.
        arguments, attrs = read_arguments(op, parse(to_json(step.args), "a node"))
        sources = {path: argument.source for path, argument in arguments.items() if isinstance(argument, Link)}
        inputs = {path: spec for path, source in sources.items() if (spec := self._known[source])}
        if len(inputs) < len(sources):
            return
        types: dict[str, InputType] = {path: type_of(inputs.get(path, given)) for path, given in arguments.items()}
        for path, source in sources.items():
            if source in self.untyped and not isinstance(op.input_at(path), Index):
                types[path] = as_literal_type(inputs[path].dtype)
        dtypes = input_dtypes(op, types, attrs)
        results = output_dtypes(op, dtypes, attrs)
        self._note_shared_dtypes(op, step, sources, dtypes, attrs)

        # The dtypes stand even if `infer` refuses the shapes.
        self._known.update(zip(step.outputs, unknown_outputs(op, results).values(), strict=True))
        for path, given in arguments.items():
            if isinstance(given, StringTensor):
                inputs[path] = Spec(given.dtype, given.shape)
            elif isinstance(given, Literal | np.ndarray):
                inputs[path] = Spec.of(given.to_array(dtypes[path]) if isinstance(given, Literal) else given)
        self._known.update(zip(step.outputs, infer(op, inputs, attrs, results).outputs.values(), strict=True))

    def _note_shared_dtypes(
        self, op: Op, step: Step, sources: Mapping[str, str], dtypes: Mapping[str, DType], attrs: Mapping[str, Any]
    ) -> None:
        """Inputs and outputs with one type attr have one dtype."""
        parameters = {path: op.input_at(path) for path in dtypes}
        shared = {p.attr: dtypes[at] for at, p in parameters.items() if not (p.is_mixed_list or isinstance(p, Index))}
        outputs = {path: op.outputs[path.split(".")[1]] for path in step.outputs}
        for attr in filter(None, shared):
            inputs = [source for path, source in sources.items() if parameters[path].attr == attr]
            results = [path for path, output in outputs.items() if output.attr == attr and len(output.dtypes) > 1]
            self.untyped.share_dtype(inputs, shared[attr], results, is_named=attr in attrs)


def specs_of(operand: Any) -> Sequence[Spec | None]:
    """One for each of the operand's parts on the wire."""
    if isinstance(operand, SparseTensor):
        return [spec for part in wire_parts(operand) for spec in specs_of(part)]
    kind, dtype = kind_of(operand) or "dense", dtype_of(operand)
    if dtype is None:
        return [None] * (3 if kind == "sparse" else 1)
    if isinstance(operand, np.ndarray) and operand.dtype.isnative:
        return [Spec.of(operand)]
    return part_specs(kind, dtype, operand.shape)


def part_specs(kind: str, dtype: DType, shape: Shape | None) -> list[Spec]:
    """Those of a sparse tensor's indices, values and shape, or the one of any other value."""
    if kind != "sparse":
        return [Spec(dtype, shape, kind=kind)]
    entries, rank = unknown(), unknown() if shape is None else len(shape)
    sizes = None if shape is None else integers(shape)
    return [Spec(INT64, (entries, rank)), Spec(dtype, (entries,)), Spec(INT64, (rank,), sizes)]
