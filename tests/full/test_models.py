"""Programs that TensorFlow 2 exports give TensorFlow's answers."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from cases.programs import PROGRAMS, TIMED, assert_same_answers, export, save
from cases.programs.exporting import Exported
from cases.programs.inputs import Random
from harness.models import LoadedModel
from opwire import InvalidArgumentError
from opwire.values.tensors import ALL
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings


@pytest.fixture(scope="module")
def runtime():
    made = Runtime(Settings(memory_bytes="2GiB", threads=2))
    yield made
    made.close()


def check(folder, runtime, exported):
    model = LoadedModel(folder, runtime)
    for _ in range(3):  # Later calls take the plan's shortcuts, and show whether a weight was overwritten.
        assert_same_answers(model.call(exported.inputs), exported.answers())
    return model


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(tmp_path, runtime, name):
    check(tmp_path, runtime, export(name, tmp_path))


@pytest.mark.parametrize("name", TIMED)
def test_programs_at_their_large_size(tmp_path, runtime, name):
    check(tmp_path, runtime, export(name, tmp_path, large=True))


def test_loops_and_branches_inside_each_other(tmp_path, runtime):
    w = Random().weight(3, 3)

    def serve(x, turns):
        total = tf.zeros([3])
        for row in x:
            for turn in tf.range(turns):
                if turn % 2 == 0:
                    row = tf.tanh(tf.linalg.matvec(w, row))
                elif row[0] > 0:
                    row = w[0] - row
            total += row
        return {"total": total}

    exported = save(tmp_path, serve, (Random().normal(4, 3), tf.constant(3)), w)
    model = check(tmp_path, runtime, exported)
    exported.inputs["turns"] = np.array(0, "int32")
    assert_same_answers(model.call(exported.inputs), exported.answers())


def test_a_case_takes_its_last_branch_for_an_index_out_of_range(tmp_path, runtime):
    def serve(x, index):
        return {"y": tf.switch_case(index, [lambda n=n: x * n for n in range(5)])}

    exported = save(tmp_path, serve, (tf.ones(2), tf.constant(0)))
    model = LoadedModel(tmp_path, runtime)
    for index in range(-2, 7):
        exported.inputs["index"] = np.array(index, "int32")
        assert_same_answers(model.call(exported.inputs), exported.answers())


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        (lambda x: tf.debugging.assert_non_negative(x, "no debts"), "no debts"),
        (lambda x: tf.debugging.check_numerics(tf.sqrt(x), "the roots"), "the roots: a tensor has NaN"),
        (lambda x: tf.ensure_shape(x[x > 0], [2]), r"requires \[2\]"),
    ],
)
def test_checks_fail_the_call(tmp_path, runtime, guard, message):
    def serve(x):
        checked = guard(x)
        tf.print(x)
        return {"y": x + (checked if isinstance(checked, tf.Tensor) else 0)}

    model = check(tmp_path, runtime, save(tmp_path, serve, (tf.ones(2),)))
    with pytest.raises(InvalidArgumentError, match=message):
        model.call({"x": np.float32([1, -1])})


def test_writes_and_random_numbers_stop_only_their_own_signatures(tmp_path, runtime):
    module, spec = tf.Module(), [tf.TensorSpec([], tf.float32)]
    module.count = tf.Variable(5.0, name="count")
    functions = {
        "read": lambda x: x + module.count,
        "write": lambda x: (module.count.assign_add(1.0), x)[1],
        "draw": lambda x: x + tf.random.normal([]),
    }
    signatures = {name: tf.function(function, input_signature=spec) for name, function in functions.items()}
    tf.saved_model.save(module, str(tmp_path), signatures)
    loaded = LoadedModel(tmp_path, runtime)
    assert loaded.call({"x": np.ones((), "float32")}, "read") == {"output_0": 6}
    (write,), (draw,) = loaded.model.refused["write"], loaded.model.refused["draw"]
    assert "writes to the variable 'count'" in write and "random numbers" in draw


def test_sparse_and_ragged_outputs_are_their_parts(tmp_path, runtime):
    def serve(x):
        return {"sparse": tf.sparse.from_dense(x), "ragged": tf.RaggedTensor.from_tensor(x, padding=0)}

    x = np.float32([[1, 0, 2], [3, 0, 0]])
    exported = save(tmp_path, serve, (x,))
    expected = {
        f"{name}_{position}" if position else name: part.numpy()
        for name, value in exported.signature(x=tf.constant(x)).items()
        for position, part in enumerate(tf.nest.flatten(value, expand_composites=True))
    }
    assert_same_answers(LoadedModel(tmp_path, runtime).call({"x": x}), expected)


def test_variables_and_constants_of_every_dtype(tmp_path, runtime):
    values = {dtype.name: np.array([-3, 0, 70]).astype(dtype) for dtype in ALL}
    variables = {name: tf.Variable(value) for name, value in values.items()}

    def serve():
        listed = {f"{name}_listed": tf.constant(value[0], shape=[2, 2]) for name, value in values.items()}
        return {name: variable.read_value() for name, variable in variables.items()} | listed

    check(tmp_path, runtime, save(tmp_path, serve, (), variables))


def test_a_checkpoint_whose_variables_are_cut_across_shards(tmp_path, runtime):
    state = [Random().weight(300, 7), Random().weight(2, 900)]
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=tf.train.experimental.MaxShardSizePolicy(2000))
    exported = save(tmp_path, lambda: {"tall": state[0] + 1, "wide": state[1] + 1}, (), state, options)
    assert len(list(tmp_path.glob("variables/*.data-*"))) > 5
    check(tmp_path, runtime, exported)


@pytest.mark.parametrize("method", ["save", "export"])
def test_keras_2(tmp_path, runtime, method):
    """It is trained first, so that it has an optimizer's state and statistics that are not the initial ones."""
    layers, random = tf_keras.layers, Random()
    image, ids = tf_keras.Input((8, 8, 2), name="image"), tf_keras.Input((3,), dtype="int64", name="ids")
    x = layers.BatchNormalization(momentum=0.5)(layers.DepthwiseConv2D(3)(layers.Conv2D(4, 3)(image)))
    words = layers.Embedding(20, 4)(ids)
    words = layers.LayerNormalization(epsilon=1e-3)(layers.MultiHeadAttention(2, 2)(words, words))
    x = layers.Dropout(0.5)(layers.concatenate([layers.GlobalMaxPool2D()(x), layers.Flatten()(words)]))
    model = tf_keras.Model([image, ids], layers.Dense(2, "gelu")(x))
    inputs = {"image": random.normal(5, 8, 8, 2), "ids": random.ids(20, 5, 3)}
    model.compile("adam", "mse")
    model.train_on_batch(inputs, random.normal(5, 2))
    getattr(model, method)(str(tmp_path))
    check(tmp_path, runtime, Exported(tf.saved_model.load(str(tmp_path)), inputs))
