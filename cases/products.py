from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import HALF_SUMS, wide
from cases.samples import Workload, normal
from cases.targets import PRODUCTS
from opwire.values.tensors import INTEGERS


def flipped(shape, flip):
    return (*shape[:-2], shape[-1], shape[-2]) if flip else shape


def batch_mat_mul_inputs(pick, op):
    batch, dtype = pick.batch() if pick.size else pick.shape(0, 2), pick.dtype(op, "x")
    (rows, depth, columns), adj_x, adj_y = (
        (pick.choice([3, 130, 301]) if pick.size else pick.length() for _ in "mkn"),
        pick.flag(),
        pick.flag(),
    )
    x = pick.values(flipped((*pick.broadcastable(batch), rows, depth), adj_x), dtype, special=dtype in INTEGERS)
    y = pick.values(flipped((*pick.broadcastable(batch), depth, columns), adj_y), dtype, special=dtype in INTEGERS)
    return {"x": x, "y": y, "adj_x": adj_x, "adj_y": adj_y}


def batch_mat_mul(x, y, adj_x=False, adj_y=False):
    return ((wide(x).conj().mT if adj_x else wide(x)) @ (wide(y).conj().mT if adj_y else wide(y))).astype(x.dtype)


def batch_mat_mul_workloads(given):
    n = max(given.side // 4, 4)
    integers = (9 * normal(n // 2, n // 2)).astype("int32")
    for note, x in [("", normal(n, n)), ("batch", normal(n // 2, 64, 64)), ("int32", integers)]:
        y = x.copy()
        yield Workload({"x": x, "y": y}, partial(np.matmul, x, y), note, uses_blas=True)


case(
    "BatchMatMulV2",
    batch_mat_mul_inputs,
    batch_mat_mul,
    batch_mat_mul_workloads,
    [PRODUCTS],
    tensorflow_tolerance=HALF_SUMS,
)


def mat_mul_inputs(pick, op):
    dtype, transpose_a, transpose_b = pick.dtype(op, "a"), pick.flag(), pick.flag()
    rows, depth, columns = (pick.choice([1, 3, 130, 601]) if pick.size else pick.length() for _ in "mkn")
    a = pick.values(flipped((rows, depth), transpose_a), dtype, special=dtype in INTEGERS)
    b = pick.values(flipped((depth, columns), transpose_b), dtype, special=dtype in INTEGERS)
    return {"a": a, "b": b, "transpose_a": transpose_a, "transpose_b": transpose_b}


def mat_mul(a, b, transpose_a=False, transpose_b=False):
    assert a.ndim == b.ndim == 2
    return (wide(a.T if transpose_a else a) @ wide(b.T if transpose_b else b)).astype(a.dtype)


def mat_mul_workloads(given):
    n = max(given.side // 4, 4)
    for note, rows, depth, columns in [
        ("", n, n, n),
        ("deep", n // 4, 8 * n, n // 4),
        ("vector on the left", 1, 2 * n, 2 * n),
        ("vector on the right", 2 * n, 2 * n, 1),
    ]:
        a, b = normal(rows, depth), normal(depth, columns)
        yield Workload({"a": a, "b": b}, partial(np.matmul, a, b), note, uses_blas=True)


case("MatMul", mat_mul_inputs, mat_mul, mat_mul_workloads, [PRODUCTS], tensorflow_tolerance=HALF_SUMS)


EQUATIONS = [
    *("ij->ji", "ij->", "iji->j", "ii->i", "i->ii", "ij->jij", "...ij->...j", "i...->...i", "->"),
    *("ij,jk->ik", "ij,jk->ki", "ji,kj->ik", "i,i->", "i,j->ij", "ij,ij->i", "ij,j->ij", "ij,kl->li", ",i->i"),
    *("bij,bjk->bik", "bqhd,bkhd->bhqk", "abc,cde->abde", "iij,jk->kik", "...ij,...jk->...ik", "i...,...i->..."),
]


def einsum_inputs(pick, op):
    equation, dtype = pick.choice(EQUATIONS), pick.dtype(op, "inputs")
    sizes = {label: pick.length(14) for label in sorted(set(equation) - set(".,->"))}
    if pick.size:
        sizes |= dict.fromkeys(list(sizes)[-2:], 131)
    batch = (3, 1, 2)[pick.integer(0, 3) :]

    def operand(term):
        shape = [size for label in term.replace("...", ".") for size in axes_of(label)]
        return pick.values(tuple(shape), dtype, special=dtype in INTEGERS)

    def axes_of(label):
        return pick.broadcastable(batch) if label == "." else [sizes[label]]

    return {"inputs": [operand(term) for term in equation.split("->")[0].split(",")], "equation": equation}


def einsum(inputs, equation):
    left, output = equation.split("->")
    distinct = output if "." in output else "".join(dict.fromkeys(output))
    values = np.asarray(np.einsum(f"{left}->{distinct}", *map(wide, inputs))).astype(inputs[0].dtype)
    if distinct == output:
        return values
    out = np.zeros([values.shape[distinct.index(label)] for label in output], values.dtype)
    np.einsum(f"{output}->{distinct}", out)[...] = values
    return out


def einsum_workloads(given):
    n = max(given.side // 4, 4)
    x, y, heads = normal(4, n // 4, n), normal(n, n), normal(4, n // 2, 8, max(n // 8, 1))
    yield Workload({"inputs": [x, y], "equation": "abc,cd->abd"}, partial(np.matmul, x, y), "dense", uses_blas=True)
    scores = partial(np.matmul, heads.transpose(0, 2, 1, 3), heads.copy().transpose(0, 2, 3, 1))
    yield Workload({"inputs": [heads, heads], "equation": "bqhd,bkhd->bhqk"}, scores, "attention", uses_blas=True)


case("Einsum", einsum_inputs, einsum, einsum_workloads, [PRODUCTS], tensorflow_tolerance=HALF_SUMS)
