"""Loads the model in one folder, within the runtime's memory budget."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from opwire.errors import InvalidArgumentError, TimedOutError, TooLargeError
from opwire.functions import file
from opwire.functions.requests import Invocation
from opwire.values.checkpoints import never_stop
from opwire_service.models.discovery import holds_a_model
from opwire_service.models.model import Model, ModelError
from opwire_service.models.saved_graph import load_saved_graph
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import Task, finish

MAX_INITIALIZER_SECONDS = 60
"""A value that is computed as the model loads may come of a loop that never ends."""


def load_model(folder: Path, runtime: Runtime, check_cancelled: Callable[[], None] = never_stop) -> Model:
    """Its weights are refunded to the budget when the last reference to it dies. Not for the event loop."""
    if not holds_a_model(folder):
        raise ModelError(
            f"the folder has neither saved_model.pb nor {file.FILE_NAME} at its top; "
            "write one with tf.saved_model.save, Keras's model.export or graph.save"
        )
    work = runtime.model_workspace()

    def run(invocation: Invocation) -> list[Any]:
        timed = runtime.workspace(Task(Cancellation(MAX_INITIALIZER_SECONDS)), work.account)

        def check_both() -> None:
            check_cancelled()
            timed.task.checkpoint()

        timed.check_cancelled = check_both
        return finish(runtime.run(timed, invocation._replace(plans={}), "cpu")).fetched

    try:
        if not os.path.lexists(folder / file.FILE_NAME):
            from opwire_service.models.saved_model import Budget, load_saved_model  # Only it needs protobuf.

            budget = Budget(work.account, check_cancelled)
            return load_saved_model(folder, budget, lambda function: run(Invocation(function, [])))
        if os.path.lexists(folder / "saved_model.pb"):
            raise ModelError(f"the folder has both saved_model.pb and {file.FILE_NAME}; a version is one or the other")
        return load_saved_graph(folder, work.empty, run, check_cancelled)
    except (InvalidArgumentError, TimedOutError, TooLargeError) as error:
        raise ModelError(str(error)) from None
    finally:
        work.account.close()
