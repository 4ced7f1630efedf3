"""Each op that exists only inside models, against TensorFlow's kernel; and how nodes are read, against its ops."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import op_def_registry

from cases.programs import assert_same_answers
from cases.programs.inputs import Random
from harness.models import LoadedModel
from opwire.ops import CATALOGUE
from opwire_service.models.saved_model.translations import TRANSLATIONS, input_order

normal = Random().normal
X, Y, IMAGE = normal(3, 4) * 4, normal(3, 4), normal(2, 5, 7, 3)
ODD = np.float32([[0, 0, 2, -2], [np.inf, 0, 1, 0]])
SIGNED = [np.int32([7, -7, 7, -7, 6, 0]), np.int32([2, 2, -2, -2, -3, 5])]
SPARSE = [np.array([[1, 0, 2], [0, 1, 1], [1, 1, 2], [0, 0, 1]]), np.float32([1, -2, 3, -4]), np.array([2, 2, 3])]
SPLITS = [np.array([0, 2, 2, 3]), np.array([0, 1, 4, 6])]
SORTED = [np.float32([[1, 2, 2, 5], [-1, 0, 0, 0]]), np.float32([[2, 9, 0, 2, np.nan], [0, -1, -5, 0.5, 0]])]
NORMALIZED = [IMAGE, *abs(normal(4, 3))]
NO_WEIGHTS = np.float32([])
GRADIENTS = "Relu Relu6 LeakyRelu Elu Softplus Sigmoid Tanh Sqrt Rsqrt Reciprocal Inv"

# An op, its inputs and its attrs. An array is fed; anything else is a constant.
CALLS = [
    *((name, inputs, {}) for name in ("Div", "TruncateDiv", "Mod", "TruncateMod") for inputs in (SIGNED, [X, Y])),
    *((name, [X], {}) for name in ("Inv", "Rint", "Tan", "Softsign", "Snapshot", "PreventGradient", "StopGradient")),
    *((name, list(pair), {}) for name in ("MulNoNan", "Xlogy", "Xlog1py", "Xdivy") for pair in (ODD, ODD[::-1])),
    *((f"{name}Grad", [X, Y * 5], {}) for name in GRADIENTS.split()),
    *(("BiasAddGrad", [IMAGE], {"data_format": order}) for order in ("NHWC", "NCHW")),
    ("ConcatOffset", [-1, [np.int32([2, 3]), np.int32([2, 5]), np.int32([2, 1])]], {}),
    *((name, [X], {"message": "x"}) for name in ("CheckNumerics", "CheckNumericsV2")),
    ("SoftmaxCrossEntropyWithLogits", [X, abs(Y)], {}),
    ("SparseSoftmaxCrossEntropyWithLogits", [X, np.array([3, 0, 1])], {}),
    ("InTopKV2", [np.float32([[1, 1, 1], [1, 2, 3], [0, np.inf, 1], [3, 2, 1]]), np.int32([2, 0, 1, -1]), 2], {}),
    ("HistogramFixedWidth", [X, np.float32([-3, 5]), 4], {}),
    ("ShapeN", [[X, IMAGE]], {"out_type": tf.int64}),
    ("IdentityN", [[X, SIGNED[0]]], {}),
    ("Gather", [X, np.array([[2, 0]])], {}),
    ("Concat", [1, [X, Y]], {}),
    ("Bincount", [np.int32([[1, 1], [5, 0]]), 3, X[:2, :2]], {}),
    ("BatchMatMul", [IMAGE, IMAGE], {"adj_y": True}),
    ("BatchMatMulV3", [IMAGE, IMAGE[0]], {"adj_x": True, "Tout": tf.float32}),
    ("DynamicPartition", [IMAGE, np.int32([[0, 2, 2, 0, 0], [2, 0, 0, 0, 2]])], {"num_partitions": 3}),
    ("DynamicStitch", [[np.int32([2, 0, 1]), np.array(0, "int32")], [X, Y[0]]], {}),
    ("ParallelDynamicStitch", [[np.int32([[2, 0, 1]]), np.int32([])], [X[None], Y[:0]]], {}),
    ("TensorScatterSub", [X, np.array([[2], [2], [0]]), Y], {}),
    ("UniqueWithCounts", [SIGNED[0]], {"out_idx": tf.int64}),
    *((name, SORTED, {}) for name in ("LowerBound", "UpperBound")),
    *((name, [X, 0, -1, -1, 7.0], {}) for name in ("MatrixDiagV2", "MatrixDiagV3")),
    *((name, [x, 0, 0.0], {}) for name in ("MatrixDiagPartV2", "MatrixDiagPartV3") for x in (X, IMAGE)),
    ("SpaceToBatchND", [IMAGE, (2, 3), np.int32([[1, 0], [0, 2]])], {}),
    ("SpaceToBatchND", [IMAGE, (3,), np.int32([[0, 1]])], {}),
    ("BatchToSpaceND", [normal(12, 2, 3, 2), (2, 3), np.int32([[1, 0], [1, 2]])], {}),
    ("BatchToSpaceND", [IMAGE, (2,), np.int32([[0, 1]])], {}),
    *(
        (name, [*SPARSE, np.int32(axes)], {"keep_dims": keep})
        for name in ("SparseReduceSumSparse", "SparseReduceMaxSparse")
        for axes, keep in [([1], False), ([-1, 1], True), ([0], True), ([0, 1], False)]
    ),
    ("SparseBincount", [SPARSE[0][:, :2], np.int32([2, 0, 9, 0]), np.array([3, 2]), 3, SPARSE[1]], {}),
    ("SparseBincount", [SPARSE[0][:, :1], np.int32([2, 0, 9, 0]), np.array([4]), 3, NO_WEIGHTS], {}),
    ("RaggedBincount", [SPLITS[0], np.int32([1, 1, 0]), 2, NO_WEIGHTS], {"binary_output": True}),
    *(
        ("RaggedGather", [SPLITS, normal(6, 2), np.array(indices)], {"OUTPUT_RAGGED_RANK": 1 + np.ndim(indices)})
        for indices in (2, [2, 1, 0, 2], [[0, 1, 2], [2, 2, 0]])
    ),
    *((f"FusedBatchNorm{version}", NORMALIZED, {"is_training": False}) for version in ("", "V2", "V3")),
    ("FusedBatchNormV3", [IMAGE, *abs(normal(4, 5))], {"is_training": False, "data_format": "NCHW", "epsilon": 0.1}),
    ("FusedBatchNormV3", [*NORMALIZED[:3], NO_WEIGHTS, NO_WEIGHTS], {}),
]
# These need a variable or a list, or have no result, so whole models test them. TensorFlow no longer builds a TopK.
IN_OTHER_TESTS = """Identity PlaceholderWithDefault Print NoOp DisableCopyOnRead PrintV2 Placeholder Assert EnsureShape
ReadVariableOp VarIsInitializedOp IsVariableInitialized VariableShape ResourceGather ResourceGatherNd TopK
TensorListFromTensor TensorListGetItem ParseExample LookupTableFind LookupTableFindV2 LookupTableSize
LookupTableSizeV2"""


def test_every_translation_has_a_call():
    assert TRANSLATIONS.keys() == {name for name, _, _ in CALLS} | set(IN_OTHER_TESTS.split())


@pytest.mark.parametrize(("name", "inputs", "attrs"), CALLS, ids=[name for name, _, _ in CALLS])
def test_translations(tmp_path, runtime, name, inputs, attrs):
    arrays, placeholders = {}, {}

    def as_tensor(value):
        if isinstance(value, list):
            return list(map(as_tensor, value))
        if not isinstance(value, np.ndarray):
            return value
        arrays[key := f"x{len(arrays)}"] = value
        return placeholders.setdefault(key, tf.placeholder(value.dtype, [None] * value.ndim))

    with tf.Graph().as_default(), tf.Session() as session:
        keywords = [spec.name for spec in op_def_registry.get(name).input_arg]
        results = getattr(tf.raw_ops, name)(**dict(zip(keywords, as_tensor(inputs), strict=True)), **attrs)
        results = results.y if name.startswith("FusedBatchNorm") else results
        outputs = {f"y{n}": tensor for n, tensor in enumerate(tf.nest.flatten(results))}
        tf.saved_model.simple_save(session, str(tmp_path), placeholders, outputs)
        expected = session.run(outputs, {placeholders[key]: array for key, array in arrays.items()})
    assert_same_answers(LoadedModel(tmp_path, runtime).call(arrays), expected)


@pytest.mark.parametrize("name", CATALOGUE)
def test_nodes_are_read_as_the_ops_definition_says(name):
    """An export lists inputs by position, and leaves out attrs that have their defaults."""
    op, definition = CATALOGUE[name], op_def_registry.get(name)
    assert list(input_order(op)) == [spec.name for spec in definition.input_arg]
    for attr in definition.attr:
        if attr.name in op.attrs:
            assert op.attrs[attr.name].is_required <= (not attr.HasField("default_value")), attr.name
        else:
            assert attr.name in op.implied_attrs
