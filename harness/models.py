"""A model loaded and called in this process, with no server around it."""

from opwire.interop import strings
from opwire.values.strings import StringTensor
from opwire_service.models.loading import load_model
from opwire_service.runtime.scheduler import finish


class LoadedModel:
    def __init__(self, folder, runtime):
        self._runtime, self.model = runtime, load_model(folder, runtime)

    def call(self, inputs, signature="serving_default"):
        """Arrays in and out, by name. Strings are objects."""
        found = self.model.signature(signature)
        given = {name: strings.from_array(x, name) if x.dtype == object else x.copy() for name, x in inputs.items()}
        invocation = found.bind(given, self._runtime.find_value)
        outputs = finish(self._runtime.run(self._runtime.workspace(), invocation, "cpu")).fetched
        arrays = [output.to_objects() if isinstance(output, StringTensor) else output for output in outputs]
        return dict(zip(found.outputs, arrays, strict=True))
