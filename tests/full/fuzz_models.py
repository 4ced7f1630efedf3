"""Coverage-guided fuzzing of the SavedModel readers: `python -m tests.full.fuzz_models -max_total_time=600`."""

import sys
import tempfile
from pathlib import Path

import atheris

from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings

with atheris.instrument_imports(include=["opwire_service.models"]):
    from tests.models import mutations

RUNTIME = Runtime(Settings(memory_bytes="64MiB", threads=2))
FOLDER = tempfile.TemporaryDirectory()


def one_input(raw):
    data = atheris.FuzzedDataProvider(raw)
    mutate = data.PickValueInList(mutations.MUTATIONS)
    mutations.try_one(Path(FOLDER.name), RUNTIME, mutate, lambda count: data.ConsumeIntInRange(0, count - 1))


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=32", "-timeout=20", "-malloc_limit_mb=64"], one_input)
    atheris.Fuzz()
