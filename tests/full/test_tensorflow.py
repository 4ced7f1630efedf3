"""Every op against real `tf.raw_ops`. The three that it lacks on the CPU have only their plain references."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from tensorflow.python.framework import op_def_registry

import opwire
from opwire.ops import CATALOGUE
from opwire.schema.models import request_model
from opwire.schema.parameters import Sparse
from opwire.values.tensors import BY_NAME, HALVES
from tests import tensorflow_ops
from tests.ops import faults
from tests.ops.inputs import arguments_for
from tests.ops.picker import Picker
from tests.ops.reference import assert_same, expected

SHARED = sorted(CATALOGUE.keys() - tensorflow_ops.GPU_ONLY)
KEEPS_ORDER = {"SparseReshape", "SparseToDense", "SparseTensorDenseMatMul", "SparseDenseCwiseMul", "SparseReorder"}
ACCUMULATES = {"Sum", "BatchMatMulV2", "SparseTensorDenseMatMul", "SparseReduceSum"}


@pytest.mark.parametrize("name", CATALOGUE)
def test_signature_and_dtypes(name):
    op, definition = CATALOGUE[name], op_def_registry.get(name)
    assert list(op.inputs) == [spec.name for spec in definition.input_arg] or name == "SparseToDense"
    assert op.inputs.keys() == {spec.name for spec in definition.input_arg}
    assert list(op.outputs) == [spec.name for spec in definition.output_arg]
    assert request_model(op).model_fields.keys() - op.inputs.keys() == {attr.name for attr in definition.attr}
    for attr in definition.attr:
        if attr.name in op.attrs and attr.type != "type" and attr.HasField("default_value"):
            assert op.signature.parameters[attr.name].default == getattr(attr.default_value, attr.type[0])
    for attr, ours in op.implied_attrs.items():
        assert tensorflow_ops.cpu_dtypes(name, attr) & BY_NAME.keys() <= {dtype.name for dtype in ours.dtypes}


def comparable_arguments(name, data):
    """Valid arguments on which TensorFlow is right: sorted, in its dtypes, and clear of the listed differences."""
    op = CATALOGUE[name]
    main = next((spec for spec in op.inputs.values() if spec.attr in ("T", "type", "Tparams")), None)
    theirs = tensorflow_ops.cpu_dtypes(name, main.attr) if main else set()
    pick = Picker(
        data, dtype=data.draw(st.sampled_from([d for d in main.dtypes if d.name in theirs])) if theirs else None
    )
    arguments = arguments_for(name, pick)

    groups = [(s.indices, s.values) for s in op.operands.values() if isinstance(s, Sparse) and name not in KEEPS_ORDER]
    for indices, values in groups + [("indices", None)] * (name == "DenseToCSRSparseMatrix"):
        is_list = op.inputs[indices].count
        orders = [np.lexsort(each.T[::-1]) for each in (arguments[indices] if is_list else [arguments[indices]])]
        for key in filter(None, (indices, values)):
            arguments[key] = (
                [a[o] for a, o in zip(arguments[key], orders, strict=True)] if is_list else arguments[key][orders[0]]
            )

    if name == "SparseReorder":  # TensorFlow's sort is not stable.
        assume(len(np.unique(arguments["input_indices"], axis=0)) == len(arguments["input_indices"]))
    if name in ("SparseAdd", "SparseReduceMax"):  # NaN, and integers whose magnitude wraps.
        for key in [key for key in arguments if key.endswith("_values")]:
            arguments[key] = pick.values(arguments[key].shape, arguments[key].dtype, special=False)
    if name in ("SparseSlice", "SparseSoftmax", "SparseReorder"):  # Its shapes must multiply within int64.
        assume(max(next(v for k, v in arguments.items() if k.endswith("shape")), default=0) < 2**40)
    if name == "Where":
        assume(arguments["input"].ndim and arguments["input"].dtype != np.float16)
    if name == "SparseDenseCwiseMul":  # It will not broadcast 1 to 0.
        assume(arguments["sp_shape"].all())
    if name.startswith("SparseMatrix") and name.endswith("MatMul"):  # It can abort on an empty dimension.
        assume(all(arguments["a"].shape) and all(arguments["b"].shape))
    return arguments, pick


@pytest.mark.parametrize("name", SHARED)
@settings(max_examples=150)
@given(data=st.data())
def test_results(client, name, data):
    arguments, _ = comparable_arguments(name, data)
    theirs = tensorflow_ops.outputs(tensorflow_ops.prepare(name, arguments)(), arguments)
    ours = client.call(name, **arguments)
    if name in ACCUMULATES and ours.dtype in HALVES:
        # TensorFlow rounds half floats at every step, so only the size of the terms bounds the difference.
        magnitudes = {k: abs(v) if getattr(v, "dtype", None) == ours.dtype else v for k, v in arguments.items()}
        (bound,) = expected(name, magnitudes)
        assert ours.shape == theirs[0].shape
        assert (abs(ours.astype(float) - theirs[0].astype(float)) <= 0.05 * bound.astype(float)).all()
    else:
        assert_same(name, ours, theirs)


@pytest.mark.parametrize(
    "name", [name for name in SHARED if CATALOGUE[name].family in ("elementwise", "indexing", "reductions")]
)
@given(data=st.data())
def test_dense_ops_refuse_the_shapes_and_indices_that_tensorflow_refuses(client, name, data):
    arguments, pick = comparable_arguments(name, data)
    arguments = faults.with_other_shape(arguments, pick)
    try:
        ours = client.call(name, **arguments)
    except opwire.InvalidArgumentError:
        # GatherV2 and Cast refuse more than TensorFlow does, and TensorFlow lets a bound of one element be a scalar.
        assume(name not in ("GatherV2", "Cast", "ClipByValue", "Reshape"))
        with pytest.raises(tf.errors.OpError):
            tensorflow_ops.prepare(name, arguments)()
    else:
        assume(name != "SelectV2" or ours.ndim <= 5)
        assert tensorflow_ops.prepare(name, arguments)().shape == ours.shape
