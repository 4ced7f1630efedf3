"""The CPU as a Device. Each primitive is a function of a Workspace, which the runtime's subclass provides."""

from opwire_service.kernels.cpu import (
    arg_reductions,
    casting,
    convolution,
    dense_product,
    distinct,
    maps,
    moving,
    patterns,
    pooling,
    reductions,
    row_splits,
    scans,
    scattering,
    searching,
    segments,
    selection,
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
    reduce = reductions.reduce
    arg_reduce = arg_reductions.arg_reduce
    scan = scans.scan
    top_k = selection.top_k
    unique = distinct.unique
    matmul = dense_product.multiply
    convolve = convolution.convolve
    pool = pooling.pool
