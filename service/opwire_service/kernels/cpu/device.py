"""The CPU as a Device. Each primitive is a function of a Workspace, which the runtime's subclass provides."""

from opwire_service.kernels.cpu import casting, dense_product, maps, moving, reductions, searching, transposing


class CpuDevice:
    __slots__ = ()

    fill = moving.filled
    read = moving.read
    map = maps.apply
    cast = casting.cast
    transpose = transposing.transposed
    first_outside = moving.first_outside
    search = searching.search
    gather = moving.gather
    compact = moving.true_indices
    reduce_sum = reductions.reduce_sum
    arg_max = reductions.arg_max
    matmul = dense_product.multiply
