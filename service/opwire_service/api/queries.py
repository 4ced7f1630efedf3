"""The query parameters of /v1."""

import urllib.parse
from typing import Any

from opwire.devices import DEVICES
from opwire.errors import InvalidArgumentError, invalid, quote, suggest

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_CHOICES: dict[str, dict[str, Any]] = {"device": {name: name for name in DEVICES}, "keep": _FLAGS, "flat": _FLAGS}
_DEFAULTS = {"device": "auto", "keep": False, "flat": False, "signature": ""}


def read_query(query: bytes, known: tuple[str, ...]) -> dict[str, Any]:
    options = dict(_DEFAULTS)
    for key, text in urllib.parse.parse_qsl(query.decode("latin-1"), keep_blank_values=True):
        if key not in known:
            advice = f"this route takes: {', '.join(known) or 'none'}" if key in _DEFAULTS else suggest(key, known)
            raise InvalidArgumentError(f"{quote(key)} is not a query parameter here; {advice}")
        if key not in _CHOICES:
            options[key] = text
            continue
        if text.lower() not in _CHOICES[key]:
            raise invalid(key, f"= {quote(text)} must be one of: {', '.join(_CHOICES[key])}")
        options[key] = _CHOICES[key][text.lower()]
    return options
