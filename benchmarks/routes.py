"""The ways in other than the Python client: plain HTTP in JSON and safetensors, many callers, and the command line."""

import concurrent.futures
import functools
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import orjson
import safetensors.numpy
import tritonclient.http

import opwire
from benchmarks import peers
from benchmarks.report import figure, ms, size_name
from benchmarks.timing import ROUNDS, race
from cases import samples
from harness.servers import OPWIRE, Server
from opwire.functions.requests import typed_example
from opwire.ops import CATALOGUE
from opwire.wire import safetensors as binary
from opwire_service.runtime.core import CORE_OPS

CLIP = "/v1/ops/ClipByValue"
BOUNDS = {"clip_value_min": -1, "clip_value_max": 1}


def section(report):
    with Server() as server, peers.triton() as (triton, _), peers.child("plain_fastapi") as plain:
        json_bodies(report, server.port, plain)
        stock_safetensors(report, server)
        small_calls_by_route(report, server)
        many_callers(report, server, triton)
        with peers.child("empty_asgi") as echo:
            under_wrk(report, server.port, triton, echo)
        command_line(report, server)


def poster(port, path, media_type="application/json"):
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(body):
        try:
            connection.request("POST", path, body, {"Content-Type": media_type})
            response = connection.getresponse()
        except ConnectionError:  # The peer closes a connection that has waited for its turn.
            connection.close()
            return post(body)
        assert response.status == 200
        return response.read()

    return post


def json_bodies(report, ours, plain):
    add = report.table(
        "ClipByValue in JSON, from a ready body to the reply's bytes, ms.",
        ["Floats", "opwire", "Plain FastAPI", "Ratio"],
    )
    posts = {"ours": poster(ours, CLIP), "plain": poster(plain, CLIP)}
    for count in (16, 250_000):
        t = np.random.default_rng(0).standard_normal(count)
        body = json.dumps({"t": t.tolist()} | BOUNDS).encode()
        assert (
            json.loads(posts["ours"](body))["output"]["data"]
            == json.loads(posts["plain"](body))["output"]
            == t.clip(-1, 1).tolist()
        )
        times = race({name: functools.partial(post, body) for name, post in posts.items()}, 1.5)
        add(f"{count:,}", ms(times["ours"]), ms(times["plain"]), figure(times["plain"] / times["ours"]))
    report.at_least("JSON, 250,000 floats, against a plain FastAPI route", 5, times["plain"] / times["ours"])


def stock_safetensors(report, server):
    add = report.table(
        "ClipByValue with only the stock safetensors package and http.client, ms.", ["Size", "Stock", "opwire's client"]
    )
    post, client = poster(server.port, CLIP, binary.MEDIA_TYPE), opwire.Client(server.url)

    def clip(t):
        return safetensors.numpy.load(post(safetensors.numpy.save({"t": t}, {"json": json.dumps(BOUNDS)})))["output"]

    for size in (64, 1 << 20, 64 << 20):
        t = samples.normal(size // 4)
        assert np.array_equal(clip(t), t.clip(-1, 1))
        add(
            size_name(size),
            *map(
                ms,
                race(
                    {"stock": functools.partial(clip, t), "ours": functools.partial(client.clip_by_value, t, -1, 1)}
                ).values(),
            ),
        )


def _inference_body(tree):
    tensors = {}
    for name, value in tree.items():
        tensors |= {f"{name}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {name: value}
    datatype = tritonclient.utils.np_to_triton_dtype
    return orjson.dumps(
        {
            "inputs": [
                {"name": n, "shape": a.shape, "datatype": datatype(a.dtype), "data": a.ravel().tolist()}
                for n, a in tensors.items()
            ]
        }
    )


def small_calls_by_route(report, server):
    add = report.table(
        "Each op's documented example, by every route, ms.",
        ["Op", "Client", "Graph of one", "safetensors", "JSON", "/v2 JSON"],
    )
    client = opwire.Client(server.url)
    for name in (*CORE_OPS, "Sum", "GatherV2", "SparseMatrixMatMul"):
        tree, graph = typed_example(CATALOGUE[name]), client.graph()
        nodes = graph.call(name, **tree)
        routes = [
            functools.partial(client.call, name, **tree),
            functools.partial(graph.run, *(nodes if isinstance(nodes, tuple) else [nodes])),
            functools.partial(poster(server.port, f"/v1/ops/{name}", binary.MEDIA_TYPE), bytes(binary.encode(tree))),
            functools.partial(poster(server.port, f"/v1/ops/{name}"), orjson.dumps(CATALOGUE[name].example_request)),
            functools.partial(poster(server.port, f"/v2/models/{name}/infer"), _inference_body(tree)),
        ]
        add(name, *map(ms, race(dict(enumerate(routes)), 0.15).values()))


def many_callers(report, server, triton):
    add = report.table(
        "ClipByValue from 16 threads of one process, calls a second.", ["Size", "opwire", "Triton HTTP", "Ratio"]
    )
    client = opwire.Client(server.url)

    def calls(make_clip, t, count):
        clip = make_clip()  # tritonclient's cannot be shared among threads.
        for _ in range(count):
            clip(t)

    makers = {
        "ours": lambda: lambda t: client.clip_by_value(t, -1, 1),
        "theirs": lambda: peers.triton_clip(tritonclient.http, triton),
    }
    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        for size, count in ((64, 100), (1 << 20, 20), (16 << 20, 1)):
            t = samples.normal(size // 4)
            times = race(
                {
                    n: lambda m=m, t=t, c=count: list(pool.map(calls, [m] * 16, [t] * 16, [c] * 16))
                    for n, m in makers.items()
                }
            )
            add(
                size_name(size),
                *(figure(16 * count / seconds) for seconds in times.values()),
                figure(times["theirs"] / times["ours"]),
            )


def under_wrk(report, ours, triton, echo):
    t = samples.normal(16)

    def inference(shape):
        arrays = {"t": t} | {name: np.full(shape, bound, "float32") for name, bound in BOUNDS.items()}
        inputs = [
            tritonclient.http.InferInput(n, list(a.shape), "FP32").set_data_from_numpy(a) for n, a in arrays.items()
        ]
        body, length = tritonclient.http.InferenceServerClient.generate_request_body(inputs)
        return "/v2/models/ClipByValue/infer", body, {"Inference-Header-Content-Length": length}

    entrants = {
        "opwire, safetensors": (
            ours,
            CLIP,
            bytes(binary.encode({"t": t} | BOUNDS)),
            {"Content-Type": binary.MEDIA_TYPE},
        ),
        "opwire, JSON": (ours, CLIP, orjson.dumps({"t": t.tolist()} | BOUNDS), {}),
        "opwire, /v2 binary": (ours, *inference(())),
        "Triton, binary": (triton, *inference((1,))),
        "uvicorn, only echoing": (echo, *inference(())),
    }
    rates = {name: [] for name in entrants}
    for _ in range(ROUNDS):
        for name, entrant in entrants.items():
            rates[name].append(_wrk(*entrant))
    rates = {name: statistics.median(samples) for name, samples in rates.items()}
    report.table("64 B ClipByValue under wrk with 16 connections, calls a second.", list(rates))(
        *map(figure, rates.values())
    )
    report.at_least(
        "Small calls a second under wrk, against Triton",
        2,
        rates["opwire, safetensors"] / rates["Triton, binary"],
    )


def _wrk(port, path, body, headers):
    lines = ['wrk.method = "POST"', 'wrk.body = "' + "".join(f"\\{byte:03}" for byte in body) + '"']
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(
            *lines,
            *(f'wrk.headers["{key}"] = "{value}"' for key, value in headers.items()),
            sep="\n",
            file=script,
            flush=True,
        )
        output = subprocess.check_output(
            ["wrk", "-t1", "-c16", "-d2s", "-s", script.name, f"http://127.0.0.1:{port}{path}"], text=True
        )
    assert "Non-2xx" not in output, output
    return float(re.search(r"Requests/sec:\s+(\S+)", output)[1])


def command_line(report, server):
    add = report.table(
        "Whole commands, file to file, ms.",
        ["ClipByValue on a .npy of", "opwire call --url", "opwire call", "A NumPy script"],
    )
    run = functools.partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "t.npy"), Path(folder, "out.npy")
        call = [*OPWIRE, "call", "ClipByValue", f"t=@{source}", "clip_value_min=-1", "clip_value_max=1", "-o", target]
        script = [sys.executable, "-c", f"import numpy; numpy.save('{target}', numpy.load('{source}').clip(-1, 1))"]
        for size in (64, 64 << 20):
            np.save(source, t := samples.normal(size // 4))
            commands = [[*call, "--url", server.url], call, script]
            for command in commands:
                run(command)
                assert np.array_equal(np.load(target), t.clip(-1, 1))
            add(
                size_name(size), *map(ms, race({n: functools.partial(run, c) for n, c in enumerate(commands)}).values())
            )
    helps = race({word: functools.partial(run, [*OPWIRE, *word.split(), "--help"]) for word in ("", "call", "serve")})
    report.at_most("The slowest --help", 0.5, max(helps.values()), " s")
