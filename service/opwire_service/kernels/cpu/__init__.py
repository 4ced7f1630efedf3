"""The CPU's kernels, in modules named after the families of ops. Importing one registers its kernels."""

import importlib

from opwire.ops import FAMILIES

for _family in FAMILIES:
    importlib.import_module(f"{__name__}.{_family}")
