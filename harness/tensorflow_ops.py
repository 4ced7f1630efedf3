"""`tf.raw_ops` called with opwire's wire arguments: the oracle of the full tests, and the benchmarks' peer."""

import functools
import inspect

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

from opwire import CSRMatrix
from opwire.ops import CATALOGUE


@functools.cache
def cpu_dtypes(name, attr):
    """The names of the dtypes that TensorFlow's CPU kernels take for a type attr; empty if they do not say."""
    cpu = [kernel for kernel in kernels.get_registered_kernels_for_op(name).kernel if kernel.device_type == "CPU"]
    limits = [limit for kernel in cpu for limit in kernel.constraint if limit.name == attr]
    numbers = {number for limit in limits for number in limit.allowed_values.list.type}
    for declared in op_def_registry.get(name).attr:
        if declared.name == attr and declared.allowed_values.list.type:  # LeakyRelu has kernels that this rules out.
            numbers &= set(declared.allowed_values.list.type)
    return {tf.as_dtype(number).name for number in numbers}


def _to_variant(matrix):
    sparse = matrix.to_sparse_tensor()
    order = np.lexsort(sparse.indices.T[::-1])
    return tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=sparse.indices[order], values=sparse.values[order], dense_shape=sparse.dense_shape
    )


def keywords_of(name):
    """The Python keyword for each input and attr of the op's definition. The few that differ keep their order."""
    definition = op_def_registry.get(name)
    keywords = list(inspect.signature(getattr(tf.raw_ops, name)).parameters)[:-1]  # The last is the node's name.
    inferred = {
        attr for spec in definition.input_arg for attr in (spec.type_attr, spec.number_attr, spec.type_list_attr)
    }
    attrs = sorted(definition.attr, key=lambda attr: attr.HasField("default_value"))
    names = [spec.name for spec in definition.input_arg] + [attr.name for attr in attrs if attr.name not in inferred]
    renamed = zip([n for n in names if n not in keywords], [k for k in keywords if k not in names], strict=True)
    return {name: name for name in names} | dict(renamed)


def _to_tensor(value, spec):
    if isinstance(value, list):
        return [_to_tensor(item, spec) for item in value]
    if isinstance(value, CSRMatrix):
        return _to_variant(value)
    # Where TensorFlow takes one integer dtype, we take any.
    return tf.constant(np.asarray(value, tf.as_dtype(spec.type).as_numpy_dtype if spec.type else None))


def prepare(name, arguments):
    """The call, with its constants made already."""
    op, keywords = CATALOGUE[name], keywords_of(name)
    given = {spec.name: _to_tensor(arguments[spec.name], spec) for spec in op_def_registry.get(name).input_arg}
    for key, value in arguments.items():
        if isinstance(value, CSRMatrix) and op.inputs[key].attr in keywords:
            given[op.inputs[key].attr] = value.dtype  # A variant does not show its dtype.
        elif key in keywords and key not in op.inputs:
            attr = (op.attrs | op.implied_attrs)[key]
            given[key] = value if "dtype" in attr.kind else attr.from_json(value)  # It takes a dtype by its name.
    return functools.partial(getattr(tf.raw_ops, name), **{keywords[key]: value for key, value in given.items()})


def outputs(result, arguments):
    """TensorFlow's result as opwire's values, with lists flattened."""

    def value(tensor):
        if tensor.dtype != tf.variant:
            return np.asarray(tensor.numpy(), tensor.dtype.as_numpy_dtype)
        dtype = next(v.dtype for v in arguments.values() if getattr(v, "dtype", np.dtype(int)).kind in "fc")
        shape = tf.raw_ops.CSRSparseMatrixToSparseTensor(sparse_matrix=tensor, type=dtype).dense_shape.numpy()
        parts = [
            tf.raw_ops.CSRSparseMatrixComponents(csr_sparse_matrix=tensor, index=index, type=dtype)
            for index in range(shape[0] if len(shape) == 3 else 1)
        ]
        return CSRMatrix(shape, None, *(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    return [value(tensor) for tensor in tf.nest.flatten(result)]
