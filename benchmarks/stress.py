"""Overload, a soak, disconnects, small calls beside large ones, and growth with size. Every loop is bounded."""

import concurrent.futures
import contextlib
import functools
import json
import socket
import struct
import subprocess
import sys
import time

import numpy as np

import opwire
from benchmarks.report import figure, ms
from benchmarks.timing import race
from cases import samples
from harness.servers import Server, memory_of, request_head, wait_until
from opwire.wire import safetensors

MiB = 1 << 20
BUDGET = 1024 * MiB
SOAK_SECONDS = 60


def section(report):
    for check in (overload, soak, disconnects, small_beside_large):
        with Server(memory_bytes=BUDGET) as server:
            check(report, server)
            wait_until(lambda: server.metric("memory_used_bytes") == 0)
            assert '"level":"error"' not in server.output
    with Server() as server:
        growth(report, server)


def overload(report, server):
    """64 bodies of 32 MiB, each with a result as large: four times the budget."""

    def call(number):
        x = np.broadcast_to(np.int32(number), (4096, 2048))
        with opwire.Client(server.url) as client:
            return sum(bool((client.transpose(x, [1, 0]) != number).any()) for _ in range(3))

    opwire.Client(server.url).transpose(np.zeros((4, 4), "int32"), [1, 0])
    idle, started = memory_of(server.process.pid), time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(64) as pool:
        wrong = sum(pool.map(call, range(64)))
    seconds, peak = time.perf_counter() - started, memory_of(server.process.pid, "VmHWM")
    header = ["Calls", "Wrong", "503s, all retried", "Seconds", "Idle MiB", "Peak MiB"]
    add = report.table("64 clients asking at once for four times a budget of 1 GiB.", header)
    add(192, wrong, int(server.metric("errors_total", code="UNAVAILABLE")), figure(seconds), idle // MiB, peak // MiB)
    report.at_most("Wrong replies under overload", 0, wrong, "")
    report.at_most("The whole process's peak memory under overload, against the budget", 1.2, peak / BUDGET)


def soak(report, server):
    def work(seed):
        rng, client, rounds = np.random.default_rng(seed), opwire.Client(server.url), 0
        while time.monotonic() < deadline:
            x = rng.permutation(int(10 ** rng.uniform(1, 5.5)))
            assert (client.invert_permutation(client.invert_permutation(x, keep=True)) == x).all()
            with contextlib.suppress(opwire.InvalidArgumentError):
                client.invert_permutation(x + 1)
            graph = client.graph()
            assert graph.run(graph.sum(graph.input(x) * 2, [0]))[0] == 2 * x.sum()
            server.http.post("/v1/ops/Abs", json={"x": x[:2000].tolist()}).raise_for_status()
            rounds += 1
        client.close()
        return 5 * rounds

    add, sizes = (
        report.table(
            "A soak of mixed sizes, errors, graphs and handles from 8 clients.",
            ["Seconds", "Calls", "MiB, less the pool"],
        ),
        [],
    )
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        for quarter in range(1, 5):
            deadline = time.monotonic() + SOAK_SECONDS / 4
            calls = sum(pool.map(work, range(8 * quarter, 8 * quarter + 8)))
            sizes.append((memory_of(server.process.pid) - server.metric("memory_pooled_bytes")) / MiB)
            add(quarter * SOAK_SECONDS // 4, f"{calls:,}", figure(sizes[-1]))
    report.at_most("Memory at the soak's end, against after its first quarter", 1.05, sizes[-1] / sizes[0])


def disconnects(report, server):
    def request(path, body):
        return request_head(len(body), path) + body

    x = np.random.default_rng(0).permutation(4 * MiB)
    kept = request("/v1/ops/InvertPermutation?keep=true", bytes(safetensors.encode({"x": x})))
    nodes = [{"name": "a", "op": "InvertPermutation", "args": {"x": {"from": "x"}}}]
    both = request(
        "/v1/graph",
        bytes(safetensors.encode({"inputs": {"x": x}, "nodes": nodes, "outputs": ["a.y"], "keep": ["a.y"]})),
    )
    stages = {"headers": kept[:30], "upload": kept[: 8 * MiB], "computing": kept, "reply": both}

    def hang_up(stage, reset):
        with server.connect() as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
            connection.sendall(stages[stage])
            if stage == "reply":
                connection.recv(1000)

    for stage in stages:
        for reset in [True, False] * 10:
            hang_up(stage, reset)
    with concurrent.futures.ThreadPoolExecutor(40) as pool, contextlib.ExitStack() as hogs:
        for _ in range(40):  # More than the budget admits, so that the last ones hang up while they wait for room.
            connection = hogs.enter_context(server.connect())
            hogs.callback(connection.shutdown, socket.SHUT_RDWR)
            pool.submit(connection.sendall, memoryview(kept)[:-1])
        wait_until(lambda: server.metric("queued_requests"))
    with contextlib.suppress(AssertionError):
        wait_until(lambda: server.metric("memory_used_bytes") == 0)
    what = "hanging up in the headers, the queue, the upload, the computing and the reply"
    report.at_most(f"Budget still in use after 120 callers' {what}", 0, server.metric("memory_used_bytes"), " B")
    report.at_most("Values that they left behind", 0, server.metric("resident_values"), "")


_LARGE_CALLS = """
import sys, time, numpy, opwire
client, t, deadline = opwire.Client(sys.argv[1]), numpy.ones(1 << 24, "float32"), time.monotonic() + 8
while time.monotonic() < deadline:
    client.clip_by_value(t, 0, 1)
"""


def small_beside_large(report, server):
    client, t = opwire.Client(server.url), samples.normal(16)
    add = report.table("A 64 B call, 2,000 times, ms.", ["Beside", "Median", "p99"])
    for callers in (0, 2):
        others = [subprocess.Popen([sys.executable, "-c", _LARGE_CALLS, server.url]) for _ in range(callers)]
        time.sleep(1)
        times = []
        for _ in range(2000):
            started = time.perf_counter()
            client.clip_by_value(t, 0, 1)
            times.append(time.perf_counter() - started)
            time.sleep(0.0005)
        assert all(other.poll() is None for other in others), "the large calls ended before the small ones"
        assert not any(other.wait() for other in others)
        add(f"{callers} callers of 64 MiB" if callers else "nothing", *map(ms, np.percentile(times, [50, 99])))


def growth(report, server):
    client, rng = opwire.Client(server.url), np.random.default_rng(0)

    def minimum(size):
        sides = (
            samples.triple(f"{n}_", samples.matrix("scattered", size // 10, size, seed), True)
            for seed, n in enumerate("ab")
        )
        return functools.partial(client.call, "SparseSparseMinimum", **next(sides), **next(sides))

    def graph(size):
        made = client.graph()
        return functools.partial(made.run, functools.reduce(lambda node, _: node + 1, range(size), made.input(0)))

    def concat(size):
        inputs = [opwire.SparseTensor([[0, number % 4]], [1.0], [1, 4]) for number in range(size)]
        return functools.partial(client.sparse_concat, inputs, 0, keep=True)

    cases = {
        "ClipByValue, floats": (
            lambda size: functools.partial(client.clip_by_value, samples.normal(size), 0, 1),
            4_000_000,
        ),
        "InvertPermutation, elements": (
            lambda size: functools.partial(client.invert_permutation, rng.permutation(size)),
            4_000_000,
        ),
        "SparseSparseMinimum, unsorted entries": (minimum, 500_000),
        "JSON, floats": (
            lambda size: functools.partial(
                server.http.post, "/v1/ops/Abs", content=json.dumps({"x": rng.random(size).tolist()})
            ),
            60_000,
        ),
        "A graph, nodes": (graph, 1000),
        "A kept SparseConcat, inputs": (concat, 1000),
    }
    add, ratios = report.table("Ten times the size, ms.", ["Work", "Size", "Once", "Ten times", "Ratio"]), []
    for label, (make, size) in cases.items():
        once, tenfold = race({1: make(size), 10: make(10 * size)}).values()
        ratios.append(tenfold / once)
        add(label, f"{size:,}", ms(once), ms(tenfold), figure(ratios[-1]))
    report.at_most("The worst cost of ten times the size (about 10x)", 13, max(ratios))
