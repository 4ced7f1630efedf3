"""How the server uses the CUDA driver: memory, contexts and versions. Always on the stand-in."""

import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwire
from harness.servers import wait_until
from opwire_service.kernels.cuda import OPS
from opwire_service.kernels.registry import GPU
from tests.gpu_stand_in import StandInServer

MIB = 1 << 20


def round_trip(client, nbytes):
    """Takes one block of this size on the GPU, and gives it back. No kernel runs."""
    x = np.arange(nbytes // 8)
    np.testing.assert_array_equal(client.reshape(x, [-1], device="gpu"), x)


def test_a_block_collected_in_a_reference_cycle_can_be_used_again():
    with StandInServer(gc_generation=2) as server, server.collecting_client() as client:
        # Each dtype's first call compiles, which leaves its arrays in a cycle. The arrays are all of one size in bytes.
        for dtype in ("int64", "float64", "int32", "float32"):
            x = -np.ones(8192 // np.dtype(dtype).itemsize, dtype)
            for _ in range(3):
                np.testing.assert_array_equal(client.abs(x, device="gpu"), -x)


def test_dead_arrays_in_a_reference_cycle_are_not_a_shortage():
    with StandInServer(gpu_memory_bytes="1MiB") as server, opwire.Client(server.url, retries=0) as client:
        for dtype in ("int64", "float64", "int32"):
            x = -np.ones(400_000 // np.dtype(dtype).itemsize, dtype)
            np.testing.assert_array_equal(client.abs(x, device="gpu"), -x)


@pytest.mark.parametrize("budget", ["8MiB", "64MiB"], ids=["the budget is full", "the driver is full"])
def test_idle_blocks_make_room_for_one_of_another_size(budget):
    with StandInServer(gpu_mib=8, gpu_memory_bytes=budget) as server, server.collecting_client() as client:
        for mib in (5, 6, 7, 5):
            round_trip(client, mib * MIB)


def test_a_shortage_in_the_driver_loses_nothing():
    with StandInServer(gpu_mib=8, gpu_memory_bytes="64MiB") as server, server.collecting_client() as client:
        x = np.arange(4 * MIB // 8)
        kept = client.put(x, device="gpu")
        with pytest.raises(opwire.UnavailableError, match="driver has no room"):
            round_trip(client, 5 * MIB)
        round_trip(client, 3 * MIB)
        np.testing.assert_array_equal(kept.get(), x)
        assert server.metric("gpu_memory_used_bytes") == x.nbytes


def test_every_thread_that_calls_the_driver_has_a_context():
    with StandInServer() as server, opwire.Client(server.url, retries=0) as client:
        round_trip(client, MIB)  # With a block in the pool, the first call that a new thread makes is a wait.
        with ThreadPoolExecutor(8) as callers:
            list(callers.map(lambda _: round_trip(client, MIB), range(32)))


def test_the_health_probe_has_a_context_and_notices_when_it_dies():
    # A probe runs every half of a resident value's lifetime, on any free thread.
    with StandInServer(resident_seconds=0.02) as server, opwire.Client(server.url, retries=0) as client:
        client.abs([-1], device="gpu")  # While this compiles, the probes go to threads that have never used the GPU.
        assert server.http.get("/healthz").status_code == 200
        server.kill_context()
        wait_until(lambda: server.http.get("/healthz").status_code == 503)


def test_a_call_that_finds_the_context_dead_fails_the_health_check():
    with StandInServer() as server, opwire.Client(server.url, retries=0) as client:
        round_trip(client, MIB)
        server.kill_context()
        assert server.http.get("/healthz").status_code == 200
        with pytest.raises(opwire.UnavailableError, match="context is dead"):
            round_trip(client, MIB)
        assert server.http.get("/healthz").status_code == 503
        assert "CUDA_ERROR_ILLEGAL_ADDRESS" in server.output


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        ({"driver_version": 12080}, r"driver for CUDA 12\.8, .* built with CUDA 13\.\d+: install a driver for CUDA 13"),
        ({"compute_capability": 70}, r"compute capability 7\.0, and CUDA 13\.\d+ needs 7\.5"),
    ],
    ids=["driver", "GPU"],
)
def test_what_is_too_old_is_refused_with_its_version(machine, cause):
    with StandInServer(**machine) as server, opwire.Client(server.url, retries=0) as client:
        with pytest.raises(opwire.InvalidArgumentError, match=cause):
            client.abs([-1], device="gpu")
        assert client.abs([-1]).tolist() == [1]


def test_each_op_with_a_gpu_kernel_of_its_own_is_listed_for_the_gpu():
    importlib.import_module("opwire_service.kernels.cuda.workspace")
    assert GPU and GPU.keys() <= OPS


def test_the_server_stops_cleanly_with_values_on_the_gpu():
    with StandInServer() as server:
        server.http.post("/v1/ops/Abs?device=gpu&keep=true", json={"x": [-1]}).raise_for_status()
        server.process.terminate()
        server.process.wait(30)
        assert "Traceback" not in server.output
