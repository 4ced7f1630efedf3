from functools import partial

import ml_dtypes
import numpy as np
from hypothesis import assume

from cases.case import case
from cases.comparison import HALF_SUMS, Tolerance, wide
from cases.samples import Workload, normal
from cases.targets import WINDOWS
from opwire.values.tensors import INTEGERS

EMPTY_RESULTS = {"tensorflow_accepts": "TensorFlow mishandles a window that is larger than the image."}


def window_attrs(pick, taps, paddings=("SAME", "VALID", "EXPLICIT"), dilations=(1, 1)):
    """An image's batch, height and width, and attrs with which these taps fit it."""
    padding, reaches = pick.choice(paddings), [(n - 1) * step + 1 for n, step in zip(taps, dilations, strict=True)]
    attrs = {"strides": [1, pick.choice([1, 2, 3]), pick.choice([1, 2, 3]), 1], "padding": padding}
    if padding == "EXPLICIT":
        attrs["explicit_paddings"] = [0, 0, *(pick.integer(0, n - 1) for n in taps for _ in "ab"), 0, 0]
    side = round(pick.size**0.3)
    sizes = [(1 if padding == "SAME" else reach) + side + pick.integer(0, 5) for reach in reaches]
    return (3 if pick.size else pick.choice([1, 2, 0]), *sizes), attrs


def windows(images, taps, strides, padding, explicit_paddings=(), dilations=(1, 1, 1, 1), fill=0):
    """For each tap, what it reads for each pixel of the result: [rows, columns, batch, height, width, channels]."""
    pads, starts = [], []
    for axis in (1, 2):
        length, stride, reach = images.shape[axis], strides[axis], (taps[axis - 1] - 1) * dilations[axis] + 1
        missing = max((-(-length // stride) - 1) * stride + reach - length, 0) if padding == "SAME" else 0
        pads.append(explicit_paddings[2 * axis : 2 * axis + 2] or (missing // 2, missing - missing // 2))
        starts.append(np.arange(0, length + sum(pads[-1]) - reach + 1, stride))
    padded = np.pad(images, [(0, 0), *pads, (0, 0)], constant_values=fill)
    rows = [padded[:, starts[0] + i * dilations[1]] for i in range(taps[0])]
    return np.array([[row[:, :, starts[1] + j * dilations[2]] for j in range(taps[1])] for row in rows])


def convolution_inputs(pick, op):
    dtype, taps = pick.dtype(op, "input"), (pick.choice([3, 1, 2]), pick.choice([3, 1, 2]))
    dilations = pick.choice([(1, 1), (1, 1), (2, 3)])
    shape, attrs = window_attrs(pick, taps, dilations=dilations)
    depth, filters, groups = pick.choice([3, 1, 21, 70]), pick.choice([2, 1, 17, 50]), pick.choice([1, 1, 2])
    if op.name == "DepthwiseConv2dNative":
        filters, groups = pick.choice([1, 1, 3]), 1
    return attrs | {
        "input": pick.values((*shape, groups * depth), dtype, special=dtype in INTEGERS),
        "filter": pick.values((*taps, depth, groups * filters), dtype, special=dtype in INTEGERS),
        "dilations": [1, *dilations, 1],
    }


def conv_2d(input, filter, **attrs):
    groups = input.shape[3] // filter.shape[2]
    parts = zip(np.split(wide(input), groups, 3), np.split(wide(filter), groups, 3), strict=True)
    sums = [np.tensordot(windows(x, filter.shape, **attrs), weights, [(0, 1, 5), (0, 1, 2)]) for x, weights in parts]
    return np.concatenate(sums, 3).astype(input.dtype)


def depthwise_conv_2d(input, filter, **attrs):
    sums = np.einsum("ijnyxc,ijcm->nyxcm", windows(wide(input), filter.shape, **attrs), wide(filter))
    return sums.reshape(*sums.shape[:3], filter[0, 0].size).astype(input.dtype)


def image(given, batch, side, channels):
    """Of this shape among the large samples, and a few pixels otherwise."""
    return normal(batch, side, side, channels) if given.side > 256 else normal(1, 7, 7, channels)


def convolution_workloads(layers, given):
    for note, (shape, filter_shape, stride) in layers.items():
        arguments = {"input": image(given, *shape), "filter": normal(*filter_shape)}
        yield Workload(arguments | {"strides": [1, stride, stride, 1], "padding": "SAME"}, None, note)


CONVOLUTIONS = {
    "digits": ((256, 28, 1), (3, 3, 1, 16), 1),
    "ResNet's first": ((1, 224, 3), (7, 7, 3, 64), 2),
    "ResNet's 3x3": ((1, 56, 64), (3, 3, 64, 64), 1),
    "ResNet's last 3x3": ((1, 7, 512), (3, 3, 512, 512), 1),
    "ResNet's 1x1": ((1, 14, 1024), (1, 1, 1024, 256), 1),
    "MobileNet's 1x1": ((1, 56, 24), (1, 1, 24, 144), 1),
}
DEPTHWISE_CONVOLUTIONS = {
    "MobileNet's first": ((1, 112, 32), (3, 3, 32, 1), 1),
    "MobileNet's strided": ((1, 56, 144), (3, 3, 144, 1), 2),
    "MobileNet's last": ((1, 7, 960), (3, 3, 960, 1), 1),
}


def one_group_unless_float32(pick, arguments):
    input = arguments["input"]
    assume(input.size)
    assume(input.dtype == "float32" or input.shape[3] == arguments["filter"].shape[2])
    return arguments


def plain_steps(pick, arguments):
    """Most of TensorFlow's depthwise kernels take only equal strides, and no dilation."""
    assume(arguments["input"].size)
    return arguments | {"strides": [1, *arguments["strides"][1:2] * 2, 1], "dilations": [1, 1, 1, 1]}


for name, reference, layers, for_tensorflow in [
    ("Conv2D", conv_2d, CONVOLUTIONS, one_group_unless_float32),
    ("DepthwiseConv2dNative", depthwise_conv_2d, DEPTHWISE_CONVOLUTIONS, plain_steps),
]:
    case(
        name,
        convolution_inputs,
        reference,
        partial(convolution_workloads, layers),
        [WINDOWS],
        for_tensorflow=for_tensorflow,
        tensorflow_tolerance=HALF_SUMS,
        exempt=EMPTY_RESULTS,
    )


def pool_inputs(pick, op):
    (name,), is_max = op.inputs, op.name == "MaxPool"
    taps, channels = (pick.choice([3, 1, 2]), pick.choice([2, 1, 4])), pick.choice([3, 1, 21, 90])
    shape, attrs = window_attrs(pick, taps, ("SAME", "VALID", "EXPLICIT") if is_max else ("SAME", "VALID"))
    attrs["ksize"] = [1, *taps, 1]
    if is_max and channels > 1 and pick.integer(0, 4) == 4:
        attrs = {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3], "padding": "VALID"}
    return attrs | {name: pick.values((*shape, channels), pick.dtype(op, name), special=is_max)}


def max_pool(input, ksize, **attrs):
    lowest = np.iinfo(input.dtype).min if input.dtype in INTEGERS else float(ml_dtypes.finfo(input.dtype).min)
    x = np.fmax(wide(input), lowest)
    if ksize[3] > 1:
        return x.reshape(*x.shape[:3], x.shape[3] // ksize[3], ksize[3]).max(4).astype(input.dtype)
    return windows(x, ksize[1:], **attrs, fill=lowest).max((0, 1)).astype(input.dtype)


def avg_pool(value, ksize, **attrs):
    sums, counts = (windows(x, ksize[1:], **attrs).sum((0, 1)) for x in (wide(value), np.ones(value.shape)))
    return (sums / counts).astype(value.dtype)


def pool_workloads(name, given):
    for note, shape, size, stride, padding in [
        ("digits", (256, 26, 16), 2, 2, "VALID"),
        ("ResNet's first", (1, 112, 64), 3, 2, "SAME"),
        ("ResNet's last", (1, 7, 2048), 7, 1, "VALID"),
    ]:
        attrs = {"ksize": [1, size, size, 1], "strides": [1, stride, stride, 1], "padding": padding}
        yield Workload({name: image(given, *shape), **attrs}, None, note)


def finite(pick, arguments):
    """TensorFlow's kernels disagree among themselves about the rest."""
    input = arguments["input"]
    return arguments | {"input": np.where(np.isfinite(input), input, input.dtype.type(1))}


case(
    "MaxPool",
    pool_inputs,
    max_pool,
    partial(pool_workloads, "input"),
    [WINDOWS],
    for_tensorflow=finite,
    exempt=EMPTY_RESULTS,
)
case(
    "AvgPool",
    pool_inputs,
    avg_pool,
    partial(pool_workloads, "value"),
    [WINDOWS],
    tensorflow_tolerance=Tolerance("TensorFlow may multiply by the count's reciprocal.", relative=2, absolute=4),
    exempt=EMPTY_RESULTS,
)
