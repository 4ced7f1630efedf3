"""Ways to spoil valid arguments."""

import numpy as np
from hypothesis import assume

from opwire import CSRMatrix
from opwire.ops import CATALOGUE
from opwire.schema.parameters import Index, Sparse


def _leaves(arguments):
    """A copy of the arguments with CSR matrices as dicts, and each array's (holder, key, argument)."""
    copy = {
        n: v.parts() if isinstance(v, CSRMatrix) else list(v) if isinstance(v, list) else v
        for n, v in arguments.items()
    }
    leaves = []
    for name, value in copy.items():
        if isinstance(value, dict | list):
            leaves += [(value, key, name) for key in (value if isinstance(value, dict) else range(len(value)))]
        elif isinstance(value, np.ndarray | np.generic):
            leaves.append((copy, name, name))
    return copy, leaves


def followed_indices(name):
    """The inputs whose values a kernel uses as addresses."""
    op = CATALOGUE[name]
    names = {spec.indices for spec in op.operands.values() if isinstance(spec, Sparse)}
    names |= {
        key
        for key, spec in op.inputs.items()
        if spec.kind == "csr" or (key in ("x", "indices") and isinstance(spec, Index))
    }
    return names


def with_bad_index(name, arguments, pick):
    """One index moved out of range. Also returns the argument to blame."""
    copy, leaves = _leaves(arguments)
    leaves = [
        (h, k, n)
        for h, k, n in leaves
        if n in followed_indices(name) and h[k].size and k not in ("values", "dense_shape")
    ]
    assume(leaves)
    holder, key, argument = pick.choice(leaves)
    holder[key] = array = np.array(holder[key], order="C")
    array.flat[pick.integer(0, array.size - 1)] = pick.choice(
        [-1, np.iinfo(array.dtype).max, np.iinfo(array.dtype).min]
    )
    return copy, argument


def with_bad_dtype(name, arguments, pick):
    """One tensor in a dtype that its input refuses, or that the others of its type attr do not have."""
    copy, leaves = _leaves(arguments)
    holder, key, argument = pick.choice(leaves)
    op, array = CATALOGUE[name], holder[key]
    spec = op.inputs[argument]
    is_index = isinstance(spec, Index) or (spec.kind == "csr" and key != "values")
    shares = spec.attr and sum(other.attr == spec.attr for other in op.inputs.values()) + bool(spec.count) > 1
    dtypes = [
        d
        for d in map(np.dtype, ["bool", "float32", "complex64"])
        if is_index or d not in spec.dtypes or (shares and d != array.dtype)
    ]
    assume(dtypes)
    holder[key] = np.zeros(array.shape, pick.choice(dtypes))
    return copy


def with_other_shape(arguments, pick):
    """One tensor reshaped, cut or padded, or one integer changed. The result may happen to be valid."""
    copy, leaves = _leaves(arguments)
    holder, key, _ = pick.choice(leaves)
    array = np.asarray(holder[key])
    changes = [
        lambda: array[None],
        lambda: array.reshape(-1)[1:],
        lambda: np.resize(array, [n + 1 for n in array.shape]),
    ]
    if array.dtype.kind == "i":
        changes += [lambda: np.asarray(array + 1), lambda: np.asarray(array - 1), lambda: np.zeros_like(array)]
    holder[key] = pick.choice(changes)()
    return copy


def in_plain_form(name, arguments):
    """Valid arguments as the references take them: CSR parts as a matrix, axes as a list, and no indices as rank 2."""
    plain = {key: CSRMatrix(**value) if isinstance(value, dict) else value for key, value in arguments.items()}
    for spec in CATALOGUE[name].operands.values():
        if type(spec) is Sparse and plain[spec.indices].ndim < 2:
            plain[spec.indices] = plain[spec.indices].reshape(len(plain[spec.indices]), plain[spec.shape].size)
    if name == "SparseConcat":
        plain["indices"] = [each.reshape(len(each), plain["shapes"][0].size) for each in plain["indices"]]
    if name == "DenseToCSRSparseMatrix":
        plain["indices"] = plain["indices"].reshape(-1, plain["dense_input"].ndim)
    return plain | {key: plain[key].ravel() for key in plain.keys() & {"reduction_indices", "reduction_axes"}}
