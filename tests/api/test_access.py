"""Keys, origins, TLS and Unix sockets, and what reaches logs and metrics."""

import asyncio
import json
import re
import ssl
import subprocess

import pytest
import trustme

import opwire
from harness.servers import OPWIRE, Server, clean_environment, wait_until

CALL = {"url": "/v1/ops/Abs", "json": {"x": -1}}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Host": "example.com", "Origin": "http://example.com"}, 403),
        ({"Host": "127.0.0.1.example.com"}, 403),
    ],
)
def test_a_web_page_cannot_use_a_local_server(http, headers, status):
    assert http.post(**CALL, headers=headers).status_code == status


def test_any_other_address_gets_a_key_unless_told_otherwise():
    with Server(host="0.0.0.0") as server:
        (key,) = re.findall(r"OPWIRE_API_KEY=(\S+)", server.output)
        with pytest.raises(opwire.UnauthenticatedError):
            opwire.Client(server.url).abs(1)
        assert opwire.Client(server.url, api_key=key).abs(-1) == 1
        assert server.output.count(key) == 1
    with Server(host="0.0.0.0", no_auth=True) as server:
        assert server.http.post(**CALL, headers={"Host": "example.com"}).status_code == 200


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    (file := tmp_path_factory.mktemp("keys") / "keys").write_bytes(b"\xef\xbb\xbfthird-secret\r\n\r\n")
    with Server(
        api_key="first-secret, second-secret",
        api_key_file=file,
        allowed_origins="https://app.example/",
        access_log=True,
    ) as server:
        yield server


def test_each_of_several_keys_works_and_no_other(keyed):
    statuses = [
        keyed.http.post(**CALL, headers={"Authorization": f"Bearer {n}-secret"}).status_code
        for n in ("first", "second", "third", "no")
    ]
    assert statuses == [200, 200, 200, 401]
    with keyed.connect() as connection:  # No body follows.
        connection.sendall(b"POST /v1/ops/Abs HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n")
        assert connection.recv(4096).startswith(b"HTTP/1.1 401")


def test_which_paths_need_no_key(keyed):
    for path in (
        "/healthz",
        "/readyz",
        "/metrics",
        "/docs",
        "/openapi.json",
        "/docs/assets/swagger-ui.css",
        "/v2/health/ready",
    ):
        assert keyed.http.get(path).status_code == 200
    for path in ("/v1/ops", "/v1/tensors/a", "/v2", "/v2/models/Abs"):
        assert keyed.http.get(path).status_code == 401


def test_an_allowed_origin_passes_its_preflight(keyed):
    origin = {"Origin": "https://app.example"}
    preflight = keyed.http.options(
        CALL["url"],
        headers=origin | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"},
    )
    response = keyed.http.post(**CALL, headers=origin | {"Authorization": "Bearer first-secret"})
    assert (preflight.status_code, response.status_code, response.headers["Access-Control-Allow-Origin"]) == (
        200,
        200,
        origin["Origin"],
    )


def test_logs_and_metrics_count_calls_but_hold_no_keys_refs_or_values(keyed):
    with opwire.Client(keyed.url, api_key="first-secret") as client:
        handle = client.put([918273645])
        handle.get()
        keyed.http.get("/v1/918273645", headers={"Authorization": "Bearer first-secret"})
        with pytest.raises(opwire.InvalidArgumentError) as caught:
            client.invert_permutation(handle)
    wait_until(lambda: caught.value.request_id in keyed.output)
    (line,) = (json.loads(line) for line in keyed.output.splitlines() if caught.value.request_id in line)
    assert (line["op"], line["status"]) == ("InvertPermutation", 422)
    assert keyed.metric("errors_total", op="InvertPermutation", device="cpu", code="INVALID_ARGUMENT") == 1
    assert keyed.metric("calls_total", op="put") == keyed.metric("call_seconds_count", op="put") == 1
    assert not re.search(f"secret|918273645|{handle.ref}", keyed.output + keyed.http.get("/metrics").text)


def test_an_empty_key_file_does_not_open_the_server(tmp_path):
    (tmp_path / "keys").write_text("\n")
    done = subprocess.run(
        [*OPWIRE, "serve", "--api-key-file", tmp_path / "keys"],
        env=clean_environment(),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 2 and "holds no key" in done.stderr


def test_tls(tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority.configure_trust(trusting)
    with Server(tls_cert=tmp_path / "server.pem") as server:
        assert opwire.Client(server.url, verify=trusting).invert_permutation(range(500_000)).size == 500_000
        assert asyncio.run(opwire.AsyncClient(server.url, verify=trusting).abs(-1)) == 1
        with pytest.raises(opwire.ConnectionFailedError, match="CERTIFICATE_VERIFY_FAILED"):
            opwire.Client(server.url, retries=0).abs(1)


def test_a_unix_socket_even_after_a_crash(tmp_path):
    for _ in range(2):
        with Server(uds=tmp_path / "s") as server:
            assert opwire.Client(server.url).abs(-1) == asyncio.run(opwire.AsyncClient(server.url).abs(-1)) == 1
            assert (tmp_path / "s").stat().st_mode & 0o777 == 0o660
