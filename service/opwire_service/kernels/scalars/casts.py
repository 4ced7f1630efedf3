"""Cast has no entry, since its formula depends on both dtypes. Storing the scalar function's result converts it."""

import functools
from typing import Any

from opwire.values.tensors import BOOL, FLOAT32, HALVES, DType
from opwire_service.kernels.elementwise_ops import Formula


def identity(x: Any) -> Any:
    return x


def real_part(x: Any) -> Any:
    return x.real


def real_part_is_not_zero(x: Any) -> Any:
    return x.real != 0


@functools.cache
def cast_formula(source: DType, target: DType) -> Formula:
    step = FLOAT32 if target in HALVES else target  # Compiled code reaches a half float by way of float32.
    if source.kind == "c" and target.kind != "c":
        return Formula(real_part_is_not_zero if target == BOOL else real_part, lambda x: x.real.astype(step))
    return Formula(identity, lambda x: x.astype(step))
