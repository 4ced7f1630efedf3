"""A model loaded and called in this process, with no server around it."""

from opwire_service.models.loading import load_model
from opwire_service.runtime.scheduler import finish


class LoadedModel:
    def __init__(self, folder, runtime):
        self._runtime, self.model = runtime, load_model(folder, runtime)

    def call(self, inputs, signature="serving_default"):
        """Arrays in and out, by name."""
        found = self.model.signature(signature)
        invocation = found.bind({name: array.copy() for name, array in inputs.items()}, self._runtime.find_value)
        outputs = finish(self._runtime.run(self._runtime.workspace(), invocation, "cpu")).fetched
        return dict(zip(found.outputs, outputs, strict=True))
