"""The peers that run in a child process of ours: `python -m benchmarks.peer_servers NAME PORT`."""

import socket
import sys

import numpy as np


def tensorflow(port):
    import tensorflow as tf

    tf.distribute.Server({"worker": [f"127.0.0.1:{port}"]}, job_name="worker", task_index=0).join()


def flight(port):
    import pyarrow as pa
    import pyarrow.flight

    class Clip(pyarrow.flight.FlightServerBase):
        def do_exchange(self, context, descriptor, reader, writer):
            batch = pa.record_batch([np.clip(reader.read_chunk().data[0].to_numpy(), -1, 1)], ["output"])
            writer.begin(batch.schema)
            writer.write_batch(batch)

    Clip(f"grpc://127.0.0.1:{port}").serve()


def receive_into(connection, view):
    while len(view):
        if not (count := connection.recv_into(view)):
            raise EOFError
        view = view[count:]


def bare_socket(port):
    """A length, then the floats, clipped in a buffer that is reused."""
    listener, buffer, length = socket.create_server(("127.0.0.1", port)), np.empty(1 << 27, "float32"), bytearray(8)
    while True:
        with listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                while True:
                    receive_into(connection, memoryview(length))
                    t = buffer[: int.from_bytes(length, "little")]
                    receive_into(connection, t.data.cast("B"))
                    connection.sendall(np.clip(t, -1, 1, out=t))
            except EOFError:
                pass


def plain_fastapi(port):
    """The route that one would write first."""
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel

    class Request(BaseModel):
        t: list[float]
        clip_value_min: float
        clip_value_max: float

    class Reply(BaseModel):
        output: list[float]

    app = FastAPI()

    @app.post("/v1/ops/ClipByValue")
    async def clip(request: Request) -> Reply:
        return Reply(output=np.clip(request.t, request.clip_value_min, request.clip_value_max).tolist())

    uvicorn.run(app, port=port, log_level="error")


def empty_asgi(port):
    """The most that any Python application could serve on uvicorn."""
    import uvicorn

    async def app(scope, receive, send):
        body = (await receive())["body"]
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
        await send({"type": "http.response.body", "body": body})

    uvicorn.run(app, port=port, log_level="error", lifespan="off", proxy_headers=False)


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
