"""The folder's versions, one pass at a time."""

import gc
import os
import shutil
import time

import numpy as np
import orjson
import pytest

from opwire.errors import NotFoundError, UnavailableError
from opwire_service.logs import JsonFormatter
from opwire_service.models.watcher import Watcher
from opwire_service.runtime.scheduler import finish
from tests.models.saved_models import SavedModel, lookup, scaling


@pytest.fixture
def repository(tmp_path, runtime):
    return Watcher(tmp_path, runtime).repository


@pytest.fixture
def factor(runtime):
    """That of the version of a `scaling` model which answers now."""

    def call(repository, name="m"):
        signature = repository.find(name).model.signature("serving_default")
        invocation = signature.bind({"x": np.ones(1, np.float32)}, runtime.find_value)
        return finish(runtime.run(runtime.workspace(), invocation, "auto")).fetched[0].item()

    return call


def settle(repository):
    """One pass sees new files, and the next sees that they have stopped changing."""
    repository.refresh()
    repository.refresh()


def test_the_highest_version_is_served(tmp_path, repository, factor):
    for number in ("2", "0010", "9", ".11", "12.tmp"):
        scaling(len(number)).save(tmp_path / "m" / number)
    scaling(7).save(tmp_path / "unversioned")
    (tmp_path / "notes").mkdir()
    assert not repository.has_looked
    repository.refresh()
    assert repository.has_looked
    assert {name: status.number for name, status in repository.statuses.items()} == {"m": 10, "unversioned": 1}
    assert (factor(repository), factor(repository, "unversioned")) == (4, 7)
    with pytest.raises(NotFoundError, match="serves version 10, not 9"):
        repository.find("m", 9)


@pytest.mark.parametrize("version", ["", "3"])
def test_the_folder_may_be_one_model_which_outlives_its_files(tmp_path, runtime, factor, version):
    folder = scaling(2).save(tmp_path / "m" / version)
    repository = Watcher(tmp_path / "m", runtime).repository
    repository.refresh()
    (folder / "saved_model.pb").unlink()
    settle(repository)
    assert factor(repository) == 2


def test_a_version_is_not_read_while_its_files_change(tmp_path, repository, factor):
    scaling(1).save(tmp_path / "m/1")
    repository.refresh()
    scaling(2).save(tmp_path / "m/2")
    scaling(2).save(tmp_path / "new/1")
    repository.refresh()
    assert (factor(repository), repository.statuses["new"].state) == (1, "LOADING")
    with pytest.raises(UnavailableError, match="not loaded yet"):
        repository.find("new")
    repository.refresh()
    assert factor(repository) == factor(repository, "new") == 2


def test_a_half_copied_version_is_tried_again(tmp_path, repository, factor, caplog):
    scaling(1).save(tmp_path / "m/1")
    file = scaling(2).save(tmp_path / "m/2") / "saved_model.pb"
    whole = file.read_bytes()
    file.write_bytes(whole[:-9])
    settle(repository)
    assert factor(repository) == 1
    assert repository.statuses["m"].error.startswith("version 2: saved_model.pb is cut short")
    assert [record.fields["version"] for record in caplog.records if record.levelname == "ERROR"] == [2]
    file.write_bytes(whole)
    settle(repository)
    assert (factor(repository), repository.statuses["m"].error) == (2, None)


def test_overwriting_and_deleting(tmp_path, repository, factor):
    scaling(1).save(tmp_path / "m/1")
    scaling(2).save(tmp_path / "m/2")
    repository.refresh()
    scaling(5).save(tmp_path / "m/2")
    settle(repository)
    assert factor(repository) == 2
    for removed in ("m/2", "m/1"):
        shutil.rmtree(tmp_path / removed)
        settle(repository)
        assert factor(repository) == 1
    shutil.rmtree(tmp_path / "m")
    repository.refresh()
    with pytest.raises(NotFoundError, match="there is no model 'm'"):
        repository.find("m")


def test_models_outlast_a_folder_that_is_away(tmp_path, runtime, factor):
    scaling(3).save(tmp_path / "models/m/1")
    repository = Watcher(tmp_path / "models", runtime).repository
    repository.refresh()
    (tmp_path / "models").rename(tmp_path / "away")
    settle(repository)
    assert factor(repository) == 3


def test_a_version_that_cannot_run_a_served_signature_does_not_take_over(tmp_path, repository, factor):
    scaling(1).save(tmp_path / "m/1")
    repository.refresh()
    model = SavedModel()
    port = {"x": (model.placeholder("x"), "float32", [None])}
    model.signature(port, {"y": (model.node("odd", "NoSuchOp", "x"), "float32", [None])})
    model.signature(port, port, "other").save(tmp_path / "m/2")
    settle(repository)
    assert factor(repository) == 1
    assert "node 'odd' (NoSuchOp)" in repository.statuses["m"].error


def test_causes_have_no_paths_and_are_logged_as_text(tmp_path, repository, caplog):
    for name in ("Abs", 'two\n"lines"', os.fsdecode(b"caf\xe9")):
        scaling(1).save(tmp_path / name / "1")
    (tmp_path / "empty/1").mkdir(parents=True)
    (tmp_path / "loop/1").mkdir(parents=True)
    (tmp_path / "loop/1/saved_model.pb").symlink_to("saved_model.pb")
    repository.refresh()
    statuses = repository.statuses
    assert [status.state for status in statuses.values()] == ["FAILED"] * 5
    assert "the name of an op" in statuses["Abs"].error
    assert not any(tmp_path.name in status.error for status in statuses.values())
    lines = [JsonFormatter().format(record) for record in caplog.records]
    assert "\n" not in "".join(lines)
    assert [orjson.loads(line)["model"] for line in lines] == list(statuses)


def test_weights_count_against_the_budget_until_they_are_replaced_or_removed(tmp_path, runtime, repository):
    gc.disable()  # A server collects seldom, so a refund must not wait for that.
    try:
        for number, megabytes in ((1, 8), (2, 2)):
            lookup(np.ones((megabytes << 8, 1024), np.float32)).save(tmp_path / f"m/{number}")
            settle(repository)
            assert runtime.memory.used >> 20 == runtime.model_bytes >> 20 == megabytes
        shutil.rmtree(tmp_path / "m")
        repository.refresh()
        assert runtime.memory.used == runtime.model_bytes == 0
    finally:
        gc.enable()


def test_a_model_with_no_room_loads_once_there_is_some(tmp_path, runtime, repository, monkeypatch):
    lookup(np.ones((1024, 1024), np.float32)).save(tmp_path / "m/1")
    runtime.memory.take(taken := runtime.memory.limit - (1 << 20))
    repository.refresh()
    assert "memory budget" in repository.statuses["m"].error
    runtime.memory.give(taken)
    later = time.monotonic() + 3600
    monkeypatch.setattr(time, "monotonic", lambda: later)
    repository.refresh()
    assert repository.statuses["m"].state == "AVAILABLE"


def test_an_input_too_large_to_make_up_does_not_stop_a_model(tmp_path, repository, caplog):
    scaling(2, (1 << 45,)).save(tmp_path / "m/1")
    repository.refresh()
    assert repository.statuses["m"].state == "AVAILABLE"
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_the_first_call_finds_its_plan_made(tmp_path, runtime, repository, factor):
    scaling(2).save(tmp_path / "m/1")
    repository.refresh()
    plans_made = runtime.plans_made
    assert (factor(repository), runtime.plans_made) == (2, plans_made)
