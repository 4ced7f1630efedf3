"""When two results count as the same."""

from typing import NamedTuple

import ml_dtypes
import numpy as np

from opwire import CSRMatrix
from opwire.values.strings import StringTensor
from opwire.values.tensors import part_dtype


class Tolerance(NamedTuple):
    """How far a float or complex result may be from the wanted one. All others must be equal."""

    reason: str
    relative: float = 0
    """In epsilons of the result's dtype."""
    absolute: float = 0
    """Likewise. For results that pass through zero."""
    floor: float = 0
    """A relative error that is allowed however small the dtype's epsilon is."""
    kinds: str = "fc"
    """With "c", real results must be exact."""
    signed_zeros: bool = False


EXACT = Tolerance("Rounded once, or exact on the picker's values. A zero may have either sign.")
IDENTICAL = Tolerance("Values are moved or picked, so the sign of a zero is settled too.", signed_zeros=True)
HALF_SUMS = Tolerance("TensorFlow rounds half floats at every step, so only the terms' size bounds the difference.")
"""A `tensorflow_tolerance`: half floats may differ by 5% of the result for the inputs' magnitudes."""


def wide(array):
    """Floats in double precision; integers stay, and wrap."""
    return array if array.dtype.kind in "biuO" else array.astype(complex if array.dtype.kind == "c" else float)


def flatten(result):
    """An op's outputs as one list, in which those that are lists are spread out."""
    if isinstance(result, tuple | list):
        return [value for output in result for value in flatten(output)]
    if isinstance(result, StringTensor):
        return [result.to_objects()]
    return [result if isinstance(result, CSRMatrix) else np.asarray(result, object if type(result) is bytes else None)]


def assert_same(got, wanted, tolerance=EXACT):
    """Compares dtypes, shapes, order and values."""
    for mine, theirs in zip(flatten(got), flatten(wanted), strict=True):
        if isinstance(theirs, CSRMatrix):
            assert_same(list(mine.parts().values()), list(theirs.parts().values()), tolerance)
            continue
        assert (mine.dtype, mine.shape) == (theirs.dtype, theirs.shape), (
            f"got {mine.dtype}{list(mine.shape)}, wanted {theirs.dtype}{list(theirs.shape)}"
        )
        if mine.dtype.kind in "biuO":
            np.testing.assert_array_equal(mine, theirs)
        else:
            _assert_close(wide(mine), wide(theirs), ml_dtypes.finfo(part_dtype(mine.dtype)), tolerance)


def _assert_close(mine, theirs, limits, tolerance):
    if mine.dtype.kind in tolerance.kinds and (tolerance.relative or tolerance.absolute):
        relative = max(tolerance.relative * float(limits.eps), tolerance.floor)
        absolute = max(tolerance.absolute * float(limits.eps), float(limits.smallest_subnormal))
        np.testing.assert_allclose(mine, theirs, relative, absolute)
        return
    mine, theirs = (array.reshape(-1).view(float) for array in (mine, theirs))
    np.testing.assert_array_equal(mine, theirs)
    if tolerance.signed_zeros:
        np.testing.assert_array_equal(np.signbit(mine[mine == 0]), np.signbit(theirs[theirs == 0]))
