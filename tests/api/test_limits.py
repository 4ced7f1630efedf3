"""Limits, overload, callers who stall or vanish, and shutdown."""

import concurrent.futures
import contextlib
import gzip
import json
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest

import opwire
from harness.servers import Server, memory_of, request_head, wait_until
from opwire.wire import safetensors
from opwire_service import host_limits

MiB = 1 << 20
SLOW_GRAPH = {
    "inputs": {"x": {"dtype": "float64", "shape": [700, 1], "data": [0] * 700}},
    "nodes": [{"name": "n0", "op": "BatchMatMulV2", "args": {"x": {"from": "x"}, "y": {"from": "x"}, "adj_y": True}}]
    + [
        {"name": f"n{n + 1}", "op": "BatchMatMulV2", "args": {key: {"from": f"n{n}.output"} for key in "xy"}}
        for n in range(9000)
    ],
    "keep": ["n9000.output"],
}


@pytest.fixture(scope="module")
def server():
    limits = {
        "max_body_bytes": "24MiB",
        "max_json_bytes": "2MiB",
        "queue_seconds": 0.4,
        "queue_length": 8,
        "stall_seconds": 1.5,
    }
    with Server(memory_bytes="64MiB", **limits) as running:
        yield running
        assert '"level":"error"' not in running.output


@pytest.fixture(autouse=True)
def nothing_is_left_behind(server):
    yield
    wait_until(lambda: server.metric("memory_used_bytes") == 0)


def request_for(size):
    body = bytes(safetensors.encode({"x": np.ones(size, "int8")}))
    return request_head(len(body)) + body


def test_a_body_over_the_limit_is_refused_before_it_is_read(server, client):
    with server.connect() as connection:
        connection.sendall(request_head(10**12))
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")
    with pytest.raises(opwire.TooLargeError, match="the limit is 25,165,824"):
        client.abs(np.broadcast_to(np.int8(1), 1 << 40))  # Sending it all would take minutes.
    assert client.abs(-1) == 1


def test_chunked_compressed_and_header_json_count_too(http):
    binary = {"Content-Type": safetensors.MEDIA_TYPE}
    responses = [
        http.post("/v1/ops/Abs", content=(b" " * MiB for _ in range(3))),
        http.post(
            "/v1/ops/Abs", content=gzip.compress(b" " * (200 * MiB), 1), headers=binary | {"Content-Encoding": "gzip"}
        ),
        http.post("/v1/ops/Abs", content=bytes(safetensors.encode({"x": "a" * (3 * MiB)})), headers=binary),
        http.post("/v1/ops/Abs", content=b'{"x": [' + b"[]," * 600_000 + b"[]]}"),  # Parsed, it would pass the budget.
    ]
    assert [response.status_code for response in responses] == [413] * 4


def test_endless_headers_are_cut_off(server):
    with server.connect() as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET / HTTP/1.1\r\nX: ")
        for _ in range(1000):
            connection.sendall(b"a" * MiB)


def test_overload_is_a_503_and_small_calls_go_on(server, client):
    with server.connect() as hog:
        hog.sendall(request_for(23 * MiB)[:-1])
        wait_until(lambda: server.metric("memory_used_bytes") > 23 * MiB)
        assert client.abs(-1) == 1
        with pytest.raises(opwire.UnavailableError, match="no memory came free"):
            client.abs(np.ones(20 * MiB, "int8"))
        response = server.http.post(
            "/v1/ops/Abs", content=b"\0" * (20 * MiB), headers={"Content-Type": safetensors.MEDIA_TYPE}
        )
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")


def test_a_full_queue_is_a_503_at_once():
    with Server(memory_bytes="64MiB", queue_length=2, queue_seconds=60) as server, contextlib.ExitStack() as stack:
        hog, *waiting, refused = (stack.enter_context(server.connect()) for _ in range(4))
        hog.sendall(request_for(24 * MiB)[:-1])
        wait_until(lambda: server.metric("memory_used_bytes") > 24 * MiB)
        for connection in waiting:
            connection.sendall(request_head(24 * MiB) + bytes(8))
        wait_until(lambda: server.metric("queued_requests") == 2)
        refused.sendall(request_head(24 * MiB) + bytes(8))
        reply = refused.recv(4096)
        assert reply.startswith(b"HTTP/1.1 503") and b"queue is full" in reply


def test_an_idle_server_gives_its_pooled_memory_back():
    with Server(resident_seconds=2) as server, opwire.Client(server.url) as client:
        client.cast(np.ones(64 * MiB, "int8"), "int16")
        wait_until(lambda: server.metric("memory_pooled_bytes") >= 128 * MiB)
        before = memory_of(server.process.pid)
        wait_until(lambda: server.metric("memory_pooled_bytes") == 0, 30)
        assert before - memory_of(server.process.pid) > 64 * MiB


def test_clients_that_ask_for_several_budgets_each_get_their_own_answer(server):
    def call(n):
        with opwire.Client(server.url, retries=10) as client:
            return (client.cast(np.full(4 * MiB + n, n, "int8"), "int16") == n).all()

    with concurrent.futures.ThreadPoolExecutor(24) as pool:
        assert all(pool.map(call, range(24)))


def test_a_reply_keeps_its_memory_until_it_has_left(server, client):
    with server.connect() as slow:
        slow.sendall(request_for(8 * MiB))
        reply = slow.recv(100)
        for _ in range(3):
            client.abs(np.full(8 * MiB, 9, "int8"))
        while len(reply) < 8 * MiB:
            reply += slow.recv(MiB)
    assert set(reply[1000:]) == {1}


def test_callers_who_stall_are_dropped(server):
    with server.connect() as silent, server.connect() as uploading, socket.socket() as reading:
        uploading.sendall(request_head(MiB) + b"\0" * 100)
        reading.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reading.connect(("127.0.0.1", server.port))
        reading.sendall(request_for(16 * MiB))
        assert uploading.recv(4096).startswith(b"HTTP/1.1 408")
        with contextlib.suppress(ConnectionResetError):
            assert silent.recv(1) == b""
        wait_until(lambda: server.metric("memory_used_bytes") == 0)


def test_a_slow_but_steady_upload_is_not(server):
    request = request_for(400_000)
    with server.connect() as connection:
        for start in range(0, len(request), 40_000):
            connection.sendall(request[start : start + 40_000])
            time.sleep(0.25)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_nor_is_a_slow_but_steady_reader(server):
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
        connection.connect(("127.0.0.1", server.port))
        connection.sendall(request_for(16 * MiB))
        with connection.makefile("rb") as reader:
            for _ in range(16):  # 20 KiB/s, for more than twice as long as a caller may stall.
                assert len(reader.read(5 << 10)) == 5 << 10
                time.sleep(0.25)
            assert len(reader.read(15 * MiB)) == 15 * MiB


def test_work_for_a_caller_who_has_gone_stops_and_keeps_nothing(server):
    body, before = json.dumps(SLOW_GRAPH).encode(), server.metric("errors_total", code="ABANDONED")
    with server.connect() as connection:
        connection.sendall(request_head(len(body), "/v1/graph", "application/json") + body)
        wait_until(lambda: server.metric("memory_used_bytes") > MiB)
        time.sleep(0.3)
    wait_until(lambda: server.metric("errors_total", code="ABANDONED") > before, 5)  # The graph would take a minute.
    assert server.metric("resident_values") == 0


def test_a_failure_gives_its_memory_back_at_once(client):
    for _ in range(8):
        with pytest.raises(opwire.InvalidArgumentError):
            client.invert_permutation(np.zeros(2 * MiB, int))


def test_sigterm_fails_readiness_and_finishes_what_is_in_flight():
    request = request_for(MiB)
    with Server(drain_seconds=1) as server, server.connect() as connection:
        connection.sendall(request[:-10])
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.http.get("/readyz").status_code == 503)
        assert server.http.get("/healthz").status_code == 200
        time.sleep(1.3)
        connection.sendall(request[-10:])
        reply = connection.makefile("rb").read()
        assert reply.startswith(b"HTTP/1.1 200") and len(reply) > MiB
        assert server.process.wait(5) == 0


def test_shutdown_does_not_wait_for_ever():
    body = json.dumps(SLOW_GRAPH).encode()
    with Server(shutdown_seconds=1) as server, server.connect() as connection:
        connection.sendall(request_head(len(body), "/v1/graph", "application/json") + body)
        wait_until(lambda: server.metric("memory_used_bytes") > MiB)
        server.process.terminate()
        assert server.process.wait(8) == 0


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/a/b",
            "a/b/cpu.max": "max 100000",
            "a/cpu.max": "50000 100000",
            "a/b/memory.max": "1048576",
        },
        {
            "proc/self/cgroup": "2:cpu,cpuacct:/docker/x\n1:memory:/docker/x",
            "cpu/cpu.cfs_quota_us": "100000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "1048576",
        },
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_threads_and_memory_follow_the_containers_limits(tmp_path, files):
    assert host_limits.memory_bytes(tmp_path) > MiB
    for name, text in files.items():
        path = tmp_path / ("" if name.startswith("proc") else "sys/fs/cgroup") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    assert (host_limits.cpu_count(tmp_path), host_limits.memory_bytes(tmp_path)) == (1, MiB)


def test_a_reply_of_nans_stays_within_the_budget(server):
    request = {"sparse_indices": [], "output_shape": [500_000], "sparse_values": [], "default_value": "NaN"}
    server.http.post("/v1/ops/SparseToDense", json=request | {"output_shape": [1]}).raise_for_status()
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    before = memory_of(server.process.pid)
    assert server.http.post("/v1/ops/SparseToDense", json=request).status_code == 413
    assert memory_of(server.process.pid, "VmHWM") - before < 64 * MiB
