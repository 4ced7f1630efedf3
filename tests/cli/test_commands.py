"""The command line. Most cases call `main` in this process against the server; some run the real command."""

import json
import os
import pty
import subprocess
import time

import httpx
import numpy as np
import pytest

import opwire
from harness.servers import OPWIRE, clean_environment
from opwire_service.cli import progress

MATRIX = [[1.5, -2.0], [0.0, 4.0]]


def command(*words):
    return subprocess.run([*OPWIRE, *words], env=clean_environment(), capture_output=True, text=True, timeout=120)


def test_the_real_command_needs_no_server():
    assert json.loads(command("call", "InvertPermutation", "x=[3,4,0,2,1]").stdout)["y"]["data"] == [2, 4, 3, 0, 1]
    failed = command("call", "InvertPermutation", "x=[3]")
    assert (failed.returncode, failed.stdout, failed.stderr) == (1, "", "opwire: x[0] = 3 is not in [0, 1)\n")
    assert command("--version").stdout == f"opwire {opwire.__version__}\n"
    assert "examples:" in command("--help").stdout and "--max-body-bytes" in command("serve", "--help").stdout
    assert (
        "SparseMatrixNNZ" in command("ops").stdout and "client.clip_by_value(t," in command("ops", "ClipByValue").stdout
    )


def test_serve_fails_in_one_line(server):
    busy, bad = command("serve", "--port", str(server.port)), command("serve", "--memory-bytes", "lots")
    assert (busy.returncode, busy.stderr.count("\n")) == (1, 1) and "already in use" in busy.stderr
    assert (bad.returncode, bad.stderr.count("\n")) == (2, 1) and "--memory-bytes" in bad.stderr


def test_a_terminal_gets_a_summary(server, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(-5000, 5000))
    reading, terminal = pty.openpty()
    subprocess.run(
        [*OPWIRE, "call", "Abs", f"x=@{tmp_path}/x.npy", "--url", server.url],
        stdout=terminal,
        stderr=terminal,
        check=True,
    )
    shown = os.read(reading, 1 << 16).decode()
    assert "y: int64[10000], min 0, max 5000" in shown and len(shown) < 400


def test_a_long_transfer_shows_progress(capsys):
    def slowly():
        for _ in range(4):
            time.sleep(0.2)
            yield b"a" * 1000

    assert len(b"".join(progress._Counted(slowly(), "sending", httpx.Headers({"Content-Length": "4000"})))) == 4000
    assert "sending:" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["Abs", "x"], 2, "is not NAME=VALUE"),
        (["Abs", "x=data.npy"], 2, "x=@FILE"),
        (["Abs", "x=@gone.npy"], 2, "No such file"),
        (["Abs", "x=@a.pkl"], 2, "extension must be"),
        (["Abs", "x=1", "x=2"], 2, "twice"),
        (["Abs", "y=1"], 1, "did you mean 'x'"),
        (["Abs", "x=[[[1]]]", "-o", "out.csv"], 2, "at most 2 dimensions"),
        (["Cast", "x=1", "DstT=bfloat16", "-o", "out.npy"], 2, "no bfloat16"),
    ],
)
def test_errors_leave_no_file(run, tmp_path, words, status, message):
    (tmp_path / "out.csv").write_text("old")
    code, said = run(*words)
    assert code == status and message in said
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_graph_file_and_a_request_file(run, tmp_path):
    nodes = [{"name": "a", "op": "Abs", "args": {"x": {"from": "x"}}}]
    (tmp_path / "graph.json").write_text(
        "\ufeff" + json.dumps({"inputs": {"x": -1}, "nodes": nodes, "outputs": ["a.y"]})
    )
    (tmp_path / "request.json").write_text('{"x": {"dtype": "int8", "data": [1, 2]}}')
    np.save(tmp_path / "x.npy", MATRIX)
    assert run("@graph.json")["outputs"][0]["data"] == 1
    assert "did you mean 'x'" in run("@graph.json", "X=1")[1]
    run("@graph.json", "x=@x.npy", "-o", "y.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.abs(MATRIX))
    assert run("Sub", "@request.json", "y=1")["z"] == {"dtype": "int8", "shape": [2], "data": [0, 1]}


@pytest.mark.parametrize(
    ("words", "content", "place"),
    [
        (["Abs", "x=1e400"], "", "x"),
        (["Abs", "x=[[1,2],[Infinity,-1e400]]"], "", "x[1][1]"),
        (["Sub", 'x={"ref":"any"}', "y=1e400"], "", "y"),
        (["Abs", "x=@a.json"], "[1, 1e400]", "a.json: [1]"),
        (["Abs", "x=@a.json"], '{"dtype": "float32", "data": [1e400]}', "a.json: data[0]"),
        (["Abs", "@a.json"], '{"x": 1e400}', "a.json: x"),
        (["@a.json"], '{"nodes": [{"name": "a", "op": "Abs", "args": {"x": 1e400}}]}', "a.json: nodes[0].args.x"),
    ],
)
def test_a_number_past_float64_is_refused(run, tmp_path, words, content, place):
    (tmp_path / "a.json").write_text(content)
    status, said = run(*words)
    assert status == 2 and f"{place} overflows float64" in said


def test_an_infinity_by_name_is_read(run, read_back):
    assert run("Abs", 'x=[-Infinity,"Infinity",1e308]')["y"]["data"] == ["Infinity", "Infinity", 1e308]
    assert read_back("a.json", "[-Infinity, 1]") == read_back("a.csv", "-inf,1") == ["-Infinity", 1]


def test_a_column_is_found_to_be_a_matrix_before_anything_is_sent(run, server, tmp_path):
    (tmp_path / "column.csv").write_text("1\n0\n")
    ref = server.http.post("/v1/tensors", json={"value": {"dtype": "float32", "data": MATRIX}}).json()["ref"]
    errors = server.metric("errors_total")
    product = run("BatchMatMulV2", f'x={{"ref":"{ref}"}}', "y=@column.csv")["output"]
    assert product == {"dtype": "float32", "shape": [2, 1], "data": [[1.5], [0]]}
    assert run("Sum", "input=@column.csv", "reduction_indices=[1]", "Tidx=int32")["output"]["data"] == [1, 0]
    assert run("BatchMatMulV2", "x=@column.csv", "y=@column.csv", "adj_x=true")["output"]["data"] == [[1]]
    assert server.metric("errors_total") == errors


def test_a_list_on_the_wire_can_be_given_as_files(run, tmp_path):
    np.save(tmp_path / "a.npy", np.float32([1]))
    (tmp_path / "b.json").write_text("[2]")
    reply = run("SparseConcat", "indices=[[[0]],[[1]]]", "values=@a.npy,@b.json", "shapes=[[2],[2]]", "concat_dim=0")
    assert reply["output_values"] == {"dtype": "float32", "shape": [2], "data": [1, 2]}
