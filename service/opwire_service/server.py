"""`opwire serve`: the application on uvicorn."""

import gc
import json
import secrets
import signal
import socket
import sys
from types import FrameType

import uvicorn
from fastapi import FastAPI

from opwire_service import logs
from opwire_service.api.app import create_app
from opwire_service.api.connection import Connection
from opwire_service.settings import Settings

_KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: FastAPI, greeting: str) -> None:
        super().__init__(config)
        self._app, self._greeting = app, greeting

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        print(self._greeting, flush=True)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._app.state.is_stopping = True
        super().handle_exit(sig, frame)


def serve(settings: Settings, keys: list[str]) -> None:
    logs.configure(settings.log_level)
    generated = secrets.token_urlsafe(32) if not (keys or settings.is_local or settings.no_auth) else None
    app = create_app(settings, [generated] if generated else keys)
    listener = _bind(settings)  # Before the warm-up, so that a port in use is reported at once.
    app.state.runtime.warm_up()
    _tune_interpreter()

    Connection.stall_seconds = settings.stall_seconds
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http=Connection,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    # uvicorn raises the signal again after a clean shutdown; without these that would be the exit status.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    logs.log.info(
        "starting", extra={"fields": {"threads": settings.threads, "memory_bytes": int(settings.memory_bytes)}}
    )
    try:
        _Server(config, app, _greeting(settings, listener, bool(keys), generated)).run([listener])
    finally:
        if settings.uds:
            settings.uds.unlink(missing_ok=True)
    logs.log.info("stopped")


def _bind(settings: Settings) -> socket.socket:
    """A socket that is bound but not listening, so that callers are refused until the server is ready."""
    address: str | tuple[str, int] = str(settings.uds) if settings.uds else (settings.host, settings.port)
    family = socket.AF_UNIX if settings.uds else socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    if settings.uds and settings.uds.is_socket():
        with socket.socket(family) as probe:
            if probe.connect_ex(address):  # Left by a server that was killed.
                settings.uds.unlink()
    listener = socket.socket(family)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise OSError(
            f"cannot listen on {settings.uds or f'{settings.host}:{settings.port}'}: {error.strerror or error}"
        ) from None
    if settings.uds:
        settings.uds.chmod(0o660)
    return listener


def _tune_interpreter() -> None:
    # The collector would walk all of numba and FastAPI again and again while a large JSON body is parsed.
    gc.freeze()
    gc.set_threshold(50_000)
    # A thread that compiles or binds a long graph gives the event loop its turn sooner.
    sys.setswitchinterval(0.001)


def _greeting(settings: Settings, listener: socket.socket, has_keys: bool, generated_key: str | None) -> str:
    scheme = "https" if settings.tls_cert else "http"
    if settings.uds:
        url, target = f"unix:{settings.uds}", f"--unix-socket {settings.uds} {scheme}://localhost"
    else:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        url = target = f"{scheme}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    authorization = ' -H "Authorization: Bearer $OPWIRE_API_KEY"' if has_keys or generated_key else ""
    lines = [f"opwire is ready at {url}" + ("" if settings.is_local else f" (listening on {settings.host})")]
    if generated_key:
        lines += [
            "No key was set, so this run has its own. It is shown only once:",
            f"  export OPWIRE_API_KEY={generated_key}",
        ]
    lines += [
        "Try it:",
        f"  curl {target}/v1/ops/InvertPermutation{authorization} -d '{json.dumps({'x': [3, 4, 0, 2, 1]})}'",
    ]
    return "\n".join(lines)
