"""Row splits, the form in which sorted segments are followed: row i is from `splits[i]` up to `splits[i + 1]`."""

import bisect
import itertools

import numpy as np

from opwire.errors import InvalidArgumentError, invalid
from opwire.values.tensors import BOOL, INT64, Array
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.storage import signed, unsigned
from opwire_service.kernels.workspace import Workspace


def from_ids(work: Workspace, ids: Array, rows: int, path: str) -> Array:
    if ids.size and ids.item(0) < 0:
        raise faults.negative(f"{path}[0]", ids.item(0))
    splits = work.empty((rows + 1,), INT64)
    if not all(work.split(lambda part: _mark(ids, part.start, part.stop, splits), ids.size, 2 * ids.nbytes)):
        if error := _descent(work, ids, path):
            raise error
        first = int(ids.searchsorted(rows))
        raise faults.out_of_range(f"{path}[{first}]", ids.item(first), rows)
    return splits


@jit
def _mark(ids: Array, start: int, stop: int, splits: Array) -> bool:
    """Writes the splits of the rows that begin among these ids. Returns False if they are out of order or of range."""
    descents = 0
    for k in range(max(start, 1), stop):
        descents += ids[unsigned(k)] < ids[unsigned(k - 1)]
    before, last = signed(ids[start - 1]) if start else -1, signed(ids[stop - 1]) if stop else -1
    if descents or before < -1 or last >= splits.size - 1:
        return False
    if stop == ids.size:
        last = splits.size - 1
    for row in range(before + 1, last + 1):
        splits[unsigned(row)] = stop
    # Backwards, a row's first id is the last to write. A branch at each new row would be mispredicted.
    for k in range(stop - 1, start - 1, -1):
        if ids[unsigned(k)] == before:
            break
        splits[unsigned(ids[unsigned(k)])] = k
    following = stop
    for row in range(last, before, -1):  # An empty row starts where the next one does.
        splits[unsigned(row)] = following = min(splits[unsigned(row)], following)
    return True


def _descent(work: Workspace, x: Array, path: str) -> InvalidArgumentError | None:
    falls = np.less(x[1:], x[:-1], out=work.empty((x.size - 1,), BOOL))
    if not falls.any():
        return None
    at = int(falls.argmax()) + 1
    return invalid(f"{path}[{at}]", f"= {x[at]} is less than the {x[at - 1]} before it; they must be sorted")


def check(work: Workspace, splits: Array, total: int, path: str) -> None:
    """For splits that a caller sent, which are to cover `total` items."""
    if splits[0]:
        raise invalid(f"{path}[0]", f"= {splits[0]} must be 0")
    if error := _descent(work, splits, path):
        raise error
    if splits[-1] != total:
        raise invalid(f"{path}[{splits.size - 1}]", f"= {splits[-1]} must be {total}, the number of items to split")


def lengths(work: Workspace, splits: Array) -> Array:
    out: Array = np.subtract(splits[1:], splits[:-1], out=work.empty((splits.size - 1,), splits.dtype))
    return out


def balanced_parts(work: Workspace, splits: Array, cost_of_item: int, cost_of_row: int) -> list[slice]:
    """The rows in parts of about equal cost, however unevenly the rows are filled."""
    rows = splits.size - 1

    def cost_before(row: int) -> int:
        return int(splits.item(row) * cost_of_item + row * cost_of_row)

    total = cost_before(rows)
    count = len(work.parts(rows, total))
    if count == 1:
        return [slice(0, rows)]
    cuts = [bisect.bisect_left(range(rows), total * part // count, key=cost_before) for part in range(count)]
    return list(itertools.starmap(slice, itertools.pairwise([*cuts, rows])))
