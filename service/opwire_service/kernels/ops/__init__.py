"""Kernels that are written once, over a Device's primitives, in a module for each family of ops."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
