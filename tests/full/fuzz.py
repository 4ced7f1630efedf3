"""Coverage-guided fuzzing of everything that reads a request. Each reply must be a result or a short 4xx.

    NUMBA_BOUNDSCHECK=1 python -m tests.full.fuzz -max_total_time=600

An input's first bytes pick a format and a valid request; the rest are edits, to its values or to its encoded bytes.
"""

import asyncio
import copy
import importlib
import pkgutil
import sys

import atheris
import httpx
import pydantic_core

from opwire_service import kernels

with atheris.instrument_imports(include=["opwire"]):
    from opwire.functions.requests import typed_example
    from opwire.ops import CATALOGUE
    from opwire.values.strings import StringTensor
    from opwire.wire import json, safetensors

# numba cannot compile instrumented code, so the CPU's kernels are imported first.
for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
    if ".cuda" not in module.name:
        importlib.import_module(module.name)

with atheris.instrument_imports(include=["opwire_service"]):
    from opwire_service.api.app import create_app
    from opwire_service.api.inference_format import DATATYPES
    from opwire_service.cli.display import flatten
    from opwire_service.settings import Settings

OPS = list(CATALOGUE.values())
APP = create_app(Settings(memory_bytes="64MiB", max_json_bytes="1MiB", threads=2, access_log=False))
HTTP = httpx.AsyncClient(transport=httpx.ASGITransport(APP), base_url="http://localhost")
LOOP = asyncio.new_event_loop()
PATHS = {"json": "/v1/ops/{}", "safetensors": "/v1/ops/{}", "graph": "/v1/graph", "inference": "/v2/models/{}/infer"}
ODDITIES = [
    *(0, 1, -1, 2, 3, 40, 2**31 - 1, 2**31, -(2**31), 2**62, 2**63 - 1, -(2**63), 2**64, 10**30),
    *(0.5, 1e300, float("nan"), None, True, "", "NaN", "float32", "x", "n.y", {"b64": "/w=="}),
    *([], [[]], [0], [0, 0], [-1], [[0, 0]], [2**40, 0], [1] * 33, {}, [{}]),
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


def elements(tensor):
    return [item.decode("latin-1") for item in tensor.items()] if isinstance(tensor, StringTensor) else tensor.tolist()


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
        wanted = [f"n.{name}.0" if output.count else f"n.{name}" for name, output in op.outputs.items()]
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
            | {name: attr.default for name, attr in op.attrs.items() if name not in op.example_request}
        )
    typed = typed_example(op)
    if form == "safetensors":
        return typed
    inputs = [
        {"name": name, "shape": list(array.shape), "datatype": DATATYPES[array.dtype], "data": elements(array)}
        for name, array in flatten({name: typed[name] for name in op.inputs}).items()
    ]
    return {"inputs": inputs, "parameters": {key: value for key, value in typed.items() if key in op.attrs}}


def one_input(raw):
    data = atheris.FuzzedDataProvider(raw)
    form, op = data.PickValueInList(list(PATHS)), data.PickValueInList(OPS)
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

    media_type = safetensors.MEDIA_TYPE if form == "safetensors" else json.MEDIA_TYPE
    LOOP.run_until_complete(post(PATHS[form].format(op.name), bytes(body), media_type))


async def post(path, body, media_type):
    reply = await HTTP.post(path, content=body, headers={"Content-Type": media_type})
    assert reply.is_success or (reply.is_client_error and len(reply.content) < 4000), (path, body, reply.text)
    if reply.is_success and path == PATHS["graph"]:
        await HTTP.post("/v1/tensors/free", json={"refs": [kept["ref"] for kept in reply.json()["kept"]]})


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=64", "-timeout=60"], one_input)
    atheris.Fuzz()
