"""Ops that make a larger tensor of smaller ones: joining, repeating and padding."""

from typing import Annotated, TypeAlias

import numpy as np

from opwire.errors import invalid
from opwire.schema.folding import folded
from opwire.schema.parameters import AnyTensor, Dense, Index
from opwire.schema.regions import Region, extracted
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import differ, read_axis, read_only_element, read_sizes, require_shape
from opwire.schema.specs import Spec, is_known
from opwire.values.tensors import ALL_AND_STRING, Shape

Tensors: TypeAlias = Annotated[list[Spec], Dense(ALL_AND_STRING, count="N")]
Paddings: TypeAlias = Annotated[Spec, Index(attr="Tpaddings", static=True)]


def _common_shape(values: list[Spec], free_axis: int | None = None) -> Shape:
    """All that is known of the shape that the values share, but for one axis along which they may differ."""
    common = values[0].shape
    for position, value in enumerate(values):
        sizes = tuple(common[axis] if axis == free_axis else size for axis, size in enumerate(value.shape))
        if differ(sizes, common):
            exception = "" if free_axis is None else f" along every axis but {free_axis}"
            raise invalid(
                f"values.{position}",
                f"has the shape {list(value.shape)}, but must match values.0's {list(common)}{exception}",
            )
        common = tuple(size if is_known(size) else other for size, other in zip(common, sizes, strict=True))
    return common


@op(
    {"output": AnyTensor},
    example=({"values": [[1, 2], [3]], "axis": 0}, {"output": [1, 2, 3]}),
    differences=("Takes a list of one tensor too.",),
)
def ConcatV2(values: Tensors, axis: Annotated[Spec, Index(attr="Tidx", static=True)]) -> Result:
    """The tensors one after another along `axis`. Their other axes must match."""
    if not values[0].ndim:
        raise invalid("values.0", "is a scalar, which has no axis to join along; use Pack")
    along = read_axis(read_only_element(axis, "axis"), values[0].ndim, "axis")
    common = _common_shape(values, along)
    lengths = [value.shape[along] for value in values]
    shape = (*common[:along], sum(lengths), *common[along + 1 :])
    elements = folded(shape, lambda *arrays: np.concatenate(arrays, along), *values)
    return result(elements, regions=Region.whole(shape).split(along, lengths))


@op({"output": AnyTensor}, example=({"values": [[1, 2], [3, 4]], "axis": 1}, {"output": [[1, 3], [2, 4]]}))
def Pack(values: Tensors, axis: int = 0) -> Result:
    """Tensors of one shape, stacked along a new axis, which is the result's axis `axis`."""
    common = _common_shape(values)
    axis = read_axis(axis, len(common) + 1, "axis")
    shape = (*common[:axis], len(values), *common[axis:])
    elements = folded(shape, lambda *arrays: np.stack(arrays, axis), *values)
    return result(elements, regions=Region.whole(shape).split(axis, [1] * len(values)))


@op(
    {"output": AnyTensor},
    example=({"input": [[1, 2]], "multiples": [2, 2]}, {"output": [[1, 2, 1, 2], [1, 2, 1, 2]]}),
    differences=("Takes uint16 too.",),
)
def Tile(input: AnyTensor, multiples: Annotated[Spec, Index(attr="Tmultiples", static=True)]) -> Result:
    """`input`, repeated `multiples[i]` times along each axis `i`."""
    require_shape(multiples, "multiples", (input.ndim,), "one entry for each axis of input")
    counts, whole = read_sizes(multiples, "multiples"), Region.whole(input.shape)
    # Each axis becomes two: its repeats, which stay in place, and then the axis itself.
    sizes = tuple(size for pair in zip(counts, input.shape, strict=True) for size in pair)
    region = Region(sizes, 0, tuple(step for stride in whole.strides for step in (0, stride)))
    shape = tuple(count * size for count, size in zip(counts, input.shape, strict=True))
    return result(extracted(input, region, shape), region=region)


def _padded(input: Spec, paddings: Spec) -> Result:
    require_shape(paddings, "paddings", (input.ndim, 2), "a pair for each axis of input")
    pairs = paddings.value.tolist()
    for axis, pair in enumerate(pairs):
        for side, size in enumerate(pair):
            if is_known(size) and size < 0:
                raise invalid(f"paddings[{axis}, {side}]", f"= {size} must be 0 or more")
    lengths = [(before, size, after) for (before, after), size in zip(pairs, input.shape, strict=True)]
    shape = tuple(map(sum, lengths))
    interior, borders = Region.whole(shape), list[Region]()
    for axis, sizes in enumerate(lengths):
        before, interior, after = interior.split(axis, sizes)
        borders += before, after
    return result(shape, interior=interior, borders=borders)


@op(
    {"output": AnyTensor},
    example=({"input": [1, 2], "paddings": [[1, 2]]}, {"output": [0, 1, 2, 0, 0]}),
    differences=("Takes any rank.",),
)
def Pad(input: AnyTensor, paddings: Paddings) -> Result:
    """`input` with `paddings[i, 0]` zeros before it and `paddings[i, 1]` after it, along each axis `i`."""
    return _padded(input, paddings)


@op(
    {"output": AnyTensor},
    example=({"input": [1, 2], "paddings": [[1, 2]], "constant_values": 9}, {"output": [9, 1, 2, 9, 9]}),
    differences=("Takes any rank.",),
)
def PadV2(input: AnyTensor, paddings: Paddings, constant_values: AnyTensor) -> Result:
    """As Pad, with the scalar `constant_values` in place of zero."""
    require_shape(constant_values, "constant_values", (), "a single value")
    return _padded(input, paddings)
