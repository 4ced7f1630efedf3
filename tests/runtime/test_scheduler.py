"""One caller's work beside others': where it runs, its turns, the queues, and how it stops."""

import asyncio
import contextlib
import json
import threading
import time

import httpx
import numpy as np
import pytest

import opwire
from harness.servers import Server, request_head, wait_until
from opwire.errors import TimedOutError, UnavailableError
from opwire.functions.requests import read_call
from opwire.ops import find
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.scheduler import Scheduler, Task
from tests.graphs import function, graph, node, repeat, while_node

SAME = function("x", [], "x")
WIDE = node("wide", "AddV2", x=[[1.0]] * 300, y=[1.0] * 300)
ENDLESS = {
    "empty": graph([while_node("l", [True], SAME, SAME)], "l.output.0"),
    "small": graph([repeat("l", 2**62, 1, [node("n", "Neg", x="x")], "n.y")], "l.output.0"),
    "large": graph([WIDE, repeat("l", 2**62, "wide.z", [node("n", "Neg", x="x")], "n.y")], "l.output.0"),
}


@pytest.fixture(scope="module")
def one_thread():
    with Server(threads=1) as server:
        yield server
        assert '"level":"error"' not in server.output


@contextlib.contextmanager
def running(server, request, count=1):
    """Callers who hang up at the end."""
    body = json.dumps(request).encode()
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(server.connect()) for _ in range(count)]
        for socket in sockets:
            socket.sendall(request_head(len(body), "/v1/graph", "application/json") + body)
        yield sockets


def seconds_until_idle(server):
    started = time.monotonic()
    wait_until(lambda: server.metric("running_tasks") + server.metric("queued_tasks") == 0)
    return time.monotonic() - started


def test_only_small_work_that_needs_no_compiler_runs_on_the_event_loop(runtime):
    def runs_on_the_loop(op, **tree):
        task = Task(Cancellation(), runtime.scheduler)
        work = runtime.run(runtime.workspace(task), read_call(find(op), tree, runtime.cache), "auto")
        asyncio.run(runtime.scheduler.run(task, work))
        return task.thread is None

    assert [runs_on_the_loop("AddV2", x=np.ones((3, 1)), y=np.ones(3)) for _ in range(2)] == [False, True]
    assert not any(runs_on_the_loop("AddV2", x=np.ones((1500, 1)), y=np.ones(1500)) for _ in range(2))
    assert not any(runs_on_the_loop("InvertPermutation", x=np.arange(3)) for _ in range(2))


@pytest.mark.parametrize("name", ENDLESS)
def test_work_stops_at_a_hang_up_or_a_deadline_whether_running_or_paused(one_thread, name):
    with running(one_thread, ENDLESS[name], 3):
        wait_until(lambda: one_thread.metric("paused_tasks") == 2)
        reply = one_thread.http.post("/v1/graph", json=ENDLESS[name], headers={"Opwire-Timeout": "0.2"})
        assert (reply.status_code, reply.json()["code"]) == (504, "DEADLINE_EXCEEDED")
        assert reply.elapsed.total_seconds() < 1.2
    assert seconds_until_idle(one_thread) < 1


@pytest.mark.parametrize("count", [16, 300])
def test_a_short_call_is_served_beside_any_number_of_long_ones(one_thread, count):
    def refused():
        return one_thread.metric("errors_total", code="UNAVAILABLE") - refused_before

    refused_before, x = one_thread.metric("errors_total", code="UNAVAILABLE"), np.ones(1 << 20, "float32")
    room = min(count, 1 + 256)
    with opwire.Client(one_thread.url, retries=0, timeout=2) as client:
        client.neg(x)
        with running(one_thread, ENDLESS["small"], count):
            wait_until(lambda: (one_thread.metric("paused_tasks"), refused()) == (room - 1, count - room), 30)
            assert (client.neg(x) == -1).all() and client.invert_permutation([1, 0]).tolist() == [1, 0]
    assert seconds_until_idle(one_thread) < 1


def test_the_queue_is_bounded_and_a_task_in_it_stops_at_its_deadline():
    scheduler, release = Scheduler(turns=1, queue_length=2), threading.Event()

    def stuck():
        yield
        release.wait()

    def submit(seconds=60):
        return asyncio.create_task(scheduler.run(Task(Cancellation(seconds), scheduler), stuck()))

    async def fill():
        tasks = []
        while len(scheduler.started) < 1 + 2 + 64:
            if not scheduler.queued:
                tasks.append(submit())
            await asyncio.sleep(0.001)
        tasks += [] if scheduler.queued else [submit()]
        late, refused = submit(0.1), submit()
        with pytest.raises(UnavailableError, match="queue is full"):
            await refused
        with pytest.raises(TimedOutError):
            await asyncio.wait_for(late, 1)
        assert len(scheduler.queued) == 1
        release.set()
        await asyncio.gather(*tasks)

    try:
        asyncio.run(fill())
    finally:
        release.set()
        scheduler.close()


def test_the_server_s_own_deadline_holds_and_it_starts_where_no_cache_can_be_written():
    with Server(compute_seconds=0.2, env={"NUMBA_CACHE_DIR": "/dev/null/cache"}) as server:
        assert httpx.post(f"{server.url}/v1/graph", json=ENDLESS["empty"], trust_env=False).status_code == 504
        assert server.http.post("/v1/ops/InvertPermutation", json={"x": [0]}).status_code == 200
