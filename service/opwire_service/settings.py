"""Every setting of the server. Each is an option of `opwire serve`, and an environment variable OPWIRE_<NAME>."""

import ipaddress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ByteSize, DirectoryPath, Field, FilePath, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from opwire_service import host_limits


def _split(value: Any) -> Any:
    return [item.strip().rstrip("/") for item in value.split(",") if item.strip()] if isinstance(value, str) else value


Size = Annotated[ByteSize, Field(gt=0)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPWIRE_", env_ignore_empty=True, use_attribute_docstrings=True)

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Any but a loopback address requires a key."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on; 0 picks a free one."""
    uds: Path | None = None
    """A Unix socket to listen on instead, open to the server's user and group."""
    tls_cert: FilePath | None = None
    """A PEM certificate chain, which turns on HTTPS."""
    tls_key: FilePath | None = None
    """The certificate's private key, if it is not in the same file."""

    models: DirectoryPath | None = None
    """A folder of models to serve, as NAME/VERSION/, or one model's folder. It is watched for changes."""

    api_key: SecretStr | None = None
    """The key that callers must send; several are separated by commas."""
    api_key_file: FilePath | None = None
    """A file of keys, one on each line."""
    no_auth: bool = False
    """Serves any address without a key."""
    allowed_origins: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    """The origins of web pages that may call the server, separated by commas."""

    max_body_bytes: Size = Field("1GiB")  # type: ignore[assignment]
    """The largest request body, after decompression."""
    max_json_bytes: Size = Field("16MiB")  # type: ignore[assignment]
    """The largest JSON text, in or out."""
    memory_bytes: Size = Field(default_factory=lambda: ByteSize(host_limits.memory_bytes() // 2))
    """The budget for requests, models and resident values. Default: half of the container's or machine's."""
    gpu_memory_bytes: Size | None = None
    """The budget on the GPU. Default: 80% of what is free when it is first used."""
    threads: int = Field(default_factory=host_limits.cpu_count, ge=1)
    """The threads that one large op is split over. Default: the container's CPU limit, or the machine's CPUs."""
    plugin: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    """Modules that declare more ops, separated by commas. The option may be repeated."""

    resident_seconds: float = Field(3600, gt=0)
    """How long a resident value may sit unused."""
    queue_length: int = Field(256, ge=0)
    """How many requests may wait in each queue: for memory, for a thread, and for a long request's turn."""
    queue_seconds: float = Field(5, ge=0)
    """How long a request waits for memory before it gets a 503."""
    compute_seconds: float = Field(600, gt=0)
    """How long a request may compute before it is stopped with a 504."""
    stall_seconds: float = Field(30, gt=0)
    """How long a caller may stall while sending a request or reading a reply."""
    drain_seconds: int = Field(0, ge=0)
    """How long to go on serving after SIGTERM, with /readyz failing, so that a balancer can notice."""
    shutdown_seconds: int = Field(20, ge=0)
    """How long after that to wait for requests in flight."""

    log_level: Literal["info", "warning", "error"] = "info"
    """The least severe messages to log."""
    access_log: bool = False
    """Logs every request, not only those that fail through the server's fault."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.no_auth and (self.api_key or self.api_key_file):
            raise ValueError("no_auth contradicts api_key and api_key_file; set one or the other")
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        return self

    @property
    def is_local(self) -> bool:
        """Whether only this machine can connect."""
        return self.uds is not None or is_loopback(self.host)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
