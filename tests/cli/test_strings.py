"""Text on the command line, and in files."""

import json
import subprocess
import sys

import pytest

import opwire

CELLS = ["007", "", 'a, "b"\r\nc', " # é "]


def reshaped(run, *words):
    reply = run("Reshape", "shape=[-1]", *words)
    return reply["output"]["data"] if isinstance(reply, dict) else reply


@pytest.mark.parametrize("words", [["tensor=@t.csv:text"], ["tensor=@t.csv", "T=string"]])
def test_a_column_of_text_is_read_as_it_is(run, tmp_path, words):
    (tmp_path / "t.csv").write_bytes('007\n\n"a, ""b""\r\nc"\r\n # é \n'.encode())
    assert reshaped(run, *words) == CELLS
    assert reshaped(run, *words, "--header") == CELLS[1:]


def test_a_likely_header_is_asked_about(run, tmp_path):
    (tmp_path / "t.csv").write_text("tensor\na\n")
    status, message = reshaped(run, "tensor=@t.csv:text")
    assert status == 2 and "--header" in message
    assert reshaped(run, "tensor=@t.csv:text", "--no-header") == ["tensor", "a"]


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.npy", "o.npz", "o.json", "o.safetensors"])
def test_what_is_written_reads_back(run, name):
    assert reshaped(run, f"tensor={json.dumps(CELLS)}", "T=string", "-o", name) is None
    assert reshaped(run, f"tensor=@{name}", "T=string") == CELLS


@pytest.mark.parametrize(("name", "cause"), [("o.csv", "not UTF-8"), ("o.npy", "ends in NUL"), ("o.mtx", "no strings")])
def test_what_a_file_would_change_is_refused(run, name, cause):
    status, message = reshaped(run, 'tensor={"b64": "/wA="}', "-o", name)
    assert status == 2 and cause in message


def test_without_a_server(tmp_path):
    def call(*words):
        command = [sys.executable, "-m", "opwire_service", "call", *words]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    graph = opwire.Graph()
    graph.save(tmp_path / "echo", outputs={"y": graph.placeholder("x", "string", [None])})
    (tmp_path / "one.csv").write_text("12\n")
    assert call("./echo", "x=@one.csv")["y"]["data"] == ["12"]
    assert call("Fill", "dims=[2]", "value=12", "T=string")["output"]["data"] == ["12", "12"]
