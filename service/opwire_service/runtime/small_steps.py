"""Steps that are small enough for an op's NumPy form, whether they run alone or in a trace."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from opwire.schema.inference import Inference
from opwire.schema.specs import Spec, is_known
from opwire_service.kernels.cpu.numpy_forms import FORMS, Function
from opwire_service.planner.plan import TypedOp
from opwire_service.runtime.memory import TRACKED_BYTES

_CALL_COST, _ELEMENT_COST = 20_000, 100


class SmallStep(NamedTuple):
    function: Function
    """Of the step's first input."""
    cost: float


def named_values(typed: TypedOp, specs: Mapping[str, Spec], inference: Inference) -> dict[str, Any]:
    """All that a kernel or a NumPy form may take by name."""
    op, first = typed.op, next(iter(inference.outputs.values()))
    statics = {  # A static list, whose items have paths of their own, is for `infer` alone.
        name: spec.value for name, spec in specs.items() if getattr(op.operands.get(name), "static", False)
    }
    attrs = {name: typed.attrs[name] for name in op.attrs}
    return statics | {"shape": first.known_shape, "dtype": first.dtype} | attrs | inference.derived


def prepare_small(typed: TypedOp, specs: Mapping[str, Spec], inference: Inference) -> SmallStep | None:
    """None unless the op has a NumPy form, and its arrays are too small for the allocator to track."""
    if typed.op not in FORMS or typed.has_strings:
        return None
    x = next(iter(specs.values()))
    arrays = [x, *(spec for spec in inference.outputs.values() if is_known(spec.size))]
    if not all(0 < spec.size * spec.dtype.itemsize < TRACKED_BYTES for spec in arrays):
        return None
    function = FORMS[typed.op](x, **named_values(typed, specs, inference))
    return SmallStep(function, _CALL_COST + _ELEMENT_COST * x.size)
