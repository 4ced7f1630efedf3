"""HTTP/1.1 itself, over raw sockets."""

import http.client
import json
import time

import pytest

from harness.servers import request_head

BODY = b'{"x": -7}'
H2C_OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"
CHUNKED = b"POST /v1/ops/Abs HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"


def head(more=b"", body=BODY):
    return request_head(len(body), media_type="application/json")[:-2] + more + b"\r\n"


def read_reply(reader):
    status = int(reader.readline().split()[1])
    headers = http.client.parse_headers(reader)
    return status, json.loads(reader.read(int(headers.get("content-length", 0))) or "null"), headers


def replies_to(server, *pieces, count=1):
    """The status and the JSON of each reply."""
    with server.connect() as connection, connection.makefile("rb") as reader:
        for piece in pieces:
            connection.sendall(piece)
            time.sleep(0.02)
        return [read_reply(reader)[:2] for _ in range(count)]


def seven(dtype="int64"):
    return 200, {"y": {"dtype": dtype, "shape": [], "data": 7}}


@pytest.mark.parametrize(
    "pieces",
    [
        [head(H2C_OFFER) + BODY],
        [head(H2C_OFFER), BODY],
        [head(b"Connection: upgrade\r\nUpgrade: websocket\r\n") + BODY[:3], BODY[3:]],
        [CHUNKED + H2C_OFFER + b"\r\n9\r\n" + BODY, b"\r\n0\r\n\r\n"],
    ],
    ids=["h2c", "body apart", "websocket", "chunked"],
)
def test_an_offer_to_upgrade_is_ignored(server, pieces):
    assert replies_to(server, *pieces, *pieces, count=2) == [seven(), seven()]


def test_trailers_do_not_pass_for_headers(server, client):
    handle = client.put(1)
    trailers = f"Content-Type: text/csv\r\nOpwire-Free: {handle.ref}\r\n\r\n".encode()
    assert replies_to(server, CHUNKED + b"\r\n9\r\n" + BODY + b"\r\n0\r\n" + trailers) == [seven()]
    assert handle.get() == 1


def test_every_one_of_several_free_headers_counts(http, client):
    refs = [client.put(n).detach() for n in range(3)]
    http.get("/healthz", headers=[("Opwire-Free", f"{refs[0]}, {refs[1]}"), ("Opwire-Free", refs[2])])
    assert [http.get(f"/v1/tensors/{ref}").status_code for ref in refs] == [404] * 3


def test_pipelined_requests_are_answered_in_turn(server):
    bodies = [b'{"x": -%d}' % n for n in range(100)]
    replies = replies_to(server, b"".join(head(body=body) + body for body in bodies), count=100)
    assert [reply["y"]["data"] for _, reply in replies] == list(range(100))


def test_a_caller_who_waits_is_asked_for_its_body_unless_it_is_refused(server):
    with server.connect() as connection, connection.makefile("rb") as reader:
        connection.sendall(head(b"Expect: 100-continue\r\n"))
        assert read_reply(reader)[0] == 100
        connection.sendall(BODY)
        assert read_reply(reader)[:2] == seven()
        connection.sendall(request_head(10**12)[:-2] + b"Expect: 100-continue\r\n\r\n")
        assert read_reply(reader)[0] == 413 and reader.read() == b""


def test_the_rest_of_a_refused_body_is_passed_over(server):
    refused = request_head(1 << 20, "/v1/ops/Absolute")
    replies = replies_to(server, refused, bytes(1 << 20), head() + BODY, count=2)
    assert (replies[0][0], replies[1]) == (404, seven())


@pytest.mark.parametrize("start", [b"GET /healthz HTTP/1.0\r\n", b"GET /healthz HTTP/1.1\r\nConnection: close\r\n"])
def test_a_connection_closes_when_asked(server, start):
    with server.connect() as connection, connection.makefile("rb") as reader:
        connection.sendall(start + b"\r\n")
        status, _, headers = read_reply(reader)
        assert (status, headers["Connection"], reader.read()) == (200, "close", b"") and "GMT" in headers["Date"]


def test_the_reply_to_head_has_no_body(server):
    with server.connect() as connection:
        connection.sendall(b"HEAD /docs/assets/swagger-ui.css HTTP/1.1\r\nConnection: close\r\n\r\n")
        reply = connection.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 200") and reply.endswith(b"\r\n\r\n")


@pytest.mark.parametrize(
    ("pieces", "status", "detail"),
    [
        ([head(b"X: " + b"a" * 70_000 + b"\r\n") + BODY], 431, "longer than 65,536"),
        ([b"GET / HTTP/1.1\r\nX: ", b"a" * 40_000, b"a" * 40_000], 431, "longer than 65,536"),
        ([CHUNKED + b"\r\n0\r\n", b"X: " + b"a" * 70_000], 431, "longer than 65,536"),
        ([b"\x16\x03\x01\x02\x00"], 400, "not valid HTTP"),
        ([head(b"Transfer-Encoding: chunked\r\n")], 400, "not valid HTTP"),
        ([CHUNKED + b"\r\nzz\r\n"], 400, "not valid HTTP"),
        ([b"CONNECT localhost:80 HTTP/1.1\r\n\r\n"], 405, "not a proxy"),
    ],
    ids=["long headers", "endless headers", "endless trailers", "TLS", "two lengths", "bad chunk", "CONNECT"],
)
def test_what_is_not_a_request_is_refused_with_the_cause(server, pieces, status, detail):
    ((got, problem),) = replies_to(server, *pieces)
    assert (got, problem["code"]) == (status, "MALFORMED_REQUEST") and detail in problem["detail"]


def test_headers_just_under_the_limit_pass_beside_a_long_body(server):
    body = BODY + b" " * 200_000
    assert replies_to(server, head(b"X: " + b"a" * 60_000 + b"\r\n", body) + body) == [seven()]
