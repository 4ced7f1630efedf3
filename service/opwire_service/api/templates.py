"""Invocations with stand-ins for a binary body's tensors.

A caller tends to send the same JSON beside other tensors, and reading it takes longer than a small op.
"""

from collections.abc import Mapping

import numpy as np

from opwire.functions.arguments import BodyTensor
from opwire.functions.requests import Invocation
from opwire.values.strings import StringTensor
from opwire.values.tensors import Array

_BYTES_PER_CHARACTER = 32
_BYTES_PER_VALUE = 512


def is_reusable(template: Invocation) -> bool:
    """Whether it may be cached. Not with arrays: a plan may overwrite them, and the cache does not count them."""
    return not any(isinstance(given, np.ndarray | StringTensor) for given in template.inputs)


def cached_bytes(template: Invocation, text_length: int) -> int:
    return _BYTES_PER_CHARACTER * text_length + _BYTES_PER_VALUE * template.function.size


def fill(template: Invocation, tensors: Mapping[str, Array]) -> Invocation:
    inputs = [tensors[given.name] if type(given) is BodyTensor else given for given in template.inputs]
    return Invocation(template.function, inputs, template.kept, template.plans)
