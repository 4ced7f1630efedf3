"""`graph.save`, its file format, and calling the result from the client and the command line."""

import asyncio
import base64
import json
import subprocess

import numpy as np
import pytest
import safetensors.numpy
import scipy.sparse

import opwire
from harness.servers import OPWIRE, Server, clean_environment, wait_until
from opwire.wire import body
from opwire_service.models.loading import load_model
from opwire_service.models.model import ModelError
from opwire_service.models.warming import warm_up
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.scheduler import finish

LINKS = scipy.sparse.csr_array([[0, 0.5, 0], [1, 0, 1], [0, 0.5, 0]])
# The file that `small_graph` gave when version 1 was released. It must open in every later release, so never edit it.
VERSION_1 = base64.b64decode(
    "eAYAAAAAAAB7ImNvbnN0YW50cy52MC5kZW5zZV9zaGFwZSI6eyJkdHlwZSI6Ikk2NCIsInNoYXBlIjpbMl0sImRhdGFfb2Zmc2V0cyI6WzAsMTZd"
    "fSwiY29uc3RhbnRzLnYwLnZhbHVlcyI6eyJkdHlwZSI6IkY2NCIsInNoYXBlIjpbNF0sImRhdGFfb2Zmc2V0cyI6WzE2LDQ4XX0sImNvbnN0YW50"
    "cy52MSI6eyJkdHlwZSI6Ikk2NCIsInNoYXBlIjpbXSwiZGF0YV9vZmZzZXRzIjpbNDgsNTZdfSwiY29uc3RhbnRzLnY5Ijp7ImR0eXBlIjoiRjY0"
    "Iiwic2hhcGUiOlszLDFdLCJkYXRhX29mZnNldHMiOls1Niw4MF19LCJjb25zdGFudHMudjAuYmF0Y2hfcG9pbnRlcnMiOnsiZHR5cGUiOiJJMzIi"
    "LCJzaGFwZSI6WzJdLCJkYXRhX29mZnNldHMiOls4MCw4OF19LCJjb25zdGFudHMudjAucm93X3BvaW50ZXJzIjp7ImR0eXBlIjoiSTMyIiwic2hh"
    "cGUiOls0XSwiZGF0YV9vZmZzZXRzIjpbODgsMTA0XX0sImNvbnN0YW50cy52MC5jb2xfaW5kaWNlcyI6eyJkdHlwZSI6IkkzMiIsInNoYXBlIjpb"
    "NF0sImRhdGFfb2Zmc2V0cyI6WzEwNCwxMjBdfSwiY3JjMzIiOnsiZHR5cGUiOiJVOCIsInNoYXBlIjpbNF0sImRhdGFfb2Zmc2V0cyI6WzEyMCwx"
    "MjRdfSwiX19tZXRhZGF0YV9fIjp7ImZvcm1hdF92ZXJzaW9uIjoiMSIsImpzb24iOiJ7XCJpbnB1dHNcIjp7XCJ4XCI6e1wicGF0aFwiOlwieFwi"
    "LFwiZHR5cGVcIjpcImZsb2F0NjRcIixcInNoYXBlXCI6WzMsbnVsbF0sXCJraW5kXCI6XCJkZW5zZVwifX0sXCJub2Rlc1wiOlt7XCJuYW1lXCI6"
    "XCJsb29wOFwiLFwib3BcIjpcIldoaWxlXCIsXCJhcmdzXCI6e1wiaW5wdXRcIjpbe1wiZnJvbVwiOlwidjFcIn0se1wiZnJvbVwiOlwieFwifSx7"
    "XCJmcm9tXCI6XCJ2MFwifV0sXCJjb25kXCI6e1wiaW5wdXRzXCI6W1widjJcIixcInYzXCIsXCJ2NlwiXSxcIm5vZGVzXCI6W3tcIm5hbWVcIjpc"
    "InY0XCIsXCJvcFwiOlwiTGVzc1wiLFwiYXJnc1wiOntcInhcIjp7XCJmcm9tXCI6XCJ2MlwifSxcInlcIjoyfX1dLFwib3V0cHV0c1wiOltcInY0"
    "LnpcIl19LFwiYm9keVwiOntcImlucHV0c1wiOltcInYyXCIsXCJ2M1wiLFwidjZcIl0sXCJub2Rlc1wiOlt7XCJuYW1lXCI6XCJ2NVwiLFwib3Bc"
    "IjpcIkFkZFYyXCIsXCJhcmdzXCI6e1wieFwiOntcImZyb21cIjpcInYyXCJ9LFwieVwiOjF9fSx7XCJuYW1lXCI6XCJ2N1wiLFwib3BcIjpcIlNw"
    "YXJzZU1hdHJpeE1hdE11bFwiLFwiYXJnc1wiOntcImFcIjp7XCJmcm9tXCI6XCJ2NlwifSxcImJcIjp7XCJmcm9tXCI6XCJ2M1wifX19XSxcIm91"
    "dHB1dHNcIjpbXCJ2NS56XCIsXCJ2Ny5vdXRwdXRcIixcInY2XCJdfX19LHtcIm5hbWVcIjpcInYxMFwiLFwib3BcIjpcIkFkZFYyXCIsXCJhcmdz"
    "XCI6e1wieFwiOntcImZyb21cIjpcImxvb3A4Lm91dHB1dC4xXCJ9LFwieVwiOntcImZyb21cIjpcInY5XCJ9fX0se1wibmFtZVwiOlwidjExXCIs"
    "XCJvcFwiOlwiQ2FzdFwiLFwiYXJnc1wiOntcIkRzdFRcIjpcImZsb2F0MzJcIixcInhcIjp7XCJmcm9tXCI6XCJ2MTAuelwifX19XSxcIm91dHB1"
    "dHNcIjp7XCJ5XCI6e1wicGF0aFwiOlwidjExLnlcIixcImR0eXBlXCI6XCJmbG9hdDMyXCIsXCJzaGFwZVwiOlszLG51bGxdLFwia2luZFwiOlwi"
    "ZGVuc2VcIn19fSJ9fSAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICADAAAAAAAAAAMAAAAAAAAA"
    "AAAAAAAA4D8AAAAAAADwPwAAAAAAAPA/AAAAAAAA4D8AAAAAAAAAAAAAAAAAAPA/AAAAAAAAAEAAAAAAAAAIQAAAAAAEAAAAAAAAAAEAAAADAAAA"
    "BAAAAAEAAAAAAAAAAgAAAAEAAAAert67"
)


def small_graph():
    """Has each kind of constant, a loop, and an attr."""
    graph = opwire.Graph()
    x = graph.placeholder("x", "float64", [3, None])
    a = graph.input(LINKS)
    _, y = graph.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, graph.sparse_matrix_mat_mul(a, y)), (0, x))
    return graph, {"y": graph.cast(graph.add_v2(y, np.array([[1.0], [2.0], [3.0]])), "float32")}


def run(runtime, folder, **inputs):
    signature = load_model(folder, runtime).signature("serving_default")
    return finish(runtime.run(runtime.workspace(), signature.bind(inputs, runtime.find_value), "cpu")).fetched


def save_small(folder):
    graph, outputs = small_graph()
    return graph.save(folder, outputs)


def save_scaler(folder, dtype="float32", factor=2):
    graph = opwire.Graph()
    graph.save(folder, {"y": graph.placeholder("x", dtype, [None]) * factor})


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    save_scaler(root / "scaler/1")

    graph = opwire.Graph()
    bags = graph.placeholder("bags", "float32", [None, 3], sparse=True)
    graph.save(root / "bags/1", {"total": bags @ np.float32([[1], [10], [100]]), "twice": bags + bags})

    graph = opwire.Graph()
    values, splits = graph.placeholder("rows", "int64", [None]), graph.placeholder("rows_1", "int64", [None])
    graph.save(root / "ragged/1", {"values": values + 0, "splits": splits})

    graph = opwire.Graph()
    graph.save(root / "matrix/1", {"nnz": graph.sparse_matrix_nnz(graph.placeholder("m", "float32", sparse="csr"))})
    return root


@pytest.fixture(scope="module")
def server(models):
    with Server(models=models) as running:
        wait_until(lambda: running.http.get("/readyz").status_code == 200, 120)
        yield running


def test_a_version_1_file_opens(runtime, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(VERSION_1)
    (y,) = run(runtime, tmp_path, x=np.array([[1.0], [2.0], [4.0]]))
    assert (y.dtype, y.tolist()) == ("float32", [[3.5], [4.0], [5.5]])


def test_this_release_writes_that_file(tmp_path):
    """If only the nodes' names or order have changed, the format has not: keep VERSION_1, and add a second sample."""
    assert save_small(tmp_path).read_bytes() == VERSION_1


def test_the_safetensors_package_reads_it(tmp_path):
    with safetensors.safe_open(save_small(tmp_path), "numpy") as file:
        assert file.metadata()["format_version"] == "1"
        assert json.loads(file.metadata()["json"])["inputs"]["x"]["shape"] == [3, None]
        assert [[1], [2], [3]] in [file.get_tensor(name).tolist() for name in file.keys()]  # noqa: SIM118


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-10], "cut short"),
        (lambda data: data[:100], "cut short"),
        (lambda data: b"", "cut short"),
        (lambda data: data[:-20] + b"\x55" + data[-19:], "checksum is wrong"),
        (lambda data: data.replace(b"AddV2", b"AddV3"), "checksum is wrong"),
        (lambda data: data.replace(b'"format_version":"1"', b'"format_version":"2"'), "format_version '2'"),
        (lambda data: safetensors.numpy.save({"weight": np.ones(2)}), "no format_version"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(runtime, tmp_path, change, cause):
    (tmp_path / "model.safetensors").write_bytes(change(VERSION_1))
    with pytest.raises(ModelError, match=cause):
        load_model(tmp_path, runtime)


def test_a_version_in_another_format_is_told_what_to_hold(runtime, tmp_path):
    (tmp_path / "model.keras").touch()
    with pytest.raises(ModelError, match=r"neither saved_model\.pb nor model\.safetensors"):
        load_model(tmp_path, runtime)


def test_every_unknown_op_is_named(runtime, tmp_path):
    with safetensors.safe_open(path := save_small(tmp_path), "numpy") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys() if name != "crc32"}  # noqa: SIM118
        metadata = file.metadata()
    metadata["json"] = metadata["json"].replace("SparseMatrixMatMul", "Inner").replace("Cast", "Outer")
    safetensors.numpy.save_file(tensors, path, metadata)
    inner, outer = load_model(tmp_path, runtime).refused["serving_default"]
    assert "/body/" in inner and "'Inner'" in inner and "'Outer'" in outer


def test_a_save_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fail_halfway(self, size):
        yield b"half"
        raise OSError("the disk is full")

    save_small(tmp_path / "1")
    monkeypatch.setattr(body.Body, "pieces", fail_halfway)
    for version in "12":
        with pytest.raises(OSError, match="disk is full"):
            save_scaler(tmp_path / version)
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "1", tmp_path / "1/model.safetensors"]
    assert (tmp_path / "1/model.safetensors").read_bytes() == VERSION_1


def test_constants_are_charged_never_overwritten_and_refunded(runtime, tmp_path):
    graph, table = opwire.Graph(), np.ones(1 << 20, "float32")
    graph.save(tmp_path, {"y": graph.input(table) + graph.placeholder("x", "float32", [])})
    signature = load_model(tmp_path, runtime).signature("serving_default")
    assert table.nbytes < runtime.memory.used < 1.1 * table.nbytes
    for _ in range(2):
        invocation = signature.bind({"x": np.array(1, "float32")}, runtime.find_value)
        assert (finish(runtime.run(runtime.workspace(), invocation, "cpu")).fetched[0] == 2).all()
    del signature, invocation
    assert runtime.memory.used == 0


def test_what_cannot_be_saved(client, tmp_path):
    graph = client.graph()
    with pytest.raises(opwire.InvalidArgumentError, match=r"handle\.get"):
        graph.save(tmp_path, {"y": graph.input(client.put(np.ones(2))) + 1})
    with pytest.raises(opwire.InvalidArgumentError, match="refuses its arguments"):
        graph.save(tmp_path, {"y": graph.logical_not(np.ones(2))})
    assert not list(tmp_path.iterdir())


def test_the_client_converts_values_to_the_signature(client):
    scaler = client.model("scaler")
    for x in ([1, 2], np.array([1.0, 2.0]), np.int8([1, 2]), client.put(np.float32([1, 2]))):
        y = scaler(x=x)["y"]
        assert (y.dtype, y.tolist()) == ("float32", [2, 4])
    assert scaler({"x": [1]}, keep=True)["y"].get().tolist() == [2]


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.coo_matrix, opwire.SparseTensor.from_dense])
def test_a_sparse_value_fills_its_three_inputs(client, form):
    outputs = client.model("bags")(bags=form(np.array([[1.0, 0, 2], [0, 3, 0]])))
    assert outputs["total"].tolist() == [[201], [30]]
    assert (outputs["twice_1"].tolist(), outputs["twice_2"].tolist()) == ([2, 4, 6], [2, 3])
    assert client.model("matrix")(m=form(np.eye(3)))["nnz"] == 3


@pytest.mark.parametrize("rows", [[[1, 2], [], [3]], [np.int32([1, 2]), np.array([]), np.int32([3])]])
def test_a_ragged_value_fills_its_two(client, rows):
    outputs = client.model("ragged")(rows=rows)
    assert (outputs["values"].tolist(), outputs["splits"].tolist()) == ([1, 2, 3], [0, 2, 2, 3])


@pytest.mark.parametrize(
    ("name", "inputs", "error", "detail"),
    [
        ("scaler", {"x": np.array([1e300])}, opwire.InvalidArgumentError, r"x\[0\] = 1e\+300 overflows float32"),
        ("scaler", {"x": [[1]]}, opwire.InvalidArgumentError, r"x is float32\[1, 1\], but the signature takes"),
        ("scaler", {"xx": [1]}, opwire.InvalidArgumentError, "did you mean 'x'"),
        ("scaler", {}, opwire.InvalidArgumentError, "x is missing"),
        ("scaler", {"x": scipy.sparse.eye_array(2)}, opwire.InvalidArgumentError, "x is sparse"),
        ("bags", {"bags": np.eye(3)}, opwire.InvalidArgumentError, "bags is sparse in the signature"),
        ("matrix", {"m": np.eye(3)}, opwire.InvalidArgumentError, "m is a CSR matrix in the signature; pass"),
        ("ragged", {"rows": [1, 2]}, opwire.InvalidArgumentError, "list of rows"),
        ("ragged", {"rows": [[1.5]]}, opwire.InvalidArgumentError, "not an exact integer"),
        ("scalar", {"x": [1]}, opwire.NotFoundError, "did you mean 'scaler'"),
    ],
)
def test_errors_name_the_input(client, name, inputs, error, detail):
    with pytest.raises(error, match=detail):
        client.model(name)(**inputs)


def test_a_handle_in_the_other_sparse_form_is_told_how_to_convert(client):
    matrix = client.put(scipy.sparse.eye_array(3, dtype="float32"))
    with pytest.raises(opwire.InvalidArgumentError, match=r"client\.csr_sparse_matrix_to_sparse_tensor"):
        client.model("bags")(bags=matrix)
    tensor = client.csr_sparse_matrix_to_sparse_tensor(matrix, keep=True)
    assert client.model("bags")(bags=tensor)["total"].tolist() == [[1], [10], [100]]

    with pytest.raises(opwire.InvalidArgumentError, match=r"client\.sparse_tensor_to_csr_sparse_matrix"):
        client.model("matrix")(m=tensor)
    assert client.model("matrix")(m=client.sparse_tensor_to_csr_sparse_matrix(tensor, keep=True))["nnz"] == 3


@pytest.mark.parametrize("x", [[1, 2], np.ones(2)])
def test_an_input_needs_its_name(client, x):
    with pytest.raises(TypeError, match="takes its inputs by name"):
        client.model("scaler")(x)


def test_warming_up_on_zeros_warns_of_nothing(runtime, tmp_path):
    graph = opwire.Graph()
    x = graph.placeholder("x", "float32", [None])
    graph.save(tmp_path, {"y": x / x.sum()})
    with np.errstate(all="raise"):  # A new thread has NumPy's defaults, whatever the runtime's thread has set.
        warm_up(load_model(tmp_path, runtime), runtime, Cancellation())
    assert runtime.plans_made == 1


def test_both_clients_follow_a_new_version_whose_signature_differs(server, client, models):
    def served():
        return {model["name"]: model["version"] for model in client.list_models() if model["state"] == "AVAILABLE"}

    async def main():
        async with opwire.AsyncClient(server.url) as other:
            blocking, awaited = client.model("changing"), other.model("changing")
            for version, dtype in enumerate(["float32", "int64"], 1):
                save_scaler(models / f"changing/{version}", dtype, version)
                wait_until(lambda version=version: served().get("changing") == version, 30)
                for y in (blocking(x=[3])["y"], (await awaited(x=[3]))["y"]):
                    assert (y.dtype, y.tolist()) == (dtype, [3 * version])

    asyncio.run(main())
    with pytest.raises(opwire.NotFoundError, match="serves version 2"):
        client.model("changing", version=1)(x=[3])


def command(*words, folder):
    return subprocess.run(
        [*OPWIRE, *map(str, words)], cwd=folder, env=clean_environment(), capture_output=True, text=True
    )


def test_the_command_line_runs_a_model_with_no_server(models, tmp_path):
    (tmp_path / "bags.csv").write_text("1,0,2\n")
    done = command("call", models / "bags", "bags=@bags.csv", folder=tmp_path)
    assert json.loads(done.stdout)["total"]["data"] == [[201]]
    assert command("call", models / "scaler/1", "x=[1,2]", "-o", "y.npy", folder=tmp_path).returncode == 0
    assert np.load(tmp_path / "y.npy").tolist() == [2, 4]
    done = command("call", "no/such/model", folder=tmp_path)
    assert done.returncode == 2 and "no/such/model cannot be read" in done.stderr


def test_the_command_line_shows_signatures_and_what_stops_a_model(tmp_path):
    save_scaler(tmp_path / "good/1")
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/model.safetensors").write_bytes(VERSION_1[:-1])
    done = command("models", ".", folder=tmp_path)
    assert "input   x  float32[?]" in done.stdout and "cut short" in done.stdout
    assert (done.returncode, done.stderr) == (1, "opwire: cannot be served: bad (version 1)\n")
