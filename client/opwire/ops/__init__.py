"""Every op, declared once. Routes, models, client methods and the op reference all follow from these declarations."""

import importlib

from opwire.schema.op import Op
from opwire.schema.registry import CATALOGUE, families, find

# In the order of the op reference.
for _family in (
    "elementwise",
    "math",
    "activations",
    "shapes",
    "slicing",
    "joining",
    "filling",
    "indexing",
    "scatters",
    "reductions",
    "ordering",
    "products",
    "images",
    "segments",
    "ragged",
    "coo",
    "sparse_features",
    "csr",
    "strings",
    "parsing",
):
    importlib.import_module(f"{__name__}.{_family}")

__all__ = ["CATALOGUE", "Op", "families", "find"]
