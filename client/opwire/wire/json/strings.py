"""Strings as JSON has them: text where they are UTF-8, and otherwise `{"b64": ...}`."""

import base64
from typing import Any

import numpy as np

from opwire.values.strings import StringTensor


class Base64Tensor(StringTensor):
    """Strings that are all written as base64, even those that are UTF-8."""

    __slots__ = ()


def nested_strings(strings: StringTensor) -> Any:
    """Lists in the tensor's shape, ready for an encoder."""
    elements = map(_to_base64 if type(strings) is Base64Tensor else _to_text, strings.items())
    return np.fromiter(elements, object, strings.size).reshape(strings.shape).tolist()


def _to_base64(item: bytes) -> dict[str, str]:
    return {"b64": base64.b64encode(item).decode()}


def _to_text(item: bytes) -> str | dict[str, str]:
    try:
        return item.decode()
    except UnicodeDecodeError:
        return _to_base64(item)
