"""Valid arguments for every op, by their wire names. One generator serves Hypothesis and the large cases."""

import math

import numpy as np

from opwire.ops import CATALOGUE
from opwire.values.tensors import ALL, BFLOAT16, INTEGERS, NAMES, part_dtype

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


@generates("LogicalNot", "Neg", "Abs", "IsFinite", "Rsqrt", "Where")
def _unary(pick, op):
    (name,) = op.inputs
    dtype = pick.dtype(op, name)
    return {name: pick.values(pick.shape(), dtype, special=dtype.kind != "c" or op.name == "Neg")}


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
