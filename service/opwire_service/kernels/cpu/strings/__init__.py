"""Kernels for string tensors. Their loops take a tensor as its `data` and its `bounds`."""

from opwire_service.kernels.cpu.strings.buffers import packed, with_one_buffer

__all__ = ["packed", "with_one_buffer"]
