"""Every op against TensorFlow's definition of it, and against real `tf.raw_ops`."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow.python.framework import op_def_registry

import opwire
from cases.case import case_of
from cases.comparison import HALF_SUMS, assert_same, flatten
from cases.picker import Picker, numpy_dtype
from harness import tensorflow_ops
from opwire.schema.models import request_model
from opwire.schema.parameters import accepted_dtypes
from opwire.values.tensors import BY_NAME, HALVES
from tests.ops import faults
from tests.ops.checks import each_op, is_dense, ops_where


def as_json(value, kind):
    """An attr's value in an op definition."""
    if kind.startswith("list("):
        kind = kind[5:-1]
        return [_item_as_json(item, kind) for item in getattr(value.list, _field_of(kind))]
    return _item_as_json(getattr(value, _field_of(kind)), kind)


def _field_of(kind):
    return kind if kind in ("type", "shape") else kind[0]


def _item_as_json(item, kind):
    if kind == "shape":
        return None if item.unknown_rank else [dimension.size for dimension in item.dim]
    if kind == "float":
        return pytest.approx(item, rel=1e-6)  # It is stored as float32.
    return tf.as_dtype(item).name if kind == "type" else item.decode() if kind == "string" else item


@each_op()
def test_signature_and_dtypes(name):
    case, definition = case_of(name), op_def_registry.get(name)
    op, inputs = case.op, [spec.name for spec in definition.input_arg]
    assert list(op.inputs) == inputs or ("tensorflow_order" in case.exempt and op.inputs.keys() == set(inputs))
    assert list(op.outputs) == [spec.name for spec in definition.output_arg]
    for ours, theirs in [(op.inputs, definition.input_arg), (op.outputs, definition.output_arg)]:
        assert all((ours[spec.name].count or "") == (spec.number_attr or spec.type_list_attr) for spec in theirs)
    assert request_model(op).model_fields.keys() - op.inputs.keys() == {attr.name for attr in definition.attr}
    for attr in (attr for attr in definition.attr if attr.name in op.attrs):
        assert op.attrs[attr.name].kind == attr.type.replace("type", "dtype")
        if attr.HasField("default_value"):
            assert op.attrs[attr.name].default == as_json(attr.default_value, attr.type)
    for spec in op.inputs.values():
        assert tensorflow_ops.cpu_dtypes(name, spec.attr) & BY_NAME.keys() <= {
            dtype.name for dtype in accepted_dtypes(spec)
        }


class TensorFlowPicker(Picker):
    """Keeps to the dtypes that TensorFlow's CPU kernels have."""

    def dtype(self, op, name):
        spec = op.inputs[name]
        theirs = tensorflow_ops.cpu_dtypes(op.name, spec.attr)
        return numpy_dtype(self.choice([dtype for dtype in spec.dtypes if dtype.name in theirs] or spec.dtypes))


def comparable_arguments(case, pick):
    return case.for_tensorflow(pick, case.arguments(pick))


@each_op(unless="tensorflow")
@settings(max_examples=150)
@given(data=st.data())
def test_results(client, name, data):
    case = case_of(name)
    arguments = comparable_arguments(case, TensorFlowPicker(data))
    theirs = tensorflow_ops.outputs(tensorflow_ops.prepare(name, arguments)(), arguments)
    ours = flatten(client.call(name, **arguments))
    if case.tensorflow_tolerance is not HALF_SUMS:
        assert_same(ours, theirs, case.tensorflow_tolerance or case.tolerance)
    elif ours[0].dtype not in HALVES:
        assert_same(ours, theirs, case.tolerance)
    else:

        def magnitude(value):
            if isinstance(value, list):
                return list(map(magnitude, value))
            return abs(value) if getattr(value, "dtype", None) == ours[0].dtype else value

        bounds = case.expected({key: magnitude(value) for key, value in arguments.items()})
        for mine, other, bound in zip(ours, theirs, bounds, strict=True):
            assert (mine.dtype, mine.shape) == (other.dtype, other.shape)
            assert (np.abs(mine.astype(float) - other.astype(float)) <= 0.05 * bound.astype(float)).all()


@pytest.mark.parametrize("name", ops_where(lambda case: is_dense(case.op) and "tensorflow" not in case.exempt))
@given(data=st.data())
def test_dense_ops_refuse_the_shapes_and_indices_that_tensorflow_refuses(client, name, data):
    case, pick = case_of(name), TensorFlowPicker(data)
    arguments = faults.with_other_shape(case.op, comparable_arguments(case, pick), pick)
    try:
        ours = flatten(client.call(name, **arguments))
    except opwire.InvalidArgumentError:
        if "tensorflow_refuses" not in case.exempt:
            with pytest.raises(tf.errors.OpError):
                tensorflow_ops.prepare(name, arguments)()
    else:
        if "tensorflow_accepts" not in case.exempt:
            theirs = tensorflow_ops.outputs(tensorflow_ops.prepare(name, arguments)(), arguments)
            assert [value.shape for value in ours] == [value.shape for value in theirs]
