"""Keeps Python itself from stalling the event loop: every thread waits for the garbage collector, and for the GIL."""

import asyncio
import gc
import sys
import time

_NEVER = 1 << 30
_LOOK_SECONDS = 10
_IDLE_CPU_SHARE = 0.02
_LONGEST_WAIT_SECONDS = 600


def tune() -> None:
    """Once the server's own modules are loaded."""
    gc.freeze()  # The collector need not walk all of numba and FastAPI again.
    # A full collection walks every cached plan, which can take 0.2 s, so `collect_when_idle` picks its moments.
    gc.set_threshold(20_000, 3, _NEVER)
    sys.setswitchinterval(0.001)  # A thread that plans a long graph gives the event loop its turn sooner.


async def collect_when_idle() -> None:
    """Runs for ever. A server that is never idle collects every ten minutes."""
    collected_at = time.monotonic()
    while True:
        cpu_before = time.process_time()
        await asyncio.sleep(_LOOK_SECONDS)
        is_idle = time.process_time() - cpu_before < _IDLE_CPU_SHARE * _LOOK_SECONDS
        has_survivors = gc.get_count()[2] > 0
        if has_survivors and (is_idle or time.monotonic() - collected_at > _LONGEST_WAIT_SECONDS):
            gc.collect()
            collected_at = time.monotonic()
