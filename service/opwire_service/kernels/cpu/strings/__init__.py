"""Kernels for string tensors. Their loops take a tensor as its `data` and its `bounds`."""

from opwire_service.kernels.cpu.strings.buffers import broadcast, packed, with_one_buffer
from opwire_service.kernels.cpu.strings.building import reading_cost
from opwire_service.kernels.cpu.strings.bytewise import copy_bytes

__all__ = ["broadcast", "copy_bytes", "packed", "reading_cost", "with_one_buffer"]
