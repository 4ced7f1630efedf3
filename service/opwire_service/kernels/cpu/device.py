"""The CPU as a Device. Each primitive is a function of a Workspace, which the runtime's subclass provides."""

from opwire_service.kernels.cpu import (
    casting,
    convolution,
    dense_product,
    maps,
    moving,
    patterns,
    pooling,
    reductions,
    row_splits,
    scattering,
    searching,
    segments,
    strided,
)


class CpuDevice:
    __slots__ = ()

    fill = moving.filled
    read = moving.read
    map = maps.apply
    cast = casting.cast
    arange = patterns.arange
    extract = strided.extract
    insert = strided.insert
    ravel_indices = moving.ravel_indices
    first_outside = moving.first_outside
    search = searching.search
    gather = moving.gather
    scatter = scattering.scatter
    row_splits = row_splits.from_ids
    segment_reduce = segments.segment_reduce
    compact = moving.true_indices
    reduce_sum = reductions.reduce_sum
    arg_max = reductions.arg_max
    matmul = dense_product.multiply
    convolve = convolution.convolve
    pool = pooling.pool
