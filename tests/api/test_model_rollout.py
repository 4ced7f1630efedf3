"""A running server follows its folder."""

import asyncio
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import orjson

from harness.servers import OPWIRE, Server, clean_environment, wait_until
from opwire.wire import safetensors
from opwire_service.api.app import create_app
from opwire_service.settings import Settings
from tests.models.saved_models import lookup


def version(number):
    """4 MiB of its own number."""
    return lookup(np.full((1 << 20, 1), number, np.float32))


def call(http):
    body = bytes(safetensors.encode({"ids": np.int64([5])}))
    headers = {"Content-Type": safetensors.MEDIA_TYPE, "Accept": "application/json"}
    reply = http.post("/v1/models/m:call?signature=rows", content=body, headers=headers).raise_for_status()
    number = int(reply.headers["Opwire-Model-Version"])
    assert reply.json()["rows"]["data"] == [[number]]
    return number


def predict(http):
    reply = http.post("/v1/models/m:predict", json={"signature_name": "rows", "instances": [5]})
    return reply.raise_for_status().json()["predictions"][0][0]


def infer(http):
    ids = {"name": "ids", "datatype": "INT64", "shape": [1], "parameters": {"binary_data_size": 8}}
    head = orjson.dumps({"inputs": [ids], "parameters": {"signature": "rows"}})
    headers = {"Inference-Header-Content-Length": str(len(head))}
    reply = http.post("/v2/models/m/infer", content=head + bytes(8), headers=headers)
    return reply.raise_for_status().json()["outputs"][0]["data"][0]


def test_versions_take_over_under_load_and_are_refunded(tmp_path):
    version(1).save(tmp_path / "m/1")
    done = threading.Event()

    def keep_calling(way):
        answers = [way(server.http)]
        while not done.is_set():
            answers.append(way(server.http))
        return [*answers, way(server.http)]

    with Server(models=tmp_path) as server, ThreadPoolExecutor() as pool:
        assert call(server.http) == 1  # It waits for the first pass.
        callers = [pool.submit(keep_calling, way) for way in (call, predict, infer)]
        try:
            (tmp_path / "m/2").mkdir()
            wait_until(lambda: "a model cannot be loaded" in server.output)
            version(2).save(tmp_path / "m/2")
            wait_until(lambda: server.metric("model_version") == 2)
        finally:
            done.set()
        for answers in (caller.result() for caller in callers):
            assert (answers, answers[0], answers[-1]) == (sorted(answers), 1, 2)
        wait_until(lambda: server.metric("memory_used_bytes") // 2**20 == 4, 5)
        assert "/v1/models/m:call" in server.http.get("/openapi.json").text

        shutil.rmtree(tmp_path / "m")
        wait_until(lambda: server.metric("memory_used_bytes") == 0, 5)
        assert "/v1/models/m:call" not in server.http.get("/openapi.json").text
        assert server.http.post("/v1/models/m:call", json={}).status_code == 404
        server.process.terminate()
        assert server.process.wait(20) == 0


def test_a_missing_folder_is_an_error_at_start(tmp_path):
    command = [*OPWIRE, "serve", "--port", "0", "--models", tmp_path / "missing"]
    done = subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "--models" in done.stderr


def test_the_server_is_ready_only_after_the_first_pass(tmp_path):
    version(1).save(tmp_path / "m/1")
    app = create_app(Settings(models=tmp_path))

    async def statuses():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
            return [(await http.get(path)).status_code for path in ("/healthz", "/readyz", "/v2/health/ready")]

    assert asyncio.run(statuses()) == [200, 503, 503]
    app.api.state.repository.refresh()
    assert asyncio.run(statuses()) == [200, 200, 200]
    app.runtime.close()
