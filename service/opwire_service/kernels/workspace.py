"""What a kernel may ask of the runtime."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from opwire.values.tensors import Array, DType, Shape

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workspace(Protocol):
    """Inputs are contiguous and aligned. A kernel never writes to one, unless `output` hands it back."""

    threads: int

    def empty(self, shape: Shape, dtype: DType) -> Array:
        """Memory from the budget. It may hold another caller's data, so all of a result must be written."""

    def output(self, shape: Shape, dtype: DType, inputs: Sequence[Array]) -> Array:
        """Like `empty`, but may be one of `inputs` that nothing else can see."""

    def require_room(self, nbytes: int) -> None:
        """Refuses a result of at least this size that could never fit, before it is worked out in full."""

    def expect(self, cost: int) -> None:
        """Announces work beyond one pass over the inputs and outputs. A cost is time, counted in bytes moved."""

    def parts(self, count: int, cost: int) -> list[slice]:
        """`range(count)` in as many parts as work of this cost is worth."""

    def each(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`map` over the threads."""

    def split(self, task: Callable[[slice], Result], count: int, cost: int) -> list[Result]:
        """`each` over `parts`."""

    def remember(self, value: Any, fact: str, compute: Callable[[], Result]) -> Result:
        """`compute()`, done only once for a value that is resident or belongs to a graph."""

    def moved(self, value: Any, move: Callable[[], Result]) -> Result:
        """`move()`, the value's copy on the other device, made only once in a request."""
