"""Clients that offer to upgrade to HTTP/2: curl and Java's own."""

import json
import subprocess

JAVA = """
import java.net.URI;
import java.net.http.*;

public class Call {
    public static void main(String[] words) throws Exception {
        var body = HttpRequest.BodyPublishers.ofString(words[1]);
        var request = HttpRequest.newBuilder(URI.create(words[0])).POST(body).build();
        System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
    }
}
"""


def inverse_from(*command):
    return json.loads(subprocess.check_output(command, timeout=120))["y"]["data"]


def test_curl(server):
    url = f"{server.url}/v1/ops/InvertPermutation"
    assert inverse_from("curl", "-sS", "--http2", "--noproxy", "*", url, "-d", '{"x": [1, 2, 0]}') == [2, 0, 1]


def test_java(server, tmp_path):
    (source := tmp_path / "Call.java").write_text(JAVA)
    assert inverse_from("java", source, f"{server.url}/v1/ops/InvertPermutation", '{"x": [1, 2, 0]}') == [2, 0, 1]
