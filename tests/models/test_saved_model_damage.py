"""SavedModels that are damaged, endless or reach outside their folder are refused with the cause."""

import os
import random

import numpy as np
import pytest

from harness.models import LoadedModel
from opwire_service.models import loading
from opwire_service.models.loading import load_model
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import budget
from tests.models import mutations
from tests.models.checkpoints import varints
from tests.models.saved_models import SavedModel, iteration


@pytest.fixture
def model():
    made = SavedModel()
    made.placeholder("x")
    return made.serve("y")


@pytest.fixture
def refused(tmp_path, runtime):
    def check(message, model=None):
        with pytest.raises(ModelError, match=message):
            load_model(model.save(tmp_path / "model") if model else tmp_path / "model", runtime)

    return check


@pytest.mark.parametrize("name", ["saved_model.pb", "variables", "variables/variables.data-00001-of-00002"])
def test_a_link_may_not_lead_out_of_the_folder(tmp_path, runtime, refused, name):
    path = iteration().save(tmp_path / "model") / name
    path.symlink_to(inside := path.rename(tmp_path / "model/moved"))
    assert load_model(tmp_path / "model", runtime).signatures
    inside.symlink_to(inside.rename(tmp_path / "outside"))
    refused("leads outside the model's folder")


@pytest.mark.parametrize(
    ("make", "message"), [(os.mkfifo, "not a plain file"), (lambda path: path.symlink_to(path), "cannot be read")]
)
def test_what_is_no_file(tmp_path, refused, make, message):
    (tmp_path / "model").mkdir()
    make(tmp_path / "model/saved_model.pb")
    refused(message)


def test_a_file_that_is_cut_anywhere(tmp_path, refused):
    path = iteration().save(tmp_path / "model") / "saved_model.pb"
    for length in range(path.stat().st_size - 1, -1, -7):
        os.truncate(path, length)
        refused("cut short|no graph with the tag 'serve'")


def test_a_file_that_is_larger_than_the_budget_is_not_read(tmp_path, refused):
    os.truncate(iteration().save(tmp_path / "model") / "saved_model.pb", 1 << 30)
    refused("memory budget")


def test_messages_that_nest_without_end(tmp_path, refused):
    def field(number, content):
        return varints(number << 3 | 2, len(content)) + content

    info = b""
    for _ in range(3000):
        info = field(5, field(2, info))  # A composite tensor's component.
    (tmp_path / "model").mkdir()
    (tmp_path / "model/saved_model.pb").write_bytes(field(2, field(5, field(2, field(1, field(2, info))))))
    refused("nested too deeply")


def test_a_model_with_nothing_to_serve(refused):
    refused("has no signature", model := SavedModel())
    model.meta_graph.meta_info_def.tags[:] = ["train"]
    refused("no graph with the tag 'serve'.*train", model)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Neg", ["y"], {}, "a cycle through the node 'y'"),
        ("Neg", ["x", "^y"], {}, "a cycle through the node 'y'"),
        ("Neg", ["z"], {}, "the node 'z', which it does not have"),
        ("Neg", ["one:1"], {}, "'one:1', which is no output"),
        ("Neg", ["x", "x"], {}, "has 2 inputs"),
        ("Softsign", [], {}, "has 0 inputs"),
        ("ConcatV2", ["x", "x"], {"N": -5}, "N = -5"),
        ("PartitionedCall", ["x"], {}, "the function '', which it does not have"),
        ("Case", ["x"], {}, "has no branches"),
    ],
)
def test_nodes_that_do_not_fit(refused, model, op, inputs, attrs, message):
    model.constant("one", np.float32(1))
    model.node("y", op, *inputs, **attrs)
    refused(message, model)


@pytest.mark.parametrize(
    ("op", "attrs", "message"),
    [("While", ("cond", "body"), "changes the dtype"), ("If", ("then_branch", "else_branch"), "differ in dtype")],
)
def test_functions_whose_dtypes_do_not_fit(refused, model, op, attrs, message):
    same, other = model.function("same", "x").returns("x"), model.function("other", "x")
    other.returns(other.node("y", "IsNan", "x"))
    model.node("y", op, *["x"] * (1 + (op == "If")), **dict(zip(attrs, (same, other), strict=True)))
    refused(message, model)


def nest(model, depth, add_level):
    """Functions of `x`, of which each uses the one before as `add_level(graph, inner)` does."""
    inner = model.function("level", "x").returns("x")
    for level in range(depth):
        outer = model.function(f"level{level}", "x")
        inner = outer.returns(add_level(outer, inner))
    model.node("y", "PartitionedCall", "x", f=inner)
    return model


def call_once(graph, inner):
    return graph.node("call", "PartitionedCall", "x", f=inner)


def call_twice(graph, inner):
    return graph.node("again", "PartitionedCall", call_once(graph, inner), f=inner)


def test_a_function_that_calls_itself(refused, model):
    refused("calls itself", nest(model, 1, lambda graph, _: call_once(graph, graph)))


def test_calls_that_nest_too_deeply(refused, model):
    refused("nest more than 48 deep", nest(model, 2000, call_once))


def test_calls_that_double_at_each_level_are_refused_before_any_is_inlined(tmp_path, runtime, model):
    steps = []
    with pytest.raises(ModelError, match="once its calls are inlined"):
        load_model(nest(model, 40, call_twice).save(tmp_path), runtime, lambda: steps.append(None))
    assert len(steps) < 10


@pytest.mark.parametrize("depth", [32, 33])
def test_branches_may_nest_32_deep(tmp_path, runtime, refused, model, depth):
    same = model.function("same", "x").returns("x")
    nest(model, depth, lambda graph, inner: graph.node("if", "If", "x", "x", then_branch=inner, else_branch=same))
    if depth > 32:
        refused("nest more than 32 deep", model)
    else:
        assert LoadedModel(model.save(tmp_path), runtime).call({"x": np.ones((), "float32")}) == {"y": 1}


def test_a_long_chain_of_nodes_needs_no_deep_stack(tmp_path, runtime, refused, model, monkeypatch):
    last = "x"
    for number in range(5000):
        last = model.node(f"n{number}", "Identity", last)
    model.node("y", "Neg", last)
    assert load_model(model.save(tmp_path), runtime).signatures
    monkeypatch.setattr(budget, "MAX_GRAPH_SIZE", 5000)
    refused("more than 5,000 nodes", model)


@pytest.mark.parametrize("array", [np.zeros(0, "float32"), np.zeros(0, object)], ids=["numbers", "strings"])
def test_a_constant_of_a_few_bytes_that_stands_for_terabytes(refused, model, array):
    model.constant("y", array)
    model.meta_graph.graph_def.node[-1].attr["value"].tensor.tensor_shape.dim[0].size = 10**12
    model.signature({}, {"y": ("y", "string" if array.dtype == object else "float32", None)})
    refused("memory budget", model)


def test_an_initializer_that_never_ends(refused, model, monkeypatch):
    monkeypatch.setattr(loading, "MAX_INITIALIZER_SECONDS", 0.05)
    same = model.function("same", "x").returns("x")
    model.node("loop", "While", model.constant("one", np.float32(1)), cond=same, body=same)
    model.node("init", "Assign", model.node("y", "VariableV2"), "loop")
    model.meta_graph.collection_def["saved_model_main_op"].node_list.value.append("init")
    refused("deadline", model)


@pytest.mark.parametrize("mutate", mutations.MUTATIONS)
def test_mutated_models_load_or_are_refused(tmp_path, runtime, mutate):
    rounds = 3000 if os.environ.get("THOROUGH") else 200
    outcomes = {mutations.try_one(tmp_path, runtime, mutate, random.Random(seed).randrange) for seed in range(rounds)}
    assert "refused" in outcomes
