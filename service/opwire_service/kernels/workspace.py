"""What a kernel may ask of the runtime."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from opwire.values.tensors import Array, DType, Shape

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workspace(Protocol):
    """Inputs are contiguous and aligned. A kernel never writes to one."""

    threads: int

    def empty(self, shape: Shape, dtype: DType) -> Array:
        """Memory from the budget. It may hold another caller's data, so all of a result must be written."""

    def require_room(self, nbytes: int) -> None:
        """Refuses a result of at least this size that could never fit, before it is worked out in full."""

    def check_cancelled(self) -> None:
        """Raises if the work is to stop. `each` and `split` call it between parts."""

    def parts(self, count: int, cost: int) -> list[slice]:
        """`range(count)` in as many parts as work of this cost is worth. A cost is time, counted in bytes moved."""

    def each(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`map` over the threads."""

    def split(self, task: Callable[[slice], Result], count: int, cost: int) -> list[Result]:
        """`each` over `parts`."""

    def remember(self, value: Any, fact: str, compute: Callable[[], Result]) -> Result:
        """`compute()`, done only once while the value lives and memory is not short. It must not refer to the value."""
