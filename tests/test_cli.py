"""The command line. Most cases call `main` in this process against the server; some run the real command."""

import gzip
import json
import os
import pickle
import pty
import subprocess
import sys
import time

import httpx
import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse

import opwire
from opwire_service import cli
from opwire_service.cli import progress
from tests.servers import OPWIRE, clean_environment

MATRIX = [[1.5, -2.0], [0.0, 4.0]]
BANNER = "%%MatrixMarket matrix coordinate"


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


def read_back(run, path, content, *options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    result = run("Sum", f"input=@{path.name}", "reduction_indices=[]", *options)
    return result["output"]["data"] if isinstance(result, dict) else result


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


@pytest.mark.parametrize("extension", ["npy", "npz", "safetensors", "mtx", "mtx.gz", "json", "csv", "TSV"])
def test_every_format_reads_back_what_it_wrote(run, extension):
    values = [[0.1, -1e-300], [1 / 3, 4.0]]
    assert run("Reshape", f"tensor={json.dumps(values)}", "-o", f"out.{extension}", "shape=[2,2]") is None
    assert run("Transpose", f"x=@out.{extension}", "perm=[0,1]")["y"]["data"] == values


def test_files_of_the_formats_own_libraries(run, tmp_path):
    np.savez(tmp_path / "a.npz", first=np.array(MATRIX, ">f4").T, second=1)
    safetensors.numpy.save_file({"layer.1.weight": np.int8([-3])}, tmp_path / "a.safetensors", {"format": "pt"})
    assert run("Abs", "x=@a.npz:first")["y"] == {"dtype": "float32", "shape": [2, 2], "data": [[1.5, 0], [2, 4]]}
    assert "pick one" in run("Abs", "x=@a.npz")[1]
    assert run("Abs", "x=@a.safetensors")["y"]["data"] == [3]


def test_nothing_is_unpickled(run, tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}]))
    np.savez(tmp_path / "a.npz", x=np.array([{}]))
    (tmp_path / "b.npy").write_bytes(pickle.dumps([1]))
    assert [run("Abs", f"x=@{name}")[0] for name in ("a.npy", "a.npz", "b.npy")] == [2, 2, 2]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1.5,-2\r\n\r\n0,4\r\n",
        "left,right\n1.5, -2\n0,4",
        'My readings,\n,\n"a","b"\n"1.5","-2"\n0,4\n,\n',
        "a;b\n1,5;-2\n0;4\n",
        '"","a","b"\n"7",1.5,-2\n"x",0,4\n',
        "sep=;\n1.5;-2;\n0;4;\n",
        "# made by savetxt\n1.5e0\t-2\n0\t4\n",
        ",0,1\n0,1.5,-2.0\n1,0.0,4.0\n",
    ],
)
def test_csv_as_people_save_it(run, tmp_path, text):
    assert read_back(run, tmp_path / "T.CSV", text) == MATRIX


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2\n3\n", "line 2 has 1 values"),
        ("1,2\n3,\n", "line 2, column 2 is missing"),
        ("1,2\n,\n3,4\n", "line 2, column 1 is missing"),
        ("1,two\n3,4\n", "'two', which is not a number"),
        ("1O\n3\n", "'1O'"),
        ("NA\n3\n", "missing"),
        ("1,234;2\n3;4\n", "decimals or thousands"),
        ("0,1\n0.5,1.5\n2.5,3.5\n4.5,5.5\n", "--header"),
        (",a,b\n7.5,1,2\n9,3,4\n", "row labels"),
        ("a,b\n$1,$2\n3,4\n", "'$1'"),
        ("temp\nERR\n3\n", "'ERR'"),
        ("(5),(6)\n3,4\n", "'(5)'"),
        ("1e400\n", "'1e400'"),
        ("a,b\n", "no numbers"),
        ("a,b\n1,\n2,\n", "line 2, column 2 is missing"),
        ("weight\n1,5\n2,25\n", "may be decimal"),
        ("1,2\n#SPILL!,4\n", "'#SPILL!'"),
        ("#DIV/0!\n4\n", "'#DIV/0!'"),
        ("1,2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_doubtful_csv_is_refused_with_the_cause(run, tmp_path, content, message):
    status, said = read_back(run, tmp_path / "t.csv", content)
    assert status == 2 and message in said


def test_csv_numbers_are_literals_and_one_column_is_a_vector_where_that_fits(run, tmp_path):
    assert read_back(run, tmp_path / "t.csv", f"2024\n{2**53 + 1}\n1\n", "--header") == [2**53 + 1, 1]
    (tmp_path / "column.csv").write_text("1\n0\n")
    np.save(tmp_path / "m.npy", np.float32(MATRIX))
    assert run("InvertPermutation", "x=@column.csv")["y"]["shape"] == [2]
    assert run("BatchMatMulV2", "x=@m.npy", "y=@column.csv")["output"] == {
        "dtype": "float32",
        "shape": [2, 1],
        "data": [[1.5], [0]],
    }
    assert run("Mul", "x=@m.npy", "y=@column.csv")["z"]["data"] == [[1.5, -2], [0, 0]]
    assert run("Mul", "x=@m.npy", "y=@column.csv:vector")["z"]["data"] == [[1.5, 0], [0, 0]]
    assert run("Mul", 'x={"dtype":"int8","data":[[1,2],[3,4]]}', "y=@column.csv")["z"]["data"] == [[1, 2], [0, 0]]
    assert run("SparseDenseCwiseMul", "sparse=@m.npy", "dense=@column.csv")["output"]["data"] == [1.5, -2, 0]
    assert run("Transpose", "x=@column.csv", "perm=[1,0]")["y"]["shape"] == [1, 2]


@pytest.mark.parametrize(
    ("text", "dense"),
    [
        (f"\ufeff{BANNER} real general\r\n% note\r\n\r\n2 2 3\r\n2 2 4\r\n\r\n1 1 1.5\r\n1 2 -2\r\n\r\n", MATRIX),
        (f"{BANNER} pattern symmetric\n2 2 2\n2 1\n2 2\n", [[0, 1], [1, 1]]),
        (f"{BANNER} integer skew-symmetric\n2 2 1\n2 1 3", [[0, -3], [3, 0]]),
        (f"{BANNER} complex hermitian\n2 2 1\n2 1 1 2\n", [[[0, 0], [1, -2]], [[1, 2], [0, 0]]]),
    ],
)
def test_matrix_market(run, tmp_path, text, dense):
    (tmp_path / "a.MTX.GZ").write_bytes(gzip.compress(text.encode()))
    assert run("CSRSparseMatrixToDense", "sparse_input=@a.MTX.GZ")["dense_output"]["data"] == dense


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{BANNER} real general\n1 1 1\n1 1 1,5\n", "line 3"),
        (f"{BANNER} real general\n1 1 1\n1 1 1.5D+03\n", "line 3"),
        (f"{BANNER} integer general\n1 1 1\n1 1 1.5\n", "line 3"),
        (f"{BANNER} real general\n2 2 2\n1 1 1\n", "Truncated"),
        (f"{BANNER} real general\n2 2 1\n0 1 1\n", "out of bounds"),
        (f"{BANNER} real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "both sides"),
        ("1 1 1\n", "banner"),
    ],
)
def test_doubtful_matrix_market_is_refused(run, tmp_path, text, message):
    status, said = read_back(run, tmp_path / "a.mtx", text)
    assert status == 2 and message in said


def test_sparse_files_by_the_methods_names_keep_their_zeros(run, tmp_path):
    (tmp_path / "a.mtx").write_text(f"{BANNER} integer general\n2 2 2\n1 2 0\n2 1 -7\n")
    scipy.sparse.save_npz(tmp_path / "b.npz", scipy.sparse.csc_array(np.float32([[-0.5, 0], [0, 0]])))
    for name, load in (("min.mtx", scipy.io.mmread), ("min.npz", scipy.sparse.load_npz)):
        run("SparseSparseMinimum", "a=@a.mtx", "b=@b.npz", "-o", name)
        assert load(tmp_path / name).data.tolist() == [-0.5, 0, -7]
    assert run("SparseConcat", "inputs=@a.mtx,@b.npz", "concat_dim=0")["output_shape"]["data"] == [4, 2]
    for name in ("min.json", "min.safetensors"):
        run("SparseSparseMinimum", "a=@a.mtx", "b=@b.npz", "-o", name)
        assert run("SparseToDense", f"sparse=@{name}", "default_value=0")["dense"]["data"] == [[-0.5, 0], [-7, 0]]
    run("SparseMatrixTranspose", "input=@a.mtx", "-o", "t.json")
    assert run("SparseMatrixNNZ", "sparse_matrix=@t.json")["nnz"]["data"] == 2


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
