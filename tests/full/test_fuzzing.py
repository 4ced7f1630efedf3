"""Short, seeded runs of the fuzzers."""

import subprocess
import sys
from pathlib import Path

from harness.servers import ROOT, Server, clean_environment


def test_the_readers_with_bounds_checks_on(tmp_path):
    command = [sys.executable, "-m", "tests.full.fuzz", "-seed=1", "-runs=30000", f"-artifact_prefix={tmp_path}/"]
    done = subprocess.run(
        command, cwd=ROOT, env=clean_environment(NUMBA_BOUNDSCHECK="1"), capture_output=True, text=True
    )
    assert done.returncode == 0 and "Done 30000 runs" in done.stderr, done.stdout[-3000:] + done.stderr[-1000:]


def test_the_readers_of_saved_models(tmp_path):
    command = [sys.executable, "-m", "tests.full.fuzz_models", "-seed=1", "-runs=3000", f"-artifact_prefix={tmp_path}/"]
    done = subprocess.run(command, cwd=ROOT, env=clean_environment(), capture_output=True, text=True)
    assert done.returncode == 0 and "Done 3000 runs" in done.stderr, done.stdout[-3000:] + done.stderr[-1000:]


def test_the_openapi_document_with_schemathesis(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with Server(env={"NUMBA_BOUNDSCHECK": "1"}, memory_bytes="512MiB") as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
            f"--checks={checks}",
        ]
        options = [
            "--seed=1",
            "--max-examples=8",
            "--phases=examples,fuzzing",
            "--suppress-health-check=all",
            "--no-color",
        ]
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:]
        assert server.metric("calls_total") > 400 and not server.metric("errors_total", code="INTERNAL")
