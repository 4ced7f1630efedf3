"""Where a caller may ask for work to run."""

import typing
from typing import Any

from opwire.errors import invalid, quote

Device = typing.Literal["auto", "cpu", "gpu"]
"""`auto` runs each op where its data is."""

DEVICES: tuple[Device, ...] = typing.get_args(Device)


def check_device(name: Any) -> Device:
    if name not in DEVICES:
        raise invalid("device", f"= {quote(name)} must be one of: {', '.join(DEVICES)}")
    return typing.cast(Device, name)
