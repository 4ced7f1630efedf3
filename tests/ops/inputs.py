"""Valid arguments for every op, by their wire names. One generator serves Hypothesis and the large cases."""

import math

import numpy as np
from hypothesis import strategies as st

from opwire import CSRMatrix
from opwire.ops import CATALOGUE
from opwire.tensors import ALL, BFLOAT16, INTEGERS, NAMES, part_dtype

SPECIAL_FLOATS = [0.0, -0.0, np.nan, np.inf, -np.inf]


class Picker:
    """Hypothesis draws the structure, if there is `data`; a seeded generator fills in the elements."""

    def __init__(self, data=None, *, seed=0, size=0, dtype=None):
        self.data, self.size, self._dtype = data, size, dtype
        self.rng = np.random.default_rng(data.draw(st.integers(0, 1 << 16)) if data else seed)

    def integer(self, low, high):
        return self.data.draw(st.integers(low, high)) if self.data else int(self.rng.integers(low, high + 1))

    def choice(self, options):
        return options[self.integer(0, len(options) - 1)]

    def flag(self):
        return self.choice([False, True])

    def dtype(self, op, name):
        allowed = op.inputs[name].dtypes
        return self._dtype if self._dtype is not None and self._dtype in allowed else self.choice(allowed)

    def length(self, large=300):
        return self.choice([1, 2, 3, large // 7, large]) if self.size else self.choice([3, 2, 1, 5, 9, 4, 0])

    def shape(self, least=0, most=4, size=None):
        if not self.size:
            return tuple(self.length() for _ in range(self.integer(least, most)))
        shape, size = (
            [self.choice([1, 2, 3, 17, 70]) for _ in range(self.integer(max(least, 1), most) - 1)],
            size or self.size,
        )
        shape.insert(self.integer(0, len(shape)), size // math.prod(shape) + 1)
        return tuple(shape)

    def broadcastable(self, shape):
        return shape if self.flag() else tuple(1 if self.flag() else n for n in shape[self.integer(0, len(shape)) :])

    def axes(self, rank):
        return np.array([axis - rank * self.flag() for axis in range(rank) if self.flag()], np.int32)

    def values(self, shape, dtype, *, special=True):
        """Without `special`, small multiples of 1/4, whose sums and products are exact in any order."""
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.4)
        if dtype.kind == "c":
            return self.values((*shape, 2), part_dtype(dtype), special=special).view(dtype).reshape(shape)
        numbers = np.asarray(self.rng.integers(0 if dtype.kind == "u" else -8, 9, shape))
        if dtype in INTEGERS:
            array, extremes = numbers.astype(dtype), np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        else:
            array, extremes = (
                np.asarray(numbers / (3 if special else 4)).astype(dtype),
                np.array(SPECIAL_FLOATS).astype(dtype),
            )
        return np.where(self.rng.random(shape) < 0.15, self.rng.choice(extremes, shape), array) if special else array

    def sparse_shape(self, least=1, most=5, *, vast=False):
        if vast and self.integer(0, 3) == 3:
            return (2**62, 2**62, 5)[: self.integer(max(least, 1), min(most, 3))]
        return self.shape(least, most, 4 * self.size)

    def indices(self, shape, *, order=None, may_repeat=False):
        count = min(math.prod(shape), self.size // 2 if self.size else self.choice([6, 20, 1, 0]))
        rows = (
            np.stack([self.rng.integers(0, max(n, 1), count) for n in shape], 1) if shape else np.zeros((count, 0), int)
        )
        if max(shape, default=0) > 2**40:  # So that two tensors share some.
            rows = rows % 4 * (np.array(shape) // 4)
        rows = rows[np.lexsort(rows.T[::-1])] if shape else rows
        if not may_repeat:
            rows = rows[np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)][:count]]
        return rows if order == "sorted" or self.flag() else self.rng.permutation(rows)

    def sparse(self, names, shape, dtype, *, special=True, **options):
        indices = self.indices(shape, **options)
        parts = indices, self.values((len(indices),), dtype, special=special), np.array(shape, np.int64)
        return dict(zip(names, parts, strict=True))

    def batch(self):
        return self.choice([(), (1,), (3,)])

    def csr_shape(self):
        return (*self.batch(), *self.shape(2, 2, 4 * self.size))

    def csr(self, shape, dtype, *, special=True):
        indices = self.indices(shape, order="sorted")
        pointers = np.zeros((*shape[:-2], shape[-2] + 1), np.int64)
        np.add.at(pointers, (*indices.T[:-2], indices[:, -2] + 1), 1)
        if self.flag():  # Columns in any order within each row.
            indices = indices[np.lexsort([self.rng.random(len(indices)), *indices.T[-2::-1]])]
        values = self.values((len(indices),), dtype, special=special)
        return CSRMatrix(shape, None, pointers.cumsum(-1).reshape(-1), indices[:, -1], values)


GENERATORS = {}


def generates(*names):
    def register(generator):
        GENERATORS.update(dict.fromkeys(names, generator))
        return generator

    return register


def arguments_for(name, pick):
    return GENERATORS[name](pick, CATALOGUE[name])


def _names(op, operand):
    return op.operands[operand].names


@generates("LogicalNot", "Abs", "IsFinite", "Rsqrt", "Where")
def _unary(pick, op):
    (name,) = op.inputs
    dtype = pick.dtype(op, name)
    return {name: pick.values(pick.shape(), dtype, special=dtype.kind != "c")}


@generates(*(name for name, op in CATALOGUE.items() if list(op.inputs) == ["x", "y"] and op.family == "elementwise"))
def _binary(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "x")
    shapes = [shape, pick.broadcastable(shape)][:: pick.choice([1, -1])]
    # Libraries disagree on complex infinities and on complex division by zero.
    x, y = (pick.values(s, dtype, special=dtype.kind != "c") for s in shapes)
    return {"x": x, "y": np.where(y == 0, dtype.type(1), y) if dtype.kind == "c" and op.name == "RealDiv" else y}


@generates("ClipByValue")
def _clip(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "t")
    return {name: pick.values(shape if name == "t" or pick.flag() else (), dtype) for name in op.inputs}


@generates("SelectV2")
def _select(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "t")
    return {name: pick.values(pick.broadcastable(shape), bool if name == "condition" else dtype) for name in op.inputs}


@generates("Cast")
def _cast(pick, op):
    source, target = pick.dtype(op, "x"), pick.choice(ALL)
    must_fit = target in INTEGERS and source.kind not in "biu"
    x = pick.values(pick.shape(), source, special=not must_fit)
    x = np.asarray(abs(x.real.astype(float))).astype(source) if must_fit and target.kind == "u" else x
    truncates = source.kind == "f" and (source.name, target.name) in [("float64", "float32"), ("float32", "float16")]
    return {
        "x": x,
        "DstT": NAMES[target],
        "Truncate": (truncates or (source, target) == ("float32", BFLOAT16)) and pick.flag(),
    }


@generates("InvertPermutation")
def _permutation(pick, op):
    return {"x": pick.rng.permutation(pick.size or pick.integer(0, 40)).astype(pick.dtype(op, "x"))}


@generates("GatherV2")
def _gather(pick, op):
    shape = tuple(max(n, 1) for n in pick.shape(1))
    axis = pick.integer(0, len(shape) - 1)
    batch_dims = pick.integer(0, axis)
    own = pick.shape(0, 2, shape[axis]) if not pick.size else (shape[axis] + 1,)
    indices = np.asarray(pick.rng.integers(0, shape[axis], shape[:batch_dims] + own)).astype(pick.dtype(op, "indices"))
    params = pick.values(shape, pick.dtype(op, "params"))
    return {
        "params": params,
        "indices": indices,
        "axis": np.int32(axis - len(shape) * pick.flag()),
        "batch_dims": batch_dims,
    }


@generates("Transpose")
def _transpose(pick, op):
    shape = pick.shape(0, 5)
    perm = pick.rng.permutation(len(shape)) - len(shape) * pick.flag()
    return {"x": pick.values(shape, pick.dtype(op, "x")), "perm": perm}


def _new_shape(pick, shape):
    sizes = [*pick.rng.permutation(shape).tolist(), 1]
    sizes = [math.prod(sizes[:2]), *sizes[2:]]
    if all(sizes) and pick.flag():
        sizes[pick.integer(0, len(sizes) - 1)] = -1
    return np.array(sizes, np.int64)


@generates("Reshape")
def _reshape(pick, op):
    shape = pick.shape()
    return {"tensor": pick.values(shape, pick.dtype(op, "tensor")), "shape": _new_shape(pick, shape)}


@generates("Sum")
def _sum(pick, op):
    shape, dtype = pick.shape(0, 5), pick.dtype(op, "input")
    values = pick.values(shape, dtype, special=dtype in INTEGERS)
    return {"input": values, "reduction_indices": pick.axes(len(shape)), "keep_dims": pick.flag()}


@generates("ArgMax")
def _arg_max(pick, op):
    shape, dtype = tuple(max(n, 1) for n in pick.shape(1)), pick.dtype(op, "input")
    values = (
        pick.rng.standard_normal(shape).astype(dtype)
        if dtype.kind == "f" and pick.flag()
        else pick.values(shape, dtype)
    )
    dimension = np.int32(pick.integer(-len(shape), len(shape) - 1))
    return {"input": values, "dimension": dimension, "output_type": pick.choice(["int64", "int32"])}


def _flipped(shape, flip):
    return (*shape[:-2], shape[-1], shape[-2]) if flip else shape


@generates("BatchMatMulV2")
def _batch_mat_mul(pick, op):
    batch, dtype = pick.batch() if pick.size else pick.shape(0, 2), pick.dtype(op, "x")
    (rows, depth, columns), adj_x, adj_y = (
        (pick.choice([3, 130, 301]) if pick.size else pick.length() for _ in "mkn"),
        pick.flag(),
        pick.flag(),
    )
    x = pick.values(_flipped((*pick.broadcastable(batch), rows, depth), adj_x), dtype, special=dtype in INTEGERS)
    y = pick.values(_flipped((*pick.broadcastable(batch), depth, columns), adj_y), dtype, special=dtype in INTEGERS)
    return {"x": x, "y": y, "adj_x": adj_x, "adj_y": adj_y}


@generates("SparseSparseMinimum", "SparseSparseMaximum", "SparseAdd")
def _sparse_pair(pick, op):
    shape, dtype = pick.sparse_shape(vast=True), pick.dtype(op, "a_values")
    arguments = pick.sparse(_names(op, "a"), shape, dtype) | pick.sparse(_names(op, "b"), shape, dtype)
    return arguments | (
        {"thresh": np.array(pick.choice([0, 1, 3])).astype(part_dtype(dtype))} if op.name == "SparseAdd" else {}
    )


@generates("SparseReorder")
def _reorder(pick, op):
    return pick.sparse(
        _names(op, "input"), pick.sparse_shape(0, vast=True), pick.dtype(op, "input_values"), may_repeat=True
    )


@generates("SparseReshape")
def _sparse_reshape(pick, op):
    shape = pick.sparse_shape()
    return {
        "input_indices": pick.indices(shape, may_repeat=True),
        "input_shape": np.array(shape),
        "new_shape": _new_shape(pick, shape),
    }


@generates("SparseToDense")
def _to_dense(pick, op):
    dtype, validate = pick.dtype(op, "sparse_values"), pick.flag()
    options = {"order": "sorted"} if validate else {"may_repeat": True}
    arguments = pick.sparse(_names(op, "sparse"), pick.sparse_shape(), dtype, **options)
    one_value = {"sparse_values": pick.values((), dtype)} if pick.flag() else {}
    return arguments | one_value | {"default_value": pick.values((), dtype), "validate_indices": validate}


@generates("SparseTensorDenseMatMul")
def _sparse_dense_mat_mul(pick, op):
    shape, dtype, adjoint_a, adjoint_b = pick.sparse_shape(2, 2), pick.dtype(op, "b"), pick.flag(), pick.flag()
    b = pick.values(_flipped((shape[not adjoint_a], pick.length(7)), adjoint_b), dtype, special=False)
    a = pick.sparse(_names(op, "a"), shape, dtype, special=False, may_repeat=True)
    return a | {"b": b, "adjoint_a": adjoint_a, "adjoint_b": adjoint_b}


@generates("SparseReduceSum", "SparseReduceMax")
def _sparse_reduce(pick, op):
    shape, dtype = pick.sparse_shape(), pick.dtype(op, "input_values")
    special = op.name == "SparseReduceMax" or dtype in INTEGERS
    sparse = pick.sparse(_names(op, "input"), shape, dtype, special=special, may_repeat=True)
    return sparse | {"reduction_axes": pick.axes(len(shape)), "keep_dims": pick.flag()}


@generates("SparseSlice")
def _slice(pick, op):
    shape = pick.sparse_shape(vast=True)
    start, size = (
        [pick.choice(options(n)) for n in shape] for options in (lambda n: [0, n // 3, 1], lambda n: [n, n // 2, n + 2])
    )
    sparse = pick.sparse(_names(op, "input"), shape, pick.dtype(op, "values"))
    return sparse | {"start": np.array(start), "size": np.array(size)}


@generates("SparseConcat")
def _concat(pick, op):
    shape, dtype, names = pick.sparse_shape(), pick.dtype(op, "values"), _names(op, "inputs")
    axis = pick.integer(0, len(shape) - 1)
    shapes = [shape] + [
        (*shape[:axis], pick.length(shape[axis]), *shape[axis + 1 :]) for _ in range(pick.integer(1, 2))
    ]
    inputs = [pick.sparse(names, each, dtype) for each in shapes]
    return {name: [each[name] for each in inputs] for name in names} | {"concat_dim": axis - len(shape) * pick.flag()}


@generates("SparseSoftmax")
def _softmax(pick, op):
    return pick.sparse(
        _names(op, "logits"), pick.sparse_shape(2, vast=True), pick.dtype(op, "sp_values"), special=False
    )


@generates("SparseDenseCwiseMul")
def _cwise_mul(pick, op):
    shape, dtype = pick.sparse_shape(), pick.dtype(op, "dense")
    sparse = pick.sparse(_names(op, "sparse"), shape, dtype, special=dtype.kind != "c", may_repeat=True)
    return sparse | {"dense": pick.values(pick.broadcastable(shape), dtype, special=dtype.kind != "c")}


@generates("CSRSparseMatrixComponents", "CSRSparseMatrixToDense", "CSRSparseMatrixToSparseTensor", "SparseMatrixNNZ")
@generates("SparseMatrixTranspose", "SparseMatrixSoftmax", "SparseMatrixMul")
def _one_matrix(pick, op):
    name = next(iter(op.inputs))
    shape, dtype = pick.csr_shape(), pick.dtype(op, name)
    more = {
        "index": lambda: np.int32(pick.integer(0, math.prod(shape[:-2]) - 1)),
        "conjugate": pick.flag,
        "b": lambda: pick.values((shape[0], 1, 1) if shape[2:] and pick.flag() else (), dtype, special=False),
    }
    matrix = pick.csr(shape, dtype, special=op.name not in ("SparseMatrixSoftmax", "SparseMatrixMul"))
    return {name: matrix} | {key: make() for key, make in more.items() if key in op.signature.parameters}


@generates("SparseTensorToCSRSparseMatrix")
def _to_csr(pick, op):
    return pick.sparse(_names(op, "sparse"), pick.csr_shape(), pick.dtype(op, "values"))


@generates("DenseToCSRSparseMatrix")
def _dense_to_csr(pick, op):
    shape = pick.csr_shape()
    return {"dense_input": pick.values(shape, pick.dtype(op, "dense_input")), "indices": pick.indices(shape)}


@generates("SparseMatrixAdd")
def _matrix_add(pick, op):
    shape, dtype = pick.csr_shape(), pick.dtype(op, "a")
    matrices = {name: pick.csr(shape, dtype, special=False) for name in "ab"}
    return matrices | {name: pick.values((), dtype, special=False) for name in ("alpha", "beta")}


@generates("SparseMatrixMatMul", "SparseMatrixSparseMatMul")
def _matrix_product(pick, op):
    dtype, batch, is_dense = pick.dtype(op, "a"), pick.batch(), op.name == "SparseMatrixMatMul"
    flips = {name: pick.choice(["", "transpose", "adjoint"]) for name in "ab"}
    rows, depth, columns = (pick.choice([20_000, 90_000]) if pick.size else pick.length() for _ in "mkn")
    columns = pick.length(7) if is_dense else columns
    batches = [batch, batch] if is_dense or not batch else [pick.choice([batch, (1,)]) for _ in "ab"]
    a = pick.csr(_flipped((*batches[0], rows, depth), flips["a"]), dtype, special=False)
    b = (pick.values if is_dense else pick.csr)(
        _flipped((*batches[1], depth, columns), flips["b"]), dtype, special=False
    )
    more = {name: pick.flag() for name in ("transpose_output", "conjugate_output") if is_dense}
    return {"a": a, "b": b} | {f"{flip}_{name}": True for name, flip in flips.items() if flip} | more
