"""`opwire serve`: the application on uvicorn."""

import asyncio
import json
import secrets
import signal
import socket
from collections.abc import Coroutine
from types import FrameType
from typing import Any

import uvicorn

from opwire_service import interpreter, logs
from opwire_service.api.app import Application, create_app
from opwire_service.settings import Settings
from opwire_service.transport.listener import Listener


class _Server(uvicorn.Server):
    """uvicorn accepts connections, handles signals and runs the application's lifespan; `Listener` speaks HTTP."""

    def __init__(self, app: Application, settings: Settings, greeting: str) -> None:
        self._app, self._settings, self._greeting = app, settings, greeting
        self._listener = Listener(app.handle, settings.stall_seconds)
        config = uvicorn.Config(
            app,
            loop="uvloop",
            http=self._listener.new_connection,  # type: ignore[arg-type]
            ws="none",
            lifespan="on",
            log_config=None,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._watchdog = asyncio.create_task(self._listener.drop_stalled())
        self._collector = asyncio.create_task(interpreter.collect_when_idle())
        print(self._greeting, flush=True)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._app.api.state.is_stopping = self._listener.is_draining = True
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._unless_forced(asyncio.sleep(self._settings.drain_seconds))
        for server in self.servers:
            server.close()
        await self._unless_forced(self._listener.close(self._settings.shutdown_seconds))
        await super().shutdown(sockets)

    async def _unless_forced(self, waiting: Coroutine[Any, Any, None]) -> None:
        """A second Ctrl-C ends the wait."""
        task = asyncio.create_task(waiting)
        while not (task.done() or self.force_exit):
            await asyncio.wait([task], timeout=0.1)


def serve(settings: Settings, keys: list[str]) -> None:
    logs.configure(settings.log_level)
    generated = secrets.token_urlsafe(32) if not (keys or settings.is_local or settings.no_auth) else None
    app = create_app(settings, [generated] if generated else keys)
    bound = _bind(settings)  # Before the warm-up, so that a port in use is reported at once.
    app.runtime.warm_up()
    interpreter.tune()

    # uvicorn raises the signal again after a clean shutdown; without these that would be the exit status.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    logs.log.info(
        "starting", extra={"fields": {"threads": settings.threads, "memory_bytes": int(settings.memory_bytes)}}
    )
    try:
        _Server(app, settings, _greeting(settings, bound, bool(keys), generated)).run([bound])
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
    bound = socket.socket(family)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        bound.bind(address)
    except OSError as error:
        bound.close()
        raise OSError(
            f"cannot listen on {settings.uds or f'{settings.host}:{settings.port}'}: {error.strerror or error}"
        ) from None
    if settings.uds:
        settings.uds.chmod(0o660)
    return bound


def _greeting(settings: Settings, bound: socket.socket, has_keys: bool, generated_key: str | None) -> str:
    scheme = "https" if settings.tls_cert else "http"
    if settings.uds:
        url, target = f"unix:{settings.uds}", f"--unix-socket {settings.uds} {scheme}://localhost"
    else:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        url = target = f"{scheme}://{f'[{host}]' if ':' in host else host}:{bound.getsockname()[1]}"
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
