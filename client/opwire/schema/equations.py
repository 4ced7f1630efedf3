"""Einsum's equations: which axes of the inputs and the output go together."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.shapes import broadcast, differ
from opwire.schema.specs import is_known
from opwire.values.tensors import MAX_RANK, Shape

_ELLIPSIS = "..."

Labels: TypeAlias = tuple[str | int, ...]
"""One for each axis: its letter; or, for the axes that an ellipsis stands for, their positions from its end."""


class Subscripts(NamedTuple):
    inputs: tuple[Labels, ...]
    output: Labels


def read_equation(equation: str, shapes: Sequence[Shape]) -> tuple[Subscripts, Shape]:
    """Also gives the shape of the output."""
    terms, output_term = _split(equation, len(shapes))
    inputs: list[Labels] = []
    sizes: dict[str | int, int] = {}
    batches: dict[str, Shape] = {}
    for position, (term, shape) in enumerate(zip(terms, shapes, strict=True)):
        path = f"inputs.{position}"
        labels = _labels(term, len(shape) - len(term.replace(_ELLIPSIS, "")))
        if len(labels) != len(shape):
            raise invalid(path, f"has the shape {list(shape)}, whose rank does not fit its subscripts {quote(term)}")
        inputs.append(labels)
        batches[path] = tuple(size for label, size in zip(labels, shape, strict=True) if isinstance(label, int))
        for axis, (label, size) in enumerate(zip(labels, shape, strict=True)):
            if isinstance(label, str) and differ((size,), (sizes.setdefault(label, size),)):
                raise invalid(path, f"has {size} elements along axis {axis}, but {quote(label)} is {sizes[label]} long")
            if is_known(size):
                sizes[label] = size

    batch = broadcast(**batches)
    if batch and _ELLIPSIS not in output_term:
        raise invalid("equation", f'= {quote(equation)} needs "..." in its output, for the axes {list(batch)}')
    sizes.update(enumerate(batch, -len(batch)))
    output = _labels(output_term, len(batch))
    if len(output) > MAX_RANK:
        raise invalid("equation", f"gives a result of rank {len(output)}; the limit is {MAX_RANK}")
    for label in output:
        if label not in sizes:
            raise invalid("equation", f"= {quote(equation)} has {quote(label)} in its output, but in no input")
    return Subscripts(tuple(inputs), output), tuple(sizes[label] for label in output)


def _split(equation: str, count: int) -> tuple[list[str], str]:
    if count > 2:
        raise invalid("inputs", f"has {count} tensors, but Einsum takes one or two; contract them a pair at a time")
    if equation.count("->") != 1:
        raise invalid("equation", f'= {quote(equation)} must have exactly one "->"')
    left, output = equation.split("->")
    if (given := left.count(",") + 1) != count:
        raise invalid("equation", f"= {quote(equation)} has subscripts for {given} inputs, but there are {count}")
    inputs = left.split(",")
    for term in (*inputs, output):
        if len(term) > MAX_RANK + len(_ELLIPSIS):
            raise invalid("equation", f"has the subscripts {quote(term)}, for more than {MAX_RANK} axes")
        if "." in term.replace(_ELLIPSIS, "", 1):
            raise invalid("equation", f'has the subscripts {quote(term)}, but dots may only make up one "..."')
    return inputs, output


def _labels(term: str, ellipsis_rank: int) -> Labels:
    before, ellipsis, after = term.partition(_ELLIPSIS)
    return (*before, *range(-ellipsis_rank if ellipsis else 0, 0), *after)
