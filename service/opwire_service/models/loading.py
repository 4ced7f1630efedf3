"""Loads the model in one folder, within the runtime's memory budget."""

from collections.abc import Callable
from pathlib import Path

from opwire.errors import InvalidArgumentError, TooLargeError
from opwire.functions.function import Function
from opwire.functions.requests import Invocation
from opwire.values.checkpoints import never_stop
from opwire.values.tensors import Array
from opwire_service.models.model import Model, ModelError
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import finish


def load_model(folder: Path, runtime: Runtime, check_cancelled: Callable[[], None] = never_stop) -> Model:
    """Its weights are refunded to the budget when the last reference to it dies. Not for the event loop."""
    from opwire_service.models.saved_model import load_saved_model  # Only a server with models pays for protobuf.

    work = runtime.model_workspace()

    def evaluate(function: Function) -> list[Array]:
        return finish(runtime.run(work, Invocation(function, [], plans={}), "cpu")).fetched

    try:
        return load_saved_model(folder, work.empty, evaluate, check_cancelled)
    except (InvalidArgumentError, TooLargeError) as error:
        raise ModelError(str(error)) from None
    finally:
        work.account.close()
