"""Wheels, git URLs and the container, each used from outside the checkout."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest

import opwire
from harness.servers import ROOT, clean_environment, free_port, is_listening, wait_until

CALL = ["call", "InvertPermutation", "x=[1,2,0]"]
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **{"cwd": "/", "env": clean_environment()} | options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout.strip()


def installed(folder, requirement):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)
    return folder / "bin"


def test_a_wheel_built_from_a_git_url_gives_the_command(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{ROOT.as_uri()}")
    programs = installed(tmp_path / "venv", next(tmp_path.glob("opwire-*.whl")))
    assert json.loads(run(programs / "opwire", *CALL))["y"]["data"] == [2, 0, 1]


def test_the_client_alone(tmp_path, server):
    programs = installed(tmp_path, f"git+{ROOT.as_uri()}#subdirectory=client")
    assert run(programs / "python", "-c", f"import opwire; print(opwire.Client({server.url!r}).abs(-3))") == "3"
    assert not {"numba", "fastapi"} & set(run(programs / "pip", "list").split())
    client, whole = (
        tomllib.loads((ROOT / p).read_text())["project"]["dependencies"]
        for p in ("client/pyproject.toml", "pyproject.toml")
    )
    assert set(client) <= set(whole)


def test_an_editor_sees_the_methods_types(tmp_path):
    (tmp_path / "use.py").write_text("""
from typing import assert_type
import numpy as np, opwire
from opwire.values.tensors import Array

async def use(client: opwire.Client, later: opwire.AsyncClient, a: opwire.SparseTensor) -> None:
    assert_type(client.clip_by_value(np.ones(2), 0, 1), Array)
    assert_type(client.abs(client.put([1]), keep=True), opwire.Handle)
    assert_type(await later.sparse_sparse_minimum(a, a), opwire.SparseTensor)
    assert_type(0.5 * client.graph().abs(1) < 1, opwire.Node)
    client.clip_by_value(1, 2)  # type: ignore[call-overload]
""")
    assert "Success" in run(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--config-file",
        ROOT / "pyproject.toml",
        tmp_path / "use.py",
        cwd=ROOT,
    )


@pytest.fixture
def buildah(tmp_path):
    """Needs root, but no container engine and no registry."""
    environment = clean_environment(BUILDAH_ISOLATION="chroot")
    command = ["buildah", "--storage-driver=vfs", f"--root={tmp_path}/storage", f"--runroot={tmp_path}/run"]
    yield command, lambda *words: run(*command, *words, env=environment), environment
    shutil.rmtree(tmp_path)


def test_the_container_serves_as_an_ordinary_user_with_nowhere_to_write(buildah, tmp_path):
    command, call, environment = buildah
    packages = "--include=python3,python3-venv,python-is-python3,ca-certificates"
    run("debootstrap", "--variant=minbase", packages, "bookworm", tmp_path / "base")
    shutil.copy(CERTIFICATES, f"{tmp_path}/base{CERTIFICATES}")
    (tmp_path / "base/tmp").chmod(0o755)
    base = call("from", "scratch")
    call("add", base, tmp_path / "base", "/")
    call("config", "--env", f"PIP_CERT={CERTIFICATES}", base)
    call("commit", "--rm", base, "stand-in")
    call("build", "--format=docker", "--pull-never", "--build-arg=BASE_IMAGE=localhost/stand-in", "--tag=opwire", ROOT)

    config = json.loads(call("inspect", "--type=image", "opwire"))["Docker"]["config"]
    container, port = call("from", "--pull-never", "opwire"), free_port()
    inside = ["run", f"--env=OPWIRE_PORT={port}", "--env=OPWIRE_API_KEY=key", container]
    assert call(*inside, "id", "-u") == "10001"
    assert call(*inside, "find", "/opt", "/tmp", "/usr", "-type", "d", "-writable") == ""
    with subprocess.Popen(
        [*command, *inside, *config["Entrypoint"], *config["Cmd"]], env=environment, start_new_session=True
    ) as serving:
        try:
            wait_until(lambda: is_listening(port), 60)
            assert opwire.Client(f"http://127.0.0.1:{port}", api_key="key").invert_permutation([1, 2, 0]).tolist() == [
                2,
                0,
                1,
            ]
            call(*inside, *config["Healthcheck"]["Test"][1:])
        finally:
            os.killpg(serving.pid, signal.SIGKILL)
