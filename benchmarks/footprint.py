"""Memory, start-up and first calls."""

import concurrent.futures
import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import opwire
from benchmarks.timing import race
from cases.case import case_of
from cases.picker import Picker
from cases.samples import matrix
from harness.servers import Server, memory_of
from opwire.ops import CATALOGUE
from opwire_service.runtime.core import CORE_OPS, Runtime
from opwire_service.settings import Settings


def section(report):
    memory(report)
    components(report)
    with tempfile.TemporaryDirectory() as cache:
        for label, limit in (("an empty", 20), ("a warm", 3)):
            started = time.perf_counter()
            with Server(env={"NUMBA_CACHE_DIR": cache}) as server:
                report.at_most(f"Ready, with {label} compile cache", limit, time.perf_counter() - started, " s")
                if limit == 20:
                    first_calls(report, server)
    command = [sys.executable, "-c", "from opwire import Client"]
    report.at_most(
        "`from opwire import Client`, Python's start included",
        0.5,
        race({0: functools.partial(subprocess.check_call, command)})[0],
        " s",
    )


def _peak_growth(pid, work):
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak.
    before = memory_of(pid)
    work()
    return memory_of(pid, "VmHWM") - before


def memory(report):
    t = np.ones((1 << 13, 1 << 14), "float32")
    with Server() as server, opwire.Client(server.url) as client:
        client.clip_by_value(t[0], 0, 1)
        growth = _peak_growth(server.process.pid, lambda: client.clip_by_value(t, 0, 1))
        report.at_most("512 MiB ClipByValue: the server's growth, against input + output", 1.1, growth / (2 * t.nbytes))
        growth = max(
            _peak_growth(os.getpid(), functools.partial(client.clip_by_value, array, 0, 1)) for array in (t, t.T)
        )
        report.at_most("512 MiB ClipByValue: the client's growth, against the output", 1.1, growth / t.nbytes)


def components(report):
    parts = opwire.CSRMatrix.stack([matrix("scattered", 200_000, 2_000_000, seed) for seed in (0, 1)]).parts()
    outputs = Runtime(Settings()).call(CATALOGUE["CSRSparseMatrixComponents"], {"csr_sparse_matrix": parts, "index": 1})
    copies = [out for out in outputs.values() if not any(np.shares_memory(out, part) for part in parts.values())]
    copied = sum(out.nbytes for out in copies)
    report.at_most("CSRSparseMatrixComponents, bytes of the result that are copies", 0, copied, " B")


def first_calls(report, server):
    """Each core op in each dtype, with nothing compiled for it, while another caller makes small calls."""
    client, firsts, waits = opwire.Client(server.url), [], []

    def call_each():
        for name in CORE_OPS:
            for dtype in max((spec.dtypes for spec in CATALOGUE[name].inputs.values()), key=len):
                arguments = case_of(name).arguments(Picker(seed=dtype.num, size=3000, dtype=dtype))
                started = time.perf_counter()
                client.call(name, **arguments)
                firsts.append(time.perf_counter() - started)

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        calling = pool.submit(call_each)
        while not calling.done():
            started = time.perf_counter()
            client.clip_by_value([0.5], 0, 1)
            waits.append(time.perf_counter() - started)
            time.sleep(0.005)
        calling.result()
    report.at_most("The slowest first call of a core op in any dtype", 2, max(firsts), " s")
    report.at_most("The longest that another caller waited meanwhile", 100, 1000 * max(waits), " ms")
