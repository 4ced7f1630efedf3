"""What is known of a value that may come from either of two places: two branches, or two turns of a loop."""

from collections.abc import Sequence

from opwire.schema.results import integers
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import Shape


def first_turn_specs(parts: Sequence[Spec | None]) -> list[Spec | None]:
    """The specs of a loop's initial value, without the elements. Those of a sparse tensor's shape seldom change."""
    return [
        spec if spec is None or position == 2 else Spec(spec.dtype, spec.known_shape, kind=spec.kind)
        for position, spec in enumerate(parts)
    ]


def widen(spec: Spec | None, other: Spec | None) -> Spec | None:
    """What holds for both. That is `spec` itself if it says nothing that `other` contradicts or leaves open."""
    if spec is None:
        return None
    shape = _widen_sizes(spec.known_shape, other.known_shape if other else None)
    sizes = _listed_sizes(spec)
    common_sizes = _widen_sizes(sizes, _listed_sizes(other))
    if shape is spec.known_shape and (spec.known_value is None or (sizes is not None and common_sizes is sizes)):
        return spec
    value = None if common_sizes is None else integers(common_sizes)
    return Spec(spec.dtype, shape, value, spec.kind)


def _listed_sizes(spec: Spec | None) -> Shape | None:
    """The elements, if they could be a shape."""
    if spec is None or spec.known_value is None or spec.known_value.ndim != 1 or spec.dtype.kind != "i":
        return None
    return tuple(spec.known_value.tolist())


def _widen_sizes(sizes: Shape | None, others: Shape | None) -> Shape | None:
    if sizes is None or others is None or len(sizes) != len(others):
        return None
    stay = [
        not is_known(size) or (is_known(other) and size == other) for size, other in zip(sizes, others, strict=True)
    ]
    if all(stay):
        return sizes
    return tuple(size if stays else unknown() for size, stays in zip(sizes, stay, strict=True))
