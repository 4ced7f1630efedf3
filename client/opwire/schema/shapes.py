"""Checks of shapes and axes that several ops share. Each lets an unknown size pass, to be checked at run time."""

import itertools
import math

from opwire.errors import invalid, quote
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import MAX_RANK, DType, Shape, element_path

MAX_SPARSE_RANK = 1024


def differ(first: Shape, second: Shape) -> bool:
    """Whether two shapes are known not to be the same."""
    if len(first) != len(second):
        return True
    return any(is_known(a, b) and a != b for a, b in zip(first, second, strict=True))


def require_shape(spec: Spec, path: str, shape: Shape, meaning: str) -> None:
    if spec.known_shape is not None and differ(spec.shape, shape):
        raise invalid(path, f"must have the shape {list(shape)} ({meaning}), not {list(spec.shape)}")


def require_rank(shape: Shape, path: str, least: int, most: int | None = None) -> None:
    if len(shape) < least or (most is not None and len(shape) > most):
        wanted = f"{least} or more" if most is None else " or ".join(map(str, range(least, most + 1)))
        advice = "; send a vector as a column, of shape [n, 1]" if (len(shape), least) == (1, 2) else ""
        raise invalid(path, f"must have rank {wanted}, not the shape {quote(list(shape))}{advice}")


def require_positions(dtype: DType, path: str, length: int, axis: int) -> None:
    """Checks that an integer dtype can hold every position along an axis."""
    if is_known(length) and length > 2 ** (8 * dtype.itemsize - (dtype.kind == "i")):
        raise invalid(path, f"= {dtype} cannot number the {length} positions of axis {axis}")


def read_scalar(spec: Spec, path: str) -> int:
    """The number in a static input."""
    require_shape(spec, path, (), "a single number")
    number: int = spec.value.item()
    return number


def read_only_element(spec: Spec, path: str) -> int:
    """`read_scalar` for the inputs that TensorFlow also takes as a list of one."""
    if differ((spec.size,), (1,)):
        raise invalid(path, f"must be a single number, not of the shape {list(spec.shape)}")
    number: int = spec.value.item()
    return number


def read_sizes(spec: Spec, path: str, *, least: int = 0, may_be_scalar: bool = False) -> list[int]:
    """The dimensions that a static input lists."""
    require_rank(spec.shape, path, 0 if may_be_scalar else 1, 1)
    if spec.size > MAX_SPARSE_RANK:
        raise invalid(path, f"has {spec.size} dimensions; the limit is {MAX_SPARSE_RANK}, or {MAX_RANK} if dense")
    sizes: list[int] = spec.value.reshape(-1).tolist()
    for axis, size in enumerate(sizes):
        if is_known(size) and size < least:
            raise invalid(f"{path}[{axis}]", f"= {size} must be {least} or more")
    return sizes


def read_axis(axis: int, rank: int, path: str) -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise invalid(path, f"= {quote(axis)} is not in [{-rank}, {rank}), the axes of a tensor of rank {rank}")
    return axis % rank


def read_axes(spec: Spec, rank: int, path: str, *, may_repeat: bool = False) -> list[int]:
    """The axes in a static input, counted from the front, in the order given."""
    if spec.size > MAX_SPARSE_RANK:
        raise invalid(path, f"lists {spec.size} axes of a tensor of rank {rank}")
    axes: dict[int, None] = {}
    for position, given in enumerate(spec.value.reshape(-1).tolist()):
        is_repeat = -rank <= given < rank and given % rank in axes
        if -rank <= given < rank and (may_repeat or not is_repeat):
            axes[given % rank] = None
            continue
        at = element_path(path, position, spec.shape)
        raise invalid(at, f"= {given} names axis {read_axis(given, rank, at)} a second time")
    return list(axes)


def reduced(shape: Shape, axes: list[int], keep_dims: bool) -> Shape:
    gone = set(axes)
    return tuple(1 if axis in gone else size for axis, size in enumerate(shape) if keep_dims or axis not in gone)


def broadcast(**shapes: Shape) -> Shape:
    """The shape that the named shapes broadcast to."""
    result: Shape = ()
    for name, shape in shapes.items():
        if not result or not shape:
            result = result or shape
            continue
        pairs = itertools.zip_longest(reversed(result), reversed(shape), fillvalue=1)
        sizes = list(itertools.starmap(_broadcast_size, pairs))
        if any(size is None for size in sizes):
            others = " and ".join(f"{other}'s {list(shapes[other])}" for other in shapes if other != name)
            raise invalid(name, f"has the shape {list(shape)}, which does not broadcast with {others}")
        result = tuple(size for size in reversed(sizes) if size is not None)
    return result


def require_broadcast_to(shape: Shape, target: Shape, path: str) -> None:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(is_known(size, wanted) and size not in (1, wanted) for size, wanted in pairs):
        raise invalid(path, f"has the shape {list(shape)}, which does not broadcast to {quote(list(target))}")


def _broadcast_size(first: int, second: int) -> int | None:
    """None if they do not broadcast."""
    if first is second:
        return first
    if is_known(first, second):
        return second if first == 1 else first if second in (1, first) else None
    known, other = (first, second) if is_known(first) else (second, first)
    if not is_known(known):
        return unknown()
    return other if known == 1 else known


def reshaped(old: Shape, sizes: list[int], path: str) -> Shape:
    """`sizes` with its -1, if it has one, worked out so that it holds as many elements as `old`."""
    if not is_known(*old, *sizes):  # An unknown among the sizes may turn out to be the -1.
        return tuple(size if is_known(size) and size >= 0 else unknown() for size in sizes)
    if sizes.count(-1) > 1:
        raise invalid(path, f"= {quote(sizes)} has more than one -1")
    new = list(sizes)
    if -1 in sizes:
        # Beside a zero any size would do; TensorFlow takes the one that fits with the zeros left out.
        count = math.prod(filter(None, old) if 0 in sizes else old)
        new[sizes.index(-1)] = count // -math.prod(filter(None, sizes))
    if math.prod(new) != math.prod(old) or max(new, default=0) >= 2**63:
        raise invalid(path, f"= {quote(sizes)} cannot hold exactly the elements of the shape {quote(list(old))}")
    return tuple(new)


def product_shape(left: Shape, flip_left: bool, right: Shape, flip_right: bool, path: str) -> tuple[int, int]:
    """The rows and columns of a product of the last two axes, either of them transposed. `path` names the right one."""
    rows, inner = left[:-3:-1] if flip_left else left[-2:]
    depth, columns = right[:-3:-1] if flip_right else right[-2:]
    if differ((inner,), (depth,)):
        raise invalid(
            path, f"must have {inner} rows to multiply a [{rows}, {inner}] matrix, but is [{depth}, {columns}] as used"
        )
    return rows, columns
