"""Ops that try out what a plug-in can declare, and what it can get wrong."""

import itertools
import json
import sys
import threading
from typing import Annotated, Literal

import numpy as np

from opwire_service import plugin
from opwire_service.plugin import ALL, Dense, DType, DTypeAttr, Int64, PartialShape, Spec, Tensor, kernel, op, result

Tensors = Annotated[list[Spec], Dense(ALL, count="N")]
Mixed = Annotated[list[Spec], Dense(ALL, count="T")]
_runs = itertools.count(1)


@op({"runs": Int64}, example=({"x": 1}, {"runs": 1}))
def CountRuns(x: Tensor):
    """How often this kernel has run."""
    return result(())


@kernel(CountRuns)
def count_runs(work, x):
    assert threading.current_thread() is not threading.main_thread()
    return np.int64(next(_runs))


@op({"output": Mixed}, example=({"input": [1]}, {"output": [1]}))
def Each(input: Mixed):
    """Its inputs."""
    return result([spec.shape for spec in input])


@kernel(Each)
def each(work, input):
    return input


@op({"total": Tensor, "parts": Tensors}, example=({"values": [1]}, {"total": 1, "parts": [1]}))
def Total(values: Tensors):
    """The sum of the tensors, and the tensors."""
    return result(values[0].shape, [spec.shape for spec in values])


@kernel(Total)
def total(work, values):
    return sum(values), values


@op({"text": Int64}, example=({}, {}))
def ShowAttrs(
    padding: Literal["SAME", "VALID"] = "SAME",
    label: str = "",
    rate: float = 0.0,
    shape: PartialShape = None,
    names: tuple[str, ...] = (),
    dtypes: tuple[Annotated[DType, DTypeAttr(ALL)], ...] = (),
):
    """The attrs that the kernel got, as the bytes of a JSON list."""
    return result((plugin.unknown(),))


@kernel(ShowAttrs)
def show_attrs(work, padding, label, rate, shape, names, dtypes):
    return np.array(list(json.dumps([padding, label, rate, shape, names, dtypes], default=str).encode()))


@op({"y": Tensor}, example=({"x": [1], "how": "refuse"}, {}))
def Fail(x: Tensor, how: str):
    """Makes a mistake."""
    return result(x.shape)


@kernel(Fail)
def fail(work, x, how):
    match how:
        case "refuse":
            raise plugin.invalid("x", "is not liked")
        case "raise":
            raise ValueError(str(x))
        case "exit":
            sys.exit()
        case "write":
            x[...] = 0
            return x
    return {"dtype": x.astype("int8"), "shape": x[1:], "nothing": None}[how]
