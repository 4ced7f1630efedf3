"""Starts what a user would pick instead of opwire, on loopback. Each peer clips float32 to [-1, 1]."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.peer_servers import receive_into
from harness.servers import ROOT, free_port, is_listening, wait_until

TRITON_ENVIRONMENT = Path(os.environ.get("TRITON_VENV", ROOT / ".venv-triton"))
_TRITON_CONFIG = """
backend: "python"
max_batch_size: 0
input [{name: "t", data_type: TYPE_FP32, dims: [-1]},
       {name: "clip_value_min", data_type: TYPE_FP32, dims: [1]},
       {name: "clip_value_max", data_type: TYPE_FP32, dims: [1]}]
output [{name: "output", data_type: TYPE_FP32, dims: [-1]}]
instance_group [{kind: KIND_CPU}]
"""


@contextlib.contextmanager
def _running(command, port, **options):
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log, **options) as process:
        try:
            wait_until(lambda: is_listening(port) or process.poll() is not None, 120)
            log.seek(0)
            assert process.poll() is None, log.read()[-3000:].decode()
            yield port
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def child(name):
    """One of `peer_servers`; gives its port."""
    port = free_port()
    return _running([sys.executable, "-m", "benchmarks.peer_servers", name, str(port)], port, cwd=ROOT)


@contextlib.contextmanager
def triton():
    """The real server, from the nvidia-pytriton wheel; gives its HTTP and gRPC ports."""
    (site,) = TRITON_ENVIRONMENT.glob("lib/python*/site-packages")
    home, version = site / "pytriton/tritonserver", site.parent.name.removeprefix("python")
    shutil.copy(home / f"python_backend_stubs/{version}/triton_python_backend_stub", home / "backends/python")
    libraries = f"{sys.base_prefix}/lib:{site}/nvidia_pytriton.libs"
    environment = os.environ | {"LD_LIBRARY_PATH": libraries, "PYTHONHOME": sys.base_prefix, "TRITON_SITE": str(site)}
    http, grpc = free_port(), free_port()
    with tempfile.TemporaryDirectory() as repository:
        (model := Path(repository, "ClipByValue/1")).mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("triton_model.py"), model / "model.py")
        (model.parent / "config.pbtxt").write_text(_TRITON_CONFIG)
        command = [
            home / "bin/tritonserver",
            f"--model-repository={repository}",
            f"--backend-directory={home}/backends",
        ]
        command += [
            "--allow-metrics=false",
            "--http-address=127.0.0.1",
            "--grpc-address=127.0.0.1",
            "--exit-timeout-secs=2",
        ]
        with _running([*command, f"--http-port={http}", f"--grpc-port={grpc}"], http, env=environment):
            yield http, grpc


def triton_clip(protocol, port, bound_shape=(1,)):
    """`protocol` is tritonclient.http or tritonclient.grpc. Triton has no rank 0, so its bounds are [1]."""
    client = protocol.InferenceServerClient(f"127.0.0.1:{port}")

    def clip(t):
        arrays = {
            "t": t,
            "clip_value_min": np.full(bound_shape, -1, t.dtype),
            "clip_value_max": np.full(bound_shape, 1, t.dtype),
        }
        inputs = [protocol.InferInput(name, list(a.shape), "FP32").set_data_from_numpy(a) for name, a in arrays.items()]
        return client.infer("ClipByValue", inputs).as_numpy("output")

    return clip


def tensorflow_remote(port):
    """Gives a function that runs an op on the worker, from NumPy arrays to NumPy arrays."""
    import tensorflow as tf

    tf.config.experimental_connect_to_host(f"127.0.0.1:{port}")

    def run(name, **arrays):
        with tf.device("/job:localhost"):
            constants = {key: tf.constant(array) for key, array in arrays.items()}
        with tf.device("/job:worker"):
            result = getattr(tf.raw_ops, name)(**constants)
        return [tensor.numpy() for tensor in result] if isinstance(result, tuple) else result.numpy()

    return run


def flight_clip(port):
    import pyarrow as pa
    import pyarrow.flight

    client, descriptor = (
        pyarrow.flight.connect(f"grpc://127.0.0.1:{port}"),
        pyarrow.flight.FlightDescriptor.for_command(b"clip"),
    )

    def clip(t):
        batch = pa.record_batch([t], ["t"])
        writer, reader = client.do_exchange(descriptor)
        with writer:
            writer.begin(batch.schema)
            writer.write_batch(batch)
            writer.done_writing()
            return reader.read_chunk().data[0].to_numpy()

    return clip


def socket_clip(port):
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def clip(t):
        connection.sendall(t.size.to_bytes(8, "little"))
        connection.sendall(t)
        receive_into(connection, (out := np.empty_like(t)).data.cast("B"))
        return out

    return clip
