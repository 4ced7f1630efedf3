"""SavedModels against TensorFlow, in this process and on its remote worker."""

import functools
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

import opwire
from benchmarks import peers
from benchmarks.report import figure, ms
from benchmarks.timing import ROUNDS, race
from cases.programs import TIMED, assert_same_answers, export
from harness.servers import ROOT, Server, memory_of
from opwire.interop.conversions import to_value
from opwire.wire import safetensors

FIRST_ANSWER = "recommender_topk"

# Each is run with a model's folder as its argument, and prints a number of bytes.
_TENSORFLOW_ANSWERS = """
import os, sys, numpy as np, tensorflow as tf
from harness.servers import memory_of
model = tf.saved_model.load(sys.argv[1])
model.signatures["serving_default"](**{name: tf.constant(x) for name, x in np.load(sys.argv[2]).items()})
print(memory_of(os.getpid(), "VmHWM"), flush=True)
"""
_OPWIRE_LOADS = """
import os, sys, pathlib, opwire_service.models.saved_model
from harness.servers import memory_of
from opwire_service.models.loading import load_model
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings
runtime = Runtime(Settings())
pathlib.Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
before = memory_of(os.getpid())
model = load_model(pathlib.Path(sys.argv[1]), runtime)
print(memory_of(os.getpid(), "VmHWM") - before, flush=True)
"""


def section(report):
    with tempfile.TemporaryDirectory() as temporary, peers.child("tensorflow") as port:
        # Before any tensor is made, since connecting discards them.
        tf.config.experimental_connect_to_host(f"127.0.0.1:{port}")
        root = Path(temporary)
        small = calls(report, root / "small", "small")
        calls(report, root / "large", "large")
        for name, times in small.items():
            report.at_least(
                f"`{name}`, small: round trip, against TensorFlow remote", 4, times["remote"] / times["opwire"]
            )
            report.at_most(f"`{name}`, small: server time, against TensorFlow's", 1, times["server"] / times["local"])
        first_answer(report, root)
        loading(report, root / "large" / FIRST_ANSWER)


def calls(report, folder, size):
    """The median seconds of each contender, by program."""
    with tf.device("/job:localhost"):
        programs = {name: export(name, folder / name, large=size == "large") for name in TIMED}
    np.savez(folder.parent / f"{size}.npz", **programs[FIRST_ANSWER].inputs)
    add_row = report.table(
        f"Models at their {size} size, median ms",
        ["Program", "Round trip", "TensorFlow remote", "Speed-up", "Server time", "TensorFlow in process", "Speed-up"],
    )
    results = {}
    with Server(models=folder) as server, opwire.Client(server.url) as client:
        wait_until_ready(server)
        for name, exported in programs.items():
            times = results[name] = one_program(server, client, folder / name, exported)
            pairs = [(times["opwire"], times["remote"]), (times["server"], times["local"])]
            add_row(name, *(cell for a, b in pairs for cell in (ms(a), ms(b), f"{figure(b / a)}x")))
    return results


def wait_until_ready(server):
    while not server.http.get("/readyz").is_success:
        time.sleep(0.01)


def one_program(server, client, folder, exported):
    call, server_times = functools.partial(client.model(folder.name), **exported.inputs), []
    body = bytes(safetensors.encode({name: to_value(array, name) for name, array in exported.inputs.items()}))
    with tf.device("/job:localhost"):
        assert_same_answers(call(), exported.answers())
        constants = {name: tf.constant(array) for name, array in exported.inputs.items()}
    with tf.device("/job:worker"):
        on_worker = tf.saved_model.load(str(folder))

    def remote():
        with tf.device("/job:localhost"):
            sent = {name: tf.constant(array) for name, array in exported.inputs.items()}
        with tf.device("/job:worker"):
            return [tensor.numpy() for tensor in on_worker.signatures["serving_default"](**sent).values()]

    def read_server_time():
        headers = {"Content-Type": safetensors.MEDIA_TYPE}
        reply = server.http.post(f"/v1/models/{folder.name}:call", content=body, headers=headers)
        server_times.append(sum(map(float, re.findall(r"dur=([\d.]+)", reply.headers["Server-Timing"]))) / 1000)

    with tf.device("/job:localhost"):
        local = functools.partial(exported.signature, **constants)
        times = race({"opwire": call, "remote": remote, "local": local, "server": read_server_time}, 0.4, rest=0.02)
    return times | {"server": statistics.median(server_times)}


def first_line_of(code, *arguments):
    """A number that a new Python process prints, and how many seconds after its start."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE, cwd=ROOT) as process:
        return int(process.stdout.readline()), time.perf_counter() - started


def first_answer(report, root):
    """The server's kernels are in the compile cache by now."""
    folder = shutil.copytree(root / "small" / FIRST_ANSWER, root / "alone" / FIRST_ANSWER)
    inputs, ours, theirs = dict(np.load(root / "small.npz")), [], []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        with Server(models=folder.parent) as server, opwire.Client(server.url) as client:
            wait_until_ready(server)
            client.model(FIRST_ANSWER)(**inputs)
            ours.append((memory_of(server.process.pid, "VmHWM"), time.perf_counter() - started))
        theirs.append(first_line_of(_TENSORFLOW_ANSWERS, folder, root / "small.npz"))
    (our_bytes, our_seconds), (their_bytes, their_seconds) = np.median([ours, theirs], axis=1)
    add_row = report.table(f"From the command to a first answer of `{FIRST_ANSWER}`", ["", "Seconds", "Peak MiB"])
    add_row("opwire", figure(our_seconds), figure(our_bytes / 2**20))
    add_row("TensorFlow in process", figure(their_seconds), figure(their_bytes / 2**20))
    report.at_least("A first answer, sooner than TensorFlow's", 3, their_seconds / our_seconds)
    report.at_most("Memory by then, against TensorFlow's", 0.5, our_bytes / their_bytes)


def loading(report, folder):
    weights = sum(path.stat().st_size for path in folder.glob("variables/*.data-*"))
    growth, _ = first_line_of(_OPWIRE_LOADS, folder)
    report.at_most(f"Loading {weights >> 20} MiB of weights: peak growth, against them", 1.1, growth / weights)
