"""A long reply shares the event loop."""

import asyncio

import numpy as np
import pytest

from opwire.wire.body import Body
from opwire_service.api.replies import BodyResponse


@pytest.mark.parametrize("size", [8, 1_000_000])
def test_other_callers_get_turns_while_a_reader_keeps_up(size):
    response = BodyResponse(Body("application/octet-stream", b"{}", [np.zeros(size, "int8")] * 30_000), 200)
    sizes_by_turn = [[]]

    async def send(message):
        sizes_by_turn[-1].append(len(message.get("body", b"")))

    async def take_turns():
        sending = asyncio.create_task(response({}, None, send))
        while not sending.done():
            sizes_by_turn.append([])
            await asyncio.sleep(0)

    asyncio.run(take_turns())
    assert sum(map(sum, sizes_by_turn)) == 2 + 30_000 * size
    assert max(map(len, sizes_by_turn)) < 100 and max(map(sum, sizes_by_turn)) < 3 << 20
