"""The models that a server serves, kept in step with its folder.

The highest version that loads is served. It is loaded beside the one before, which serves until it is ready. A loaded
version does not depend on its files, so it is never loaded again. Removing its folder brings back the next highest,
if there is one that loads, and removing the model's folder removes the model.
"""

import gc
import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from opwire.errors import NotFoundError, UnavailableError, quote, suggest
from opwire.ops import CATALOGUE
from opwire_service.logs import log
from opwire_service.models import discovery
from opwire_service.models.model import Model, ModelError
from opwire_service.runtime.cancellation import AbandonedError

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    model: Model


@dataclass(frozen=True)
class Failure:
    cause: str
    fingerprint: discovery.Fingerprint
    retry_at: float = math.inf
    """The version is tried again at this time, or once its files change."""


@dataclass(frozen=True)
class Status:
    served: Version | None = None
    loading: int | None = None
    failures: Mapping[int, Failure] = field(default_factory=dict)
    """By number, for the versions that would be served if they loaded."""

    @property
    def state(self) -> Literal["LOADING", "AVAILABLE", "FAILED"]:
        return "AVAILABLE" if self.served else "FAILED" if self.failures and self.loading is None else "LOADING"

    @property
    def number(self) -> int | None:
        """Of the version that `state` is about."""
        if self.served:
            return self.served.number
        return max(self.failures, default=None) if self.loading is None else self.loading

    @property
    def error(self) -> str | None:
        causes = (f"version {number}: {failure.cause}" for number, failure in sorted(self.failures.items())[::-1])
        return "; ".join(causes) or None


class Repository:
    """One thread changes it. Requests read `statuses`, which is replaced whole, and so need no lock."""

    def __init__(self, root: Path | None, load: Callable[[Path], Model]) -> None:
        """`load` gives a model that is ready to serve."""
        self.statuses: Mapping[str, Status] = {}
        self.has_looked = root is None
        """Whether the first pass over the folder has ended."""
        self._root, self._load = root, load
        self._last_seen: dict[Path, discovery.Fingerprint] = {}
        self._folder_error = ""
        self._is_one_model = False

    def status(self, name: str) -> Status:
        if (status := self.statuses.get(name)) is None:
            raise NotFoundError(f"there is no model {quote(name)}; {suggest(name, self.statuses)}")
        return status

    def find(self, name: str, number: int | None = None) -> Version:
        status = self.status(name)
        if status.state == "LOADING":
            raise UnavailableError(f"the model {quote(name)} is not loaded yet; try again shortly")
        if status.served is None:
            raise NotFoundError(f"the model {name} cannot be loaded: {status.error}")
        if number not in (None, status.served.number):
            raise NotFoundError(f"the model {name} serves version {status.served.number}, not {number}")
        return status.served

    def is_loading(self, name: str) -> bool:
        status = self.statuses.get(name)
        return status is not None and status.state == "LOADING"

    def refresh(self) -> None:
        """One pass over the folder."""
        if (models := self.list_folder()) is not None:
            seen, self._last_seen = self._last_seen, {}
            for name in self.statuses:
                self._update(name, models[name], seen)
        self.has_looked = True

    def list_folder(self) -> dict[str, dict[int, Path]] | None:
        """Adds and removes models, and loads none. Returns their versions, or None if the folder cannot be read."""
        assert self._root
        try:
            models = discovery.find_models(self._root)
            if any(models.values()):
                self._is_one_model = discovery.is_one_model(self._root)
            elif self._is_one_model:  # Its folder is still there, though its versions have gone.
                models = {name: {} for name in self.statuses}
        except OSError as error:  # A volume that is away for a moment must not take the models with it.
            if self._folder_error != (cause := str(error)):
                log.error("the models' folder cannot be read", extra={"fields": {"cause": cause}})
            self._folder_error = cause
            return None
        self._folder_error = ""
        before = self.statuses
        self.statuses = {name: before.get(name, Status()) for name in models if models[name] or self._is_served(name)}
        return models

    def _is_served(self, name: str) -> bool:
        return name in self.statuses and self.statuses[name].served is not None

    def _update(self, name: str, versions: Mapping[int, Path], seen: Mapping[Path, discovery.Fingerprint]) -> None:
        status, failures = self.statuses[name], dict[int, Failure]()
        for number in sorted(versions, reverse=True):
            if status.served and number == status.served.number:
                break
            folder = versions[number]
            fingerprint = self._last_seen[folder] = discovery.fingerprint(folder)
            failure = status.failures.get(number)
            if failure and failure.fingerprint == fingerprint and time.monotonic() < failure.retry_at:
                failures[number] = failure
            elif self.has_looked and seen.get(folder) != fingerprint:
                # It may still be being copied, and not every file shows that it is cut short.
                self._set(name, replace(status, loading=number))
                return
            elif isinstance(outcome := self._try_loading(name, number, folder, fingerprint), Failure):
                if failure is None or failure.cause != outcome.cause:
                    log.error(
                        "a model cannot be loaded",
                        extra={"fields": {"model": name, "version": number, "cause": outcome.cause}},
                    )
                failures[number] = outcome
            else:
                log.info(
                    "serving a model",
                    extra={"fields": {"model": name, "version": number, "refused": outcome.model.refused}},
                )
                status = Status(outcome)
                break
        self._set(name, Status(status.served, None, failures))

    def _try_loading(
        self, name: str, number: int, folder: Path, fingerprint: discovery.Fingerprint
    ) -> Version | Failure:
        status, started = self.statuses[name], time.monotonic()
        self._set(name, replace(status, loading=number))
        try:
            _check_name(name)
            model = self._load(folder)
            _check_signatures(model, status.served)
        except ModelError as error:
            cause = str(error).encode(errors="backslashreplace").decode()  # It may quote bytes that are not UTF-8.
            return Failure(cause, fingerprint)
        except UnavailableError:  # There may be room later. Retries are spaced to take a tenth of our time.
            cause = "it does not fit in what is free of the memory budget"
            return Failure(cause, fingerprint, started + 10 * (time.monotonic() - started))
        except AbandonedError:
            raise
        except Exception:
            log.exception("loading a model failed", extra={"fields": {"model": name, "version": number}})
            return Failure("this is a bug in opwire; the server has logged it", fingerprint)
        finally:
            gc.collect()  # What importing leaves in cycles holds the weights too.
        if discovery.fingerprint(folder) != fingerprint:
            return Failure("its files changed while they were read", fingerprint)
        return Version(name, number, model)

    def _set(self, name: str, status: Status) -> None:
        self.statuses = {**self.statuses, name: status}


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ModelError("a model's name may have up to 128 letters, digits, dots, dashes and underscores")
    if name in CATALOGUE:
        raise ModelError(f"{name} is the name of an op, which a model may not have")


def _check_signatures(model: Model, served: Version | None) -> None:
    """A version does not take over if calls that work now would then fail for an op that we lack."""
    needed = (
        model.refused if not model.signatures else model.refused.keys() & (served.model.signatures if served else ())
    )
    if needed:
        raise ModelError("; ".join(f"signature {name}: {', '.join(model.refused[name])}" for name in sorted(needed)))
