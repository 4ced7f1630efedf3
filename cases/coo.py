from functools import partial

import numpy as np
import scipy.sparse
from hypothesis import assume

from cases import coo_references as references
from cases.case import case
from cases.comparison import HALF_SUMS, IDENTICAL, Tolerance
from cases.products import flipped
from cases.samples import Workload, normal, triple
from cases.shapes import other_shape
from cases.targets import SPARSE, SPARSE_WORK, TENSORFLOW, Target
from opwire.values.tensors import INTEGERS, part_dtype

WORK = [SPARSE, SPARSE_WORK]
SOFTMAX = Tolerance(
    "exp differs among libraries, and a long sum may be rounded at every term.", relative=4, floor=1e-11
)


def in_order(pick, arguments):
    """Sorts each sparse tensor's entries, as most of TensorFlow's kernels assume."""
    arguments = dict(arguments)
    for key in [key for key in arguments if key.endswith("indices")]:
        order = np.lexsort(arguments[key].T[::-1])
        for part in {key, key.replace("indices", "values")} & arguments.keys():
            arguments[part] = arguments[part][order]
    return arguments


def in_order_and_ordinary(pick, arguments):
    """Also without NaN, or integers whose magnitude wraps."""
    values = {key: value for key, value in arguments.items() if key.endswith("_values")}
    plain = {key: pick.values(value.shape, value.dtype, special=False) for key, value in values.items()}
    return in_order(pick, arguments | plain)


def in_order_and_not_vast(pick, arguments):
    """Some of TensorFlow's kernels multiply the sizes within int64."""
    assume(all(max(value, default=0) < 2**40 for key, value in arguments.items() if key.endswith("shape")))
    return in_order(pick, arguments)


def pair_inputs(pick, op):
    shape, dtype = pick.sparse_shape(vast=True), pick.dtype(op, "a_values")
    return pick.sparse(op.operands["a"].names, shape, dtype) | pick.sparse(op.operands["b"].names, shape, dtype)


def pair_workloads(method, **more):
    return lambda given: [
        Workload(triple("a_", given.a) | triple("b_", given.b) | more, partial(getattr(given.a, method), given.b))
    ]


case(
    "SparseSparseMinimum",
    pair_inputs,
    references.extremum(np.minimum),
    pair_workloads("minimum"),
    [*WORK, Target("SparseSparseMinimum", each=3, peers=(TENSORFLOW,), sparse=True)],
    for_tensorflow=in_order,
)
case(
    "SparseSparseMaximum",
    pair_inputs,
    references.extremum(np.maximum),
    pair_workloads("maximum"),
    WORK,
    for_tensorflow=in_order,
)


def add_inputs(pick, op):
    pair = pair_inputs(pick, op)
    return pair | {"thresh": np.array(pick.choice([0, 1, 3])).astype(part_dtype(pair["a_values"].dtype))}


case(
    "SparseAdd",
    add_inputs,
    references.sparse_add,
    pair_workloads("__add__", thresh=np.float32(0)),
    WORK,
    for_tensorflow=in_order_and_ordinary,
)


def reorder_inputs(pick, op):
    return pick.sparse(
        op.operands["input"].names, pick.sparse_shape(0, vast=True), pick.dtype(op, "input_values"), may_repeat=True
    )


def reorder_workloads(given):
    shuffled = triple("input_", given.a, shuffled=True)
    unsorted = scipy.sparse.coo_array((shuffled["input_values"], tuple(shuffled["input_indices"].T)), given.a.shape)
    yield Workload(shuffled, unsorted.tocsr)


def reorder_for_tensorflow(pick, arguments):
    """Its sort is not stable, and it multiplies the sizes within int64."""
    assume(len(np.unique(arguments["input_indices"], axis=0)) == len(arguments["input_indices"]))
    assume(max(arguments["input_shape"], default=0) < 2**40)
    return arguments


case(
    "SparseReorder",
    reorder_inputs,
    references.reorder,
    reorder_workloads,
    WORK,
    IDENTICAL,
    for_tensorflow=reorder_for_tensorflow,
)


def reshape_inputs(pick, op):
    shape = pick.sparse_shape()
    return {
        "input_indices": pick.indices(shape, may_repeat=True),
        "input_shape": np.array(shape),
        "new_shape": other_shape(pick, shape),
    }


def reshape_workloads(given):
    indices, _, shape = triple("", given.a).values()
    side = given.sparse_side
    arguments = {"input_indices": indices, "input_shape": shape, "new_shape": np.array([side // 2, -1])}
    yield Workload(arguments, partial(given.a.tocoo().reshape, side // 2, 2 * side))


case("SparseReshape", reshape_inputs, references.sparse_reshape, reshape_workloads, [SPARSE])


def to_dense_inputs(pick, op):
    dtype, validate = pick.dtype(op, "sparse_values"), pick.flag()
    options = {"order": "sorted"} if validate else {"may_repeat": True}
    arguments = pick.sparse(op.operands["sparse"].names, pick.sparse_shape(), dtype, **options)
    one_value = {"sparse_values": pick.values((), dtype)} if pick.flag() else {}
    return arguments | one_value | {"default_value": pick.values((), dtype), "validate_indices": validate}


def to_dense_workloads(given):
    indices, values, shape = triple("", given.compact).values()
    arguments = {"sparse_indices": indices, "output_shape": shape, "sparse_values": values}
    yield Workload(arguments | {"default_value": np.float32(0)}, given.compact.tocoo().toarray)


case(
    "SparseToDense",
    to_dense_inputs,
    references.to_dense,
    to_dense_workloads,
    [SPARSE],
    exempt={"tensorflow_order": "TensorFlow has the shape between the indices and the values."},
)


def mat_mul_inputs(pick, op):
    shape, dtype, adjoint_a, adjoint_b = pick.sparse_shape(2, 2), pick.dtype(op, "b"), pick.flag(), pick.flag()
    b = pick.values(flipped((shape[not adjoint_a], pick.length(7)), adjoint_b), dtype, special=False)
    a = pick.sparse(op.operands["a"].names, shape, dtype, special=False, may_repeat=True)
    return a | {"b": b, "adjoint_a": adjoint_a, "adjoint_b": adjoint_b}


def mat_mul_workloads(given):
    coo = given.a.tocoo()
    for note, columns in [("1 column", 1), ("16 columns", 16)]:
        b = normal(given.sparse_side, columns)
        yield Workload(triple("a_", given.a) | {"b": b}, lambda b=b: coo @ b, note)


case(
    "SparseTensorDenseMatMul",
    mat_mul_inputs,
    references.sparse_dense_mat_mul,
    mat_mul_workloads,
    WORK,
    tensorflow_tolerance=HALF_SUMS,
)


def reduce_inputs(pick, op, *, sums):
    shape, dtype = pick.sparse_shape(), pick.dtype(op, "input_values")
    sparse = pick.sparse(
        op.operands["input"].names, shape, dtype, special=not sums or dtype in INTEGERS, may_repeat=True
    )
    return sparse | {"reduction_axes": pick.axes(len(shape)), "keep_dims": pick.flag()}


def reduce_workload(given, axis, peer):
    return Workload(triple("input_", given.a) | {"reduction_axes": np.array([axis], "int32")}, peer, f"axis {axis}")


case(
    "SparseReduceSum",
    partial(reduce_inputs, sums=True),
    references.sparse_reduction(np.add),
    lambda given: [reduce_workload(given, axis, partial(given.a.sum, axis)) for axis in (1, 0)],
    WORK,
    for_tensorflow=in_order,
    tensorflow_tolerance=HALF_SUMS,
)
case(
    "SparseReduceMax",
    partial(reduce_inputs, sums=False),
    references.sparse_reduction(np.maximum),
    lambda given: [reduce_workload(given, 1, partial(given.a.max, 1, explicit=True))],
    WORK,
    for_tensorflow=in_order_and_ordinary,
)


def slice_inputs(pick, op):
    shape = pick.sparse_shape(vast=True)
    start, size = (
        [pick.choice(options(n)) for n in shape] for options in (lambda n: [0, n // 3, 1], lambda n: [n, n // 2, n + 2])
    )
    sparse = pick.sparse(op.operands["input"].names, shape, pick.dtype(op, "values"))
    return sparse | {"start": np.array(start), "size": np.array(size)}


def slice_workloads(given):
    a, start, size = given.a, given.sparse_side // 4, given.sparse_side // 2
    box = {"start": np.array([start] * 2), "size": np.array([size] * 2)}
    yield Workload(triple("", a) | box, lambda: a[start : start + size, start : start + size])


case(
    "SparseSlice",
    slice_inputs,
    references.sparse_slice,
    slice_workloads,
    [SPARSE],
    for_tensorflow=in_order_and_not_vast,
)


def concat_inputs(pick, op):
    shape, dtype, names = pick.sparse_shape(), pick.dtype(op, "values"), op.operands["inputs"].names
    axis = pick.integer(0, len(shape) - 1)
    shapes = [shape] + [
        (*shape[:axis], pick.length(shape[axis]), *shape[axis + 1 :]) for _ in range(pick.integer(1, 2))
    ]
    inputs = [pick.sparse(names, each, dtype) for each in shapes]
    return {name: [each[name] for each in inputs] for name in names} | {"concat_dim": axis - len(shape) * pick.flag()}


def concat_workloads(given):
    matrices = [given.a, given.b]
    indices, values, shapes = map(list, zip(*(triple("", each).values() for each in matrices), strict=True))
    arguments = {"indices": indices, "values": values, "shapes": shapes, "concat_dim": 1}
    yield Workload(arguments, partial(scipy.sparse.hstack, matrices), "axis 1")


def concat_for_tensorflow(pick, arguments):
    pairs = zip(arguments["indices"], arguments["values"], strict=True)
    inputs = [in_order(pick, {"indices": indices, "values": values}) for indices, values in pairs]
    return arguments | {key: [each[key] for each in inputs] for key in ("indices", "values")}


case("SparseConcat", concat_inputs, references.concat, concat_workloads, [SPARSE], for_tensorflow=concat_for_tensorflow)


def softmax_inputs(pick, op):
    return pick.sparse(
        op.operands["logits"].names, pick.sparse_shape(2, vast=True), pick.dtype(op, "sp_values"), special=False
    )


case(
    "SparseSoftmax",
    softmax_inputs,
    references.softmax,
    lambda given: [Workload(triple("sp_", given.a), None)],
    WORK,
    SOFTMAX,
    for_tensorflow=in_order_and_not_vast,
)


def cwise_mul_inputs(pick, op):
    shape, dtype = pick.sparse_shape(), pick.dtype(op, "dense")
    sparse = pick.sparse(op.operands["sparse"].names, shape, dtype, special=dtype.kind != "c", may_repeat=True)
    return sparse | {"dense": pick.values(pick.broadcastable(shape), dtype, special=dtype.kind != "c")}


def cwise_mul(sp_indices, sp_values, sp_shape, dense):
    return sp_values * np.broadcast_to(dense, sp_shape)[tuple(sp_indices.T)]


def cwise_mul_workloads(given):
    column = normal(given.sparse_side, 1)
    yield Workload(triple("sp_", given.a) | {"dense": column}, partial(given.a.multiply, column))


def cwise_mul_for_tensorflow(pick, arguments):
    """It will not broadcast 1 to 0."""
    assume(arguments["sp_shape"].all())
    return arguments


case(
    "SparseDenseCwiseMul",
    cwise_mul_inputs,
    cwise_mul,
    cwise_mul_workloads,
    [SPARSE],
    for_tensorflow=cwise_mul_for_tensorflow,
)
