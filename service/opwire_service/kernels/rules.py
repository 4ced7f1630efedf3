"""What happens to one element. Each rule is plain Python that numba compiles for either device.

Half floats arrive as float32. Integers may be widened on the way, and wrap when they are stored.
"""

from typing import Any


def clip(t: Any, low: Any, high: Any) -> Any:
    # Not min() and max(), which would lose a NaN in `t` and pass on one in a bound.
    capped = high if high < t else t
    return low if capped < low else capped


def logical_not(x: Any) -> Any:
    return not x


def minimum(x: Any, y: Any) -> Any:
    return x if (x < y) | (x != x) else y
