"""The GPU's kernels through a real server: on the stand-in driver, or on hardware if TEST_ON_GPU is set."""

import ast
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import opwire
from cases.case import case_of
from cases.picker import Picker
from examples import pagerank
from harness.servers import Server, wait_until
from opwire_service.kernels import cuda
from opwire_service.kernels.cuda import OPS
from tests.gpu_stand_in import StandInServer
from tests.ops import faults
from tests.ops.checks import check_bad_index, check_result, dtypes_of

ON_HARDWARE = bool(os.environ.get("TEST_ON_GPU"))
GpuServer = Server if ON_HARDWARE else StandInServer
LARGE = 1_000_000 if ON_HARDWARE else 30_000


def connect(server):
    return opwire.Client(server.url, retries=0) if ON_HARDWARE else server.collecting_client()


@pytest.fixture(scope="module")
def server():
    with GpuServer() as running:
        yield running
        assert '"level":"error"' not in running.output


@pytest.fixture
def client(server):
    with connect(server) as connected:
        yield connected


@pytest.mark.parametrize("name", sorted(OPS))
@settings(max_examples=20)
@given(data=st.data())
def test_small_inputs(client, name, data):
    check_result(client, name, Picker(data), "gpu")


@pytest.mark.parametrize("name", sorted(OPS))
@pytest.mark.parametrize("seed", range(2))
def test_inputs_of_many_blocks(client, name, seed):
    check_result(client, name, Picker(seed=seed, size=LARGE), "gpu")


@pytest.mark.parametrize("name", sorted(OPS))
def test_each_dtype(client, name):
    for seed, dtype in enumerate(dtypes_of(name)):
        check_result(client, name, Picker(seed=seed, size=40, dtype=dtype), "gpu")


@pytest.mark.parametrize("target", ["bool", "int32", "bfloat16", "complex64"])
def test_truncating_casts_give_the_cpus_result(client, target):
    for source in dtypes_of("Cast"):
        x = np.array([0, 1 / 3, 100.7]).astype(source)
        on_gpu, on_cpu = (client.cast(x, target, Truncate=True, device=device) for device in ("gpu", "cpu"))
        np.testing.assert_array_equal(on_gpu, on_cpu, strict=True)


@pytest.mark.parametrize("name", [name for name in sorted(OPS) if faults.followed_indices(case_of(name))])
@settings(max_examples=15)
@given(data=st.data())
def test_bad_indices_get_the_cpus_message(client, name, data):
    arguments, message = check_bad_index(client, name, Picker(data), "gpu")
    with pytest.raises(opwire.InvalidArgumentError) as caught:
        client.call(name, **arguments, device="cpu")
    assert caught.value.detail == message


@pytest.mark.parametrize(
    "call",
    [
        lambda client, **on: client.invert_permutation([4, 1, 0, 1, 9, 0], **on),
        lambda client, **on: client.cast(np.array([[1.0, 3e9], [np.nan, 0]], "float32"), "int32", **on),
        lambda client, **on: client.sparse_sparse_minimum(
            *[opwire.SparseTensor([[2], [1], [2], [1]], [1] * 4, [3])] * 2, **on
        ),
        lambda client, **on: client.csr_sparse_matrix_components(
            opwire.CSRMatrix([1, 3], None, [0, 3], [2, 0, 2], [1.0] * 3), 0, **on
        ),
    ],
)
def test_the_first_of_several_faults_is_named_as_on_the_cpu(client, call):
    messages = set()
    for device in ("cpu", "gpu"):
        with pytest.raises(opwire.InvalidArgumentError) as caught:
            call(client, device=device)
        messages.add(caught.value.detail)
    assert len(messages) == 1


@pytest.mark.parametrize("columns", [1, 2])
def test_long_rows_beside_short_ones(client, columns):
    dense = np.zeros((12, 700))
    dense[3], dense[:, 5], dense[11, :300] = 1, 2, 3
    b = np.arange(700.0 * columns).reshape(700, columns)
    np.testing.assert_array_equal(
        client.sparse_matrix_mat_mul(scipy.sparse.csr_array(dense), b, device="gpu"), dense @ b
    )


def drifting_terms(count, dtype, ones):
    """Some ones, then terms that float32 rounds away when it adds them to 1."""
    terms = np.where(np.arange(count) < ones, 1, 2.0**-24)
    return (terms * (1 + 1j) if dtype == "complex64" else terms).astype(dtype)


def assert_sums_to(got, terms):
    """The terms have one sign, so the magnitude of their sum is the sum of their magnitudes."""
    np.testing.assert_allclose(got, terms.sum(dtype="complex128"), rtol=1e-5)


def multiply_one_full_row(client, terms, columns, *, transposed=False):
    """The first row of a product with ones, where that row of the matrix is `terms` and many other rows are empty."""
    a = scipy.sparse.csr_array(terms[None])
    a.resize((1000, terms.size))
    b = np.ones((terms.size, columns), terms.dtype)
    product = client.sparse_matrix_mat_mul(a.T.tocsr() if transposed else a, b, transpose_a=transposed, device="gpu")
    assert not product[1:].any()
    return product[0]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("columns", [1, 3, 16])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("count", "ones"), [(255, 1), (100_000, 256)], ids=["for one thread", "for a block"])
def test_a_rows_sum_in_a_product_does_not_drift(client, count, ones, transposed, columns, dtype):
    terms = drifting_terms(count, dtype, ones)
    assert_sums_to(multiply_one_full_row(client, terms, columns, transposed=transposed), terms)


# After 256 ones, one for each thread, float32 would round away even whole runs of the small terms.
@pytest.mark.parametrize(("first", "rest"), [(0.1, 0.1), (1, 2.0**-30)])
def test_a_product_adds_up_four_million_terms(client, first, rest):
    terms = np.where(np.arange(4_000_000) < 256, first, rest).astype("float32")
    assert_sums_to(multiply_one_full_row(client, terms, 1), terms)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(("shape", "axis"), [((4_000_000,), 0), ((500_000, 3), 0), ((3, 500_000), 1)])
def test_a_long_sum_does_not_drift(client, shape, axis, dtype):
    x = np.full(shape, 0.1, dtype)
    assert_sums_to(client.sum(x, [axis], device="gpu"), np.full(shape[axis], 0.1, dtype))


def test_a_sum_does_not_drift_when_one_thread_adds_a_whole_column(client):
    terms = drifting_terms(255, "float32", 1)
    columns = np.zeros(140_000, "float32")  # Enough to fill the GPU, so that no column is split among threads.
    x = client.add_v2(terms[:, None], columns, device="gpu", keep=True)
    assert_sums_to(client.sum(x, [0], device="gpu"), terms)


def test_a_union_longer_than_one_tile_of_the_scan(client):
    a, b = (
        opwire.SparseTensor(np.arange(0, 6600, step)[:, None], -np.ones(-(-6600 // step)), [6600]) for step in (50, 3)
    )
    got = client.sparse_sparse_minimum(a, b, device="gpu")
    np.testing.assert_array_equal(got.indices[:, 0], np.union1d(a.indices, b.indices))


def test_transfers_longer_than_the_staging_buffers(client):
    x = np.arange(2_700_001)
    np.testing.assert_array_equal(client.put(x, device="gpu").get(), x)


def test_auto_runs_where_the_data_is(server, client):
    on_gpu = client.put([[3.0, -1.0]], device="gpu")
    assert (on_gpu.device, client.abs(on_gpu, keep=True).device, client.abs([1], keep=True).device) == (
        "gpu",
        "gpu",
        "cpu",
    )
    assert client.abs(on_gpu, keep=True, device="cpu").device == "cpu"
    assert client.transpose(on_gpu, [1, 0]).tolist() == [[3.0], [-1.0]]  # It has no GPU kernel, so the data moves.
    assert server.http.post("/v1/ops/Abs", json={"x": {"ref": on_gpu.ref}}).headers["Opwire-Device"] == "gpu"
    assert client.reshape([1, 2], client.put([2, 1], device="gpu")).shape == (2, 1)


def test_sparse_values_can_be_resident(client):
    matrix = scipy.sparse.random_array((6, 5), density=0.5, rng=1)
    as_csr, as_coo = client.put(matrix, device="gpu"), client.put(opwire.SparseTensor.from_scipy(matrix), device="gpu")
    np.testing.assert_array_equal(as_csr.get().to_dense(), matrix.toarray())
    kept = client.sparse_sparse_maximum(as_coo, as_coo, keep=True)
    assert kept.device == "gpu"
    np.testing.assert_array_equal(kept, matrix.toarray())
    np.testing.assert_array_equal(client.sparse_reorder(as_csr).to_dense(), matrix.toarray())


def test_pagerank_runs_there_from_end_to_end(client):
    links = scipy.sparse.random_array((12, 12), density=0.3, rng=2)
    on_gpu, on_cpu = (pagerank.pagerank(client, links, tolerance=1e-3, device=device) for device in ("gpu", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu)


def test_running_out_loses_nothing():
    with GpuServer(gpu_memory_bytes="1MiB") as server, connect(server) as client:
        x = np.arange(50_000)
        kept = client.put(x, device="gpu")
        with pytest.raises(opwire.UnavailableError, match="store is full"):
            client.put(x, device="gpu")
        with pytest.raises(opwire.UnavailableError, match="GPU has no room"):
            client.abs(np.arange(100_000), device="gpu")
        with pytest.raises(opwire.TooLargeError, match="GPU's budget"):
            client.abs(np.arange(200_000), device="gpu")
        np.testing.assert_array_equal(kept, x)
        kept.free()
        wait_until(lambda: server.metric("gpu_memory_used_bytes") == 0)


def test_the_host_copy_of_a_value_is_not_overwritten(client):
    graph, ones = client.graph(), client.put(np.ones(20_000), device="gpu")
    shifted, same = graph.run(graph.reshape(ones, [-1]) + 10, graph.abs(ones), device="cpu")
    assert (shifted == 11).all() and (same == 1).all()


def defined_kernels():
    for path in Path(cuda.__file__).parent.glob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if {"kernel", "kernel_factory"} & set(map(ast.unparse, getattr(node, "decorator_list", []))):
                yield f"{cuda.__name__}.{path.stem}", node.name


@pytest.mark.skipif(ON_HARDWARE, reason="only the stand-in reports launches")
def test_the_tests_above_compiled_and_launched_every_kernel(server):
    """It must come last, and needs the whole file to have run."""
    assert server.launched_kernels() == set(defined_kernels())
