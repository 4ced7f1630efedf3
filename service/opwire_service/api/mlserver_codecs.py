"""What MLServer's NumPy and pandas codecs change in a tensor as they encode it, undone."""

import functools
import math
from collections.abc import Iterable
from typing import Any

from opwire.errors import InvalidArgumentError
from opwire.functions.arguments import read_arguments
from opwire.ops import Op
from opwire.schema.dtypes import input_dtypes, output_dtypes, type_of
from opwire.schema.inference import infer
from opwire.schema.specs import Spec
from opwire.values.literals import Literal
from opwire.values.long_lists import Chunk, LongList
from opwire.values.tensors import Shape
from opwire_service.api.inference_metadata import typical_rank

CONTENT_TYPES = ("np", "pd", "str")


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


@functools.cache
def _may_be_column(op: Op, name: str) -> bool:
    """Whether the op's example is still valid with that vector as a column. Shapes and axes never mean one."""
    if op.inputs[name].static:
        return False
    arguments, attrs = read_arguments(op, op.example_request)
    dtypes = input_dtypes(op, {path: type_of(value) for path, value in arguments.items()}, attrs)
    specs = {}
    for path, value in arguments.items():
        array: Any = value.to_array(dtypes[path]) if isinstance(value, Literal) else value
        specs[path] = Spec(array.dtype, (*array.shape, 1)) if path.partition(".")[0] == name else Spec.of(array)
    try:
        infer(op, specs, attrs, output_dtypes(op, dtypes, attrs))
    except InvalidArgumentError:
        return False
    return True
