"""Nodes and handles against NumPy: each formula runs on arrays, on handles, and on placeholders of unknown sizes."""

import operator

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import opwire
from opwire import CSRMatrix, SparseTensor

DTYPES = st.sampled_from(["bool", "uint8", "int32", "int64", "float32", "float64"])
SHAPES = hnp.array_shapes(min_dims=1, max_dims=3, max_side=4)
CUBE = np.arange(24.0, dtype="float32").reshape(2, 3, 4) % 7 - 2
MATRIX = np.array([[0, -2.0, 0], [3, 0, -1]])


def arrays(shape, dtypes=DTYPES):
    """Small quarters, none of them zero, so that sums are exact and quotients exist."""
    numbers = hnp.arrays("float64", shape, elements=st.sampled_from([-3.5, -2, -1, 1, 1.25, 2, 3]), fill=st.nothing())
    return st.builds(as_dtype, numbers, dtypes)


def as_dtype(numbers, dtype):
    return np.asarray(numbers > 0 if dtype == "bool" else abs(numbers) if dtype == "uint8" else numbers).astype(dtype)


def assert_same(got, wanted):
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_allclose(got, wanted, rtol=3e-3 if got.dtype == "float16" else 1e-5, atol=1e-6)


def check(client, formula, *values):
    with np.errstate(all="ignore"):
        wanted = np.asarray(formula(*values))
    assert_same(formula(*map(client.put, values)).get(), wanted)
    graph, feed = client.graph(), {f"x{n}": value for n, value in enumerate(values)}
    node = formula(*(graph.placeholder(name, value.dtype, [None] * value.ndim) for name, value in feed.items()))
    assert (node.dtype, node.ndim) == (wanted.dtype, wanted.ndim)
    assert_same(graph.run(node, feed=feed)[0], wanted)


@pytest.mark.filterwarnings("ignore:.* encountered in divide")
@pytest.mark.parametrize(
    "function",
    [
        *map(vars(operator).get, ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "eq"]),
        np.maximum,
        np.logical_xor,
    ],
    ids=lambda function: function.__name__,
)
@given(x=arrays((2, 3)), y=arrays(3), number=st.sampled_from([True, 2, 3, 0.5, 1.5]))
def test_two_operands_of_any_dtypes(client, function, x, y, number):
    if function in (operator.floordiv, operator.mod, operator.pow):  # Integers refuse 0, or a negative exponent.
        x, y = (v | True if v.dtype == bool else abs(v) for v in (x, y))
    for formula in (function, lambda x, _: function(x, number), lambda x, _: function(number, x)):
        try:
            formula(x, y)
        except TypeError:
            with pytest.raises(TypeError):
                formula(client.put(x), client.put(y))
        else:
            if function is not operator.pow or x.dtype != bool:  # NumPy's mask ** 2 is int8, and mask ** 3 int64.
                check(client, formula, x, y)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
def test_ufuncs_of_one_operand(client, dtype):
    names = "negative positive abs sign floor ceil trunc rint square sqrt exp exp2 log log2 log10 log1p sin tan tanh"
    for name in [*names.split(), "isnan", "isfinite", "logical_not"]:
        check(client, getattr(np, name), as_dtype(np.array([-2.5, 0, 0.5, 1, 3.75]), dtype))


def test_floats_divide_as_in_numpy(client):
    values = np.array([1, 0.1, -0.1, 0, -7, np.inf, -np.inf, np.nan])
    check(client, operator.floordiv, values[:, None], values)


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "std", "max", "min", "any", "all", "argmax", "argmin"])
@given(x=arrays(SHAPES), keepdims=st.booleans(), data=st.data())
def test_reductions(client, name, x, keepdims, data):
    several = st.nothing() if name.startswith("arg") else hnp.valid_tuple_axes(x.ndim)
    axis = data.draw(st.none() | st.integers(-x.ndim, x.ndim - 1) | several)
    check(client, lambda x: getattr(x, name)(axis, keepdims=keepdims), x)


@given(x=arrays(SHAPES), data=st.data())
def test_sorts_and_running_sums(client, x, data):
    axis = data.draw(st.none() | st.integers(-x.ndim, x.ndim - 1))
    check(client, lambda x: np.argsort(x, axis, stable=True), x)
    check(client, lambda x: np.sort(x, axis), x)
    check(client, lambda x: x.cumsum(axis), x)


@pytest.mark.parametrize("function", [np.argmax, np.argmin, np.max, np.min, np.sort, np.argsort])
def test_nan_is_ordered_as_in_numpy(client, function):
    check(client, lambda x: function(x, axis=1), np.array([[1, np.inf, np.nan, -np.inf], [2, 3, 1, 0]]))


@given(shape=hnp.array_shapes(min_dims=0, min_side=0, max_side=4), data=st.data())
def test_basic_indices(client, shape, data):
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    check(client, lambda x: x[key], np.arange(np.prod(shape, dtype=int)).reshape(shape))


@pytest.mark.parametrize("start", [(), (None,), (...,)])
@given(data=st.data())
def test_arrays_among_other_indices(client, start, data):
    x, key = np.arange(81).reshape(3, 3, 3, 3), list(start)
    positions = st.integers(-3, 2)
    picks = [hnp.arrays("int8", shape, elements=positions) for shape in [(2,), (2, 1)]]
    masks = st.permutations([True, False, True]).map(np.array)
    key += data.draw(st.lists(st.one_of(*picks, masks, positions, st.slices(3), st.none()), min_size=1, max_size=4))
    check(client, lambda x: x[tuple(key)], x)


@given(shapes=hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, max_side=3, max_dims=1), data=st.data())
def test_matmul(client, shapes, data):
    check(client, operator.matmul, *(data.draw(arrays(shape)) for shape in shapes.input_shapes))


FORMULAS = [
    lambda x: x[x > 0],
    lambda x: x[:, x[0] > 0],
    lambda x: x[x[:, 0, 0] > 0, 1:],
    lambda x: x[[1, -1], ..., [0, 2]],
    lambda x: x[[]],
    lambda x: x[0, x[0, 0].astype(int)[:3]],
    lambda x: x[0, 0][x[0, 0].argmax()],
    lambda x: x[:, : x[0, 0].argmax()],
    lambda x: (x > 0) * x,
    lambda x: (x > 0) ^ (x < 3),
    lambda x: abs(x).astype("uint32") > -1,
    lambda x: x * 1j,
    lambda x: x.T.reshape(-1, 6).transpose(1, 0),
    lambda x: x.reshape(np.shape(x)[0], -1),
    lambda x: np.swapaxes(x, 0, -1).ravel(),
    lambda x: np.expand_dims(x, (0, -1)).squeeze(0),
    lambda x: np.flip(x, 1),
    lambda x: np.broadcast_to(x[0, 0], (2, 4)),
    lambda x: np.where(x > 0, x, -np.inf),
    lambda x: np.where(x, 1, 0.5),
    lambda x: np.where(x > 1)[2],
    lambda x: np.clip(x, 0, CUBE[0, 0]),
    lambda x: x.astype(int).clip(max=1.5),
    lambda x: np.round(x / 3, 2),
    lambda x: np.concatenate([x, CUBE.astype(int), x > 0], axis=-1),
    lambda x: np.concatenate([x, x[0]], axis=None),
    lambda x: np.stack([x.sum(), x.max()]),
    lambda x: np.zeros_like(x) + np.ones_like(x, "int8") + np.full_like(x, 2.5),
    lambda x: np.take(x, [-1, 0], axis=2),
    lambda x: np.take_along_axis(x, np.argsort(-x, axis=1, stable=True)[:, :2], 1),
    lambda x: np.dot(x, x[0, 0]),
    lambda x: np.outer(x[0], [1, 2]).astype("float32"),
    lambda x: np.einsum("bij,bkj->bik", x, x),
    lambda x: np.einsum("...ij, ...kj, k", x, x, CUBE[0, :, 0]),
    lambda x: np.linalg.norm(x),
    lambda x: np.stack([np.linalg.norm(x, ord, axis=1) for ord in (None, 0, 1, 3, np.inf)]),
    lambda x: np.var(x, axis=(0, 2), ddof=1),
    lambda x: np.count_nonzero(x, axis=0),
    lambda x: np.bincount(abs(x).astype(int).ravel(), minlength=7),
]


@pytest.mark.parametrize("formula", FORMULAS, ids=range(len(FORMULAS)))
def test_formulas(client, formula):
    check(client, formula, CUBE)


@pytest.mark.parametrize("dtype", ["float32", ml_dtypes.bfloat16])
def test_numpy_scalars_take_the_dtype_of_the_array(client, dtype):
    x = client.put(np.ones(2, dtype))
    assert {(x * np.sqrt(2)).dtype, (np.int64(2) + x).dtype, (x * (x > 0)).dtype} == {np.dtype(dtype)}
    assert (x.astype("int8") * np.sqrt(2)).dtype == "float64"


def test_literal_nodes_strings_and_bare_refs(client):
    graph, x = client.graph(), client.put(np.float32([1, 2]))
    nodes = np.sort(graph.input([3, 1])) * x, graph.input(["a", "b"])[::-1] == "a", graph.input(x) + {"ref": x.ref}
    assert [value.tolist() for value in graph.run(*nodes)] == [[1, 6], [False, True], [2, 4]]


def test_what_is_known_without_a_request(client):
    x, rows = client.put(CUBE), opwire.Graph().placeholder("rows", "int8", [None, 3])
    assert (len(x), x.size, np.shape(x), np.ndim(x), np.size(x, -1)) == (2, 24, (2, 3, 4), 3, 4)
    assert (rows.size, len(rows.T), rows[:, :2].shape, rows[[0, 1]].shape) == (None, 3, (None, 2), (2, 3))
    with pytest.raises(TypeError, match="only at run time"):
        len(rows)
    with pytest.raises(TypeError, match=r"np\.shape"):
        rows.reshape(rows.shape[0], -1)


def test_a_placeholder_of_any_rank(client):
    graph = client.graph()
    x = graph.placeholder("x", "float32")
    assert_same(graph.run(x[..., 1:].mean() + x.max(-1), feed={"x": CUBE})[0], CUBE[..., 1:].mean() + CUBE.max(-1))


@pytest.mark.parametrize("key", [2, (0, 0, 0, 0), 0.5, "a", (..., ...), np.array([True]), np.array([0.5])], ids=str)
def test_a_bad_index_is_an_index_error(client, key):
    with pytest.raises(IndexError):
        client.put(CUBE)[key]


@pytest.mark.parametrize(("index", "complaint"), [([-3], "-3"), ([2], "= 2"), ([True], "shape")])
def test_an_index_that_is_bad_at_run_time(client, index, complaint):
    graph = client.graph()
    x = graph.placeholder("x", "int64", [None])
    with pytest.raises(opwire.InvalidArgumentError, match=complaint):
        graph.run(x[index], feed={"x": [1, 2]})


def test_a_loop_s_counter_indexes_and_scales(client):
    graph = client.graph()
    x, half = graph.placeholder("x", "float32", [None, 4]), graph.input(0.5)
    _, total, window = graph.while_loop(
        lambda i, *_: i < np.size(x, 0),
        lambda i, total, window: (i + 1, total + x.max() * i + x[i].sum(), window + half * x[i : i + 2].max()),
        (0, 0.0, 0),
    )
    rows = CUBE[0]
    got = graph.run(total, window, feed={"x": rows})
    assert_same(got[0], 3 * rows.max() + rows.sum())
    assert_same(got[1], sum(0.5 * rows[i : i + 2].max() for i in range(3)))


SPARSE_FORMULAS = [
    lambda a: a.T,
    lambda a: a @ np.arange(3),
    lambda a: np.arange(2) @ a,
    lambda a: a.T @ (a @ np.ones(3, "float32")),
    lambda a: a * 1.5,
    lambda a: a / 4,
    lambda a: a / np.array([[2], [4]]),
    lambda a: a.sum(),
    lambda a: a.sum(axis=-1, keepdims=True),
    lambda a: a.mean(0),
    lambda a: a.astype("int8") - a,
    lambda a: a.reshape(3, 2),
]


@pytest.mark.parametrize("formula", SPARSE_FORMULAS, ids=range(len(SPARSE_FORMULAS)))
@pytest.mark.parametrize(
    ("form", "dtype"), [(SparseTensor, "int32"), (SparseTensor, "float64"), (CSRMatrix, "float32")]
)
def test_sparse_values(client, formula, form, dtype):
    dense, graph = MATRIX.astype(dtype), client.graph()
    node = graph.placeholder("a", dtype, [None, 3], sparse=form is SparseTensor or "csr")
    on_handle = formula(client.put(form.from_dense(dense))).get()
    for got in (on_handle, *graph.run(formula(node), feed={"a": scipy.sparse.coo_array(dense)})):
        assert_same(got if isinstance(got, np.ndarray) else got.to_dense(), formula(dense))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x / np.shape(x)[0],
        lambda x: x * (1 / (np.size(x) - 1)),
        lambda x: x * (np.size(x, 0) + x.astype("float32").sum()),
    ],
)
def test_a_size_that_shows_at_run_time_takes_the_dtype_of_floats(client, formula, dtype):
    graph, x = client.graph(), np.array([1, 2, 4], dtype)
    (got,) = graph.run(formula(graph.placeholder("x", dtype, [None])), feed={"x": x})
    np.testing.assert_allclose(got, formula(x), rtol=1e-6, strict=True)


def test_a_size_is_not_narrowed_to_small_integers(client):
    graph = client.graph()
    x = graph.placeholder("x", "int8", [None])
    assert graph.run(x + np.size(x), feed={"x": np.ones(300, "int8")})[0][0] == 301
