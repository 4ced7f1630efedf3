"""However a call ends, it leaves no value on the server without an owner."""

import asyncio
import secrets

import httpx
import numpy as np
import pytest

import opwire
from harness.servers import Server, wait_until
from opwire import SparseTensor
from opwire.errors import NotFoundError
from opwire_service.runtime import store
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings


def keep_two_nodes(client):
    graph = client.graph()
    return graph.run(keep=[graph.abs(1), graph.abs(2)])


KEEPING_CALLS = {
    "put": lambda client: client.put(1),
    "sparse put": lambda client: client.put(SparseTensor.from_dense([0, 1])),
    "op": lambda client: client.abs(1, keep=True),
    "graph": keep_two_nodes,
}
keeping_calls = pytest.mark.parametrize("call", KEEPING_CALLS.values(), ids=KEEPING_CALLS)


@pytest.fixture(scope="module")
def own_server():
    with Server() as running:
        yield running


@pytest.fixture
def server(own_server):
    """One that no other module's handles are in, and that each test must leave empty."""
    yield own_server
    assert not count(own_server)


def count(server):
    return server.metric("resident_values")


class Faulty(httpx.HTTPTransport):
    """`fault` takes over the next request. It is given a function that passes the request on."""

    fault = None

    def handle_request(self, request):
        fault, self.fault = self.fault or (lambda send: send()), None
        return fault(lambda: super(Faulty, self).handle_request(request))


class Stalling(httpx.AsyncHTTPTransport):
    """After `stall`, the next request hangs, before it is sent or once it is answered."""

    stalled = None

    def stall(self, *, answered):
        self.stalled, self.answered = asyncio.Event(), answered
        return self.stalled

    async def handle_async_request(self, request):
        stalled, self.stalled = self.stalled, None
        if not stalled:
            return await super().handle_async_request(request)
        if self.answered:
            await (await super().handle_async_request(request)).aread()
        stalled.set()
        return await asyncio.Future()


@keeping_calls
@pytest.mark.parametrize("failure", [httpx.ReadTimeout(""), httpx.ReadError(""), KeyboardInterrupt()], ids=repr)
def test_a_lost_reply(server, call, failure):
    def lose_reply(send):
        send().read()
        assert count(server)
        raise failure

    with Faulty() as transport, opwire.Client(server.url, transport=transport) as client:
        transport.fault = lose_reply
        with pytest.raises((opwire.UnavailableError, KeyboardInterrupt)):
            call(client)
        wait_until(lambda: not count(server))


def test_a_retry_frees_only_what_the_first_attempt_kept(server):
    def replace_reply(send):
        send().read()
        return httpx.Response(503, headers={"Retry-After": "0"})

    with Faulty() as transport, opwire.Client(server.url, transport=transport) as client:
        transport.fault = replace_reply
        handle = client.put(7)
        wait_until(lambda: count(server) == 1)
        assert handle.get() == 7


@keeping_calls
@pytest.mark.parametrize("closes_at_once", [False, True])
def test_a_cancelled_call_that_keeps(server, call, closes_at_once):
    async def main():
        async with Stalling() as transport, opwire.AsyncClient(server.url, transport=transport) as client:
            stalled, task = transport.stall(answered=True), asyncio.create_task(call(client))
            await stalled.wait()
            assert count(server)
            task.cancel()
            if not closes_at_once:
                await asyncio.to_thread(wait_until, lambda: not count(server))

    asyncio.run(main())
    assert not count(server)


@pytest.mark.parametrize("is_dropped", [True, False], ids=["dropped", "freed"])
def test_refs_on_a_cancelled_call(server, is_dropped):
    async def main():
        async with Stalling() as transport, opwire.AsyncClient(server.url, transport=transport) as client:
            handle = await client.put(1)
            task = asyncio.create_task(client.abs(1) if is_dropped else handle.free())
            if is_dropped:
                del handle
            await transport.stall(answered=False).wait()
            task.cancel()
            await asyncio.to_thread(wait_until, lambda: not count(server))

    asyncio.run(main())


@pytest.mark.parametrize("status", [401, 413, 503])
def test_refs_on_a_refused_call(server, status):
    with Faulty() as transport, opwire.Client(server.url, transport=transport, retries=0) as client:
        handle = client.put(1)
        transport.fault = lambda _: httpx.Response(status)
        del handle
        with pytest.raises(opwire.OpwireError):
            client.abs(1)
        wait_until(lambda: not count(server))


def test_refs_that_could_not_be_freed_go_with_the_next_call(server):
    with Faulty() as transport, opwire.Client(server.url, transport=transport, retries=0) as client:
        handle = client.put(1)
        transport.fault = lambda _: httpx.Response(503)
        with pytest.raises(opwire.UnavailableError):
            handle.free()
        client.abs(1)
        assert not count(server)


def test_close_frees_any_number_of_values(server):
    with opwire.Client(server.url) as client:
        client._owned.own(f"gone-{n}" for n in range(210_000))  # Real ones would take seconds to make.
        handle = client.put(1)
    assert not count(server) and handle.ref


def test_keep_ids_over_http(server):
    def put(keep_id):
        return server.http.post("/v1/tensors", json={"value": 1}, headers={"Opwire-Keep-Id": keep_id})

    first, second, early = (secrets.token_hex(16) for _ in range(3))
    assert put(first).is_success and put(second).is_success
    server.http.get("/healthz", headers={"Opwire-Free": f"{first}, {early}"})
    assert (put(early).status_code, count(server)) == (404, 1)
    server.http.post("/v1/tensors/free", json={"refs": [second]})
    assert "16 to 64" in put("short").json()["detail"]


def test_the_store_forgets_keep_ids(monkeypatch):
    monkeypatch.setattr(store, "_FREED_IDS_REMEMBERED", 2)
    runtime = Runtime(Settings())
    values, keep_ids = runtime.store, [secrets.token_hex(16) for _ in range(3)]
    entries = [store.Resident(values.new_ref(), np.zeros(1))]
    asyncio.run(values.free(keep_ids))
    with pytest.raises(NotFoundError):
        values.add(entries, keep_ids[1])
    values.add(entries, keep_ids[0])
    asyncio.run(values.free([entries[0].ref]))
    assert not values._refs_by_keep_id
    runtime.close()
