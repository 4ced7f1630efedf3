"""What a GPU kernel is given, and how arguments get to the device. Importing it registers the kernels."""

from typing import Any

import numpy as np

from opwire.values.sparse import CSRMatrix
from opwire_service.kernels.cuda import coo, csr, elementwise, indexing, reductions
from opwire_service.kernels.cuda.launching import Launcher
from opwire_service.kernels.unchecked import UncheckedCsr, UncheckedSparse


class GpuWorkspace(Launcher):
    """The GPU as a Device. It has the primitives that the ops in `cuda.OPS` use."""

    map = elementwise.apply
    cast = elementwise.cast
    first_outside = indexing.first_outside
    reduce = reductions.reduce

    def admit(self, value: Any) -> Any:
        """The value on the device, with its indices checked there."""
        if type(value) is list:
            return list(map(self.admit, value))
        if type(value) is np.ndarray:
            return self.remember(value, "on the GPU", lambda: self.device.upload(value))
        if type(value) is UncheckedSparse:
            return coo.check(self, value, self.admit(value.indices), self.admit(value.values))
        if type(value) is UncheckedCsr:
            return csr.check(self, value)
        if isinstance(value, CSRMatrix) and type(value.values) is np.ndarray:
            return self.remember(value, "on the GPU", lambda: csr.uploaded(self, value))
        return value
