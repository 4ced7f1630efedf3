"""The shipped balancer in front of real servers, and the Compose and Kubernetes files."""

import concurrent.futures
import contextlib
import json
import os
import subprocess
import threading
import time

import httpx
import kubernetes_validate
import numpy as np
import pytest
import yaml

import opwire
from harness.servers import ROOT, Server, free_port, is_listening, wait_until
from opwire_service.settings import Settings

ADDRESSES = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]


class Cluster(contextlib.ExitStack):
    """Three replicas under one DNS name, as Compose and Kubernetes have them, and HAProxy."""

    def __init__(self):
        super().__init__()
        self.port, dns, front = free_port(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{front}"
        self.replicas = {address: self.start(address) for address in ADDRESSES}
        records = [f"--host-record=opwire.test,{address}" for address in ADDRESSES]
        local_only = [
            "--conf-file=/dev/null",
            "--no-resolv",
            "--no-hosts",
            "--bind-interfaces",
            "--listen-address=127.0.0.1",
        ]
        self.run(["dnsmasq", "--no-daemon", *local_only, f"--port={dns}", *records])
        variables = {
            "LISTEN": f"127.0.0.1:{front}",
            "REPLICAS": f"opwire.test:{self.port}",
            "NAMESERVER": f"127.0.0.1:{dns}",
        }
        self.run(["haproxy", "-db", "-f", ROOT / "deploy/balancer/haproxy.cfg"], env=os.environ | variables)
        wait_until(lambda: is_listening(front))
        self.wait_for_all()

    def run(self, command, **options):
        self.callback(self.enter_context(subprocess.Popen(command, **options)).kill)

    def start(self, address):
        return self.enter_context(Server(host=address, port=self.port, api_key="key", drain_seconds=3, threads=1))

    def wait_for_all(self):
        def reaches_all():
            before = [replica.metric("calls_total") for replica in self.replicas.values()]
            for _ in range(6):
                httpx.post(
                    f"{self.url}/v1/ops/Abs", json={"x": 1}, headers={"Authorization": "Bearer key"}, trust_env=False
                )
            return all(
                replica.metric("calls_total") > calls
                for replica, calls in zip(self.replicas.values(), before, strict=True)
            )

        wait_until(reaches_all, 30)

    def client(self, number, **options):
        return self.enter_context(
            opwire.Client(self.url, api_key="key", affinity=f"client-{number * 7919:x}", **options)
        )


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as running:
        yield running


def test_resident_values_keep_working_for_many_clients(cluster):
    clients = [cluster.client(n) for n in range(48)]
    handles = [client.put(np.full(100_000, n)) for n, client in enumerate(clients)]
    for _ in range(3):
        assert [c.sum(h, [0]) for c, h in zip(clients, handles, strict=True)] == [100_000 * n for n in range(48)]
    assert all(replica.metric("resident_values") for replica in cluster.replicas.values())
    assert cluster.client(0).sum({"ref": handles[0].ref}, [0]) == 0


def test_bodies_are_streamed(cluster):
    with pytest.raises(opwire.TooLargeError):  # A balancer that buffered would wait for a terabyte.
        cluster.client(0).abs(np.broadcast_to(np.int8(1), 1 << 40))


def test_a_rolling_restart_under_load_fails_no_plain_call(cluster):
    stop = threading.Event()

    def load(number):
        client, x, calls = cluster.client(number, retries=0), np.full(20_000, -number), 0
        while not stop.wait(0.01):
            assert (client.abs(x) == number).all()
            calls += 1
        return calls

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        loads = [pool.submit(load, number) for number in range(12)]
        try:
            for address in ADDRESSES:
                cluster.replicas[address].process.terminate()
                assert cluster.replicas[address].process.wait(20) == 0
                cluster.replicas[address] = cluster.start(address)
                time.sleep(1.5)
        finally:
            stop.set()
        assert all(load.result() > 50 for load in loads)


def test_when_a_replica_is_killed_only_its_handles_fail(cluster):
    cluster.wait_for_all()
    handles = [cluster.client(n).put(n) for n in range(30)]
    victim, authorization = cluster.replicas[ADDRESSES[0]], {"Authorization": "Bearer key"}
    lost = [victim.http.get(f"/v1/tensors/{handle.ref}", headers=authorization).is_success for handle in handles]
    victim.process.kill()
    assert 0 < sum(lost) < 30
    for n, handle in enumerate(handles):
        with pytest.raises(opwire.NotFoundError, match="another replica") if lost[n] else contextlib.nullcontext():
            assert handle.get() == n
        assert cluster.client(n).abs(-1) == 1


def test_the_compose_file():
    command = ["docker-compose", "-f", ROOT / "deploy/compose.yaml", "config", "--format", "json"]
    service = json.loads(subprocess.check_output(command, env=os.environ | {"OPWIRE_API_KEY": "key"}))["services"][
        "opwire"
    ]
    assert service["deploy"]["replicas"] == 3 and service["read_only"]
    assert {name.removeprefix("OPWIRE_").lower() for name in service["environment"]} <= Settings.model_fields.keys()
    assert subprocess.run(command, env=os.environ | {"OPWIRE_API_KEY": ""}, capture_output=True).returncode


@pytest.mark.parametrize("overlay", ["base", "gpu"])
def test_the_kubernetes_files(overlay):
    resources = list(
        yaml.safe_load_all(subprocess.check_output(["kustomize", "build", ROOT / "deploy/kubernetes" / overlay]))
    )
    for resource in resources:
        kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)
    pods = {r["metadata"]["name"]: r["spec"]["template"] for r in resources if r["kind"] == "Deployment"}
    for service in (r for r in resources if r["kind"] == "Service"):
        assert service["spec"]["selector"] in [pod["metadata"]["labels"] for pod in pods.values()]
    (config,) = (r["metadata"]["name"] for r in resources if r["kind"] == "ConfigMap")
    assert pods["opwire-balancer"]["spec"]["volumes"][0]["configMap"]["name"] == config

    pod = pods["opwire"]["spec"]
    (container,) = pod["containers"]
    settings = Settings(
        **{item["name"].removeprefix("OPWIRE_").lower(): item.get("value", "key") for item in container["env"]}
    )
    assert settings.drain_seconds + settings.shutdown_seconds < pod["terminationGracePeriodSeconds"]
    assert pod["enableServiceLinks"] is False
    assert container["image"].endswith(opwire.__version__ + "-cuda" * (overlay == "gpu"))
    assert ("nvidia.com/gpu" in container["resources"]["limits"]) == (overlay == "gpu")
