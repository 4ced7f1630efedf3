"""Plug-ins: the example in the docs, every way to reach their ops, and their mistakes."""

import json
import os
import re
import subprocess
import tomllib

import numpy as np
import pytest

from harness.servers import OPWIRE, ROOT, Server, clean_environment
from tests import snippets
from tests.graphs import graph, node, repeat

BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/plugins.md").read_text(), re.S | re.M)
EXAMPLE, COMMANDS, _, PYPROJECT = (code for _, code in BLOCKS)


def importable(*folders):
    return {"PYTHONPATH": os.pathsep.join([*map(str, folders), *filter(None, [os.environ.get("PYTHONPATH")])])}


@pytest.fixture(scope="module")
def plugged(tmp_path_factory):
    """A server with the example as an installed package, and the sample by name."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "smoothing.py").write_text(EXAMPLE)
    (info := folder / "smoothing-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: smoothing\nVersion: 1\n")
    ((group, points),) = tomllib.loads(PYPROJECT)["project"]["entry-points"].items()
    (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))
    with Server(plugin="tests.sample_plugin", env=importable(folder, ROOT)) as server:
        yield server


def test_the_commands_in_the_docs_need_no_server(server, tmp_path):
    (tmp_path / "smoothing.py").write_text(EXAMPLE)
    snippets.check("bash", f"unset OPWIRE_URL\n{COMMANDS}", server, tmp_path)


def test_the_op_is_served_like_any_other(plugged):
    http = plugged.http
    assert http.post("/v1/ops/MovingAverage", json={"x": [1, 2, 6], "window": 2}).json()["y"]["data"] == [1.5, 4]
    assert http.post("/v1/ops/MovingAverage", json={"x": [1]}).json()["detail"] == "window = 3 is not in [1, 1]"
    assert "/v1/ops/MovingAverage" in http.get("/openapi.json").json()["paths"]
    assert "MovingAverage" in [op["name"] for op in http.get("/v1/ops").json()["ops"]]

    request = {"inputs": [{"name": "x", "datatype": "FP32", "shape": [3], "data": [1, 2, 6]}]}
    assert http.post("/v2/models/MovingAverage/infer", json=request).json()["outputs"][0]["data"] == [3]
    loop = repeat("l", 2, "x", [node("m", "MovingAverage", x="x", window=2)], "m.y")
    assert http.post("/v1/graph", json=graph([loop], "l.output.1", x=[1.0, 2, 6])).json()["outputs"][0]["data"] == [
        2.75
    ]


def test_a_kernel_runs_once_for_each_use_and_never_on_the_event_loop(plugged):
    def runs(request):
        return [output["data"] for output in plugged.http.post("/v1/graph", json=request).json()["outputs"]]

    assert [plugged.http.post("/v1/ops/CountRuns", json={"x": 1}).json()["runs"]["data"] for _ in range(3)] == [1, 2, 3]
    twins = graph([node("a", "CountRuns", x=1), node("b", "CountRuns", x=1)], "a.runs b.runs")
    assert [runs(twins), runs(twins)] == [[4, 5], [6, 7]]
    assert runs(graph([repeat("l", 3, 0, [node("c", "CountRuns", x=1)], "c.runs")], "l.output.1")) == [10]


def test_lists_go_in_and_come_out(plugged):
    total = plugged.http.post("/v1/ops/Total", json={"values": [[1], [2.5]]}).json()
    assert (total["total"]["data"], [part["data"] for part in total["parts"]]) == ([3.5], [[1], [2.5]])
    nodes = [node("e", "Each", input=[{"from": "x"}, 0.5, True]), node("n", "Neg", x="e.output.1")]
    outputs = plugged.http.post("/v1/graph", json=graph(nodes, "e.output.0 n.y e.output.2", x=[1])).json()["outputs"]
    assert [(one["dtype"], one["data"]) for one in outputs] == [("int64", [1]), ("float64", -0.5), ("bool", True)]
    assert plugged.http.post("/v1/ops/Each", json={"input": []}).json() == {"output": []}


@pytest.mark.parametrize(
    ("how", "logged"),
    [
        ("raise", "in fail"),
        ("write", "in fail"),
        ("exit", "tried to exit"),
        ("dtype", "gave int8[2] for y"),
        ("shape", "gave int64[1] for y"),
        ("nothing", "gave object[] for y"),
    ],
)
def test_a_kernel_s_mistake_is_logged_and_harms_nothing_else(plugged, how, logged):
    http, start = plugged.http, len(plugged.output)
    ref = http.post("/v1/tensors", json={"value": [987654321, 2]}).json()["ref"]
    reply = http.post("/v1/ops/Fail", json={"x": {"ref": ref}, "how": how})
    log = plugged.output[start:]
    assert (reply.status_code, reply.json()["code"]) == (500, "INTERNAL")
    assert reply.headers["X-Request-Id"] in log and logged in log and "987654321" not in log
    assert http.get(f"/v1/tensors/{ref}").json()["value"]["data"] == [987654321, 2]
    assert http.post("/v1/ops/Fail", json={"x": [1], "how": "refuse"}).status_code == 422


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (EXAMPLE.replace("MovingAverage", "Abs"), "declares the op Abs, but that name is taken"),
        (EXAMPLE.replace("@kernel(MovingAverage)", ""), "declares MovingAverage, but gives it no kernel"),
        ("import no_such_module", "No module named 'no_such_module'"),
    ],
    ids=["taken", "no kernel", "import"],
)
def test_a_bad_plug_in_stops_the_start(tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    command = [*OPWIRE, "serve", "--port", "0", "--plugin", "bad"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "the plug-in bad" in line and message in line


def test_a_declaration_that_returns_a_bare_shape_is_told_so(tmp_path):
    (tmp_path / "bad.py").write_text(EXAMPLE.replace("return result((x.size - window + 1,))", "return x.shape"))
    command = [*OPWIRE, "call", "MovingAverage", "x=[1,2,6]", "--plugin", "bad"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert done.returncode and "the declaration of MovingAverage must return result(...), not a tuple" in done.stderr


def test_a_file_s_name_is_not_taken_for_a_module_s(tmp_path):
    command = [*OPWIRE, "ops", "--plugin", "ops/smoothing.py"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "give the module's name, smoothing," in done.stderr


def test_the_command_line_takes_attrs_of_every_kind_and_lists_of_files(plugged, tmp_path):
    def call(*words):
        environment = clean_environment(OPWIRE_PLUGIN="tests.sample_plugin", OPWIRE_URL=plugged.url, **importable(ROOT))
        return json.loads(subprocess.check_output([*OPWIRE, "call", *words], cwd=tmp_path, env=environment))

    words = ["padding=VALID", "label=12", "rate=-Infinity", "shape=[2,-1]", 'names=["a,b"]', "dtypes=[int8,bool]"]
    attrs = json.loads(bytes(call("ShowAttrs", *words)["text"]["data"]))
    assert attrs == ["VALID", "12", -np.inf, [2, None], ["a,b"], ["int8", "bool"]]

    np.save(tmp_path / "a.npy", np.float32([1, 2]))
    (tmp_path / "b.csv").write_text("3\n4\n")
    assert call("Total", "values=@a.npy,@b.csv")["total"] == {"dtype": "float32", "shape": [2], "data": [4, 6]}
