"""Every op over a real socket, against the plain references."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import opwire
from opwire.ops import CATALOGUE
from opwire.values.tensors import ALL
from tests.ops import faults
from tests.ops.checks import check_bad_index, check_result
from tests.ops.inputs import arguments_for
from tests.ops.picker import Picker
from tests.ops.reference import assert_same, expected

CORE = ["InvertPermutation", "SparseSparseMinimum", "CSRSparseMatrixComponents", "LogicalNot", "ClipByValue"]
every_op = pytest.mark.parametrize("name", CATALOGUE)


@every_op
@given(data=st.data())
def test_small_inputs(client, name, data):
    check_result(client, name, Picker(data))


@every_op
@pytest.mark.parametrize("seed", range(4))
def test_inputs_large_enough_for_threads(client, name, seed):
    size = 160_000 if CATALOGUE[name].family in ("coo", "csr") else 1_300_000
    check_result(client, name, Picker(seed=seed, size=size, dtype=np.dtype("float64") if seed == 0 else None))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, d) for name in CORE for d in ALL if any(d in spec.dtypes for spec in CATALOGUE[name].inputs.values())],
    ids=str,
)
def test_core_ops_in_every_dtype(client, name, dtype):
    for size in (0, 0, 0, 3000):
        check_result(client, name, Picker(seed=size + dtype.num, size=size, dtype=dtype))


@every_op
def test_resident_inputs_give_the_same_and_stay_unchanged(client, name):
    arguments = arguments_for(name, Picker(seed=7, size=20_000))
    handles = {
        key: client.put(value) for key, value in arguments.items() if isinstance(value, np.ndarray | opwire.CSRMatrix)
    }
    before = [handle.get() for handle in handles.values()]
    for _ in range(2):  # The second call meets what the first one cached.
        kept = client.call(name, **arguments | handles, keep=True)
        assert_same(name, [h.get() for h in (kept if isinstance(kept, tuple) else [kept])], expected(name, arguments))
    assert_same("Reshape", [handle.get() for handle in handles.values()], before)


@pytest.mark.parametrize("name", [name for name in CATALOGUE if faults.followed_indices(name)])
@given(data=st.data())
def test_an_index_out_of_range_is_refused(client, name, data):
    check_bad_index(client, name, Picker(data))


@pytest.mark.parametrize("name", sorted(CATALOGUE.keys() - {"Cast", "Where"}))
@given(data=st.data())
def test_a_wrong_dtype_is_refused(client, name, data):
    pick = Picker(data)
    with pytest.raises(opwire.InvalidArgumentError):
        client.call(name, **faults.with_bad_dtype(name, arguments_for(name, pick), pick))


@every_op
@given(data=st.data())
def test_other_shapes_give_the_right_result_or_an_error_that_names_an_argument(client, name, data):
    pick = Picker(data, dtype=np.dtype("float32"))
    arguments = faults.with_other_shape(arguments_for(name, pick), pick)
    try:
        result = client.call(name, **arguments)
    except opwire.InvalidArgumentError as error:
        assert error.argument in arguments
    else:
        # Beside a size of 0, TensorFlow and we work out a -1 that NumPy calls ambiguous.
        assume(not (name == "Reshape" and {0, -1} <= set(arguments["shape"].ravel())))
        assert_same(name, result, expected(name, faults.in_plain_form(name, arguments)))


@every_op
def test_the_documented_example(http, name):
    op = CATALOGUE[name]

    def data_of(value, wanted):
        return (
            {key: data_of(value[key], part) for key, part in wanted.items()}
            if isinstance(wanted, dict)
            else value["data"]
        )

    reply = http.post(f"/v1/ops/{name}", json=op.example_request).json()
    assert reply.keys() == op.example_reply.keys()
    assert data_of(reply, op.example_reply) == op.example_reply
    file = http.get(f"/docs/examples/{name}.safetensors").content
    headers = {"Content-Type": "application/x-safetensors", "Accept": "application/json"}
    assert http.post(f"/v1/ops/{name}", content=file, headers=headers).json() == reply
