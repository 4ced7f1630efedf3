"""Kernels that hash strings into buckets."""

import numpy as np

from opwire.ops import strings as ops
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, UINT64, Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.cpu.strings.building import reading_cost
from opwire_service.kernels.cpu.strings.bytewise import extent
from opwire_service.kernels.cpu.strings.fingerprints import fingerprint, sip_hash
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


def fingerprints(work: Workspace, x: StringTensor, buckets: int = 0) -> Array:
    """A flat uint64 array, modulo `buckets` unless that is 0."""
    out, bounds = work.empty((x.size,), UINT64), x.bounds
    work.split(lambda part: _fingerprints(x.data, bounds[part], buckets, out[part]), x.size, reading_cost(x, 1))
    return out


@jit
def _fingerprints(data: Array, bounds: Array, buckets: int, out: Array) -> None:
    for i in range(out.size):
        start, stop = extent(bounds, i)
        word = fingerprint(data, start, stop)
        out[i] = word % unsigned(buckets) if buckets else word


@CPU.implements(ops.StringToHashBucketFast)
def hash_bucket_fast(work: Workspace, input: StringTensor, num_buckets: int) -> Array:
    return fingerprints(work, input, num_buckets).view(INT64).reshape(input.shape)


@CPU.implements(ops.StringToHashBucketStrong)
def hash_bucket_strong(work: Workspace, input: StringTensor, num_buckets: int, key: tuple[int, int]) -> Array:
    out, bounds, words = work.empty((input.size,), INT64), input.bounds, np.array(key, INT64).view(UINT64)
    cost = 2 * reading_cost(input)
    work.split(lambda part: _sip_hashes(input.data, bounds[part], words, num_buckets, out[part]), out.size, cost)
    return out.reshape(input.shape)


@jit
def _sip_hashes(data: Array, bounds: Array, key: Array, buckets: int, out: Array) -> None:
    for i in range(out.size):
        start, stop = extent(bounds, i)
        out[i] = sip_hash(data, start, stop, key) % unsigned(buckets)
