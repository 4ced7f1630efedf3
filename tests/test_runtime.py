"""What the runtime promises that no reply shows."""

import asyncio
import logging
import threading

import httpx
import numpy as np
import pytest
from opwire_service.runtime.execution import run_op

from opwire.ops import find
from opwire_service.api.app import create_app
from opwire_service.kernels.cpu.sparse import coordinates
from opwire_service.kernels.registry import CPU
from opwire_service.logs import JsonFormatter
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.memory import Account
from opwire_service.settings import Settings
from tests.servers import Server


@pytest.fixture
def runtime():
    made = Runtime(Settings(memory_bytes="64MiB", threads=2))
    yield made
    made.close()


def runs_on_the_loop(runtime, work):
    def where(job):
        work(job)
        return threading.current_thread() is threading.main_thread()

    return asyncio.run(runtime.run(where, Account(runtime.memory), lambda job: None))[0]


def test_only_tiny_compiled_work_runs_on_the_event_loop(runtime):
    import numba

    fresh = numba.njit(lambda x: x + 1)
    assert [runs_on_the_loop(runtime, lambda job: fresh(1)) for _ in range(2)] == [False, True]
    for size, is_tiny in ((3, True), (1500, False)):
        tree = {"x": np.ones((size, 1)), "y": np.ones(size)}
        assert runs_on_the_loop(runtime, lambda job, tree=tree: run_op(job, find("AddV2"), tree, "cpu")) == is_tiny


def test_a_block_is_reused_only_after_its_last_view_has_died(runtime):
    job = runtime.new_job()
    first = job.empty((1 << 20,), np.dtype("uint8"))
    address, leaving = first.ctypes.data, memoryview(first[10:])
    del first
    assert (second := job.empty((1 << 20,), np.dtype("uint8"))).ctypes.data != address
    del leaving
    assert runtime.memory.used == second.nbytes
    assert job.empty((1 << 20,), np.dtype("uint8")).ctypes.data == address


def test_resident_indices_are_checked_once_and_their_sorted_copy_gives_way(runtime, monkeypatch):
    surveys, survey = [], coordinates.survey
    monkeypatch.setattr(coordinates, "survey", lambda *arguments: surveys.append(1) or survey(*arguments))
    job = runtime.new_job()
    ref = job.keep(np.arange(1_000_000)[::-1, None].copy())["ref"]
    runtime.store.add(job.kept)
    tree = {"input_indices": {"ref": ref}, "input_values": np.ones(1_000_000, bool), "input_shape": [1_000_000]}
    for _ in range(3):
        run_op(runtime.new_job(), find("SparseReorder"), tree, "cpu")
    assert len(surveys) == 2  # Before and after sorting.
    assert runtime.memory.used > 24_000_000
    assert runtime.new_job().empty((50 << 20,), np.dtype("uint8")).size


def test_a_bug_is_logged_under_the_request_id_without_the_callers_data(monkeypatch, caplog):
    def broken(work, x):
        raise ValueError(str(x))

    async def call():
        transport = httpx.ASGITransport(create_app(Settings()))
        return await httpx.AsyncClient(transport=transport).post("http://localhost/v1/ops/Abs", json={"x": 31337})

    monkeypatch.setitem(CPU, "Abs", broken)
    with caplog.at_level(logging.ERROR):
        response = asyncio.run(call())
    line = JsonFormatter().format(caplog.records[0])
    assert response.json()["code"] == "INTERNAL"
    assert response.headers["X-Request-Id"] in line and "in broken" in line and "31337" not in line


def test_it_starts_where_no_cache_can_be_written():
    with Server(env={"NUMBA_CACHE_DIR": "/dev/null/cache"}) as server:
        assert server.http.post("/v1/ops/InvertPermutation", json={"x": [0]}).status_code == 200
