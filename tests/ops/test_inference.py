"""Every op's `infer` on partly known inputs, against its reference's result."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cases.case import case_of
from cases.picker import Picker, numpy_dtype
from opwire import CSRMatrix
from opwire.functions.arguments import read_arguments
from opwire.interop.strings import from_array
from opwire.schema.dtypes import input_dtypes, output_dtypes
from opwire.schema.inference import infer
from opwire.schema.specs import Spec, is_known, unknown
from tests.ops.checks import each_op

ROUNDS = 8


def as_request(op, arguments):
    def on_wire(value):
        if isinstance(value, list):
            return list(map(on_wire, value))
        if isinstance(value, CSRMatrix):
            return value.parts()
        return from_array(value, "") if np.asarray(value).dtype == object else np.asarray(value)

    return arguments | {name: on_wire(arguments[name]) for name in op.inputs}


def converted(array, dtype):
    return array if array.dtype == dtype else array.astype(dtype)


def blanked(rng, share, array, is_static):
    """What is known of an array once about this share of its rank, sizes and values is forgotten."""

    def forget(numbers):
        return [unknown() if rng.random() < share else number for number in numbers]

    if rng.random() < share / 3:
        return Spec(array.dtype)
    shape = tuple(forget(array.shape))
    if not is_known(*shape) or rng.random() < (share if is_static else 0.7):
        return Spec(array.dtype, shape)
    values = forget(array.ravel().tolist()) if array.dtype.kind in "iu" else []
    return Spec.of(array) if is_known(*values) else Spec(array.dtype, shape, np.array(values, object).reshape(shape))


def assert_agrees(spec, value):
    assert numpy_dtype(spec.dtype) == value.dtype
    if spec.known_shape is not None:
        assert len(spec.shape) == len(value.shape)
        assert all(size == real for size, real in zip(spec.shape, value.shape, strict=True) if is_known(size))
    if spec.known_value is not None and spec.dtype.kind in "biu":
        assert all(known == real for known, real in zip(spec.value.flat, value.flat, strict=True) if is_known(known))


@each_op()
@given(data=st.data())
def test_infer_never_raises_or_contradicts_the_result(name, data):
    case, pick = case_of(name), Picker(data)
    op, arguments = case.op, case.arguments(pick)
    results = case.expected(arguments)
    arrays, attrs = read_arguments(op, as_request(op, arguments))
    dtypes = input_dtypes(op, {path: array.dtype for path, array in arrays.items()}, attrs)
    for share in np.linspace(0, 0.6, ROUNDS):
        specs = {
            path: blanked(pick.rng, share, converted(array, dtypes[path]), op.input_at(path).static)
            for path, array in arrays.items()
        }
        outputs = infer(op, specs, attrs, output_dtypes(op, dtypes, attrs)).outputs
        for spec, value in zip(outputs.values(), results, strict=True):
            assert_agrees(spec, value)
