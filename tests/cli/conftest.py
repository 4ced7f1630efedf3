import json
import sys

import pytest

from opwire_service import cli


@pytest.fixture
def run(server, tmp_path, monkeypatch, capsysbinary):
    """Gives the reply, or for a failure its status and message."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["opwire", "call", *words, "--url", server.url])
        try:
            cli.main()
        except SystemExit as stop:
            (message,) = capsysbinary.readouterr().err.decode().splitlines()
            return stop.code, message
        return json.loads(capsysbinary.readouterr().out or "null")

    return run


@pytest.fixture
def read_back(run, tmp_path):
    """Saves a file and gives the values that an op gets from it, or for a failure its status and message."""

    def read_back(name, content, *options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = run("Sum", f"input=@{name}", "reduction_indices=[]", *options)
        return result["output"]["data"] if isinstance(result, dict) else result

    return read_back
