"""`tf.raw_ops` called with opwire's wire arguments: the oracle of the full tests, and the benchmarks' peer."""

import functools
import inspect

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

from opwire import CSRMatrix
from opwire.ops import CATALOGUE

GPU_ONLY = {"SparseMatrixAdd", "SparseMatrixMul", "SparseMatrixSoftmax"}


@functools.cache
def cpu_dtypes(name, attr):
    """The names of the dtypes that TensorFlow's CPU kernels take for a type attr; empty if they do not say."""
    cpu = [kernel for kernel in kernels.get_registered_kernels_for_op(name).kernel if kernel.device_type == "CPU"]
    limits = [limit for kernel in cpu for limit in kernel.constraint if limit.name == attr]
    return {tf.as_dtype(number).name for limit in limits for number in limit.allowed_values.list.type}


def _to_variant(matrix):
    sparse = matrix.to_sparse_tensor()
    order = np.lexsort(sparse.indices.T[::-1])
    return tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=sparse.indices[order], values=sparse.values[order], dense_shape=sparse.dense_shape
    )


def prepare(name, arguments):
    """The call, with its constants made already."""
    definition, function = op_def_registry.get(name), getattr(tf.raw_ops, name)
    # A few Python keywords differ from the definition's names, but the inputs come first, in order.
    keywords = list(inspect.signature(function).parameters)
    given = {key: value for key, value in arguments.items() if key not in CATALOGUE[name].inputs}
    for keyword, spec in zip(keywords, definition.input_arg, strict=False):
        value = arguments[spec.name]
        if isinstance(value, CSRMatrix):
            given[keyword] = _to_variant(value)
            given |= {"type": value.dtype} if "type" in keywords else {}
        else:
            given[keyword] = list(map(tf.constant, value)) if spec.number_attr else tf.constant(value)
    return functools.partial(function, **given)


def outputs(result, arguments):
    """TensorFlow's result as opwire's values."""

    def value(tensor):
        if tensor.dtype != tf.variant:
            return np.asarray(tensor.numpy())
        dtype = next(v.dtype for v in arguments.values() if getattr(v, "dtype", np.dtype(int)).kind in "fc")
        shape = tf.raw_ops.CSRSparseMatrixToSparseTensor(sparse_matrix=tensor, type=dtype).dense_shape.numpy()
        parts = [
            tf.raw_ops.CSRSparseMatrixComponents(csr_sparse_matrix=tensor, index=index, type=dtype)
            for index in range(shape[0] if len(shape) == 3 else 1)
        ]
        return CSRMatrix(shape, None, *(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    return [value(tensor) for tensor in (result if isinstance(result, tuple | list) else [result])]
