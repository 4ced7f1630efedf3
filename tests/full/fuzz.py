"""Coverage-guided fuzzing of everything that reads a request. Only an OpwireError may come out.

    NUMBA_BOUNDSCHECK=1 python -m tests.full.fuzz -max_total_time=600

An input's first bytes pick a format and a valid request; the rest are edits, to its values or to its encoded bytes.
"""

import contextlib
import copy
import sys

import atheris
import numpy as np
import pydantic_core

with atheris.instrument_imports(include=["opwire"]):
    from opwire import OpwireError
    from opwire.functions.requests import typed_example
    from opwire.ops import CATALOGUE
    from opwire.values.tensors import NAMES
    from opwire.wire import json, safetensors

import opwire_service.kernels.cpu.sparse.csr_checks  # noqa: F401  (numba cannot compile instrumented code)

with atheris.instrument_imports(include=["opwire_service"]):
    from opwire_service.runtime.execution import run_op
    from opwire_service.runtime.graphs import run_graph

    from opwire_service.api import formats, front
    from opwire_service.api.inference_format import DATATYPES, Inference
    from opwire_service.cli.display import flatten
    from opwire_service.runtime.core import Runtime
    from opwire_service.settings import Settings

OPS, LIMIT = list(CATALOGUE.values()), 1 << 20
RUNTIME = Runtime(Settings(memory_bytes="64MiB", threads=2))
ODDITIES = [
    *(
        0,
        1,
        -1,
        2,
        3,
        40,
        2**31 - 1,
        2**31,
        -(2**31),
        2**62,
        2**63 - 1,
        -(2**63),
        2**64,
        10**30,
        0.5,
        1e300,
        float("nan"),
    ),
    *(
        None,
        True,
        "",
        "NaN",
        "float32",
        "x",
        "n.y",
        [],
        [[]],
        [0],
        [0, 0],
        [-1],
        [[0, 0]],
        [2**40, 0],
        [1] * 33,
        {},
        [{}],
    ),
    *({"ref": "a"}, {"ref": []}, {"from": "v0"}, {"from": 1}, {"dtype": "int64", "shape": [0, 2**40], "data": []}),
    *({"dtype": name, "data": [1, 0]} for name in ("uint64", "int32", "float64", "complex64")),
]


def edit(tree, data):
    """Replaces, repeats or removes one node somewhere in the tree."""
    holder = tree
    while holder:
        key = data.PickValueInList(list(holder) if isinstance(holder, dict) else list(range(len(holder))))
        if isinstance(holder[key], dict | list) and holder[key] and data.ConsumeIntInRange(0, 3):
            holder = holder[key]
            continue
        match data.ConsumeIntInRange(0, 7):
            case 1:
                del holder[key]
            case 2:
                holder[key] = [copy.deepcopy(holder[key]) for _ in range(data.ConsumeIntInRange(1, 2))]
            case _:
                holder[key] = copy.deepcopy(data.PickValueInList(ODDITIES))
        return


def request(form, op):
    if form == "graph":
        inputs = {
            f"v{n}": value
            for n, (key, value) in enumerate(op.example_request.items())
            if key in op.inputs and not op.inputs[key].count
        }
        args = {
            key: {"from": f"v{n}"} if f"v{n}" in inputs else value
            for n, (key, value) in enumerate(op.example_request.items())
        }
        wanted = [f"n.{output}" for output in op.outputs]
        return {
            "inputs": inputs,
            "nodes": [{"name": "n", "op": op.name, "args": args}],
            "outputs": wanted,
            "keep": list(wanted),
        }
    if form == "json":
        return (
            op.example_request
            | dict.fromkeys(op.implied_attrs)
            | {name: op.signature.parameters[name].default for name in op.attrs if name not in op.example_request}
        )
    leaves = flatten(typed_example(op))
    if form == "safetensors":
        return typed_example(op)
    inputs = [
        {"name": k, "shape": list(a.shape), "datatype": DATATYPES[a.dtype], "data": a.tolist()}
        for k, a in leaves.items()
        if getattr(a, "dtype", None) in NAMES
    ]
    return {"inputs": inputs, "parameters": {key: value for key, value in leaves.items() if key in op.attrs}}


def one_input(raw):
    data = atheris.FuzzedDataProvider(raw)
    form, op = data.PickValueInList(["json", "safetensors", "graph", "inference"]), data.PickValueInList(OPS)
    tree = copy.deepcopy(request(form, op))
    for _ in range(data.ConsumeIntInRange(0, 4)):
        edit(tree, data)
    body = bytearray(
        bytes(safetensors.encode(tree))
        if form == "safetensors"
        else pydantic_core.to_json(tree, inf_nan_mode="constants")
    )
    for _ in range(data.ConsumeIntInRange(0, 3) if form == "safetensors" or not data.ConsumeIntInRange(0, 7) else 0):
        body[data.ConsumeIntInRange(0, len(body) - 1)] = data.ConsumeIntInRange(0, 255)

    job, inference = RUNTIME.new_job(), Inference(op.name, None, "")
    decode = {"safetensors": formats.BINARY.decode, "inference": inference.decode}.get(form, formats.JSON.decode)
    encode = inference.encode if form == "inference" else formats.negotiate("", json.MEDIA_TYPE, False)[1]
    with contextlib.closing(job.account), np.errstate(all="ignore"):
        try:
            tree = decode(job, np.frombuffer(body, "uint8"), LIMIT)
            encode(job, run_graph(job, tree, "cpu") if form == "graph" else run_op(job, op, tree, "cpu"), LIMIT)
        except OpwireError as error:
            assert 400 <= error.status < 500 and len(front.problem(error, "/v1").body) < 4000


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=64", "-timeout=60"], one_input)
    atheris.Fuzz()
