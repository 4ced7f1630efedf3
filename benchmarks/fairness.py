"""What one caller's long work or large JSON body costs the others, and how soon abandoned work stops."""

import concurrent.futures
import contextlib
import json
import time

import numpy as np
import scipy.sparse

import opwire
from benchmarks.json_stalls import SIZE, repeated
from benchmarks.report import ms
from cases import samples
from harness.servers import Server, request_head, wait_until

LONG_GRAPHS = 16


def _counter(op, y):
    node = {"name": "n", "op": op, "args": {"x": {"from": "i"}, "y": y}}
    return {"inputs": ["i"], "nodes": [node], "outputs": ["n.z"]}


_LOOP = {"input": [{"from": "start"}], "cond": _counter("GreaterEqual", 0), "body": _counter("AddV2", 1)}
ENDLESS = {"inputs": {"start": 0}, "nodes": [{"name": "w", "op": "While", "args": _LOOP}], "outputs": ["w.output.0"]}


def section(report):
    for check in (short_beside_long, hang_ups, beside_large_json):
        with Server() as server, opwire.Client(server.url, retries=0) as client:
            check(report, server, client)


def send(server, path, request):
    """Returns the connection, with the reply unread."""
    connection, body = server.connect(), json.dumps(request).encode()
    connection.sendall(request_head(len(body), path, "application/json") + body)
    return connection


def seconds_of(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def short_beside_long(report, server, client):
    add = report.table("ClipByValue beside endless loops, 100 times, ms.", ["Size", "Loops", "Median", "Longest"])
    longest = 0
    for loops in (0, LONG_GRAPHS):
        with contextlib.ExitStack() as callers:
            for _ in range(loops):
                callers.enter_context(send(server, "/v1/graph", ENDLESS))
            time.sleep(1)
            assert not server.metric("errors_total"), "the loops were refused"
            for label, t in (("64 B", samples.normal(16)), ("4 MiB", samples.normal(1 << 20))):
                times = [seconds_of(client.clip_by_value, t, 0, 1) for _ in range(101)][1:]
                add(label, loops, ms(np.median(times)), ms(max(times)))
                longest = max(longest, *times) if loops else 0
    report.at_most(f"The slowest short call beside {LONG_GRAPHS} endless graphs", 100, 1000 * longest, " ms")


def hang_ups(report, server, client):
    small, full = (client.put(scipy.sparse.csr_array(np.ones((side, side), "float32"))) for side in (300, 4000))
    client.sparse_matrix_sparse_mat_mul(small, small)  # So that it is compiled.
    requests = {
        "An endless While": ("/v1/graph", ENDLESS),
        "Squaring a full CSR matrix": ("/v1/ops/SparseMatrixSparseMatMul", {k: {"ref": full.ref} for k in "ab"}),
    }
    add, times = report.table("From a hang-up until the work has stopped, ms.", ["Work", "Time"]), []
    for label, (path, request) in requests.items():
        with send(server, path, request):
            time.sleep(1)
            assert server.metric("running_tasks"), "the work ended before the hang-up"
        times.append(seconds_of(wait_until, lambda: not server.metric("running_tasks"), 120))
        add(label, ms(times[-1]))
    report.at_most("The longest that work went on after a hang-up", 1, max(times), " s")


def beside_large_json(report, server, client):
    add = report.table(
        "A JSON body of 16 MiB, and another caller's health checks meanwhile, ms.",
        ["Body", "Status", "Its time", "The slowest check"],
    )
    items = {"floats": b"0.123456789012345", "zeros": b"0", "rows of one": b"[0]", "objects": b"{}"}
    stalls = []
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        for label, item in items.items():
            body = b'{"x":%b}' % repeated(item, SIZE - 64)
            started, waits = time.perf_counter(), []
            reply = pool.submit(server.http.post, "/v1/ops/Abs?keep=true", content=body)
            while not reply.done():
                waits.append(seconds_of(lambda: server.http.get("/v2/health/live").raise_for_status()))
                time.sleep(0.002)
            add(label, reply.result().status_code, ms(time.perf_counter() - started), ms(max(waits)))
            stalls += waits
    report.at_most("The longest stall beside a JSON body of 16 MiB", 100, 1000 * max(stalls), " ms")
