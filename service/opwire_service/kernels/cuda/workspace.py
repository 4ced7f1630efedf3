"""What a GPU kernel is given, and how arguments get to the device. Importing it registers the kernels."""

from typing import Any

import numpy as np

from opwire.schema.parameters import CsrArgument, SparseArgument
from opwire.values.sparse import CSRMatrix
from opwire_service.kernels.cuda import coo, csr, elementwise, indexing, reductions  # noqa: F401
from opwire_service.kernels.cuda.device import CudaDevice
from opwire_service.kernels.cuda.launching import Launcher
from opwire_service.kernels.workspace import Workspace


class GpuWorkspace(Launcher):
    def __init__(self, device: CudaDevice, work: Workspace) -> None:
        super().__init__(device, work)
        self._work = work

    def admit(self, value: Any) -> Any:
        """The value on the device, with its indices checked there."""
        if type(value) is np.ndarray:
            return self._work.moved(value, lambda: self.device.upload(value))
        if type(value) is SparseArgument:
            return coo.check(self, value, self.admit(value.indices), self.admit(value.values))
        if type(value) is CsrArgument:
            return csr.check(self, value)
        if isinstance(value, CSRMatrix) and type(value.values) is np.ndarray:
            return self._work.moved(value, lambda: csr.uploaded(self, value))
        return value
