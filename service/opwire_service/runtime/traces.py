"""A block's ops on small arrays, as a flat list of NumPy calls. At such sizes nearly all time goes to dispatch."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwire.errors import OpwireError
from opwire.ops import Op
from opwire.schema.inference import infer
from opwire.schema.specs import Spec
from opwire.values.tensors import DType
from opwire_service.kernels.cpu.maps.functions import typed_function
from opwire_service.kernels.cpu.numpy_forms import FORMS
from opwire_service.kernels.elementwise_ops import attr_operands
from opwire_service.kernels.maps import decompose
from opwire_service.kernels.picking import picker
from opwire_service.kernels.scalars import formula_for
from opwire_service.planner.plan import Block, TypedOp
from opwire_service.runtime.memory import TRACKED_BYTES
from opwire_service.runtime.scheduler import UNBOUNDED
from opwire_service.runtime.small_steps import prepare_small
from opwire_service.runtime.values import ARRAY_OVERHEAD

Call: TypeAlias = tuple[Callable[..., Any], Callable[[list[Any]], Sequence[Any]], int]
"""A function, what picks its arguments from the slots, and the slot for its result."""

_UFUNC_COST, _UFUNC_ELEMENT_COST = 14_000, 20
_OTHER_COST, _OTHER_ELEMENT_COST = 40_000, 300


class Trace(NamedTuple):
    calls: list[Call]
    cost: float
    nbytes: int
    """Of all the results."""


class _Prepared(NamedTuple):
    calls: list[tuple[Callable[..., Any], tuple[int, ...]]]
    """Functions, each with the positions of its arguments among the op's inputs. -1 is the previous one's result."""
    output: Spec
    cost: float
    nbytes: int


def make_trace(block: Block, slots: list[Any]) -> Trace | None:
    """For inputs of the shapes that are in the slots. None unless all is small and valid."""
    if not all(0 < slots[slot].nbytes < TRACKED_BYTES for slot in block.inputs):
        return None
    specs = {slot: Spec(slots[slot].dtype, slots[slot].shape) for slot in block.inputs}
    calls: list[Call] = []
    seen: dict[Hashable, _Prepared] = {}
    cost, nbytes = 0.0, 0
    for typed, inputs, output in block.unfused:
        operands = [specs[slot] for slot in inputs]
        # Nodes share `input_dtypes` only if their ops, dtypes and attrs are the same.
        key: tuple[Hashable, ...] = id(typed.input_dtypes), *[spec.known_shape for spec in operands]
        if typed.op in FORMS:  # Its other inputs are static, and constants.
            operands[1:] = [Spec.of(slots[slot]) for slot in inputs[1:]]
            key = (*key, *[spec.value.tobytes() for spec in operands[1:]])
        if (prepared := seen.get(key) or _prepare(typed, operands)) is None:
            return None
        seen[key], specs[output] = prepared, prepared.output
        sources = (*inputs, output)
        calls += [(function, picker([sources[at] for at in reads]), output) for function, reads in prepared.calls]
        if not prepared.output.known_shape and typed.op not in FORMS:  # At rank 0, a ufunc returns a scalar.
            calls.append((np.asarray, picker([output]), output))
        cost, nbytes = cost + prepared.cost, nbytes + prepared.nbytes
    return Trace(calls, cost, nbytes)


def _prepare(typed: TypedOp, operands: list[Spec]) -> _Prepared | None:
    try:
        inputs = dict(zip(typed.input_dtypes, operands, strict=True))
        inference = infer(typed.op, inputs, typed.attrs, typed.output_dtypes)
    except OpwireError:  # The step raises it again, and names the node.
        return None
    (output,) = inference.outputs.values()
    nbytes = output.size * output.dtype.itemsize
    if typed.op in FORMS:
        small = prepare_small(typed, inputs, inference)
        return _Prepared([(small.function, (0,))], output, small.cost, ARRAY_OVERHEAD + nbytes) if small else None

    calls, costs = [], []

    def add_call(op: Op, *reads: int) -> int:
        call, cost = _call_and_cost(op, [operands[at].dtype for at in reads], typed.attrs, output)
        calls.append((call, reads))
        costs.append(cost)
        return -1

    decompose(add_call, typed.op, operands[-1].dtype, range(len(operands)))
    return _Prepared(calls, output, sum(costs), ARRAY_OVERHEAD + nbytes) if calls and nbytes < TRACKED_BYTES else None


def _call_and_cost(
    op: Op, dtypes: list[DType], attrs: Mapping[str, Any], output: Spec
) -> tuple[Callable[..., Any], float]:
    constants = attr_operands(op, dtypes[-1], attrs)
    formula = formula_for(op, dtypes[-1], output.dtype)
    function = typed_function(formula, (*dtypes, *(constant.dtype for constant in constants)), output.dtype)
    call = (lambda *arrays: function.on_arrays(*arrays, *constants)) if constants else function.on_arrays
    if function.may_wait:
        return call, UNBOUNDED
    if function.is_native_ufunc and not function.is_costly:
        return call, _UFUNC_COST + _UFUNC_ELEMENT_COST * output.size
    return call, _OTHER_COST + _OTHER_ELEMENT_COST * output.size
