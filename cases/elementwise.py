import ml_dtypes
import numpy as np
from hypothesis import assume

from cases.case import case
from cases.comparison import IDENTICAL, Tolerance, wide
from cases.samples import Workload
from cases.targets import DENSE, TENSORFLOW, VECTORISED, Target
from opwire.values.tensors import ALL, BFLOAT16, HALVES, INTEGERS, NAMES

COMPLEX_DIVISION = Tolerance("Complex division rounds several times.", relative=4, floor=1e-11, kinds="c")
ROUNDED = Tolerance("A polynomial, or several steps that each round.", relative=8)
NORMAL_RANGE = Tolerance("TensorFlow's approximations bound the absolute error.", relative=16, absolute=4)
CORE = Target("ClipByValue and LogicalNot, in place as served and into another buffer", each=1, peers=(TENSORFLOW,))


def unary_inputs(pick, op):
    """Complex numbers are finite, since libraries disagree on their infinities."""
    (name,) = op.inputs
    dtype = pick.dtype(op, name)
    return {name: pick.values(pick.shape(), dtype, special=dtype.kind != "c")}


def binary_inputs(pick, op):
    first, second = op.inputs
    shape, dtype = pick.shape(), pick.dtype(op, first)
    shapes = [shape, pick.broadcastable(shape)][:: pick.choice([1, -1])]
    x, y = (pick.values(each, dtype, special=dtype.kind != "c") for each in shapes)
    return {first: x, second: y}


def unary_workloads(function, sample=lambda given: given.x):
    def workloads(given):
        x = sample(given)
        yield Workload({"x": x}, lambda: function(x))

    return workloads


def binary_workloads(function, sample=lambda array: array):
    def workloads(given):
        x, y = sample(given.x), sample(given.y)
        yield Workload({"x": x, "y": y}, lambda: function(x, y))

    return workloads


def unary(name, function, **fields):
    """An op of `x` for which one NumPy function is both the reference and the peer."""
    defaults = {"inputs": unary_inputs, "workloads": unary_workloads(function), "targets": [DENSE]}
    case(name, **defaults | {"reference": lambda x: function(x)} | fields)


def binary(name, function, **fields):
    """Likewise, of `x` and `y`."""
    defaults = {"inputs": binary_inputs, "workloads": binary_workloads(function), "targets": [DENSE]}
    case(name, **defaults | {"reference": lambda x, y: function(x, y)} | fields)


def clip_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "t")
    return {name: pick.values(shape if name == "t" or pick.flag() else (), dtype) for name in op.inputs}


def clip_by_value(t, clip_value_min, clip_value_max):
    if t.dtype.kind == "c":
        parts = [clip_by_value(part(t), part(clip_value_min), part(clip_value_max)) for part in (np.real, np.imag)]
        return np.stack(parts, -1).view(t.dtype).reshape(t.shape)
    capped = np.where(clip_value_max < t, clip_value_max, t)
    return np.where(capped < clip_value_min, clip_value_min, capped)


def clip_workloads(given):
    x, y, low, high = given.x, given.y, np.float32(-1), np.float32(1)
    arguments = {"t": x, "clip_value_min": low, "clip_value_max": high}
    yield Workload(arguments, lambda: np.clip(x, low, high))
    yield Workload(arguments, None, "in place", in_place=True)
    yield Workload(arguments | {"clip_value_min": y}, lambda: np.clip(x, y, high), "tensor bounds")


case(
    "ClipByValue",
    clip_inputs,
    clip_by_value,
    clip_workloads,
    [DENSE, CORE],
    IDENTICAL,
    exempt={"tensorflow_refuses": "TensorFlow lets a bound of one element be a scalar."},
)


def not_workloads(given):
    mask = np.tile(given.x > 0, 4)
    yield Workload({"x": mask}, lambda: ~mask)
    yield Workload({"x": mask}, None, "in place", in_place=True)


unary("LogicalNot", np.logical_not, workloads=not_workloads, targets=[DENSE, CORE])
binary("LogicalAnd", np.logical_and, workloads=binary_workloads(np.logical_and, lambda array: array > 0))
binary("LogicalOr", np.logical_or, workloads=binary_workloads(np.logical_or, lambda array: array > 0))
binary("Equal", np.equal)
binary("NotEqual", np.not_equal)
binary("Less", np.less)
binary("LessEqual", np.less_equal)
binary("Greater", np.greater)
binary("GreaterEqual", np.greater_equal)
binary("Minimum", np.minimum)
binary("Maximum", np.maximum)
binary("AddV2", np.add, tolerance=IDENTICAL)
binary(
    "Add",
    np.add,
    tolerance=IDENTICAL,
    for_tensorflow=lambda pick, arguments: assume(arguments["x"].dtype not in INTEGERS[5:]) and arguments,
)
binary("Sub", np.subtract)


def mul_workloads(given):
    x, y = given.x, given.y
    pairs = {
        "": (x, y),
        "row broadcast": (x, y[0]),
        "outer": (x[:, :1].copy(), y[0]),
        "rows of 4, broadcast": (x.reshape(-1, 4), y[0, :4]),
        "rows of 4, scaled": (x.reshape(-1, 4), y.reshape(-1, 1)[: given.count // 4]),
    } | {dtype: (x.astype(dtype), y.astype(dtype)) for dtype in ("float16", "bfloat16", "int64", "complex64")}
    for note, (a, b) in pairs.items():
        yield Workload({"x": a, "y": b}, lambda a=a, b=b: a * b, note)


binary("Mul", np.multiply, workloads=mul_workloads)


def division_inputs(pick, op):
    """Libraries disagree on complex division by zero."""
    x, y = binary_inputs(pick, op).values()
    return {"x": x, "y": np.where(y == 0, y.dtype.type(1), y) if y.dtype.kind == "c" else y}


binary("RealDiv", np.divide, inputs=division_inputs, tolerance=COMPLEX_DIVISION)
binary("DivNoNan", lambda x, y: np.where(y == 0, x.dtype.type(0), x / y), tolerance=COMPLEX_DIVISION)


def floor_division_inputs(pick, op):
    x, y = binary_inputs(pick, op).values()
    return {"x": x, "y": np.where(y == 0, y.dtype.type(3), y) if y.dtype in INTEGERS else y}


def floor_division_workloads(function):
    def workloads(given):
        yield from binary_workloads(function)(given)
        x, y = (given.x * 1000).astype("int32"), (abs(given.y) * 10 + 1).astype("int32")
        yield Workload({"x": x, "y": y}, lambda: function(x, y), "int32")

    return workloads


def floor_divide(x, y):
    return x // y if x.dtype in INTEGERS else np.floor(x / y)


def without_overflow(pick, arguments):
    """The lowest integer over -1 can end TensorFlow's process."""
    x = arguments["x"]
    return arguments | {"x": np.asarray(np.maximum(x, np.iinfo(x.dtype).min + 1))} if x.dtype.kind == "i" else arguments


for name, function in (("FloorDiv", floor_divide), ("FloorMod", np.remainder)):
    workloads = floor_division_workloads(function)
    binary(name, function, inputs=floor_division_inputs, workloads=workloads, for_tensorflow=without_overflow)


def pow_inputs(pick, op):
    """Libraries disagree on complex powers of zero."""
    x, y = binary_inputs(pick, op).values()
    if x.dtype in INTEGERS:
        return {"x": x, "y": np.where(y < 0, ~y, y)}
    return {"x": np.where(x == 0, x.dtype.type(1), x) if x.dtype.kind == "c" else x, "y": y}


def pow_workloads(given):
    for note, (x, y) in {
        "": (abs(given.x), given.y),
        "cube": (given.x, np.float32(3)),
        "float64": (abs(wide(given.x)), wide(given.y)),
    }.items():
        yield Workload({"x": x, "y": y}, lambda x=x, y=y: np.power(x, y), note)


case(
    "Pow",
    pow_inputs,
    lambda x, y: np.power(wide(x), wide(y)).astype(x.dtype),
    pow_workloads,
    [VECTORISED],
    Tolerance("A complex power magnifies the error of its logarithm.", relative=16),
)
binary(
    "SquaredDifference",
    lambda x, y: ((wide(x) - wide(y)) * np.conj(wide(x) - wide(y))).astype(x.dtype),
    workloads=binary_workloads(lambda x, y: np.square(x - y)),
    tolerance=ROUNDED,
)


def select_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "t")
    return {name: pick.values(pick.broadcastable(shape), bool if name == "condition" else dtype) for name in op.inputs}


def select_workloads(given):
    x, y, mask = given.x, given.y, given.x > 0
    yield Workload({"condition": mask, "t": x, "e": y}, lambda: np.where(mask, x, y))


case("SelectV2", select_inputs, lambda condition, t, e: np.where(condition, t, e), select_workloads, [DENSE], IDENTICAL)


def strict_select_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "t")
    condition = pick.values(pick.choice([shape, shape[:1], ()]), bool)
    return {"condition": condition, "t": pick.values(shape, dtype), "e": pick.values(shape, dtype)}


def select(condition, t, e):
    return np.where(condition.T, t.T, e.T).T


case("Select", strict_select_inputs, select, select_workloads, [DENSE], IDENTICAL)
unary("Neg", np.negative, inputs=lambda pick, op: {"x": pick.values(pick.shape(), pick.dtype(op, "x"))})
unary("Abs", np.abs)
unary("IsFinite", np.isfinite)
case(
    "Rsqrt",
    unary_inputs,
    lambda x: (1 / np.sqrt(wide(x))).astype(x.dtype),
    unary_workloads(lambda x: 1 / np.sqrt(x), lambda given: abs(given.x) + 1),
    [DENSE],
    Tolerance("The root and the quotient are each rounded.", relative=4, floor=1e-11),
)


def cast_inputs(pick, op):
    source, target = pick.dtype(op, "x"), pick.among(ALL)
    must_fit = target in INTEGERS and source.kind not in "biu"
    x = pick.values(pick.shape(), source, special=not must_fit)
    x = np.asarray(abs(x.real.astype(float))).astype(source) if must_fit and target.kind == "u" else x
    truncates = source.kind == "f" and (source.name, target.name) in [("float64", "float32"), ("float32", "float16")]
    return {
        "x": x,
        "DstT": NAMES[target],
        "Truncate": (truncates or (source, target) == ("float32", BFLOAT16)) and pick.flag(),
    }


def cast(x, DstT, Truncate=False):
    x = x.real if np.dtype(DstT).kind != "c" else x
    if Truncate:
        mantissa, exponent = np.frexp(x)
        scale = 2.0 ** (ml_dtypes.finfo(np.dtype(DstT)).nmant + 1)
        x = np.ldexp(np.trunc(mantissa * scale) / scale, exponent)
    return (x.astype("float32") if x.dtype in HALVES or np.dtype(DstT) in HALVES else x).astype(DstT)


def cast_workloads(given):
    for dtype in ("float64", "int32", "float16"):
        yield Workload({"x": given.x, "DstT": dtype}, lambda dtype=dtype: given.x.astype(dtype), f"to {dtype}")


case(
    "Cast",
    cast_inputs,
    cast,
    cast_workloads,
    [DENSE],
    exempt={"tensorflow_refuses": "TensorFlow casts floats that are out of an integer's range."},
)
