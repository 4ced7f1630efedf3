"""Convolutions and pools, on images of the shape [batch, height, width, channels]."""

import math
from typing import Annotated, Literal, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.parameters import Dense, Floats, Reals
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import differ, require_rank
from opwire.schema.specs import Spec, is_known
from opwire.schema.windows import Sweep, Window, read_spatial, read_window
from opwire.values.tensors import FLOATS, INT32

Convolvable: TypeAlias = Annotated[Spec, Dense((INT32, *FLOATS))]
Padding: TypeAlias = Literal["SAME", "VALID", "EXPLICIT"]
Sizes: TypeAlias = tuple[int, ...]

_IMAGE = [[[[1.0], [2.0], [3.0]], [[4.0], [5.0], [6.0]]]]
_EVERY_PIXEL = {"strides": [1, 1, 1, 1], "padding": "VALID"}
_TOO_LARGE = (
    "A window a little larger than the padded image gives an empty result. TensorFlow may refuse it, or return "
    "memory that it never wrote."
)
_NO_IMAGES = "An empty batch gives a result of the usual shape. TensorFlow may return the input's."


def _require_image(image: Spec, path: str, data_format: str) -> None:
    if data_format != "NHWC":
        raise invalid("data_format", f'= "{data_format}" is not implemented; transpose the images to "NHWC"')
    require_rank(image.shape, path, 4, 4)


def _require_filter(filter: Spec) -> None:
    require_rank(filter.shape, "filter", 4, 4)
    if is_known(filter.size) and not filter.size:
        raise invalid("filter", f"must not be empty, but has the shape {list(filter.shape)}")


@op(
    {"output": Convolvable},
    example=(
        {"input": _IMAGE, "filter": [[[[1.0]], [[10.0]]]], **_EVERY_PIXEL},
        {"output": [[[[21], [32]], [[54], [65]]]]},
    ),
    differences=(_TOO_LARGE, _NO_IMAGES),
)
def Conv2D(
    input: Convolvable,
    filter: Convolvable,
    strides: Sizes,
    padding: Padding,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: Sizes = (),
    data_format: Literal["NHWC", "NCHW"] = "NHWC",
    dilations: Sizes = (1, 1, 1, 1),
) -> Result:
    """Slides a filter of the shape [height, width, in, out] over the images, and adds up the products at each place.

    `strides` and `dilations` are `[1, height, width, 1]`. "VALID" adds no padding; "SAME" adds zeros, the odd one at
    the end, so that the result has `ceil(size / stride)` pixels each way; "EXPLICIT" adds `explicit_paddings`, which is
    `[0, 0, top, bottom, left, right, 0, 0]`. If the images have a multiple of `in` channels, each group of `in` gives
    its own share of the `out` channels. Half floats accumulate in float32. Only "NHWC" is implemented, and
    `use_cudnn_on_gpu` changes nothing.
    """
    _require_image(input, "input", data_format)
    _require_filter(filter)
    channels, (depth, filters) = input.shape[3], filter.shape[2:]
    if is_known(channels, depth):
        if not channels or channels % depth:
            raise invalid("input", f"has {channels} channels, but needs the filter's {depth}, or a multiple of that")
        if is_known(filters) and filters % (groups := channels // depth):
            raise invalid("filter", f"has {filters} output channels, which {groups} groups cannot share evenly")
    window = read_window(input.shape, filter.shape[:2], "filter", strides, padding, explicit_paddings, dilations)
    return result(window.output_shape(input.shape[0], filters), window=window)


@op(
    {"output": Floats},
    example=(
        {"input": [[[[1.0, 2.0], [3.0, 4.0]]]], "filter": [[[[1.0], [1.0]], [[10.0], [-1.0]]]], **_EVERY_PIXEL},
        {"output": [[[[31, -2]]]]},
    ),
    differences=(_TOO_LARGE, _NO_IMAGES, "Dilations and unequal strides work in every dtype."),
)
def DepthwiseConv2dNative(
    input: Floats,
    filter: Floats,
    strides: Sizes,
    padding: Padding,
    explicit_paddings: Sizes = (),
    data_format: Literal["NHWC", "NCHW"] = "NHWC",
    dilations: Sizes = (1, 1, 1, 1),
) -> Result:
    """Convolves each channel on its own, with a filter of the shape [height, width, channels, multiplier].

    Channel `c` gives the result's channels from `c * multiplier` on. The attrs are those of Conv2D.
    """
    _require_image(input, "input", data_format)
    _require_filter(filter)
    channels, multiplier = filter.shape[2:]
    if differ((input.shape[3],), (channels,)):
        raise invalid("filter", f"is for {channels} channels, but the input has {input.shape[3]}")
    window = read_window(input.shape, filter.shape[:2], "filter", strides, padding, explicit_paddings, dilations)
    return result(window.output_shape(input.shape[0], channels * multiplier), window=window)


@op(
    {"output": Reals},
    example=({"input": _IMAGE, "ksize": [1, 2, 2, 1], **_EVERY_PIXEL}, {"output": [[[[5], [6]]]]}),
    differences=(_TOO_LARGE,),
)
def MaxPool(
    input: Reals,
    ksize: Sizes,
    strides: Sizes,
    padding: Padding,
    explicit_paddings: Sizes = (),
    data_format: Literal["NHWC", "NCHW", "NCHW_VECT_C"] = "NHWC",
) -> Result:
    """The largest element of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

    NaN is skipped, and the result is never below the lowest finite number. Padding never wins, and must be narrower
    than the window. The other attrs are those of Conv2D. With `ksize` and `strides` both `[1, 1, 1, n]`, it takes the
    largest of every `n` channels instead.
    """
    _require_image(input, "input", data_format)
    if ksize[:3] == (1, 1, 1) and len(ksize) == 4 and ksize[3] > 1:
        return _pool_channels(input, ksize, strides, explicit_paddings)
    window = read_window(input.shape, read_spatial(ksize, "ksize"), "ksize", strides, padding, explicit_paddings)
    for position, size in enumerate(explicit_paddings):
        if size >= (taps := ksize[position // 2]):
            raise invalid(f"explicit_paddings[{position}]", f"= {size} must be less than the window's size, {taps}")
    if explicit_paddings and any(is_known(size) and not size for size in input.shape[1:3]):
        raise invalid("input", f"has the shape {list(input.shape)}, so its windows would hold nothing but padding")
    return result(window.output_shape(input.shape[0], input.shape[3]), window=window, images=input.shape)


def _pool_channels(input: Spec, ksize: Sizes, strides: Sizes, explicit_paddings: Sizes) -> Result:
    """Each group of channels is seen as an image of one row, which the window covers."""
    channels, taps = input.shape[3], ksize[3]
    if strides != ksize:
        raise invalid("strides", f"= {quote(list(strides))} must equal ksize, {list(ksize)}, to pool over channels")
    if any(explicit_paddings):
        raise invalid("explicit_paddings", "cannot pad a pool over channels")
    if is_known(channels) and channels % taps:
        raise invalid("ksize[3]", f"= {taps} must divide the input's {channels} channels")
    shape = (*input.shape[:3], channels // taps)
    return result(shape, window=Window(Sweep(1, 1), Sweep(1, taps)), images=(math.prod(shape), 1, taps, 1))


@op(
    {"output": Floats},
    example=({"value": _IMAGE, "ksize": [1, 2, 2, 1], **_EVERY_PIXEL}, {"output": [[[[3], [4]]]]}),
    differences=(_TOO_LARGE,),
)
def AvgPool(
    value: Floats,
    ksize: Sizes,
    strides: Sizes,
    padding: Literal["SAME", "VALID"],
    data_format: Literal["NHWC", "NCHW"] = "NHWC",
) -> Result:
    """The mean of each channel in each window, whose size is `ksize`: `[1, height, width, 1]`.

    Padding does not count towards the mean. The other attrs are those of Conv2D.
    """
    _require_image(value, "value", data_format)
    window = read_window(value.shape, read_spatial(ksize, "ksize"), "ksize", strides, padding)
    return result(window.output_shape(value.shape[0], value.shape[3]), window=window)
