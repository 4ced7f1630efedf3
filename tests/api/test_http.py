"""The HTTP contract, without the client."""

import gzip
import json
import re
import zlib

import numpy as np
import pytest
import safetensors.numpy

from harness.servers import Server
from opwire.ops import CATALOGUE

INVERT, BINARY = "/v1/ops/InvertPermutation", "application/x-safetensors"
REPLY = {"y": {"dtype": "int64", "shape": [2], "data": [1, 0]}}


@pytest.mark.parametrize(
    "media_type",
    [None, "application/json; charset=utf-8", "text/plain;charset=UTF-8", "application/x-www-form-urlencoded"],
)
def test_json_under_the_types_that_tools_send(http, media_type):
    response = http.post(INVERT, content=b'{"x": [1, 0]}', headers={"Content-Type": media_type} if media_type else {})
    assert response.json() == REPLY
    assert re.findall(r"(\w+);dur=\d", response.headers["Server-Timing"]) == ["decode", "queue", "compute", "encode"]
    assert response.headers["Opwire-Device"] == "cpu"


@pytest.mark.parametrize(
    ("sent", "accept", "got"),
    [
        (BINARY, "*/*", BINARY),
        ("application/octet-stream", "application/json", "application/json"),
        ("application/json", BINARY, BINARY),
        ("application/json", f"{BINARY};q=0.5, application/json", "application/json"),
        (BINARY, f"application/json, {BINARY}", BINARY),
    ],
)
def test_the_reply_is_in_the_requests_format_unless_accept_names_the_other(http, sent, accept, got):
    body = b'{"x": [1, 0]}' if "json" in sent else safetensors.numpy.save({"x": np.array([1, 0])})
    response = http.post(INVERT, content=body, headers={"Content-Type": sent, "Accept": accept})
    assert response.headers["Content-Type"] == got
    assert (
        response.json() == REPLY if "json" in got else safetensors.numpy.load(response.content)["y"].tolist() == [1, 0]
    )


def in_several_members(content):
    return b"".join(map(gzip.compress, (content[:5], b"", content[5:1_000_000], content[1_000_000:])))


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [("gzip", gzip.compress), ("gzip", in_several_members), ("deflate", zlib.compress), ("identity", bytes)],
)
def test_chunked_and_compressed_bodies(http, encoding, compress):
    x = np.random.default_rng(0).permutation(300_000)
    body = compress(safetensors.numpy.save({"x": x}))
    pieces = (body[start : start + 70_001] for start in range(0, len(body), 70_001))
    response = http.post(INVERT, content=pieces, headers={"Content-Type": BINARY, "Content-Encoding": encoding})
    np.testing.assert_array_equal(safetensors.numpy.load(response.content)["y"], x.argsort())


def test_literals_flat_replies_and_non_finite_numbers(http):
    body = b'\xef\xbb\xbf{"t": [[NaN, "-Infinity"], [Infinity, 1e38]], '
    body += b'"clip_value_min": "-Infinity", "clip_value_max": 2, "T": "float32"}'
    reply = json.loads(http.post("/v1/ops/ClipByValue?flat=true", content=body).text, parse_constant=pytest.fail)
    assert reply == {"output": {"dtype": "float32", "shape": [2, 2], "data": ["NaN", "-Infinity", 2, 2]}}


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "code", "argument", "detail"),
    [
        (INVERT, '{"x": [0, 1, 2, 7, 4]}', {}, 422, "INVALID_ARGUMENT", "x", "x[3] = 7 is not in [0, 5)"),
        (INVERT, "{}", {}, 422, "INVALID_ARGUMENT", "x", "x is missing"),
        (
            "/v1/ops/ClipByValue",
            '{"t": 1, "clip_min": 0}',
            {},
            422,
            "INVALID_ARGUMENT",
            "clip_min",
            "did you mean 'clip_value_min'",
        ),
        (
            "/v1/ops/Sum",
            '{"input": 1, "reduction_indices": [], "keep_dims": 1}',
            {},
            422,
            "INVALID_ARGUMENT",
            "keep_dims",
            "boolean",
        ),
        (INVERT, '{"x": {"from": "a"}}', {}, 422, "INVALID_ARGUMENT", "x", "graph"),
        (INVERT + "?device=tpu", "{}", {}, 422, "INVALID_ARGUMENT", "device", "auto, cpu, gpu"),
        (INVERT + "?kep=true", "{}", {}, 422, "INVALID_ARGUMENT", None, "did you mean 'keep'"),
        ("/v1/ops/Where?device=gpu", '{"input": 1}', {}, 422, "INVALID_ARGUMENT", "device", "Where has no GPU kernel"),
        ("/v1/ops/InvertPermutaton", "{}", {}, 404, "NOT_FOUND", None, "did you mean 'InvertPermutation'"),
        ("/v1/ops/%ff%00", "{}", {}, 404, "NOT_FOUND", None, "there is no op"),
        ("/v1/ops", "{}", {}, 405, "MALFORMED_REQUEST", None, "GET"),
        (INVERT, "", {}, 400, "MALFORMED_REQUEST", None, "not valid JSON"),
        (INVERT, "[1]", {}, 400, "MALFORMED_REQUEST", None, "must be a JSON object"),
        (INVERT, "[" * 100_000, {}, 400, "MALFORMED_REQUEST", None, "not valid JSON"),
        (INVERT, '{"\\ud800": 1}', {}, 400, "MALFORMED_REQUEST", None, "not valid JSON"),
        (INVERT, "{}", {"Content-Type": BINARY}, 400, "MALFORMED_REQUEST", None, "not a safetensors file"),
        (INVERT, "{}", {"Content-Type": "text/csv"}, 415, "MALFORMED_REQUEST", None, "text/csv"),
        (INVERT, "{}", {"Content-Encoding": "br"}, 415, "MALFORMED_REQUEST", None, "gzip"),
        (INVERT, "{}", {"Content-Encoding": "gzip"}, 400, "MALFORMED_REQUEST", None, "not valid gzip"),
        (
            INVERT,
            gzip.compress(b'{"x": []}')[:-4],
            {"Content-Encoding": "gzip"},
            400,
            "MALFORMED_REQUEST",
            None,
            "cut short",
        ),
        ("/v1/ops/Reshape", '{"tensor": [], "shape": [1000000000, 0]}', {}, 413, "TOO_LARGE", None, "x-safetensors"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_errors_are_problems_that_name_the_cause(http, path, body, headers, status, code, argument, detail):
    response = http.post(path, content=body, headers=headers)
    problem = response.json()
    assert response.headers["Content-Type"] == "application/problem+json" and response.headers["X-Request-Id"]
    assert (response.status_code, problem["status"], problem["code"], problem.get("argument")) == (
        status,
        status,
        code,
        argument,
    )
    assert detail in problem["detail"]


@pytest.mark.parametrize(
    ("x", "detail"),
    [
        ("1e400", "x overflows float64"),
        ("[Infinity, -1E+309]", "x[1] overflows float64"),
        ("[1" + "0" * 400 + ".5]", "x[0] overflows float64"),
        ('{"dtype": "float32", "data": [["-Infinity", 1e400]]}', "x[0, 1] overflows float32"),
        ('{"dtype": "complex64", "data": [[0, 1e400]]}', "x[0, 1] overflows float32"),
        ('{"dtype": "int32", "data": [1e400]}', "x[0] overflows int32"),
    ],
    ids=lambda text: text[:30],
)
def test_a_number_past_float64_is_refused_in_either_format(http, x, detail):
    text = f'{{"x": {x}, "y": 1}}'
    binary = safetensors.numpy.save({}, {"json": text})
    for body, media_type in ((text, "application/json"), (binary, BINARY)):
        problem = http.post("/v1/ops/AddV2", content=body, headers={"Content-Type": media_type}).json()
        assert problem["status"] == 422 and problem["detail"].startswith(detail)


def test_a_message_stays_short_however_long_the_value(http):
    for body in ({"x": ["a" * 100_000]}, {"a" * 100_000: 1}, {"x": {"dtype": "a" * 100_000, "data": 1}}):
        assert len(http.post(INVERT, json=body).content) < 1000


def test_the_gpu_is_never_faked():
    with Server(env={"CUDA_VISIBLE_DEVICES": ""}) as server:
        problem = server.http.post(INVERT + "?device=gpu", json={"x": [0]}).json()
        assert problem["status"] == 422 and "this server has no GPU" in problem["detail"]
        assert server.http.get("/healthz").status_code == 200
        assert "cuda" not in server.output.lower()


def test_a_callers_request_id_is_kept_if_it_is_plain(http):
    assert http.get("/healthz", headers={"X-Request-Id": "abc-1"}).headers["X-Request-Id"] == "abc-1"
    assert re.fullmatch(r"\w{16}", http.get("/healthz", headers={"X-Request-Id": '"><'}).headers["X-Request-Id"])


def test_the_list_of_ops(http):
    ops = {op["name"]: op for op in http.get("/v1/ops").json()["ops"]}
    assert ops.keys() == CATALOGUE.keys()
    assert (ops["ClipByValue"]["devices"], ops["Where"]["devices"]) == (["cpu", "gpu"], ["cpu"])
    for name, op in ops.items():
        reply = http.post(f"/v1/ops/{name}?device=gpu", json=op["example"])
        if CATALOGUE[name].family not in ("strings", "parsing"):  # Strings stay on the CPU, whatever the device.
            assert ("has no GPU kernel" in reply.text) == ("gpu" not in op["devices"]), name
    components = ops["CSRSparseMatrixComponents"]
    assert [[item["name"] for item in components[key]] for key in ("inputs", "attrs", "outputs")] == [
        ["csr_sparse_matrix", "index"],
        ["type"],
        ["row_ptrs", "col_inds", "values"],
    ]


def test_an_op_takes_post_only(http):
    response = http.get(INVERT)
    assert (response.status_code, response.headers["Allow"]) == (405, "POST")


def test_openapi_has_schemas_and_working_examples(http):
    response = http.get("/openapi.json?binary=true")
    document = response.json()
    for kind, name in re.findall(r'"#/components/(\w+)/([\w-]+)"', response.text):
        assert name in document["components"][kind]
    assert document["components"]["schemas"]["ClipByValueRequest"]["required"] == [
        "t",
        "clip_value_min",
        "clip_value_max",
    ]
    posts = {path: item["post"] for path, item in document["paths"].items() if "requestBody" in item.get("post", {})}
    assert {f"/v1/ops/{name}" for name in CATALOGUE} < posts.keys()
    for path, operation in posts.items():
        content = operation["requestBody"]["content"]
        assert BINARY in content or path.startswith("/v2") or path.endswith(":predict")
        assert http.post(path.format(model="InvertPermutation"), json=content["application/json"]["example"]).is_success


def test_the_docs_page_needs_no_other_host(http):
    page = http.get("/", follow_redirects=True)
    assert page.url.path == "/docs" and "://" not in page.text
    for asset in re.findall(r'"(/docs/assets/[^"]+)"', page.text):
        assert http.get(asset).status_code == 200


def test_a_get_where_a_model_takes_post_is_a_405(http):
    response = http.get("/v1/models/similar:predict")
    assert (response.status_code, response.headers["Allow"]) == (405, "POST")
