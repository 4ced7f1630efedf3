"""The CPU's kernels, in modules named after the families of ops. Importing one registers its kernels."""

import importlib

from opwire.ops import families
from opwire_service.kernels.registry import CPU

__all__ = ["CPU"]

for _family in families():
    importlib.import_module(f".sparse.{_family}" if _family in ("coo", "csr") else f".{_family}", __name__)
