"""The container's health check: asks the server that the environment describes."""

import http.client
import os
import ssl
import sys

if __name__ == "__main__":
    port = int(os.environ.get("OPWIRE_PORT") or 8000)
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    if os.environ.get("OPWIRE_TLS_CERT"):
        # The certificate is for the server's public name, and nothing secret is sent.
        connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=5, context=ssl._create_unverified_context())
    connection.request("GET", "/healthz")
    sys.exit(connection.getresponse().status != 200)
