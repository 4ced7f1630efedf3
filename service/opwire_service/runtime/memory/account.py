"""One request's share of the budget."""

import mmap

import numpy as np

from opwire.errors import TooLargeError, UnavailableError
from opwire.values.tensors import UINT8, Array
from opwire_service.kernels.layout import size_class
from opwire_service.runtime.memory.budget import Memory
from opwire_service.runtime.memory.pool import POOLED_BYTES, Loan

TRACKED_BYTES = 4096
"""Smaller arrays are not worth a finalizer; the request's own overhead covers them."""


class Account:
    """`held` is the bytes that the request has allocated, and `credit` those reserved for it but not yet allocated.

    An allocation is paid for from the credit first, and then from what is free in the budget.
    """

    __slots__ = ("__weakref__", "_small_bytes", "_spent", "credit", "held", "memory")

    def __init__(self, memory: Memory, overhead: int = 0) -> None:
        """`overhead` is for what is not counted one by one. It comes out of the first credit."""
        self.memory = memory
        self.credit, self.held = -overhead, overhead
        self._spent, self._small_bytes = overhead, 0

    def require_room(self, nbytes: int, what: str = "the result") -> None:
        if self.held + nbytes > self.memory.limit:
            raise TooLargeError(
                f"{what} needs at least {self.held + nbytes:,} bytes in all, "
                f"and the server's memory budget is {self.memory.limit:,}"
            )

    def allocate(self, nbytes: int) -> Array:
        if nbytes < TRACKED_BYTES:
            return np.empty(nbytes, UINT8)
        if nbytes < POOLED_BYTES:
            self._pay(nbytes, "the result")
            array = np.empty(nbytes, UINT8)
            self.memory.track(array, lambda: self._refund(nbytes))
            return array
        size = size_class(nbytes)
        self._pay(size, "the result")
        try:
            return self._array_on(self.memory.pool.take(size))[:nbytes]
        except UnavailableError:
            self._refund(size)
            raise

    def borrow(self, nbytes: int) -> Loan:
        """A block to be filled while the credit for it comes in. The caller ends the loan, after `buy` or without."""
        self.require_room(size := size_class(nbytes), "the request")
        return self.memory.pool.lend(size)

    def buy(self, loan: Loan) -> Array:
        """Pays for the whole of a borrowed block, which then is an allocation like any other."""
        self._pay(len(loan.block), "the request")
        return self._array_on(loan.block)

    def _array_on(self, block: mmap.mmap) -> Array:
        def release() -> None:
            with self.memory.lock:
                self._refund(len(block))
                self.memory.pool.put(block)

        array = np.frombuffer(block, UINT8)
        self.memory.track(array, release)
        return array

    def spend(self, nbytes: int, what: str) -> None:
        """Pays, until the request ends, for memory that Python allocates: parsed or written JSON."""
        self._pay(nbytes, what)
        self._spent += nbytes
        if nbytes >= POOLED_BYTES:
            self.memory.pool.trim()

    def cover_small_arrays(self, nbytes: int) -> None:
        """Makes sure that this much has been spent on arrays that are too small to be tracked one by one."""
        if nbytes > self._small_bytes:
            more = nbytes - self._small_bytes + POOLED_BYTES // 2
            self.spend(more, "the graph's values")
            self._small_bytes += more

    def _pay(self, nbytes: int, what: str) -> None:
        self.require_room(nbytes, what)
        with self.memory.lock:
            from_credit = min(nbytes, self.credit)
            if nbytes > from_credit:
                self.memory.take(nbytes - from_credit)
            self.credit -= from_credit
            self.held += nbytes

    def _refund(self, nbytes: int) -> None:
        with self.memory.lock:
            self.held -= nbytes
            self.memory.give(nbytes)

    def close(self) -> None:
        """For when the request's work has ended. Arrays that are still alive stay paid for."""
        self.memory.give(self.credit + self._spent)
        self.held -= self._spent
        self.credit = self._spent = 0
