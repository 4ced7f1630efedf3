"""Every op, declared once. Routes, models, client methods and the op reference all follow from these declarations."""

from opwire.ops import coo, csr, elementwise, indexing, reductions
from opwire.schema.op import CATALOGUE, Op, find

FAMILIES = {
    module.__name__.rpartition(".")[2]: module.__doc__ for module in (elementwise, indexing, reductions, coo, csr)
}

__all__ = ["CATALOGUE", "FAMILIES", "Op", "find"]
