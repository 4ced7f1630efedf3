"""Strings over each route, on a real socket."""

import json

import numpy as np
import pytest

import opwire
from harness.servers import Server, wait_until

ODD = [b"", b"a\0", b"\xff", "é".encode()]
ODD_JSON = ["", "a\0", {"b64": "/w=="}, "é"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, graph = tmp_path_factory.mktemp("models"), opwire.Graph()
    word = graph.placeholder("word", "string", [None])
    greeting = graph.add(b"hi\0", word)
    graph.save(folder / "greet/1", outputs={"text": greeting, "word_bytes": word, "is_nan": graph.equal(word, "NaN")})
    with Server(models=folder, memory_bytes="256MiB") as running:
        wait_until(lambda: running.http.get("/readyz").is_success, 120)
        yield running
        assert "secret" not in running.output + running.http.get("/metrics").text


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ({"x": ["NaN"], "y": "NaN"}, [False]),
        ({"x": ["NaN"], "y": "NaN", "T": "string"}, [True]),
        ({"x": {"dtype": "string", "data": ["NaN", "12"]}, "y": "12"}, [False, True]),
        ({"x": ["NaN", "a"], "y": {"b64": "YQ=="}}, [False, True]),
    ],
)
def test_a_bare_string_is_text_only_where_something_says_so(http, body, wanted):
    assert http.post("/v1/ops/Equal", json=body).json()["z"]["data"] == wanted


def test_text_among_numbers_is_refused_with_advice_and_cut_short(served):
    detail = served.http.post("/v1/ops/Unique", json={"x": ["secret\n" * 1000]}).json()["detail"]
    assert '"dtype": "string"' in detail and "secret\\n" in detail and len(detail) < 200


@pytest.mark.parametrize(("length", "repeats"), [(1 << 20, 1 << 20), (1 << 20, 1 << 10)])
def test_a_vast_result_is_refused(served, length, repeats):
    with opwire.Client(served.url, timeout=20) as client, pytest.raises(opwire.TooLargeError):
        client.tile([b"secret".ljust(length)], [repeats])


def test_a_resident_slice_holds_only_its_own_bytes(client, http):
    whole = client.put([*ODD, b"x" * 100_000])
    part = client.slice(whole, [0], [4], keep=True)
    assert (str(part.dtype), part.shape, part.get().tolist()) == ("string", (4,), ODD)
    assert part.nbytes < 100 < 100_000 < whole.nbytes
    assert http.get(f"/v1/tensors/{part.ref}").json()["value"]["data"] == ODD_JSON


def test_call(served):
    reply = served.http.post("/v1/models/greet:call", json={"word": ["NaN", {"b64": "/w=="}]}).json()
    assert reply["text"] == {"dtype": "string", "shape": [2], "data": ["hi\0NaN", {"b64": "aGkA/w=="}]}
    with opwire.Client(served.url) as client:
        for words in (ODD, [b"NaN"], []):
            assert client.model("greet")(word=words)["word_bytes"].tolist() == words
        assert client.model("greet")(word=["NaN"])["is_nan"].tolist() == [True]
    refusal = served.http.post("/v1/models/greet:call", json={"word": ["secret", 1]})
    assert (refusal.status_code, refusal.json()["argument"]) == (422, "word")


@pytest.mark.parametrize("count", [1, 2])
def test_predict(served, count):
    words = ['],["', {"b64": "/w=="}][:count]
    columns = {
        "text": ['hi\0],["', {"b64": "aGkA/w=="}][:count],
        "word_bytes": [{"b64": "XSxbIg=="}, {"b64": "/w=="}][:count],
        "is_nan": [False] * count,
    }
    rows = [{name: column[row] for name, column in columns.items()} for row in range(count)]
    for body, wanted in [
        ({"inputs": words}, {"outputs": columns}),
        ({"instances": words}, {"predictions": rows}),
        ({"instances": [{"word": word} for word in words]}, {"predictions": rows}),
    ]:
        assert served.http.post("/v1/models/greet:predict", json=body).json() == wanted


def test_the_model_is_described(served):
    assert served.http.get("/v2/models/greet").json()["inputs"] == [
        {"name": "word", "datatype": "BYTES", "shape": [-1]}
    ]
    assert "DT_STRING" in served.http.get("/v1/models/greet/metadata").text
    operation = served.http.get("/openapi.json").json()["paths"]["/v1/models/greet:call"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["example"] == {"word": [""]}


def length_prefixed(items):
    return b"".join(len(item).to_bytes(4, "little") + item for item in items)


def infer_in_binary(served, count, data):
    entry = {"name": "word", "datatype": "BYTES", "shape": [count], "parameters": {"binary_data_size": len(data)}}
    text = json.dumps({"inputs": [entry], "outputs": [{"name": "word_bytes", "parameters": {"binary_data": True}}]})
    headers = {"Inference-Header-Content-Length": str(len(text))}
    return served.http.post("/v2/models/greet/infer", content=text.encode() + data, headers=headers)


def test_v2_in_json(served):
    body = {"inputs": [{"name": "word", "datatype": "BYTES", "shape": [4], "data": ODD_JSON}]}
    outputs = served.http.post("/v2/models/greet/infer", json=body).json()["outputs"]
    assert {"name": "word_bytes", "datatype": "BYTES", "shape": [4], "data": ODD_JSON} in outputs


def test_v2_in_binary_returns_sound_bytes_and_refuses_all_others(served):
    sound, rng, statuses = length_prefixed([*ODD, b"x" * 300]), np.random.default_rng(0), set()
    assert infer_in_binary(served, 5, sound).status_code == 200
    for count in (0, 4, 6, 1 << 40):
        assert infer_in_binary(served, count, sound).status_code == 400
    for _ in range(200):
        data = bytearray(sound[: rng.choice([len(sound), rng.integers(26, len(sound))])])
        data[rng.integers(26)] = rng.choice([0, 1, 2, 128, 255])
        reply = infer_in_binary(served, 5, bytes(data))
        statuses.add(reply.status_code)
        if reply.is_success:
            assert reply.content[int(reply.headers["Inference-Header-Content-Length"]) :] == data
    assert statuses == {200, 400}
