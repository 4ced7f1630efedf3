import functools

import numpy as np
import scipy.special

from cases.case import case
from cases.comparison import IDENTICAL, wide
from cases.elementwise import NORMAL_RANGE, ROUNDED, unary, unary_inputs
from cases.samples import Workload
from cases.targets import DENSE, VECTORISED


def add_n_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "inputs")
    return {"inputs": [pick.values(shape, dtype, special=False) for _ in range(pick.choice([3, 2, 1, 9]))]}


def add_n_workloads(given):
    x, y, z = given.x, given.y, given.x + 1
    yield Workload({"inputs": [x, y, z]}, lambda: x + y + z)


case("AddN", add_n_inputs, lambda inputs: functools.reduce(np.add, inputs), add_n_workloads, [DENSE])


def bucketize_inputs(pick, op):
    boundaries = np.sort(pick.values((pick.choice([3, 1, 0, 32, 33, 100]),), float, special=False))
    return unary_inputs(pick, op) | {"boundaries": boundaries.tolist()}


def bucketize(input, boundaries):
    return sum((~(input < edge) for edge in boundaries), np.zeros(input.shape, np.int32))


def bucketize_workloads(given):
    for count in (10, 1000):
        x, edges = given.x, np.linspace(-3, 3, count, dtype="float32")
        arguments = {"input": x, "boundaries": edges.tolist()}
        yield Workload(arguments, lambda x=x, edges=edges: edges.searchsorted(x, "right"), f"{count} boundaries")


case("Bucketize", bucketize_inputs, bucketize, bucketize_workloads, [DENSE])
unary("ZerosLike", np.zeros_like, tolerance=IDENTICAL)
unary("OnesLike", np.ones_like)
unary("IsInf", np.isinf)
unary("IsNan", np.isnan)
unary("Sign", np.sign, tolerance=ROUNDED._replace(kinds="c"))
unary("Floor", np.floor, tolerance=IDENTICAL)
unary("Ceil", np.ceil, tolerance=IDENTICAL)
unary("Round", np.rint, reference=lambda x: x if x.dtype.kind == "i" else np.rint(x))
unary("Square", np.square)


def off_the_poles(pick, op):
    """Libraries disagree on complex infinities, which 0 and -1 would give."""
    ((name, x),) = unary_inputs(pick, op).items()
    return {name: np.where(x.imag == 0, x + 0.25j, x) if x.dtype.kind == "c" else x}


def approximated(name, function, sample=lambda x: x, argument="x", **fields):
    """An op whose reference is `function` in double precision."""

    def workloads(given):
        for dtype in ("float32", "float64"):
            x = sample(given.x).astype(dtype)
            yield Workload({argument: x}, lambda x=x: function(x), dtype)

    def reference(**arguments):
        return np.asarray(function(wide(arguments[argument]))).astype(arguments[argument].dtype)

    case(name, off_the_poles, reference, workloads, [VECTORISED], ROUNDED, tensorflow_tolerance=NORMAL_RANGE, **fields)


unary(
    "Reciprocal",
    np.reciprocal,
    inputs=off_the_poles,
    tolerance=ROUNDED._replace(kinds="c"),
    tensorflow_tolerance=ROUNDED,
)
approximated("Sqrt", np.sqrt, abs)
approximated("Exp", np.exp)
approximated("Expm1", np.expm1)
approximated("Log", np.log, abs)
approximated("Log1p", np.log1p, abs)
approximated("Sin", np.sin)
approximated("Cos", np.cos)


def finite(pick, arguments):
    return {"x": np.where(np.isinf(arguments["x"]), arguments["x"].dtype.type(9), arguments["x"])}


approximated("Erf", scipy.special.erf, for_tensorflow=finite)
approximated("Erfc", scipy.special.erfc)
