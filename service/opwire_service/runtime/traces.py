"""A block's ops on small arrays, as a flat list of NumPy calls. At such sizes nearly all time goes to dispatch."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwire.errors import OpwireError
from opwire.ops.shapes import Reshape
from opwire.schema.inference import infer
from opwire.schema.specs import Spec
from opwire_service.kernels.cpu.maps.functions import typed_function
from opwire_service.kernels.elementwise_ops import attr_operands
from opwire_service.kernels.scalars import formula_for
from opwire_service.planner.plan import Block, TypedOp
from opwire_service.runtime.memory import TRACKED_BYTES
from opwire_service.runtime.values import ARRAY_OVERHEAD

Call: TypeAlias = tuple[Callable[..., Any], Callable[[list[Any]], Sequence[Any]], int]
"""A function, what picks its arguments from the slots, and the slot for its result."""

_UFUNC_COST, _UFUNC_ELEMENT_COST = 14_000, 20
_OTHER_COST, _OTHER_ELEMENT_COST = 40_000, 300


class Trace(NamedTuple):
    calls: list[Call]
    cost: int
    nbytes: int
    """Of all the results."""


class _Prepared(NamedTuple):
    function: Callable[..., Any]
    output: Spec
    cost: int
    nbytes: int


def make_trace(block: Block, slots: list[Any]) -> Trace | None:
    """For inputs of the shapes that are in the slots. None unless all is small, valid and needs no compiler."""
    if not all(0 < slots[slot].nbytes < TRACKED_BYTES for slot in block.inputs):
        return None
    specs = {slot: Spec(slots[slot].dtype, slots[slot].shape) for slot in block.inputs}
    calls: list[Call] = []
    seen: dict[Hashable, _Prepared] = {}
    cost = nbytes = 0
    for typed, inputs, output in block.unfused:
        operands = [specs[slot] for slot in inputs]
        # Nodes share `input_dtypes` only if their ops, dtypes and attrs are the same.
        key = id(typed.input_dtypes), *[spec.known_shape for spec in operands]
        if typed.op is Reshape:
            operands[1] = Spec.of(slots[inputs[1]])
            key, inputs = (*key, inputs[1]), inputs[:1]
        if (prepared := seen.get(key) or _prepare(typed, operands)) is None:
            return None
        seen[key], specs[output] = prepared, prepared.output
        calls.append((prepared.function, picker(inputs), output))
        if not prepared.output.known_shape:  # At rank 0, NumPy returns a scalar.
            calls.append((np.asarray, picker([output]), output))
        cost, nbytes = cost + prepared.cost, nbytes + prepared.nbytes
    return Trace(calls, cost, nbytes)


def _prepare(typed: TypedOp, operands: list[Spec]) -> _Prepared | None:
    try:
        inputs = dict(zip(typed.input_dtypes, operands, strict=True))
        (output,) = infer(typed.op, inputs, typed.attrs, typed.output_dtypes).outputs.values()
    except OpwireError:  # The step raises it again, and names the node.
        return None
    if typed.op is Reshape:
        return _Prepared(operator.methodcaller("reshape", output.shape), output, _UFUNC_COST, ARRAY_OVERHEAD)

    dtypes = [spec.dtype for spec in operands]
    constants = attr_operands(typed.op, dtypes[-1], typed.attrs)
    formula = formula_for(typed.op, dtypes[-1], output.dtype)
    function = typed_function(formula, (*dtypes, *(constant.dtype for constant in constants)), output.dtype)
    nbytes = output.size * output.dtype.itemsize
    if function.may_wait or nbytes >= TRACKED_BYTES:
        return None
    if function.is_native_ufunc and not function.is_costly:
        cost = _UFUNC_COST + _UFUNC_ELEMENT_COST * output.size
    else:
        cost = _OTHER_COST + _OTHER_ELEMENT_COST * output.size
    call = (lambda *arrays: function.on_arrays(*arrays, *constants)) if constants else function.on_arrays
    return _Prepared(call, output, cost, ARRAY_OVERHEAD + nbytes)


def picker(slots: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """Picks these items from a list, as a sequence even if there is just one."""
    if len(slots) > 1:
        return operator.itemgetter(*slots)
    return operator.itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))
