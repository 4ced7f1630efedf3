"""Checks of shapes and axes that several ops share."""

import itertools
import math

from opwire.errors import invalid, quote
from opwire.values.tensors import MAX_RANK, Array, Shape, element_path

MAX_SPARSE_RANK = 1024


def require_shape(array: Array, path: str, shape: Shape, meaning: str) -> None:
    if array.shape != shape:
        raise invalid(path, f"must have the shape {list(shape)} ({meaning}), not {list(array.shape)}")


def require_rank(shape: Shape, path: str, least: int, most: int | None = None) -> None:
    if len(shape) < least or (most is not None and len(shape) > most):
        wanted = f"{least} or more" if most is None else " or ".join(map(str, range(least, most + 1)))
        advice = "; send a vector as a column, of shape [n, 1]" if (len(shape), least) == (1, 2) else ""
        raise invalid(path, f"must have rank {wanted}, not the shape {quote(list(shape))}{advice}")


def read_scalar(array: Array, path: str) -> int:
    require_shape(array, path, (), "a single number")
    return int(array.tolist())


def read_sizes(array: Array, path: str, *, least: int = 0) -> list[int]:
    """The dimensions that a shape input lists."""
    require_rank(array.shape, path, 1, 1)
    if array.size > MAX_SPARSE_RANK:
        raise invalid(path, f"has {array.size} dimensions; the limit is {MAX_SPARSE_RANK}, or {MAX_RANK} if dense")
    sizes: list[int] = array.tolist()
    for axis, size in enumerate(sizes):
        if size < least:
            raise invalid(f"{path}[{axis}]", f"= {size} must be {least} or more")
    return sizes


def read_axis(axis: int, rank: int, path: str) -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise invalid(path, f"= {quote(axis)} is not in [{-rank}, {rank}), the axes of a tensor of rank {rank}")
    return axis % rank


def read_axes(array: Array, rank: int, path: str, *, may_repeat: bool = False) -> list[int]:
    """Axes counted from the front, in the order given."""
    if array.size > MAX_SPARSE_RANK:
        raise invalid(path, f"lists {array.size} axes of a tensor of rank {rank}")
    axes: list[int] = []
    for position, given in enumerate(array.reshape(-1).tolist()):
        at = element_path(path, position, array.shape) if not -rank <= given < rank or given % rank in axes else path
        axis = read_axis(given, rank, at)
        if axis not in axes:
            axes.append(axis)
        elif not may_repeat:
            raise invalid(at, f"= {given} names axis {axis} a second time")
    return axes


def reduced(shape: Shape, axes: list[int], keep_dims: bool) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keep_dims or axis not in axes)


def broadcast(**shapes: Shape) -> Shape:
    """The shape that the named shapes broadcast to."""
    result: Shape = ()
    for name, shape in shapes.items():
        if not result:
            result = shape
        elif shape and shape != result:
            pairs = list(itertools.zip_longest(reversed(result), reversed(shape), fillvalue=1))
            if any(first != second and 1 not in (first, second) for first, second in pairs):
                others = " and ".join(f"{other}'s {list(shapes[other])}" for other in shapes if other != name)
                raise invalid(name, f"has the shape {list(shape)}, which does not broadcast with {others}")
            result = tuple(second if first == 1 else first for first, second in reversed(pairs))
    return result


def reshaped(old: Shape, sizes: list[int], path: str) -> Shape:
    """`sizes` with its -1, if it has one, worked out so that it holds as many elements as `old`."""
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
    if inner != depth:
        raise invalid(
            path, f"must have {inner} rows to multiply a [{rows}, {inner}] matrix, but is [{depth}, {columns}] as used"
        )
    return rows, columns
