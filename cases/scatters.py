import math
from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import EXACT, HALF_SUMS, IDENTICAL, wide
from cases.samples import Workload, normal
from cases.segments import element_shape, random_ids, segment_count, term_count, terms_for
from cases.targets import IRREGULAR


def scatter_inputs(pick, op):
    element, dtype = tuple(size or 1 for size in element_shape(pick)), pick.dtype(op, "indices")
    terms = term_count(pick, element)
    outer, rows = pick.choice([(terms,), (2, terms // 2)]), segment_count(pick, terms)
    sizes = pick.choice([(rows,), (rows // 2 + 1, 2), (1, 3, rows // 3 + 1)])
    indices = np.stack([random_ids(pick, outer, size) for size in sizes], -1).astype(dtype)
    arguments = {"indices": indices, "updates": terms_for(pick, op, "updates", outer + element)}
    if "shape" in op.inputs:
        return arguments | {"shape": np.array(sizes + element, dtype)}
    is_update = op.name.endswith("Update")
    return arguments | {"tensor": pick.values(sizes + element, arguments["updates"].dtype, special=is_update)}


def add_at(tensor, indices, updates):
    if indices.size:
        np.add.at(tensor, tuple(np.moveaxis(indices, -1, 0)), updates)
    return tensor


def update(tensor, indices, updates):
    out = tensor.copy()
    if indices.size:
        out[tuple(indices.reshape(-1, indices.shape[-1]).T)] = updates.reshape(-1, *tensor.shape[indices.shape[-1] :])
    return out


def scatter_add(tensor, indices, updates):
    return add_at(wide(tensor).copy(), indices, wide(updates)).astype(tensor.dtype)


def workloads(peer, given):
    """A quarter as many updates as the result has room for."""
    for note, shape, depth, skew in [
        ("elements", (given.side, given.side), 2, 1),
        ("rows", (given.count // 32, 32), 1, 1),
        ("rows, skewed", (given.count // 16, 16), 1, 4),
    ]:
        rows = math.prod(shape[:depth])
        positions = given.rng.permutation(rows)[(rows * given.rng.random(rows // 4 + 1) ** skew).astype(int)]
        indices = np.stack(np.unravel_index(positions, shape[:depth]), 1)
        arguments = {"indices": indices, "updates": normal(len(indices), *shape[depth:])}
        arguments |= {"shape": np.array(shape)} if peer is into_zeros else {"tensor": given.x.reshape(shape)}
        yield Workload(arguments, partial(peer, **arguments), note)


def into_zeros(indices, updates, shape):
    return add_at(np.zeros(shape, updates.dtype), indices, updates)


def into_copy(tensor, indices, updates):
    return add_at(tensor.copy(), indices, updates)


def scatter_nd(indices, updates, shape):
    return scatter_add(np.full(shape, b"" if updates.dtype == object else 0, updates.dtype), indices, updates)


for name, reference, peer in [
    ("ScatterNd", scatter_nd, into_zeros),
    ("TensorScatterAdd", scatter_add, into_copy),
    ("TensorScatterUpdate", update, update),
]:
    case(
        name,
        scatter_inputs,
        reference,
        partial(workloads, peer),
        [IRREGULAR],
        IDENTICAL if reference is update else EXACT,
        indices=["indices"],
        tensorflow_tolerance=None if reference is update else HALF_SUMS,
    )
