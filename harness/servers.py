"""A real `opwire serve` in a child process, for tests and benchmarks."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).resolve().parent.parent
OPWIRE = [sys.executable, "-m", "opwire_service"]


def clean_environment(**more):
    return {key: value for key, value in os.environ.items() if not key.startswith("OPWIRE_")} | more


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def memory_of(pid, field="VmRSS"):
    """In bytes. VmHWM is the peak."""
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


class Server(contextlib.AbstractContextManager):
    """Takes settings as keywords, and more environment variables in `env`."""

    def __init__(self, env=(), **settings):
        variables = {f"OPWIRE_{name.upper()}": str(value) for name, value in ({"port": 0} | settings).items()}
        self._output = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*OPWIRE, "serve"],
            env=clean_environment(**variables, **dict(env)),
            stdout=self._output,
            stderr=self._output,
        )
        wait_until(lambda: "Try it" in self.output or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.output
        self.url = re.search(r"ready at (\S+)", self.output)[1]
        self.port = httpx.URL(self.url).port
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False) if self.port else None

    @property
    def output(self):
        return Path(self._output.name).read_text()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == f"opwire_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=20)

    def __exit__(self, *exception):
        if self.http:
            self.http.close()
        self.process.kill()
        self.process.wait()
        self._output.close()


def request_head(length, path="/v1/ops/Abs", media_type="application/x-safetensors"):
    """For a raw socket."""
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Type: {media_type}", f"Content-Length: {length}"]
    return "\r\n".join([*lines, "", ""]).encode()
