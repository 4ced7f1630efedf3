"""What the ops on sparse tensors compute, written for clarity alone. The CSR references are built on these."""

import collections

import numpy as np

from cases.comparison import wide


def flip(matrix, transpose=False, adjoint=False):
    return matrix.conj().T if adjoint else matrix.T if transpose else matrix


def entries(indices, values):
    return dict(zip(map(tuple, indices.tolist()), values, strict=True))


def arrays(entries, rank, dtype):
    keys = sorted(entries)
    return np.array(keys, np.int64).reshape(len(keys), rank), np.array([entries[key] for key in keys], dtype)


def extremum(pick):
    def reference(a_indices, a_values, a_shape, b_indices, b_values, b_shape):
        a, b, zero = entries(a_indices, a_values), entries(b_indices, b_values), a_values.dtype.type(0)
        indices, x = arrays({key: a.get(key, zero) for key in a | b}, len(a_shape), a_values.dtype)
        return indices, pick(x, arrays({key: b.get(key, zero) for key in a | b}, len(a_shape), a_values.dtype)[1])

    return reference


def sparse_add(a_indices, a_values, a_shape, b_indices, b_values, b_shape, thresh):
    a, b = entries(a_indices, a_values), entries(b_indices, b_values)
    sums = a | b
    for key in a.keys() & b.keys():
        sums[key] = a[key] + b[key]
        if abs(sums[key].item() if a_values.dtype.kind == "i" else sums[key]) < thresh:
            del sums[key]
    return *arrays(sums, len(a_shape), a_values.dtype), a_shape


def reorder(input_indices, input_values, input_shape):
    order = sorted(range(len(input_values)), key=input_indices.tolist().__getitem__)
    return input_indices[order], input_values[order]


def sparse_reshape(input_indices, input_shape, new_shape):
    shape = np.empty(input_shape, bool).reshape(new_shape).shape
    if not len(input_indices):
        return np.zeros((0, len(shape)), np.int64), np.array(shape)
    return np.stack(np.unravel_index(np.ravel_multi_index(input_indices.T, input_shape), shape), 1), np.array(shape)


def to_dense(sparse_indices, output_shape, sparse_values, default_value, validate_indices=True):
    dense = np.full(output_shape, default_value)
    dense[tuple(sparse_indices.T)] = sparse_values
    return dense


def sparse_dense_mat_mul(a_indices, a_values, a_shape, b, adjoint_a=False, adjoint_b=False):
    rows, columns = a_indices.T[::-1] if adjoint_a else a_indices.T
    dense = flip(wide(b), adjoint=adjoint_b)
    product = np.zeros((a_shape[int(adjoint_a)], dense.shape[1]), dense.dtype)
    np.add.at(product, rows, flip(wide(a_values), adjoint=adjoint_a)[:, None] * dense[columns])
    return product.astype(b.dtype)


def sparse_reduction(ufunc):
    def reference(input_indices, input_values, input_shape, reduction_axes, keep_dims=False):
        stays = np.ones(len(input_shape), bool)
        stays[reduction_axes.ravel()] = False
        out, places = (
            np.zeros(np.where(stays, input_shape, 1), wide(input_values).dtype),
            tuple((input_indices * stays).T),
        )
        if ufunc is np.maximum:
            out[places] = input_values
        ufunc.at(out, places, wide(input_values))
        return (out if keep_dims else out.reshape(input_shape[stays])).astype(input_values.dtype)

    return reference


def sparse_slice(indices, values, shape, start, size):
    size = np.clip(shape - start, 0, size)
    inside = ((indices >= start) & (indices - start < size)).all(axis=1)
    return *reorder(indices[inside] - start, values[inside], size), size


def concat(indices, values, shapes, concat_dim):
    step, shape = np.eye(len(shapes[0]), dtype=int)[concat_dim], shapes[0].copy()
    *offsets, shape[concat_dim] = np.cumsum([0, *(each[concat_dim] for each in shapes)])
    shifted = [each + offset * step for each, offset in zip(indices, offsets, strict=True)]
    return *reorder(np.concatenate(shifted), np.concatenate(values), shape), shape


def softmax(sp_indices, sp_values, sp_shape):
    powers, totals, groups = (
        np.exp(wide(sp_values)),
        collections.Counter(),
        list(map(tuple, sp_indices[:, :-1].tolist())),
    )
    for group, power in zip(groups, powers.tolist(), strict=True):
        totals[group] += power
    return (powers / [totals[group] for group in groups]).astype(sp_values.dtype)
