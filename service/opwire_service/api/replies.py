"""Replies, sent from their arrays' own memory."""

import asyncio

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from opwire.wire.body import Body

_PIECE_BYTES = 1 << 20
_WRITE_COST = 1 << 14
"""A write takes about as long as sending this many bytes, however few it has."""


class BodyResponse(Response):
    def __init__(self, body: Body, status: int) -> None:
        self.status_code, self.background, self._content = status, None, body
        self.raw_headers = [
            (b"content-type", body.media_type.encode()),
            (b"content-length", b"%d" % body.length),
            *body.headers,
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        left, sent_in_turn = self._content.length, 0
        for piece in self._content.pieces(_PIECE_BYTES):
            left -= len(piece)
            await send({"type": "http.response.body", "body": piece, "more_body": left > 0})
            sent_in_turn += len(piece) + _WRITE_COST
            if left and sent_in_turn >= _PIECE_BYTES:
                sent_in_turn = 0
                await asyncio.sleep(0)  # A reader who keeps up would otherwise have the loop to itself.
