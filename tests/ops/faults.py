"""Ways to spoil valid arguments."""

import collections

import numpy as np
from hypothesis import assume

from opwire import CSRMatrix
from opwire.schema.parameters import Index, Sparse


def _leaves(op, arguments):
    """A copy of the arguments with CSR matrices as dicts, and each array's (holder, key, argument)."""
    copy = {
        n: v.parts() if isinstance(v, CSRMatrix) else list(v) if isinstance(v, list) else v
        for n, v in arguments.items()
    }
    leaves = []
    for name in op.inputs:
        value = copy[name]
        if isinstance(value, dict | list):
            leaves += [(value, key, name) for key in (value if isinstance(value, dict) else range(len(value)))]
        else:
            leaves.append((copy, name, name))
    return copy, leaves


def followed_indices(case):
    """The inputs whose values a kernel uses as addresses."""
    sparse = {spec.indices for spec in case.op.operands.values() if isinstance(spec, Sparse)}
    return sparse | {key for key, spec in case.op.inputs.items() if spec.kind == "csr"} | set(case.indices)


def with_bad_index(case, arguments, pick):
    """One index moved out of range. Also returns the argument to blame."""
    copy, leaves = _leaves(case.op, arguments)
    leaves = [
        (holder, key, name)
        for holder, key, name in leaves
        if name in followed_indices(case)
        and np.size(holder[key])
        and (holder is copy or key not in ("values", "dense_shape"))
    ]
    assume(leaves)
    holder, key, argument = pick.choice(leaves)
    holder[key] = array = np.array(holder[key], order="C")
    limits = np.iinfo(array.dtype)
    bad = {"-1": -1, "lowest": limits.min, "highest": limits.max}[pick.choice(case.bad_indices)]
    assume(limits.min < 0 or bad > 0)
    array.flat[pick.integer(0, array.size - 1)] = bad
    return copy, argument


def with_bad_dtypes(op, arguments):
    """Each way to give one tensor a dtype that its input refuses, or that the others of its type attr do not have."""
    _, leaves = _leaves(op, arguments)
    sharing = collections.Counter(op.inputs[name].attr for _, key, name in leaves if not _is_index(op, key, name))
    for position, (holder, key, name) in enumerate(leaves):
        spec, array = op.inputs[name], np.asarray(holder[key])
        must_agree = spec.attr and not spec.is_mixed_list and sharing[spec.attr] > 1
        for dtype in map(np.dtype, ["bool", "float32", "complex64"]):
            if _is_index(op, key, name) or dtype not in spec.dtypes or (must_agree and dtype != array.dtype):
                copy, places = _leaves(op, arguments)
                places[position][0][key] = np.zeros(array.shape, dtype)
                yield copy


def _is_index(op, key, name):
    return isinstance(op.inputs[name], Index) or (op.inputs[name].kind == "csr" and key != "values")


def with_other_shape(op, arguments, pick):
    """One tensor reshaped, cut or padded, or one integer changed. The result may happen to be valid."""
    copy, leaves = _leaves(op, arguments)
    holder, key, _ = pick.choice(leaves)
    array = np.asarray(holder[key])
    filler = np.array(b"", object) if array.dtype == object and not array.size else array  # Zeros are no strings.
    changes = [
        lambda: array[None],
        lambda: array.reshape(-1)[1:],
        lambda: np.resize(filler, [n + 1 for n in array.shape]),
    ]
    if array.dtype.kind == "i":
        changes += [lambda: np.asarray(array + 1), lambda: np.asarray(array - 1), lambda: np.zeros_like(array)]
    holder[key] = pick.choice(changes)()
    return copy


def in_plain_form(op, arguments):
    """Valid arguments as the references take them: CSR parts as a matrix, and sparse indices with rank 2."""

    def as_rows(indices, shape):
        return indices if indices.ndim == 2 else indices.reshape(indices.size, shape.size)

    plain = {key: CSRMatrix(**value) if isinstance(value, dict) else value for key, value in arguments.items()}
    for spec in op.operands.values():
        if isinstance(spec, Sparse):
            parts = plain[spec.indices], plain[spec.shape]
            plain[spec.indices] = list(map(as_rows, *parts)) if spec.count else as_rows(*parts)
    return plain
