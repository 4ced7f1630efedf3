"""Where the window of a convolution or a pool lies on an image, for each pixel of the result."""

from typing import NamedTuple

from opwire.errors import invalid, quote
from opwire.schema.specs import is_known
from opwire.values.tensors import Shape

_LIMIT = 2**31
_ONES = (1, 1, 1, 1)


class Sweep(NamedTuple):
    """A window's way along one axis. At step `i`, its tap `j` is on `i * stride - before + j * dilation`."""

    steps: int
    taps: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    """The padding before the image."""

    def span(self, steps: int) -> int:
        """How much of the padded axis so many steps cover."""
        return (steps - 1) * self.stride + (self.taps - 1) * self.dilation + 1


class Window(NamedTuple):
    rows: Sweep
    columns: Sweep

    def output_shape(self, batch: int, channels: int) -> Shape:
        return batch, self.rows.steps, self.columns.steps, channels


def read_window(
    image: Shape,
    taps: Shape,
    path: str,
    strides: tuple[int, ...],
    padding: str,
    explicit_paddings: tuple[int, ...] = (),
    dilations: tuple[int, ...] = _ONES,
) -> Window:
    """For images of the shape [batch, height, width, channels]. `path` names what sets the `taps` of both axes."""
    pads = _read_paddings(padding, explicit_paddings)
    axes = zip(image[1:3], taps, read_spatial(strides, "strides"), read_spatial(dilations, "dilations"), strict=True)
    sweeps = []
    for name, (length, count, stride, dilation), (before, after) in zip(("rows", "columns"), axes, pads, strict=True):
        reach = (count - 1) * dilation + 1
        if padding == "SAME":
            steps = -(-length // stride)
            missing = (steps - 1) * stride + reach - length
            before = missing if not is_known(missing) else max(missing, 0) // 2
        else:
            padded = before + length + after
            # As in TensorFlow, a window that is only a little too large gives an empty result.
            if is_known(padded, reach) and reach - padded >= 2 * stride:
                raise invalid(path, f"spans {reach} {name}, but the image has {padded}, padding included")
            steps = (padded - reach) // stride + 1
        sweeps.append(Sweep(max(steps, 0) if is_known(steps) else steps, count, stride, dilation, before))
    return Window(*sweeps)


def read_spatial(sizes: tuple[int, ...], path: str) -> tuple[int, ...]:
    """The entries for the height and the width, of an attr that has one for each axis."""
    if len(sizes) != 4 or sizes[0] != 1 or sizes[3] != 1:
        raise invalid(path, f"= {quote(list(sizes))} must have the form [1, height, width, 1]")
    _require_range(sizes, path, 1)
    return sizes[1:3]


def _read_paddings(padding: str, sizes: tuple[int, ...]) -> list[tuple[int, ...]]:
    path = "explicit_paddings"
    if padding != "EXPLICIT":
        if sizes:
            raise invalid(path, f'must be empty unless padding is "EXPLICIT", but that is "{padding}"')
        return [(0, 0), (0, 0)]
    if len(sizes) != 8 or any(sizes[:2] + sizes[6:]):
        raise invalid(path, f"= {quote(list(sizes))} must have the form [0, 0, top, bottom, left, right, 0, 0]")
    _require_range(sizes, path, 0)
    return [sizes[2:4], sizes[4:6]]


def _require_range(sizes: tuple[int, ...], path: str, least: int) -> None:
    for position, size in enumerate(sizes):
        if not least <= size < _LIMIT:
            raise invalid(f"{path}[{position}]", f"= {size} is not in [{least}, {_LIMIT})")
