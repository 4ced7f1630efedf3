"""Resident values and their handles."""

import concurrent.futures
import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.sparse

import opwire
from harness.servers import Server, wait_until
from opwire import CSRMatrix, SparseTensor

DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


def exists(server, ref):
    return server.http.get(f"/v1/tensors/{ref}").status_code == 200


def test_the_routes(http):
    created = http.post("/v1/tensors", json={"value": [[1, 2.5]]})
    ref = created.json()["ref"]
    assert created.status_code == 201
    assert created.json() == {
        "ref": ref,
        "kind": "dense",
        "dtype": "float64",
        "shape": [1, 2],
        "nbytes": 16,
        "device": "cpu",
    }
    kept = http.post("/v1/ops/Less?keep=true", json={"x": {"ref": ref}, "y": 2}).json()["z"]
    assert http.get(f"/v1/tensors/{kept['ref']}?flat=true").json()["value"]["data"] == [True, False]
    assert [http.delete(f"/v1/tensors/{ref}").status_code for _ in range(2)] == [204, 404]


def test_an_unknown_ref_says_why(client):
    ref = client.put(1).detach()
    client.free(ref)
    for unknown, why in [(ref, "deleted"), ("0" * 8 + ref[8:], "another replica"), ("abc", "not a ref")]:
        with pytest.raises(opwire.NotFoundError, match=why) as caught:
            client.abs({"ref": unknown})
        assert caught.value.argument == "x"


@pytest.mark.parametrize(
    ("form", "kind"), [(np.array, "dense"), (SparseTensor.from_dense, "sparse"), (scipy.sparse.csc_array, "csr")]
)
def test_handles_describe_convert_and_pass_on(server, client, form, kind):
    handle = client.put(form(DENSE))
    assert (handle.kind, handle.dtype, handle.shape) == (kind, "float64", (2, 3))
    assert repr(handle).startswith(f"<Handle {kind} float64[2, 3] on cpu")
    ref = handle.detach()
    client.close()
    with opwire.Client(server.url) as other:
        attached = other.attach(ref)
        other.free(ref)
        np.testing.assert_array_equal(np.asarray(attached), DENSE)


@pytest.mark.parametrize("form", [SparseTensor.from_dense, CSRMatrix.from_dense])
def test_a_sparse_handle_serves_as_either_kind(client, form):
    handle = client.put(form(DENSE))
    np.testing.assert_array_equal(client.sparse_dense_cwise_mul(handle, 2).to_dense(), 2 * DENSE)
    np.testing.assert_array_equal(client.sparse_matrix_mat_mul(handle, np.eye(3)), DENSE)
    assert client.csr_sparse_matrix_components(handle, 0, keep=True).col_inds.get().tolist() == [1, 0, 2]
    kept = client.sparse_sparse_minimum(handle, form(-DENSE), keep=True)
    handle.free()  # The result has a shape of its own.
    np.testing.assert_array_equal(kept, -abs(DENSE))


def test_checked_indices_are_checked_again_for_another_shape(client):
    indices = client.put([[2], [0]])
    assert client.call("SparseReorder", input_indices=indices, input_values=[1, 2], input_shape=[3])[1].tolist() == [
        2,
        1,
    ]
    with pytest.raises(opwire.InvalidArgumentError, match=r"not in \[0, 2\)"):
        client.call("SparseReorder", input_indices=indices, input_values=[1, 2], input_shape=[2])


def test_handles_are_freed_with_the_next_call_when_idle_at_close_and_at_exit(server):
    with opwire.Client(server.url) as client:
        time.sleep(0.5)  # For the sweeps of earlier tests to end, as one could take the ref before the call does.
        ref = client.put(1).ref
        client.abs(1)
        assert not exists(server, ref)
        ref = client.put(2).ref
        wait_until(lambda: not exists(server, ref))
        with client.put(3) as handle:
            assert exists(server, handle.ref)
        assert not exists(server, handle.ref)
        held = [client.put(n) for n in range(250)]
    assert not exists(server, held[0].ref) and not exists(server, held[-1].ref)
    script = f"import opwire; kept = opwire.Client({server.url!r}).put(1); print(kept.ref)"
    assert not exists(server, subprocess.check_output([sys.executable, "-c", script], text=True).strip())


def test_deleting_during_a_call_is_safe(client):
    size = 1_000_000

    def sum_many_times(ref):
        graph = client.graph()
        return graph.run([graph.sum({"ref": ref}, [0]) for _ in range(500)])

    def deleted_in_mid_call():
        ref = client.put(np.ones(size, int)).detach()
        call = pool.submit(sum_many_times, ref)
        time.sleep(0.05)
        client.free(ref)
        client.put(np.zeros(size, int))  # It would take over the block, were that free too soon.
        was_running = not call.done()
        if isinstance(call.exception(), opwire.NotFoundError):  # Deleted before the call began, which shows nothing.
            return False
        assert set(map(int, call.result())) == {size}
        return was_running

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        wait_until(deleted_in_mid_call, 60)


def test_a_full_store_refuses_and_loses_nothing():
    with Server(memory_bytes="32MiB") as server, opwire.Client(server.url, retries=0) as client:
        first = client.put(np.full(10 << 20, 7, "uint8"))
        with pytest.raises(opwire.UnavailableError, match="store is full"):
            client.abs(first, keep=True)
        graph = client.graph()
        with pytest.raises(opwire.UnavailableError, match="store is full"):
            graph.run(keep=[graph.abs(1), graph.abs(first)])
        assert server.metric("resident_values") == 1 and (first.get() == 7).all()
        first.free()
        with pytest.raises(opwire.TooLargeError, match="cannot be kept"):
            client.put(np.zeros(17 << 20, "uint8"))

        batch = CSRMatrix.stack([scipy.sparse.eye_array(1000, 1000), scipy.sparse.csr_array(np.ones((1000, 1000)))])
        parts = client.csr_sparse_matrix_components(batch, 0, keep=True)
        wait_until(lambda: server.metric("memory_used_bytes") < 100_000)  # The slices do not pin the batch.
        assert parts.values.get().sum() == 1000


def test_a_value_expires_only_when_unused():
    with Server(resident_seconds=0.5) as server, opwire.Client(server.url) as client:
        used, unused = client.put(1), client.put(2)
        wait_until(lambda: client.abs(used) == 1 and server.metric("resident_values") == 1)
        with pytest.raises(opwire.NotFoundError, match="expired"):
            unused.get()
