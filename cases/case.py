"""The record that each op has, and the way to find it."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cases.comparison import EXACT, Tolerance, assert_same, flatten
from cases.targets import Target
from opwire.ops import CATALOGUE

EXEMPTIONS = {
    "large": "inputs large enough for threads",
    "wrong_dtype": "a dtype that the op does not take is refused",
    "other_shapes": "a reshaped input, or a changed integer, gives the reference's result or an error",
    "tensorflow": "every comparison with TensorFlow's CPU kernel",
    "tensorflow_order": "the inputs are declared in TensorFlow's order",
    "tensorflow_refuses": "TensorFlow refuses each reshaped input that we refuse",
    "tensorflow_accepts": "TensorFlow accepts each reshaped input that we accept",
}
"""The generic checks that an op can be excused from."""

_CASES = {}


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Callable
    """`(pick, op)` gives valid arguments by their wire names: arrays, lists of arrays, and attrs as JSON has them."""
    reference: Callable
    """Takes those as keywords. Returns an array, a list for an output that is a list, or a tuple of outputs."""
    workloads: Callable
    """`(given)`, a `Samples`, gives the `Workload`s to time."""
    targets: Sequence[Target]
    tolerance: Tolerance = EXACT
    indices: Sequence[str] = ()
    """The dense inputs that are followed as indices. Those of sparse tensors and CSR matrices need no mention."""
    bad_indices: Sequence[str] = ("-1", "lowest", "highest")
    """Which of these values must be refused there; the last two are the limits of the input's dtype."""
    for_tensorflow: Callable = lambda pick, arguments: arguments
    """Narrows valid arguments to ones on which TensorFlow is right, by changing them or by Hypothesis's `assume`."""
    tensorflow_tolerance: Tolerance | None = None
    """For where TensorFlow is further from the reference than we are."""
    exempt: Mapping[str, str] = field(default_factory=dict)
    """Keys of EXEMPTIONS, each with its reason."""

    @property
    def op(self):
        return CATALOGUE[self.name]

    def arguments(self, pick):
        return self.inputs(pick, self.op)

    def expected(self, arguments):
        """The outputs in order, with lists flattened."""
        with np.errstate(all="ignore"):
            return list(map(_with_empty_strings, flatten(self.reference(**arguments))))

    def check(self, result, arguments):
        assert_same(result, self.expected(arguments), self.tolerance)


def _with_empty_strings(value):
    """Where NumPy makes zeros among objects, an op makes empty strings."""
    return np.where(value == 0, np.array(b"", object), value) if value.dtype == object else value


def case(name, *fields, **more):
    """Records an op's `Case`."""
    record = Case(name, *fields, **more)
    assert name not in _CASES, f"{name} has two cases"
    assert record.exempt.keys() <= EXEMPTIONS.keys(), f"{name} is exempt from a check that does not exist"
    assert set(record.indices) <= record.op.inputs.keys(), f"{name} follows an input that it does not have"
    _CASES[name] = record


def case_of(name):
    family = CATALOGUE[name].family
    importlib.import_module(f"cases.{family}")
    if name not in _CASES:
        raise LookupError(f"cases/{family}.py has no case for {name}")
    return _CASES[name]
