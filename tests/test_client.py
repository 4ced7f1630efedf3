"""Both clients against a real server."""

import asyncio
import concurrent.futures
import contextlib
import email.utils
import gc
import inspect
import os
import pickle
import socket
import ssl
import subprocess
import sys
import threading
import time
import types
import weakref

import httpx
import numpy as np
import pytest
import scipy.sparse
import trustme

import opwire
from opwire import CSRMatrix, SparseTensor
from opwire.wire import safetensors
from tests.servers import Server, free_port

BASE = np.arange(-150_000, 150_000, dtype="float32").reshape(30, 100, 100)
DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


@pytest.mark.parametrize("rows", [2, 30])
@pytest.mark.parametrize(
    "layout",
    [
        lambda a: a.T,
        lambda a: a[::-1, ::3, 1:],
        lambda a: np.resize(a, (70, 512)).T,
        lambda a: a.astype(">f4"),
        lambda a: a.astype(">c16").T,
        lambda a: np.broadcast_to(a[0, 0], a.shape),
        lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1),
        lambda a: a[0, 0, 0, ...],
        lambda a: a[:0],
    ],
)
def test_any_layout_gives_a_result_of_the_callers_own(client, layout, rows):
    t = layout(BASE[:rows])
    before = t.copy()
    result = client.clip_by_value(t, -149_990, 9)
    np.testing.assert_array_equal(result, t.real.clip(-149_990, 9), strict=False)
    np.testing.assert_array_equal(t, before)
    assert result.shape == t.shape and result.flags.writeable and result.flags.aligned
    client.clip_by_value(t, 0, 0)
    np.testing.assert_array_equal(result, t.real.clip(-149_990, 9))


def test_a_memory_mapped_array(client, tmp_path):
    np.save(tmp_path / "t.npy", BASE)
    np.testing.assert_array_equal(client.abs(np.load(tmp_path / "t.npy", mmap_mode="r")), abs(BASE))


def test_python_numbers_take_the_dtype_of_the_arrays(client):
    assert client.clip_by_value(np.int8([5]), 0, 1).dtype == "int8"
    assert client.mul(np.complex64([2]), 1j).tolist() == [2j]
    assert client.add_v2(np.float32(1), list(range(5000))).dtype == "float32"
    assert client.add_v2(client.put(np.float16(1)), [0.5] * 5000).dtype == "float16"
    assert client.reshape([np.float32(1), np.float32(2)], (np.int64(2), -1)).dtype == "float32"
    with pytest.raises(ValueError, match=r"y\[5000\] = 1.5"):
        client.add_v2(np.int32(1), [0] * 5000 + [1.5])


def test_a_long_list_is_not_held_to_the_json_limit(client):
    assert client.invert_permutation(range(2_500_000))[-1] == 2_499_999


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.ma.masked_array([1, 2], [0, 1]), "masked array"),
        ([np.ma.masked_array([1, 2], [0, 1])], "masked array"),
        (np.array(["a"]), "has the dtype <U1"),
        (object(), "cannot be read as a dense tensor"),
        (SparseTensor.from_dense(DENSE), "must be a dense tensor"),
        (None, "null"),
    ],
)
def test_what_is_no_tensor_is_refused(client, value, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.abs(value)


def test_dlpack_and_array_protocols(client):
    class Packed:
        __dlpack__, __dlpack_device__ = DENSE.__dlpack__, DENSE.__dlpack_device__

    class Arrayed:
        def __array__(self, dtype=None, copy=None):
            return DENSE

    assert client.abs(Packed()).tolist() == client.abs(Arrayed()).tolist() == abs(DENSE).tolist()


@pytest.mark.parametrize(
    "form",
    [
        SparseTensor.from_dense,
        CSRMatrix.from_dense,
        scipy.sparse.csr_matrix,
        *(getattr(scipy.sparse, f"{name}_array") for name in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr")),
    ],
)
def test_any_sparse_form_serves_as_either_kind(client, form):
    np.testing.assert_array_equal(client.sparse_sparse_minimum(form(DENSE), form(-DENSE)).to_dense(), -abs(DENSE))
    np.testing.assert_array_equal(client.sparse_matrix_transpose(form(DENSE)).to_scipy().toarray(), DENSE.T)


def test_scipys_repeats_are_summed_on_a_copy_and_zeros_stay(client):
    repeated = scipy.sparse.csr_array(([1.0, 0.0, 2.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    for matrix in (repeated, repeated.tocoo(), repeated.tocsc()):
        parts = client.csr_sparse_matrix_components(matrix, 0)
        assert (parts.col_inds.tolist(), parts.values.tolist(), matrix.nnz) == ([0, 2], [0, 3], 3)
    assert repeated.indices.tolist() == [2, 0, 2]


def test_a_sparse_result_gets_the_parts_that_the_op_leaves_out(client):
    sparse = SparseTensor.from_dense(DENSE)
    scaled = client.sparse_dense_cwise_mul(sparse, 2)
    np.testing.assert_array_equal(scaled.to_dense(), 2 * DENSE)
    assert not np.shares_memory(scaled.indices, sparse.indices)
    np.testing.assert_array_equal(client.sparse_reshape(sparse, [-1]).to_dense(), DENSE.ravel())
    np.testing.assert_array_equal(client.sparse_concat([sparse, sparse], 0).to_dense(), np.vstack([DENSE] * 2))


def test_sparse_types_convert_and_show_themselves():
    batch = CSRMatrix.stack([scipy.sparse.coo_array(DENSE), CSRMatrix.from_dense(0 * DENSE)])
    np.testing.assert_array_equal(batch.to_dense(), [DENSE, 0 * DENSE])
    np.testing.assert_array_equal(CSRMatrix.from_dense(batch.to_dense()).to_scipy(0).toarray(), DENSE)
    np.testing.assert_array_equal(SparseTensor.from_dense(DENSE).to_scipy().toarray(), DENSE)
    assert repr(batch) == "<CSRMatrix float64[2, 2, 3] with 3 stored entries>"
    for spoiled, message in [
        (lambda: SparseTensor([[1], [1]], [1, 2], [2]).to_dense(), "repeats"),
        (lambda: SparseTensor([[-1]], [1], [2]).to_dense(), "outside"),
        (lambda: SparseTensor([[0.5]], [1], [2]), "must hold integers"),
        (lambda: CSRMatrix([1, 2], None, [0, 1], [2**32], [1.0]), "does not fit int32"),
        (lambda: CSRMatrix([1, 2], None, [0, 1], [7], [1.0]).to_scipy(), "must be < 2"),
        (lambda: SparseTensor.from_dense(np.ma.masked_array([1, 2], [0, 1])), "masked array"),
        (lambda: CSRMatrix.stack([DENSE]), "not a SciPy sparse matrix"),
        (batch.to_scipy, "one matrix of the batch"),
    ]:
        with pytest.raises(ValueError, match=message):
            spoiled()


def test_methods_have_signatures_and_errors_have_fields(client):
    assert str(inspect.signature(client.sparse_add)) == "(a, b, thresh=0, *, keep=False, device='auto')"
    assert client.sum(input=[1, 2], reduction_indices=[0], keep_dims=np.True_).tolist() == [3]
    with pytest.raises(TypeError, match="clip_value_max"):
        client.clip_by_value(1, 2)
    with pytest.raises(opwire.NotFoundError, match="did you mean 'LogicalNot'"):
        client.call("logicalnot", x=True)
    with pytest.raises(opwire.InvalidArgumentError) as caught:
        client.invert_permutation([5])
    assert (caught.value.argument, caught.value.status, len(caught.value.request_id)) == ("x", 422, 16)


def test_threads_share_a_client(client):
    def call(n):
        return client.clip_by_value(np.full(100_000 + n, 1e9), 0, n).tolist() == [n] * (100_000 + n)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(call, range(64)))


def test_a_forked_child_has_connections_of_its_own_and_leaves_handles_alone(server):
    script = f"""
import os, sys, opwire
client = opwire.Client({server.url!r})
handle, child = client.put([1]), os.fork()
assert all(client.abs(-(child + n)) == child + n for n in range(300))
if child:
    assert os.waitpid(child, 0)[1] == 0 and handle.get() == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_the_async_client(server):
    async def main():
        async with opwire.AsyncClient(server.url) as client:
            results = await asyncio.gather(*(client.clip_by_value(BASE, 0, n) for n in range(6)))
            assert [result.max() for result in results] == list(range(6))
            async with await client.put(DENSE) as handle:
                graph = client.graph()
                assert (await graph.run(graph.sum(handle, [0, 1])))[0] == 0
                np.testing.assert_array_equal(await handle.get(), DENSE)
                with pytest.raises(TypeError, match="await"):
                    np.asarray(handle)
            with pytest.raises(opwire.NotFoundError):
                await handle.get()

    asyncio.run(main())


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


def test_the_callers_own_httpx_client_or_transport(server):
    seen = []
    with httpx.Client(base_url=server.url, headers={"X-Team": "a"}, event_hooks={"request": [seen.append]}) as http:
        with opwire.Client(http_client=http) as client:
            np.testing.assert_array_equal(client.abs(BASE), abs(BASE))
        assert not http.is_closed and seen[0].headers["X-Team"] == "a"
    assert opwire.Client(server.url, transport=httpx.HTTPTransport()).abs(-2) == 2

    async def main():
        async with httpx.AsyncClient() as http:
            return await opwire.AsyncClient(server.url, http_client=http).abs(BASE)

    np.testing.assert_array_equal(asyncio.run(main()), abs(BASE))


def test_url_from_the_environment(server, monkeypatch):
    monkeypatch.setitem(os.environ, "OPWIRE_URL", server.url + "/")
    assert opwire.Client().abs(-1) == 1
    with pytest.raises(opwire.InvalidArgumentError, match="must start with http"):
        opwire.Client("localhost:8000")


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


def test_https_trusts_the_systems_authorities(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda context, _: authority.configure_trust(context))
    with Server(tls_cert=tmp_path / "server.pem") as server:
        assert opwire.Client(server.url, retries=0).abs(-1) == 1
        assert asyncio.run(opwire.AsyncClient(server.url, retries=0).abs(-1)) == 1


def test_results_unpickle_in_a_fresh_process(client):
    matrix = CSRMatrix.from_dense(DENSE)
    results = [client.csr_sparse_matrix_components(matrix, 0), matrix, SparseTensor.from_dense(DENSE)]
    script = "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)))"
    parts, *sparse = pickle.loads(subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(results)))
    assert type(parts) is type(results[0]) and parts.col_inds.tolist() == [1, 0, 2]
    assert repr(parts).startswith("CSRSparseMatrixComponentsOutputs(row_ptrs=")
    assert [value.to_dense().tolist() for value in sparse] == [DENSE.tolist()] * 2


@pytest.mark.parametrize("name", [name for name in opwire.__all__ if name.endswith("Error")])
def test_an_error_pickles_with_its_fields(name):
    error = getattr(opwire, name)("wrong", argument="x", node="v1", status=418)
    error.request_id = "abc"
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), "node v1: wrong")
    assert (copy.detail, copy.argument, copy.status, copy.request_id) == ("wrong", "x", 418, "abc")


def test_the_client_imports_nothing_heavy():
    script = "import sys, opwire; [getattr(opwire, name) for name in opwire.__all__]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "fastapi", "scipy", "torch", "pandas", "opwire_service"} & set(loaded)


def test_results_and_a_graphs_handles_are_freed_without_waiting_for_the_collector(client):
    gc.disable()
    try:
        graph, handle = client.graph(), client.put(SparseTensor.from_dense(DENSE))
        graph.run(graph.sparse_matrix_nnz(graph.input(handle)))
        dropped = [weakref.ref(client.abs(BASE).base), weakref.ref(handle)]
        del graph, handle
        assert [reference() for reference in dropped] == [None, None]
    finally:
        gc.enable()
