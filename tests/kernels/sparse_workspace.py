"""A workspace that shows what the sparse kernels ask for, and ways to make their operands."""

import numpy as np

from opwire.values.tensors import INT64
from opwire_service.kernels.cpu.sparse import coordinates
from opwire_service.kernels.unchecked import UncheckedSparse


class Work:
    """Runs on one thread, cuts work into parts of `part_cost`, and hands out dirty memory."""

    threads = 3

    def __init__(self, part_cost=1 << 28):
        self.part_cost, self.checkpoints, self.allocated = part_cost, 0, 0

    def empty(self, shape, dtype):
        array = np.empty(shape, dtype)
        array.reshape(-1).view("uint8")[:] = 0x5A
        self.allocated += array.nbytes
        return array

    def require_room(self, nbytes):
        pass

    def check_cancelled(self):
        self.checkpoints += 1

    def parts(self, count, cost):
        parts = max(min(cost // self.part_cost, count), 1)
        return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]

    def each(self, task, items):
        self.checkpoints += max(len(set(map(repr, items))) - 1, 0)  # Empty parts, all alike, do not count.
        return [task(item) for item in reversed(items)][::-1]  # Threads keep to no order.

    def split(self, task, count, cost):
        return self.each(task, self.parts(count, cost))

    def remember(self, value, fact, compute):
        return compute()


def entries(work, indices, values, shape):
    unchecked = UncheckedSparse(np.ascontiguousarray(indices, INT64), values, np.array(shape, INT64), "indices")
    return coordinates.check(work, unchecked)


def entries_of(work, dense):
    return entries(work, np.argwhere(dense), dense[dense != 0], dense.shape)
