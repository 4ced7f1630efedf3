"""What the importer makes of SavedModels that are whole."""

import numpy as np
import pytest

from harness.models import LoadedModel
from opwire import InvalidArgumentError
from tests.models.saved_models import SavedModel, iteration

FLOAT32 = np.dtype("float32")


@pytest.fixture
def model():
    made = SavedModel()
    made.placeholder("x")
    return made


@pytest.fixture
def load(tmp_path, runtime):
    return lambda model: LoadedModel(model.save(tmp_path), runtime)


def call(loaded, x, signature="serving_default"):
    return loaded.call({"x": np.array(x, FLOAT32)}, signature)["y"].tolist()


def problems(loaded):
    return loaded.model.refused["serving_default"]


def test_a_loop_and_a_branch_that_read_variables(load):
    loaded = load(iteration())
    assert call(loaded, [1, 3]) == [[33, 98]]
    assert call(loaded, [20, 40]) == [[-40, -80]]
    assert call(loaded, [200, 0]) == [[-200, 0]]
    with pytest.raises(InvalidArgumentError, match="the model's check failed: it shrinks") as raised:
        call(loaded, [-1, 0])
    assert raised.value.node == "loop/body/check"


def test_a_function_is_inlined_for_each_call_by_attr_or_by_name(load, model):
    both = model.function("both", "a", "b")
    both.returns(both.node("sum", "AddV2", "a", "b") + ":z:0", both.node("product", "Mul", "a", "b") + ":z:0")
    model.node("first", "StatefulPartitionedCall", "x", "x", f=both)
    model.node("second", "both", "first:0", "first:1")
    assert call(load(model.serve("second:1")), 3) == 6 * 9


@pytest.mark.parametrize(("index", "expected"), [(0, 0), (1, 10), (2, 20), (3, 20), (-1, 20)])
def test_a_case(load, model, index, expected):
    branches = [model.function(f"branch{n}") for n in range(3)]
    for n, branch in enumerate(branches):
        branch.returns(branch.constant("y", np.float32(10 * n)))
    model.node("y", "Case", model.node("index", "Cast", "x", DstT=np.dtype("int32")), branches=branches)
    assert call(load(model.serve("y")), index) == expected


def test_a_branch_that_a_constant_rules_out_need_not_be_able_to_run(load, model):
    train, infer = model.function("train", "x"), model.function("infer", "x").returns("x")
    train.returns(train.node("dropout", "RandomUniform", "x"))
    model.node("y", "If", model.constant("training", np.False_), "x", then_branch=train, else_branch=infer)
    assert call(load(model.serve("y")), 3) == 3


def test_a_branch_that_only_checks_still_runs(load, model):
    passes, fails = model.function("passes", "ok").returns(), model.function("fails", "ok")
    fails.returns(effects=[fails.node("assert", "Assert", "ok")])
    model.node("guard", "If", model.node("ok", "IsFinite", "x"), "ok", then_branch=passes, else_branch=fails)
    loaded = load(model.serve(model.node("y", "Identity", "x", "^guard")))
    assert call(loaded, 1) == 1
    with pytest.raises(InvalidArgumentError, match="check failed"):
        call(loaded, np.inf)


@pytest.mark.parametrize(
    ("op", "attrs", "message"),
    [("EnsureShape", {"shape": (2,)}, r"requires \[2\]"), ("CheckNumerics", {"message": b"x"}, "x: a tensor has NaN")],
)
def test_checks_on_a_value(load, model, op, attrs, message):
    loaded = load(model.serve(model.node("y", op, "x", **attrs)))
    assert call(loaded, [1, 2]) == [1, 2]
    with pytest.raises(InvalidArgumentError, match=message):
        call(loaded, [np.nan])


def test_what_lies_above_an_input_or_beside_the_outputs_does_not_run(load):
    model = SavedModel()
    model.node("x", "Identity", model.node("parse", "NoSuchOp"))
    model.node("step", "ApplyGradientDescent", "x")
    assert call(load(model.serve(model.node("y", "Neg", "x"))), 2) == -2


def test_an_input_with_a_default(load):
    model = SavedModel()
    model.node("x", "PlaceholderWithDefault", model.constant("default", np.float32(7)))
    loaded = load(model.serve(model.node("y", "Neg", "x")))
    assert (call(loaded, 1), loaded.call({})["y"], loaded.call({})["y"]) == (-1, -7, -7)


def test_batch_normalization(load, model):
    values = {"scale": [2, 3], "offset": [1, 0], "mean": [1, 2], "variance": [3, 8]}
    inputs = [model.constant(name, np.float32(value)) for name, value in values.items()]
    model.node("y", "FusedBatchNormV3", "x", *inputs, is_training=False, epsilon=1.0)
    loaded = load(model.serve("y").serve("y:1", "statistics"))
    assert np.allclose(call(loaded, [[[[5, 5]]]]), [5, 3])
    assert "only training needs" in loaded.model.refused["statistics"][0]


def test_ops_on_variables_and_older_ops(load, model):
    table = model.variable("table", np.float32([[1, 5], [7, 3], [0, 0]]))
    model.node("rows", "ResourceGather", table, model.constant("ids", np.int32([1, 0])), dtype=FLOAT32)
    model.node("corner", "ResourceGatherNd", table, model.constant("at", np.int32([0, 1])), dtype=FLOAT32)
    model.node("top", "TopK", "rows", k=1)
    model.node("shape", "Cast", model.node("sizes", "VariableShape", table), DstT=FLOAT32)
    model.node("ready", "Cast", model.node("is_ready", "VarIsInitializedOp", table), DstT=FLOAT32)
    expected = {"rows": [[7, 3], [1, 5]], "corner": 5, "top": [[7], [5]], "shape": [3, 2], "ready": 1}
    for name in expected:
        model.serve(name, name)
    loaded = load(model)
    assert {name: call(loaded, 0, name) for name in expected} == expected


def test_a_variable_that_is_computed_as_the_model_loads(load, model):
    value = model.node("value", "Square", model.node("read", "ReadVariableOp", model.variable("w", np.float32([3]))))
    model.node("init", "Assign", model.node("local", "VariableV2"), value)
    model.meta_graph.collection_def["legacy_init_op"].node_list.value.append("init")
    assert call(load(model.serve(model.node("y", "Mul", "x", "local"))), [2]) == [18]


@pytest.mark.parametrize(
    ("dtype", "field", "listed", "expected"),
    [
        (23, "uint64_val", [2**63 + 1, 1], [2**63 + 1, 1, 1]),
        (19, "half_val", [0x3C00], [1] * 3),
        (3, "int_val", [], [0] * 3),
    ],
)
def test_a_constants_last_listed_element_stands_for_the_rest(load, model, dtype, field, listed, expected):
    model.serve(model.constant("y", np.zeros(3))).meta_graph.signature_def["serving_default"].outputs["y"].dtype = dtype
    tensor = model.meta_graph.graph_def.node[-1].attr["value"].tensor
    tensor.dtype, tensor.tensor_content, getattr(tensor, field)[:] = dtype, b"", listed
    assert call(load(model), 0) == expected


def test_every_problem_is_said_at_once_with_its_node(load, model):
    branch = model.function("branch", "x")
    branch.returns(branch.node("inner", "Cholesky", "x"))
    model.node("first", "Svd", "x")
    model.node("second", "BiasAdd", "first", "x", data_format=b"CHWN")
    model.node("third", "MatMul", "second", model.placeholder("unfed"), novelty=True)
    model.node("choice", "If", "third", "x", then_branch=branch, else_branch=branch)
    model.node("y", "AddV2", "choice", model.node("read", "ReadVariableOp", model.node("empty", "VarHandleOp")))
    expected = [
        "node 'first' (Svd) has an op that is not supported",
        "node 'inner' (Cholesky) has an op that is not supported",
        "node 'second' (BiasAdd): data_format",
        "node 'third' (MatMul): 'novelty'",
        "node 'unfed' (Placeholder) is not among the signature's inputs",
        "the variable 'empty' is neither restored nor initialized",
    ]
    found = problems(load(model.serve("y")))
    assert [problem[: len(start)] for problem, start in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("AssignAddVariableOp", "writes to the variable 'count'"),
        ("ResourceScatterUpdate", "writes to the variable 'count'"),
        ("RandomUniform", "draws random numbers"),
        ("WriteFile", "not supported"),
        ("PyFunc", "not supported"),
    ],
)
def test_an_effect_stops_its_signature_and_the_others_serve(load, model, op, reason):
    count, step = model.variable("count", np.float32([4])), model.function("step", "count", "x")
    step.returns("x", effects=[step.node("effect", op, "count", "x")])
    model.serve(model.node("y", "StatefulPartitionedCall", count, "x", f=step))
    loaded = load(model.serve(model.node("read", "ReadVariableOp", count), "read"))
    assert call(loaded, 0, "read") == [4]
    with pytest.raises(InvalidArgumentError, match=rf"cannot run: node 'effect' \({op}\) .*{reason}"):
        call(loaded, 0)


def test_an_output_that_is_not_of_its_declared_dtype(load, model):
    assert problems(load(model.serve(model.node("y", "IsNan", "x")))) == [
        "the output 'y' is declared as float32, but is bool"
    ]
