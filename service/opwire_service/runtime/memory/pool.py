"""Large blocks of memory, kept for reuse: fresh pages cost as much as an element-wise op."""

import contextlib
import mmap
from collections.abc import Callable
from contextlib import AbstractContextManager

from opwire.errors import UnavailableError

POOLED_BYTES = 1 << 17
"""Smaller buffers are left to NumPy."""
MAX_IDLE_BYTES = 1 << 30
_HUGE_PAGE = 1 << 21


class Loan:
    """A block for an upload, of which only the start is paid for. Pages that were never written cost nothing."""

    def __init__(self, block: mmap.mmap) -> None:
        self.block = block
        self.paid_bytes = 0

    def cost_of(self, nbytes: int) -> int:
        """The memory that writing the first `nbytes` may take. Past the first huge page, a write brings a whole one."""
        return min(len(self.block), nbytes + min(nbytes, _HUGE_PAGE))


class BlockPool:
    """Idle blocks, and the unpaid ends of those on loan, stay in memory only while the budget has room for them."""

    def __init__(self, lock: AbstractContextManager[bool], free_bytes: Callable[[], int]) -> None:
        self.idle_bytes = 0
        self._lock, self._free_bytes = lock, free_bytes
        self._idle: dict[int, list[mmap.mmap]] = {}
        self._warm_loans: set[Loan] = set()
        """Those of reused blocks, which are in memory beyond what is paid for."""

    def take(self, size: int) -> mmap.mmap:
        return self._reuse(size) or self._map(size)

    def put(self, block: mmap.mmap) -> None:
        with self._lock:
            # Inserted anew, so that the sizes stand in the order of their last use.
            self._idle[len(block)] = [*self._idle.pop(len(block), ()), block]
            self.idle_bytes += len(block)
        self.trim()

    def lend(self, size: int) -> Loan:
        with self._lock:
            if block := self._reuse(size):
                self._warm_loans.add(loan := Loan(block))
                return loan
        loan = Loan(self._map(size))
        _drop_unpaid_pages(loan)
        return loan

    def extend(self, loan: Loan, paid_bytes: int) -> None:
        """To be called before more of the block is written."""
        with self._lock:
            loan.paid_bytes = paid_bytes
            if loan not in self._warm_loans:
                self.trim()

    def end(self, loan: Loan) -> None:
        with self._lock:
            self._warm_loans.discard(loan)

    def trim(self, keep: int = MAX_IDLE_BYTES) -> None:
        """Returns memory to the system, until at most `keep` bytes are idle and all that is unpaid fits the budget."""
        with self._lock:
            room = self._free_bytes() - sum(len(loan.block) - loan.paid_bytes for loan in self._warm_loans)
            while self.idle_bytes > max(0, min(keep, room)):
                size = next(iter(self._idle))
                if self._idle[size]:
                    self._idle[size].pop()
                    self.idle_bytes -= size
                else:
                    del self._idle[size]
            while room < 0 and self._warm_loans:
                loan = self._warm_loans.pop()
                _drop_unpaid_pages(loan)
                room += len(loan.block) - loan.paid_bytes

    def _reuse(self, size: int) -> mmap.mmap | None:
        with self._lock:
            if not (blocks := self._idle.get(size)):
                return None
            self.idle_bytes -= size
            return blocks.pop()

    def _map(self, size: int) -> mmap.mmap:
        self.trim()
        try:
            block = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        except OSError:
            raise UnavailableError(f"the system would not give the server {size:,} more bytes") from None
        with contextlib.suppress(AttributeError, OSError):  # Not every kernel has huge pages.
            block.madvise(mmap.MADV_HUGEPAGE)
        return block


def _drop_unpaid_pages(loan: Loan) -> None:
    with contextlib.suppress(AttributeError, OSError):  # So that an upload of a few bytes takes a few kilobytes.
        loan.block.madvise(mmap.MADV_NOHUGEPAGE, 0, _HUGE_PAGE)
    start = loan.paid_bytes + -loan.paid_bytes % mmap.PAGESIZE
    if start < len(loan.block):
        loan.block.madvise(mmap.MADV_DONTNEED, start)
