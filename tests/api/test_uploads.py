"""Uploads are charged for what has come, and large ones cannot deadlock."""

import concurrent.futures
import contextlib
import http.client
from pathlib import Path

import numpy as np
import pytest

import opwire
from harness.servers import Server, memory_of, request_head, wait_until
from opwire.wire import safetensors

MiB = 1 << 20
BUDGET = 256 * MiB


@pytest.fixture(scope="module")
def server():
    with Server(memory_bytes=BUDGET, queue_seconds=20) as running:
        with opwire.Client(running.url) as client:
            client.abs(np.ones(MiB, "int8"))
        running.idle_bytes = memory_of(running.process.pid)
        yield running
        assert '"level":"error"' not in running.output


@pytest.fixture(autouse=True)
def memory_stays_within_the_budget_and_comes_back(server):
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    yield
    wait_until(lambda: server.metric("memory_used_bytes") == 0)
    assert memory_of(server.process.pid, "VmHWM") - server.idle_bytes < 1.2 * BUDGET


def request_for(size, value=-1):
    body = bytes(safetensors.encode({"x": np.full(size, value, "int8")}))
    return memoryview(request_head(len(body)) + body)


def read_result(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    assert response.status == 200, response.read()
    return safetensors.decode(np.frombuffer(bytearray(response.read()), "uint8"))["y"]


@pytest.mark.parametrize("size", [MiB, 100 * MiB, 150 * MiB], ids=["small", "large", "over half of the budget"])
def test_slow_uploads_hold_only_what_they_have_sent(server, client, size):
    with contextlib.ExitStack() as stack:
        for _ in range(6):
            stack.enter_context(server.connect()).sendall(request_head(100 * MiB) + bytes(1024))
        wait_until(lambda: server.metric("memory_used_bytes") > 6 * 1024)
        assert server.metric("memory_used_bytes") < MiB
        assert client.abs(np.full(size, -3, "int8")).min() == 3


def test_uploads_that_together_pass_the_budget_all_finish(server):
    def upload(n):
        with server.connect() as connection:
            connection.sendall(request_for(48 * MiB, -n))
            return (read_result(connection) == n).all()

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        assert all(pool.map(upload, range(12)))


def test_a_request_that_fits_does_not_wait_behind_one_that_does_not(server, client):
    request = request_for(100 * MiB)
    with server.connect() as first, server.connect() as second:
        first.sendall(request[:-1])
        wait_until(lambda: server.metric("memory_used_bytes") > 100 * MiB)
        second.sendall(request[:1024])
        wait_until(lambda: server.metric("queued_requests") == 1)
        assert client.abs(np.full(8 * MiB, -3, "int8")).min() == 3
        first.sendall(request[-1:])
        assert read_result(first).min() == 1
        second.sendall(request[1024:])
        assert read_result(second).min() == 1


def test_a_waiting_upload_leaves_the_queue_when_its_caller_does_or_its_time_is_up(server):
    request = request_for(100 * MiB)
    with server.connect() as first:
        first.sendall(request[:-1])
        wait_until(lambda: server.metric("memory_used_bytes") > 100 * MiB)
        with server.connect() as second:
            second.sendall(request[:1024])
            wait_until(lambda: server.metric("queued_requests") == 1)
        wait_until(lambda: server.metric("queued_requests") == 0, 2)
        with server.connect() as third:
            third.sendall(request_head(100 * MiB)[:-2] + b"Opwire-Timeout: 0.1\r\n\r\n" + bytes(8))
            assert third.recv(100).startswith(b"HTTP/1.1 504")


def test_a_slow_upload_into_a_reused_block_gives_up_its_unpaid_part_and_keeps_the_rest(server, client):
    request = request_for(100 * MiB, -5)
    with server.connect() as slow:
        slow.sendall(request)
        read_result(slow)
        pooled = wait_until(lambda: server.metric("memory_used_bytes") == 0 and server.metric("memory_pooled_bytes"))
        slow.sendall(request[: 3 * MiB + 5])
        wait_until(lambda: server.metric("memory_pooled_bytes") <= pooled - 100 * MiB)
        assert client.cast(np.ones(76 * MiB, "int8"), "int16").min() == 1
        slow.sendall(request[3 * MiB + 5 :])
        assert (read_result(slow) == 5).all()
