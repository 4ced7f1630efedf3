"""Request bodies, each into one buffer that is paid for as it fills."""

import zlib
from collections.abc import Callable, Mapping

from starlette.types import Receive

from opwire.errors import MalformedRequestError, quote
from opwire.values.tensors import Array
from opwire.wire.safetensors import ALIGNMENT
from opwire_service.runtime.cancellation import AbandonedError
from opwire_service.runtime.memory import Account, Admission, Claim
from opwire_service.runtime.workspace import RequestWorkspace

_COMPRESSED_PIECE = 1 << 12
"""Deflate expands about a thousandfold at most, so one of these gives no more than 4 MiB."""
WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "x-gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}


async def next_piece(receive: Receive) -> tuple[bytes, bool]:
    """A piece of the body, and whether more follow. The connection sees to an upload that stalls, by closing."""
    message = await receive()
    if message["type"] == "http.disconnect":
        raise AbandonedError
    return message.get("body", b""), message.get("more_body", False)


async def receive_large(
    receive: Receive, admission: Admission, claim: Claim, length: int, data_start: Callable[[bytes], int]
) -> Array:
    """A body of known length. While it waits for memory nothing is read, so TCP holds the caller back."""
    account, pool = claim.account, claim.account.memory.pool
    piece, has_more = await next_piece(receive)
    start = end = -data_start(piece[:8]) % ALIGNMENT
    loan = account.borrow(start + length)
    claim.needed = account.held + len(loan.block)
    try:
        while True:
            cost = loan.cost_of(end + len(piece))
            await admission.grant(claim, account.held + cost)
            pool.extend(loan, cost)
            loan.block[end : end + len(piece)] = piece
            end += len(piece)
            if not has_more:
                break
            piece, has_more = await next_piece(receive)
        await admission.grant(claim, claim.wanted)
        return account.buy(loan)[start:end]
    finally:
        pool.end(loan)


class BodyBuffer:
    """A buffer for a body, shifted so that the tensors after its header are aligned. It grows if it has to."""

    def __init__(
        self, account: Account, capacity: int, check: Callable[[int], None], data_start: Callable[[bytes], int]
    ) -> None:
        self.size = 0
        self._account, self._capacity, self._check, self._data_start = account, capacity, check, data_start
        self._array = account.allocate(0)
        self._view = self._array.data

    def write(self, piece: bytes) -> None:
        end = self.size + len(piece)
        if end > self._array.size:
            self._check(end)
            self._grow(max(self._capacity, end, 2 * self.size), bytes(self._view[:8] if self.size else piece[:8]))
        self._view[self.size : end] = piece
        self.size = end

    def _grow(self, capacity: int, start: bytes) -> None:
        shift = -self._data_start(start) % ALIGNMENT
        array = self._account.allocate(shift + capacity)[shift:]
        array[: self.size] = self._array[: self.size]
        self._array, self._view = array, array.data

    def content(self) -> Array:
        self._check(self.size)
        return self._array[: self.size]

    def inflate(self, work: RequestWorkspace, compressed: Array, encoding: str) -> Array:
        """A piece at a time, so that the limits stop a small body that holds a vast one."""
        inflater = zlib.decompressobj(WINDOW_BITS[encoding])
        try:
            for start in range(0, compressed.size, _COMPRESSED_PIECE):
                pending: bytes | memoryview = compressed.data[start : start + _COMPRESSED_PIECE]
                while pending:
                    if inflater.eof and encoding == "deflate":
                        raise MalformedRequestError("the body goes on after the end of its deflate stream")
                    if inflater.eof:  # A gzip file may have several members, as pigz and `cat` make them.
                        inflater = zlib.decompressobj(WINDOW_BITS[encoding])
                    piece = inflater.decompress(pending)
                    work.check_cancelled()
                    self.write(piece)
                    pending = inflater.unused_data
        except zlib.error as error:
            raise MalformedRequestError(f"the body is not valid {encoding}: {error}") from None
        if not inflater.eof:
            raise MalformedRequestError(f"the body's {encoding} stream is cut short")
        return self.content()


def read_encoding(headers: Mapping[str, str]) -> str | None:
    encoding = headers.get("content-encoding", "identity").lower()
    if encoding == "identity":
        return None
    if encoding not in WINDOW_BITS:
        raise MalformedRequestError(f"the Content-Encoding {quote(encoding)} is neither gzip nor deflate", status=415)
    return encoding
