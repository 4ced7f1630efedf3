"""SavedModels that are built as in TensorFlow 1 give the answers of their session."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from cases.programs import assert_same_answers
from cases.programs.inputs import Random
from harness.models import LoadedModel

X = Random().normal(5, 6)


@pytest.fixture
def session():
    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as made:
        tf.set_random_seed(0)
        yield made


def save(session, folder, inputs, outputs, **options):
    session.run(tf.global_variables_initializer())
    session.run(tf.local_variables_initializer())
    builder = tf.saved_model.Builder(str(folder))
    signatures = {"serving_default": tf.saved_model.predict_signature_def(inputs, outputs)}
    builder.add_meta_graph_and_variables(session, ["serve"], signatures, **options)
    builder.save()


def check(session, folder, runtime, x, y, **options):
    save(session, folder, {"x": x}, {"y": y}, **options)
    assert_same_answers(LoadedModel(folder, runtime).call({"x": X}), session.run({"y": y}, {x: X}))


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("strip", [False, True])
def test_whole_and_partitioned_variables(session, tmp_path, runtime, use_resource, axis, strip):
    partitioner = None if axis is None else tf.fixed_size_partitioner(4, axis)
    w = tf.get_variable("layer/w", [6, 9000], use_resource=use_resource, partitioner=partitioner)
    x = tf.placeholder(tf.float32, [None, 6])
    y = tf.matmul(x, w)
    tf.train.AdamOptimizer().minimize(tf.reduce_sum(y))
    check(session, tmp_path, runtime, x, y, strip_default_attrs=strip)


def test_a_shard_for_each_device(session, tmp_path, runtime):
    y = x = tf.placeholder(tf.float32, [None, 6])
    for number in range(2):
        with tf.device(f"/cpu:{number}"):
            y = tf.matmul(y, tf.get_variable(f"w{number}", [6, 6], use_resource=bool(number)))
    check(session, tmp_path, runtime, x, y, saver=tf.train.Saver(sharded=True))
    assert len(list(tmp_path.glob("variables/*.data-*-of-00002"))) == 2


def test_a_saver_that_names_variables_its_own_way(session, tmp_path, runtime):
    first, second = tf.get_variable("first", [6]), tf.get_variable("second", [6])
    x = tf.placeholder(tf.float32, [None, 6])
    check(session, tmp_path, runtime, x, x * first - second, saver=tf.train.Saver({"second": first, "first": second}))


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_local_variable_that_the_main_op_computes(session, tmp_path, runtime, use_resource):
    w, local = tf.get_variable("w", [6], use_resource=use_resource), [tf.GraphKeys.LOCAL_VARIABLES]
    doubled = tf.Variable(2 * w, trainable=False, collections=local, use_resource=use_resource)
    x = tf.placeholder(tf.float32, [None, 6])
    check(session, tmp_path, runtime, x, x * doubled, main_op=tf.local_variables_initializer())


def test_a_loop_that_starts_from_a_reference_variable(session, tmp_path, runtime):
    w, x = tf.get_variable("w", [6], use_resource=False), tf.placeholder(tf.float32, [None, 6])
    _, y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * x[i] + w), (0, tf.identity(w)))
    check(session, tmp_path, runtime, x, y)


def test_sparse_tensors_and_an_input_with_a_default(session, tmp_path, runtime):
    ids, scale = tf.sparse_placeholder(tf.int64, [None, None]), tf.placeholder_with_default(2.0, [])
    table = tf.get_variable("table", [10, 3], partitioner=tf.fixed_size_partitioner(3))
    y = scale * tf.nn.embedding_lookup_sparse(table, ids, None, partition_strategy="div", combiner="sum")
    save(session, tmp_path, {"ids": ids, "scale": scale}, {"y": y, "turned": tf.sparse.transpose(ids)})
    value = tf.SparseTensorValue(np.array([[0, 0], [0, 1], [1, 0]]), np.array([9, 4, 0]), np.array([2, 3]))
    expected, turned = session.run([y, tf.sparse.transpose(ids)], {ids: value})
    assert_same_answers(
        LoadedModel(tmp_path, runtime).call(dict(zip(["ids", "ids_1", "ids_2"], value, strict=True))),
        {"y": expected, **dict(zip(["turned", "turned_1", "turned_2"], turned, strict=True))},
    )


def test_the_old_control_flow_is_refused_with_the_way_out(session, tmp_path, runtime):
    x = tf.placeholder(tf.float32, [])
    tf.disable_control_flow_v2()
    try:
        y = tf.while_loop(lambda y: y < 10, lambda y: y * 2, [x])
    finally:
        tf.enable_control_flow_v2()
    save(session, tmp_path, {"x": x}, {"y": y})
    problems = LoadedModel(tmp_path, runtime).model.refused["serving_default"]
    assert problems and all("enable_control_flow_v2" in problem for problem in problems)
