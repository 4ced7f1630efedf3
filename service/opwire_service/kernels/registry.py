"""Which kernel runs each op on each device."""

from collections.abc import Callable
from typing import Any, TypeVar

from opwire.ops import Op

Kernel = Callable[..., Any]
"""Takes a workspace and the op's arguments by name. Returns the output, or a tuple in the order of the declaration."""

AnyKernel = TypeVar("AnyKernel", bound=Kernel)


class Kernels(dict[str, Kernel]):
    def implements(self, op: Op) -> Callable[[AnyKernel], AnyKernel]:
        def register(kernel: AnyKernel) -> AnyKernel:
            self[op.name] = kernel
            return kernel

        return register


CPU = Kernels()
GPU = Kernels()
