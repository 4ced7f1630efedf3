"""The list of programs, and how one becomes a SavedModel."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from cases.programs.inputs import Random

PROGRAMS = {}
TIMED = []
"""The names of the programs that also have a large size."""


def program(build):
    """`build(random)` returns a function or a Keras model, example inputs, and whatever holds the variables."""
    PROGRAMS[build.__name__] = build
    return build


def timed_program(build):
    """The same, for `build(random, large)`."""
    TIMED.append(build.__name__)
    return program(build)


class Exported(NamedTuple):
    loaded: Any
    """What TensorFlow loads from the files. It keeps the variables alive."""
    inputs: dict
    """Arrays, by the names of the signature's inputs."""

    @property
    def signature(self) -> Callable:
        return self.loaded.signatures["serving_default"]

    def answers(self):
        outputs = self.signature(**{name: tf.constant(array) for name, array in self.inputs.items()})
        return {name: _array(tensor) for name, tensor in outputs.items()}


def export(name, folder, large=False):
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    build = PROGRAMS[name]
    return save(folder, *(build(Random(), large) if name in TIMED else build(Random())))


def save(folder, function, inputs, state=None, options=None):
    inputs = [tf.constant(value) if isinstance(value, np.ndarray) else value for value in inputs]
    if isinstance(function, keras.Model):
        function.export(str(folder), verbose=False)
        names = [tensor.name for tensor in function.inputs]
    else:
        module = tf.Module()
        module.state, module.serve = state, tf.function(function)
        traced = module.serve.get_concrete_function(*map(_spec_of, inputs))
        tf.saved_model.save(module, str(folder), signatures=traced, options=options)
        names = [tensor.op.name for tensor in traced.graph.inputs]  # After the inputs come the variables.
    arrays = [_array(tensor) for tensor in tf.nest.flatten(inputs, expand_composites=True)]
    return Exported(tf.saved_model.load(str(folder)), dict(zip(names, arrays, strict=False)))


def _array(tensor):
    """NumPy would make fixed-width bytes of a single string."""
    return np.array(tensor.numpy(), tensor.dtype.as_numpy_dtype)


def _spec_of(value):
    """As a real export has it: the first axis is free."""
    if isinstance(value, tf.SparseTensor):
        return tf.SparseTensorSpec([None] * value.shape.rank, value.dtype)
    if isinstance(value, tf.RaggedTensor):
        return tf.RaggedTensorSpec([None, None], value.dtype)
    return tf.TensorSpec([None, *value.shape[1:]] if value.shape.rank else [], value.dtype)


def assert_same_answers(ours, theirs):
    """Floats are compared in relation to the largest, since sums cancel."""
    assert ours.keys() == theirs.keys()
    for name, expected in theirs.items():
        actual = ours[name]
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
        if expected.dtype.kind in "fc":
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5 * largest, err_msg=name)
        else:
            np.testing.assert_array_equal(actual, expected, err_msg=name)
