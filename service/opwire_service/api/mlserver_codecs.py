"""What MLServer's NumPy and pandas codecs change in a tensor as they encode it, undone."""

import math
from collections.abc import Iterable
from typing import Any

from opwire.ops import Op
from opwire.schema.parameters import Dense, Index
from opwire.values.long_lists import Chunk, LongList
from opwire.values.tensors import Shape
from opwire_service.api.inference_metadata import typical_rank

CONTENT_TYPES = ("np", "pd", "str")

_INDICES_OF_ANY_RANK = {("GatherV2", "indices")}


def restore_name(inputs: Iterable[str], name: str) -> str:
    """The codec for a whole request takes one array, and calls it `input-1`."""
    return next(iter(inputs), name) if name == "input-1" else name


def restore_nans(data: Any) -> Any:
    """The codecs write flat lists, with null for NaN."""
    if isinstance(data, LongList):
        return LongList([Chunk(restore_nans(p.items())).pack() if isinstance(p, Chunk) else p for p in data.parts])
    return [math.nan if item is None else item for item in data] if isinstance(data, list) and None in data else data


def restore_shape(op: Op, path: str, shape: Shape) -> Shape:
    """The codecs send a scalar as [1] and a vector as [n, 1].

    A true column looks the same, so that axis is dropped only where the op could not mean one.
    """
    name = path.partition(".")[0]
    if name not in op.inputs or shape[-1:] != (1,):
        return shape
    rank = typical_rank(op.inputs[name], op.example_request[name])
    is_padded = len(shape) == rank + 1 and (rank == 0 or (rank == 1 and not _may_be_column(op, name)))
    return shape[:-1] if is_padded else shape


def _may_be_column(op: Op, name: str) -> bool:
    """Shapes, axes and the parts of sparse values may not."""
    operand = op.operands.get(name)
    return (op.name, name) in _INDICES_OF_ANY_RANK if isinstance(operand, Index) else type(operand) is Dense
