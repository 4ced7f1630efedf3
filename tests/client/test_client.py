"""Both clients against a real server."""

import asyncio
import concurrent.futures
import gc
import inspect
import os
import pickle
import ssl
import subprocess
import sys
import weakref

import httpx
import numpy as np
import pytest
import trustme

import opwire
from harness.servers import Server
from opwire import CSRMatrix, SparseTensor

BASE = np.arange(-150_000, 150_000, dtype="float32").reshape(30, 100, 100)
DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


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
