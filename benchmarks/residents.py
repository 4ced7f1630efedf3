"""Resident values and graphs."""

import functools
import re
import statistics

import numpy as np
import tritonclient.http

import opwire
from benchmarks import peers
from benchmarks.report import ms
from benchmarks.timing import race
from cases import samples
from harness.servers import Server, memory_of, wait_until


def section(report):
    with Server() as server, opwire.Client(server.url) as client:
        pagerank(report, client)
        kept_calls(report, server, client)
        tiny_ops(report, client)
        keep_and_drop(report, server, client)


def pagerank(report, client):
    add = report.table(
        "30 PageRank steps, 500,000 rows and 8M entries, ms.", ["Matrix", "One remote graph", "SciPy, locally"]
    )
    for pattern, dtype in (("scattered", "float64"), ("power-law", "float32")):
        links = abs(samples.matrix(pattern, 500_000, 8_000_000)).astype(dtype)
        links.data /= links.sum(axis=0)[links.indices]
        resident, start = client.put(links), np.full((500_000, 1), 1 / 500_000, dtype)

        def steps(matrix, rank):
            for _ in range(30):
                rank = 0.85 * (matrix @ rank) + 0.15 / 500_000
            return rank

        def remote(resident=resident, start=start):
            graph = client.graph()
            return graph.run(steps(resident, graph.input(start)))[0]

        local = functools.partial(steps, links, start[:, 0])
        np.testing.assert_allclose(remote()[:, 0], local(), rtol=1e-3)
        times = race({"remote": remote, "local": local}, 2)
        add(f"{pattern}, {dtype}", ms(times["remote"]), ms(times["local"]))
        report.at_least(f"PageRank, {pattern}, against local SciPy (aim: 2x)", 1.25, times["local"] / times["remote"])


def kept_calls(report, server, client):
    add = report.table(
        "Calls on resident values that keep their result, ms.", ["Call", "Whole call", "Of that, computing"]
    )
    small = samples.matrix("scattered", 100_000, 1000)
    requests = {
        "ClipByValue, 64 B": (
            "ClipByValue",
            {"t": client.put(samples.normal(16)), "clip_value_min": 0, "clip_value_max": 1},
        ),
        "ClipByValue, 64 MiB": (
            "ClipByValue",
            {"t": client.put(samples.normal(1 << 24)), "clip_value_min": 0, "clip_value_max": 1},
        ),
    }
    for entries in (1000, 8_000_000):
        batch = client.put(opwire.CSRMatrix.stack([small, samples.matrix("scattered", 100_000, entries)]))
        requests[f"CSRSparseMatrixComponents, beside {entries:,} entries"] = (
            "CSRSparseMatrixComponents",
            {"csr_sparse_matrix": batch, "index": 0},
        )

    def computing(name, arguments):
        body = {
            key: {"ref": value.ref} if isinstance(value, opwire.Handle) else value for key, value in arguments.items()
        }
        reply = server.http.post(f"/v1/ops/{name}?keep=true", json=body)
        client.free(*(output["ref"] for output in reply.json().values()))
        return float(re.search(r"compute;dur=([\d.]+)", reply.headers["Server-Timing"])[1]) / 1000

    times = race(
        {
            label: functools.partial(client.call, name, **arguments, keep=True)
            for label, (name, arguments) in requests.items()
        }
    )
    kernels = {label: statistics.median(computing(*request) for _ in range(31)) for label, request in requests.items()}
    for label in requests:
        add(label, ms(times[label]), ms(kernels[label]))
    report.at_most(
        "A kept call's cost beyond computing", 1, 1000 * max(times[label] - kernels[label] for label in requests), " ms"
    )
    *_, beside_small, beside_large = times.values()
    report.at_most(
        "CSRSparseMatrixComponents beside 8M entries, time against beside 1,000", 1.25, beside_large / beside_small
    )


def tiny_ops(report, client):
    t = samples.normal(16)

    def as_graph():
        graph = client.graph()
        return graph.run(functools.reduce(lambda node, _: graph.clip_by_value(node, -1, 1), range(1000), t))[0]

    with peers.triton() as (port, _):
        clip = peers.triton_clip(tritonclient.http, port)
        as_calls = functools.partial(functools.reduce, lambda array, _: clip(array), range(1000), t)
        assert np.array_equal(as_graph(), as_calls())
        times = race({"graph": as_graph, "calls": as_calls}, 1)
    report.table("1,000 ClipByValues of 64 B, ms.", ["One graph, building included", "1,000 Triton calls"])(
        *map(ms, times.values())
    )
    report.at_least("1,000 tiny ops in one graph, against 1,000 Triton calls", 10, times["calls"] / times["graph"])


def keep_and_drop(report, server, client):
    t = client.put(samples.normal(4096))

    def memory_after(cycles):
        for _ in range(cycles):
            client.clip_by_value(t, 0, 1, keep=True)
        wait_until(lambda: server.metric("resident_values") == 1)
        return memory_of(server.process.pid, "RssAnon") - server.metric("memory_pooled_bytes")

    before = memory_after(5_000)
    report.at_most(
        "Growth of the server over 100,000 keep-and-drop cycles",
        2,
        max(memory_after(100_000) - before, 0) / 2**20,
        " MiB",
    )
