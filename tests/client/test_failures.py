"""Timeouts, retries, cancellation, and replies that are not from opwire."""

import asyncio
import contextlib
import email.utils
import re
import socket
import threading
import time
import types

import httpx
import numpy as np
import pytest

import opwire
from harness.servers import Server, free_port
from opwire.wire import safetensors


def test_a_server_that_is_down():
    url = f"http://127.0.0.1:{free_port()}"
    for call in (opwire.Client(url, retries=1).abs, lambda x: asyncio.run(opwire.AsyncClient(url, retries=1).abs(x))):
        with pytest.raises(opwire.ConnectionFailedError, match=f"cannot connect to {url}"):
            call(1)


@contextlib.contextmanager
def scripted(*replies):
    """A server that gives these raw replies, one to each connection. Gives its URL and the requests that it saw."""
    listener, requests = socket.create_server(("127.0.0.1", 0)), []

    def serve():
        for reply in replies:
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                requests.append(connection.recv(1 << 16))
                connection.recv(1) if reply is None else connection.sendall(reply)

    threading.Thread(target=serve, daemon=True).start()
    with listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", requests


FILE = bytes(safetensors.encode({"y": np.array([7])}))
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/x-safetensors\r\n"
GOOD = HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(FILE), FILE)
BUSY = b"HTTP/1.1 503 Busy\r\nRetry-After: 0\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


@pytest.mark.parametrize(
    "replies",
    [
        [b"", GOOD[:-3], BUSY, GOOD],
        [HEAD + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(FILE), FILE)],
        [HEAD + b"\r\n" + FILE],
    ],
    ids=["retried", "chunked", "until closed"],
)
def test_a_plain_call_gets_through_what_proxies_do(replies):
    with scripted(*replies) as (url, _):
        assert opwire.Client(url).abs(7).tolist() == [7]


def test_a_call_that_keeps_is_repeated_only_after_a_refusal():
    with scripted(BUSY, b"", GOOD) as (url, requests), pytest.raises(opwire.ConnectionFailedError, match="broke"):
        opwire.Client(url).abs(7, keep=True)
    assert len(requests) == 2


def test_silence_and_strangers_give_typed_errors():
    with scripted(None, GOOD) as (url, requests), pytest.raises(opwire.TimedOutError):
        opwire.Client(url, timeout=0.1).abs(7)
    assert len(requests) == 1
    with (
        scripted(b"HTTP/1.1 413 Too Large\r\nContent-Length: 6\r\n\r\n<html>") as (url, _),
        pytest.raises(opwire.TooLargeError),
    ):
        opwire.Client(url).abs(7)
    with scripted(b"SSH-2.0\r\n") as (url, _), pytest.raises(opwire.ConnectionFailedError, match="not HTTP"):
        opwire.Client(url, retries=0).abs(7)


def answering(*responses, **options):
    """A client whose requests get these responses, and the list of those requests."""
    requests, replies = [], iter(responses)

    def answer(request):
        requests.append(request)
        return next(replies)

    return opwire.Client("http://server.test", transport=httpx.MockTransport(answer), **options), requests


def seven():
    return httpx.Response(200, headers={"Content-Type": safetensors.MEDIA_TYPE}, content=FILE)


@pytest.fixture
def pauses(monkeypatch):
    """The client's pauses between attempts, which take no time."""
    seconds = []
    monkeypatch.setattr("opwire.client.clients.time", types.SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.mark.parametrize(
    ("status", "kind", "attempts"),
    [
        (200, opwire.UnavailableError, 1),
        (405, opwire.MalformedRequestError, 1),
        (407, opwire.UnauthenticatedError, 1),
        (408, opwire.TimedOutError, 2),
        (429, opwire.UnavailableError, 2),
        (431, opwire.TooLargeError, 1),
        (500, opwire.UnavailableError, 1),
        (502, opwire.UnavailableError, 2),
        (504, opwire.TimedOutError, 1),
        (522, opwire.UnavailableError, 1),
    ],
)
def test_a_proxys_status_is_not_blamed_on_the_server(pauses, status, kind, attempts):
    client, requests = answering(*(httpx.Response(status, html="<html>") for _ in range(2)), retries=1)
    with pytest.raises(kind, match=f"HTTP {status} that is not from opwire") as caught:
        client.abs(7)
    assert (caught.value.status, len(requests)) == (status, attempts)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_reported_and_gets_no_key(status):
    client, requests = answering(httpx.Response(status, headers={"Location": "https://other.test/v1"}), api_key="key")
    with pytest.raises(opwire.InvalidArgumentError, match=r"redirected .* to 'https://other.test/v1'"):
        client.abs(7)
    assert [request.url.host for request in requests] == ["server.test"]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "45"}, 45),
        ({"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT", "Date": "Sun, 06 Nov 1994 08:49:17 GMT"}, 20),
        ({"Retry-After": "Sun Nov  6 08:49:37 1994", "Date": "Sunday, 06-Nov-94 08:49:17 GMT"}, 20),
        ({"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0.05),
        ({"Retry-After": "Sun, 06 Nov 99999 08:49:37 GMT"}, 1),
        ({"Retry-After": "soon"}, 1),
    ],
)
def test_retry_after_is_honoured(pauses, headers, seconds):
    assert answering(httpx.Response(429, headers=headers), seven())[0].abs(7) == 7
    assert seconds <= pauses[0] <= 1.5 * seconds


def test_a_retry_after_far_ahead_fails_at_once(pauses):
    tomorrow = email.utils.formatdate(time.time() + 86_400, usegmt=True)
    with pytest.raises(opwire.UnavailableError):
        answering(httpx.Response(503, headers={"Retry-After": tomorrow}), seven())[0].abs(7)
    assert not pauses


def test_a_balancers_bare_503_is_retried_for_as_long_as_a_restart_takes(pauses):
    assert answering(*(httpx.Response(503) for _ in range(5)), seven())[0].abs(7) == 7
    assert sum(pauses) > 30


def test_the_write_timeout():
    large, timeout = np.broadcast_to(np.int8(1), 1 << 30), httpx.Timeout(10, write=0.1)
    with socket.create_server(("127.0.0.1", 0)) as never_reads:
        url = f"http://127.0.0.1:{never_reads.getsockname()[1]}"
        started = time.monotonic()
        with pytest.raises(opwire.TimedOutError, match="did not take the request"):
            opwire.Client(url, timeout=timeout).abs(large)
        with pytest.raises(opwire.TimedOutError, match="did not take the request"):
            asyncio.run(opwire.AsyncClient(url, timeout=timeout).abs(large))
        assert time.monotonic() - started < timeout.read


@pytest.mark.parametrize("transport", [lambda: None, httpx.AsyncHTTPTransport], ids=["ours", "httpx"])
def test_a_cancelled_call_hangs_up_and_leaves_the_client_usable(transport):
    async def main():
        connections = asyncio.Queue()
        listener = await asyncio.start_server(lambda *streams: connections.put_nowait(streams), "127.0.0.1", 0)
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        async with asyncio.timeout(20), listener, opwire.AsyncClient(url, transport=transport()) as client:
            call = asyncio.create_task(client.abs(1))
            reader, writer = await connections.get()
            with contextlib.closing(writer):
                await reader.readuntil(b"\r\n\r\n")
                call.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await call
                await reader.read()  # Returns only once the client has hung up.

            call = asyncio.create_task(client.abs(7))
            reader, writer = await connections.get()
            with contextlib.closing(writer):
                writer.write(GOOD)
                assert await call == 7

    asyncio.run(main())


@pytest.mark.parametrize("transport", [lambda: None, httpx.HTTPTransport], ids=["ours", "httpx"])
@pytest.mark.parametrize(("timeout", "header"), [(2.5, [b"2.5"]), (httpx.Timeout(1, read=40), [b"40"]), (None, [])])
def test_the_server_is_told_the_timeout(transport, timeout, header):
    with scripted(GOOD) as (url, requests):
        opwire.Client(url, timeout=timeout, transport=transport()).abs(7)
    assert re.findall(rb"(?i)\r\nOpwire-Timeout: (\S+)", requests[0]) == header


def test_a_passed_deadline_is_not_retried(pauses):
    with Server(compute_seconds=0.2) as server, opwire.Client(server.url) as client:
        graph = client.graph()
        with pytest.raises(opwire.TimedOutError) as caught:
            graph.run(graph.while_loop(lambda x: True, lambda x: x + 1, 0))
    assert caught.value.status == 504 and caught.value.request_id and not pauses
