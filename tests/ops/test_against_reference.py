"""Every op over a real socket, against its case."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwire
from cases.case import case_of
from cases.comparison import IDENTICAL, assert_same
from cases.picker import Picker
from cases.samples import Samples
from opwire.ops import CATALOGUE
from tests.ops import faults
from tests.ops.checks import DTYPES, THOROUGH, check_bad_index, check_result, dtypes_of, each_op, is_dense, ops_where


@each_op()
def test_it_has_a_case_whose_workloads_are_valid(client, name):
    case = case_of(name)
    workloads = list(case.workloads(Samples(count=64, entries=40)))
    assert case.targets and workloads
    assert len({workload.note for workload in workloads}) == len(workloads)
    for workload in workloads if THOROUGH else workloads[:1]:
        client.call(name, **workload.arguments)


@each_op()
@given(data=st.data())
def test_small_inputs(client, name, data):
    check_result(client, name, Picker(data, dtypes=DTYPES))


@each_op(unless="large")
@pytest.mark.parametrize("seed", range(4 if THOROUGH else 2))
def test_inputs_large_enough_for_threads(client, name, seed):
    size = 1_300_000 if is_dense(CATALOGUE[name]) else 160_000
    dtype = {0: np.dtype("float32"), 2: np.dtype("float64")}.get(seed)
    check_result(client, name, Picker(seed=seed, size=size, dtype=dtype, dtypes=DTYPES))


@each_op()
def test_each_dtype(client, name):
    for dtype in (dtype for dtype in dtypes_of(name) if dtype in DTYPES):
        for size in (0, 3000):
            check_result(client, name, Picker(seed=size + DTYPES.index(dtype), size=size, dtype=dtype, dtypes=DTYPES))


def map_items(function, value):
    return [map_items(function, item) for item in value] if isinstance(value, list | tuple) else function(value)


@each_op()
def test_resident_inputs_give_the_same_and_stay_unchanged(client, name):
    case = case_of(name)
    arguments = case.arguments(Picker(seed=7, size=20_000, dtypes=DTYPES))
    handles = {key: map_items(client.put, arguments[key]) for key in case.op.inputs}

    def download(value):
        return map_items(lambda handle: handle.get(), value)

    before = download([*handles.values()])
    for _ in range(2):  # The second call meets what the first one cached.
        case.check(download(client.call(name, **arguments | handles, keep=True)), arguments)
    assert_same(download([*handles.values()]), before, IDENTICAL)


@pytest.mark.parametrize("name", ops_where(faults.followed_indices))
@given(data=st.data())
def test_an_index_out_of_range_is_refused(client, name, data):
    check_bad_index(client, name, Picker(data, dtypes=DTYPES))


@each_op(unless="wrong_dtype")
def test_a_wrong_dtype_is_refused(client, name):
    case = case_of(name)
    for arguments in faults.with_bad_dtypes(case.op, case.arguments(Picker(dtypes=DTYPES))):
        with pytest.raises(opwire.InvalidArgumentError):
            client.call(name, **arguments)


@each_op(unless="other_shapes")
@given(data=st.data())
def test_other_shapes_give_the_right_result_or_an_error_that_names_an_argument(client, name, data):
    case, pick = case_of(name), Picker(data, dtype=np.dtype("float32"), dtypes=DTYPES)
    arguments = faults.with_other_shape(case.op, case.arguments(pick), pick)
    try:
        result = client.call(name, **arguments)
    except opwire.InvalidArgumentError as error:
        assert error.argument in arguments or error.argument in case.op.attrs
    else:
        case.check(result, faults.in_plain_form(case.op, arguments))


@each_op()
def test_the_documented_example(http, name):
    op = CATALOGUE[name]

    def data_of(value, wanted):
        if isinstance(value, list):
            return [data_of(*pair) for pair in zip(value, wanted, strict=True)]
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
