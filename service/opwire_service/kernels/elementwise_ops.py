"""How an element-wise op is defined, once for all devices. Ours are in `scalars`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias, TypeVar

import numpy as np

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import BOOL, INTEGERS, Array, DType
from opwire_service.kernels.compiler import inline
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel

Scalar: TypeAlias = Callable[..., Any]
"""Computes one element from up to three operands: a top-level function, which numba compiles for either device.

Half floats arrive as float32, and the result is rounded. Integers may be widened, and wrap when they are stored.
"""

NumPyForm: TypeAlias = Callable[..., Any]
"""A ufunc, or a function of arrays that broadcasts as one does and returns a new array."""

Check: TypeAlias = Callable[[Device, Tensor], None]
"""Raises if the op is not defined for some element of its last operand."""

AnyScalar = TypeVar("AnyScalar", bound=Scalar)

MAX_OPERANDS = 3
SAME: Final = "same"
"""Says that an op's scalar function and NumPy form are right for complex numbers too."""


@dataclass(frozen=True)
class Formula:
    """The ways to compute an op. The CPU picks either, so they must give the same bits, NaN payloads aside."""

    scalar: Scalar
    numpy: NumPyForm | None = None
    """Without one, the first call for each dtype waits for the compiler."""
    numpy_only: bool = False
    """Set where the two round differently. The CPU then leaves `scalar` to the GPU."""
    only_moves: bool = False
    """Set if it picks among operands without looking at them, so that half floats need no converting."""

    def __post_init__(self) -> None:
        if "<" in self.scalar.__qualname__:  # Compiled code is cached under the function's name.
            raise TypeError(f"the scalar function {self.scalar.__qualname__} must be defined at the top of a module")
        if self.scalar.__code__.co_argcount > MAX_OPERANDS:
            raise TypeError(f"the scalar function {self.scalar.__name__} takes more than {MAX_OPERANDS} operands")
        inline(self.scalar)


@dataclass(frozen=True)
class Definition:
    on_reals: Formula
    on_integers: Formula
    on_complex: Formula | None
    attrs: tuple[str, ...]
    is_predicate: bool
    check_integers: Check | None

    def formula(self, dtype: DType) -> Formula | None:
        """For a last operand of this dtype."""
        return self.on_complex if dtype.kind == "c" else self.on_integers if dtype in INTEGERS else self.on_reals

    def check(self, dtype: DType) -> Check | None:
        """What must pass first, if the op can fail on a last operand of this dtype."""
        return self.check_integers if dtype in INTEGERS else None


DEFINITIONS: dict[Op, Definition] = {}


def elementwise(
    op: Op,
    numpy: NumPyForm | None = None,
    *,
    on_complex: Formula | Literal["same"] | None = None,
    on_integers: Formula | None = None,
    check_integers: Check | None = None,
    attrs: Sequence[str] = (),
    is_predicate: bool = False,
    only_moves: bool = False,
) -> Callable[[AnyScalar], AnyScalar]:
    """Makes the decorated scalar function the op's kernel on every device.

    Without `on_complex`, the op has no kernel for complex numbers. `attrs` names numeric attrs that the function
    takes after the inputs. They and the result have the last input's dtype, but for a predicate's, which is bool.
    """

    def define(scalar: AnyScalar) -> AnyScalar:
        on_reals = Formula(scalar, numpy, only_moves=only_moves)
        for_complex = on_reals if isinstance(on_complex, str) else on_complex
        DEFINITIONS[op] = Definition(
            on_reals, on_integers or on_reals, for_complex, tuple(attrs), is_predicate, check_integers
        )
        kernel(op, instant=numpy is not None)(_kernel(op))
        return scalar

    return define


def slow(ufunc: np.ufunc) -> NumPyForm:
    """For a ufunc that is slower than the compiled loop. The CPU would use a bare one on large arrays too."""
    return functools.partial(ufunc)


def _kernel(op: Op) -> Callable[..., Any]:
    def run(device: Device, *inputs: Tensor, **offered: Any) -> Tensor:
        definition = DEFINITIONS[op]
        if (check := definition.check(inputs[-1].dtype)) and all(x.size for x in inputs):
            check(device, inputs[-1])
        return device.map(op, *inputs, attrs={name: offered[name] for name in definition.attrs})

    return run


def attr_operands(op: Op, last_input: DType, attrs: Mapping[str, Any]) -> list[Array]:
    """The constants that the scalar function takes after the op's inputs. TensorFlow's attrs are float32."""
    names = () if op is ops.Cast else DEFINITIONS[op].attrs
    return [np.array(attrs[name], np.float32).astype(last_input) for name in names]


def result_dtype(op: Op, last_input: DType, attrs: Mapping[str, Any]) -> DType:
    if op is ops.Cast:
        target: DType = attrs["DstT"]
        return target
    return BOOL if op in DEFINITIONS and DEFINITIONS[op].is_predicate else last_input
