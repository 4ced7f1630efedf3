"""An input for every op, at any size, with the NumPy or SciPy call that does the same job."""

import functools
import math

import numpy as np
import scipy.sparse

from opwire import CSRMatrix, SparseTensor

PATTERNS = ("scattered", "banded", "power-law")


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).standard_normal(shape, "float32").astype(dtype)


@functools.lru_cache(8)
def matrix(pattern, side, entries, seed=0):
    """About this many entries, as canonical CSR."""
    rng = np.random.default_rng(seed)
    if pattern == "power-law":
        rows = rng.permutation(side)[(side * rng.random(entries) ** 4).astype(int)]
    else:
        rows = rng.integers(0, side, entries)
    band = 4 * entries // side + 1
    columns = (
        (rows + rng.integers(-band, band + 1, entries)) % side
        if pattern == "banded"
        else rng.integers(0, side, entries)
    )
    return scipy.sparse.coo_array(
        (normal(entries, seed=seed), (rows.astype("int32"), columns.astype("int32"))), (side, side)
    ).tocsr()


def triple(prefix, sparse, shuffled=False):
    sparse = SparseTensor.from_scipy(sparse)
    order = np.random.default_rng(0).permutation(sparse.nnz) if shuffled else slice(None)
    return {
        f"{prefix}indices": sparse.indices[order],
        f"{prefix}values": sparse.values[order],
        f"{prefix}shape": sparse.dense_shape,
    }


def dense(count):
    """Yields (op, what is special, arguments, NumPy's call). `count` is a square."""
    side = math.isqrt(count)
    x, y = normal(side, side), normal(side, side, seed=1)
    p, q = x > 0, y > 0
    low, high = np.float32(-1), np.float32(1)
    yield "ClipByValue", "", {"t": x, "clip_value_min": low, "clip_value_max": high}, lambda: np.clip(x, low, high)
    yield (
        "ClipByValue",
        "tensor bounds",
        {"t": x, "clip_value_min": y, "clip_value_max": high},
        lambda: np.clip(x, y, high),
    )
    mask = np.tile(p, 4)
    yield "LogicalNot", "", {"x": mask}, lambda: ~mask
    yield "LogicalAnd", "", {"x": p, "y": q}, lambda: p & q
    yield "LogicalOr", "", {"x": p, "y": q}, lambda: p | q
    for name, ufunc in {
        "Equal": np.equal,
        "NotEqual": np.not_equal,
        "Less": np.less,
        "LessEqual": np.less_equal,
        "Greater": np.greater,
        "GreaterEqual": np.greater_equal,
        "Minimum": np.minimum,
        "Maximum": np.maximum,
        "AddV2": np.add,
        "Sub": np.subtract,
        "Mul": np.multiply,
        "RealDiv": np.divide,
    }.items():
        yield name, "", {"x": x, "y": y}, functools.partial(ufunc, x, y)
    for note, a, b in [
        ("row broadcast", x, y[0]),
        ("outer", x[:, :1].copy(), y[0]),
        ("rows of 4, broadcast", x.reshape(-1, 4), y[0, :4]),
        ("rows of 4, scaled", x.reshape(-1, 4), y.reshape(-1, 1)[: count // 4]),
        *((dtype, x.astype(dtype), y.astype(dtype)) for dtype in ("float16", "bfloat16", "int64", "complex64")),
    ]:
        yield "Mul", note, {"x": a, "y": b}, functools.partial(np.multiply, a, b)
    yield "DivNoNan", "", {"x": x, "y": y}, lambda: np.where(y == 0, 0, x / y)
    yield "SelectV2", "", {"condition": p, "t": x, "e": y}, lambda: np.where(p, x, y)
    yield "Neg", "", {"x": x}, lambda: np.negative(x)
    yield "Abs", "", {"x": x}, lambda: np.abs(x)
    yield "IsFinite", "", {"x": x}, lambda: np.isfinite(x)
    positive = abs(x) + 1
    yield "Rsqrt", "", {"x": positive}, lambda: 1 / np.sqrt(positive)
    for dtype in ("float64", "int32", "float16"):
        yield "Cast", f"to {dtype}", {"x": x, "DstT": dtype}, functools.partial(x.astype, dtype)

    rng = np.random.default_rng(0)
    for dtype in ("int32", "int64"):
        order = rng.permutation(count).astype(dtype)
        yield (
            "InvertPermutation",
            dtype,
            {"x": order},
            lambda o=order: np.put(np.empty_like(o), o, np.arange(count, dtype=o.dtype)),
        )
    for note, params, axis in [("rows", x, 0), ("columns", x, 1), ("elements", x.reshape(-1), 0)]:
        picks = rng.integers(0, params.shape[axis], params.shape[axis])
        yield (
            "GatherV2",
            note,
            {"params": params, "indices": picks, "axis": np.int32(axis)},
            functools.partial(params.take, picks, axis),
        )
    for note, array, perm in [("", x, [1, 0]), ("channels first", x.reshape(4, -1, 2, 4), [0, 3, 1, 2])]:
        yield "Transpose", note, {"x": array, "perm": np.array(perm)}, array.transpose(perm).copy
    yield "Reshape", "", {"tensor": x, "shape": np.array([-1])}, lambda: x.reshape(-1)
    yield "Where", "", {"input": p}, lambda: np.argwhere(p)
    for note, array, axes in [
        ("all", x, (0, 1)),
        ("rows", x, (1,)),
        ("columns", x, (0,)),
        ("rows of 4", x.reshape(-1, 4), (1,)),
    ]:
        yield "Sum", note, {"input": array, "reduction_indices": np.array(axes)}, functools.partial(array.sum, axes)
    for note, axis in [("rows", 1), ("columns", 0)]:
        yield "ArgMax", note, {"input": x, "dimension": np.int32(axis)}, functools.partial(x.argmax, axis)
    n = max(side // 4, 4)
    for note, a in [
        ("", normal(n, n)),
        ("batch", normal(max(n // 2, 1), 64, 64)),
        ("int32", (9 * normal(n // 2, n // 2)).astype("int32")),
    ]:
        b = a.copy()
        yield "BatchMatMulV2", note, {"x": a, "y": b}, functools.partial(np.matmul, a, b)


def sparse(pattern, entries):
    """Likewise. The call is None where neither library has the op."""
    side = max(entries // 10, 8)
    a, b = matrix(pattern, side, entries), matrix(pattern, side, entries, 1)
    coo, as_csr = a.tocoo(), CSRMatrix.from_scipy(a)
    pair = triple("a_", a) | triple("b_", b)
    yield "SparseSparseMinimum", "", pair, lambda: a.minimum(b)
    yield "SparseSparseMaximum", "", pair, lambda: a.maximum(b)
    yield "SparseAdd", "", pair | {"thresh": np.float32(0)}, lambda: a + b
    shuffled, given = triple("input_", a, shuffled=True), triple("input_", a)
    unsorted = scipy.sparse.coo_array((shuffled["input_values"], tuple(shuffled["input_indices"].T)), a.shape)
    yield "SparseReorder", "", shuffled, unsorted.tocsr
    reshape = {
        "input_indices": given["input_indices"],
        "input_shape": given["input_shape"],
        "new_shape": np.array([side // 2, -1]),
    }
    yield "SparseReshape", "", reshape, lambda: coo.reshape(side // 2, 2 * side)
    for axis in (1, 0):
        axes = {"reduction_axes": np.array([axis], "int32")}
        yield "SparseReduceSum", f"axis {axis}", given | axes, functools.partial(a.sum, axis)
    yield (
        "SparseReduceMax",
        "axis 1",
        given | {"reduction_axes": np.array([1], "int32")},
        lambda: a.max(1, explicit=True),
    )
    box = {"start": np.array([side // 4] * 2), "size": np.array([side // 2] * 2)}
    yield "SparseSlice", "", triple("", a) | box, lambda: a[side // 4 : 3 * side // 4, side // 4 : 3 * side // 4]
    lists = {
        key: [pair[f"a_{part}"], pair[f"b_{part}"]]
        for key, part in [("indices",) * 2, ("values",) * 2, ("shapes", "shape")]
    }
    yield "SparseConcat", "axis 1", lists | {"concat_dim": 1}, lambda: scipy.sparse.hstack([a, b])
    yield "SparseSoftmax", "", triple("sp_", a), None
    column = normal(side, 1)
    yield "SparseDenseCwiseMul", "", triple("sp_", a) | {"dense": column}, lambda: a.multiply(column)
    for columns in (1, 16):
        x, note = normal(side, columns), f"{columns} column{'s' * (columns > 1)}"
        yield "SparseTensorDenseMatMul", note, triple("a_", a) | {"b": x}, lambda x=x: coo @ x
        yield "SparseMatrixMatMul", note, {"a": as_csr, "b": x}, lambda x=x: a @ x
    yield "SparseMatrixMatMul", "transposed", {"a": as_csr, "b": column, "transpose_a": True}, lambda: a.T @ column

    entries_of = dict(zip(("indices", "values", "dense_shape"), triple("", a).values(), strict=True))
    yield "SparseTensorToCSRSparseMatrix", "", entries_of, coo.tocsr
    yield "CSRSparseMatrixToSparseTensor", "", {"sparse_matrix": as_csr}, a.tocoo
    yield "CSRSparseMatrixComponents", "", {"csr_sparse_matrix": CSRMatrix.stack([a, b]), "index": np.int32(1)}, None
    yield "SparseMatrixNNZ", "", {"sparse_matrix": as_csr}, None
    yield "SparseMatrixTranspose", "", {"input": as_csr}, lambda: a.T.tocsr()
    factors = {"alpha": np.float32(2), "beta": np.float32(3)}
    yield "SparseMatrixAdd", "", {"a": as_csr, "b": CSRMatrix.from_scipy(b)} | factors, lambda: 2 * a + 3 * b
    yield "SparseMatrixMul", "", {"a": as_csr, "b": np.float32(2)}, lambda: a * 2
    yield "SparseMatrixSoftmax", "", {"logits": as_csr}, None
    thin = matrix(pattern, max(entries // 4, 8), entries)
    yield (
        "SparseMatrixSparseMatMul",
        "",
        dict.fromkeys("ab", CSRMatrix.from_scipy(thin)),
        lambda: (thin @ thin).sort_indices(),
    )

    small = matrix(pattern, 3 * math.isqrt(entries), entries)
    full, parts = small.toarray(), triple("", small)
    to_dense = {"sparse_indices": parts["indices"], "output_shape": parts["shape"], "sparse_values": parts["values"]}
    yield "SparseToDense", "", to_dense | {"default_value": np.float32(0)}, small.tocoo().toarray
    yield "CSRSparseMatrixToDense", "", {"sparse_input": CSRMatrix.from_scipy(small)}, small.toarray
    yield (
        "DenseToCSRSparseMatrix",
        "",
        {"dense_input": full, "indices": parts["indices"]},
        lambda: scipy.sparse.csr_array(full),
    )
