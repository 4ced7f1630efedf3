"""Imports plug-ins: the entry points of the group `opwire.ops`, and the modules named in the settings."""

import importlib
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from opwire.ops import CATALOGUE, Op


class PluginError(Exception):
    """A plug-in cannot be used."""


def load_plugins(modules: Sequence[str]) -> None:
    if modules:
        sys.path.append(str(Path.cwd()))  # Last, so that a stray file there cannot stand in for a library.
    for module in [*(point.module for point in metadata.entry_points(group="opwire.ops")), *modules]:
        if module.endswith(".py"):
            advice = f"give the module's name, {Path(module).stem}, and run in its folder or put that on PYTHONPATH"
            raise PluginError(f"the plug-in {module} is a file's name; {advice}")
        try:
            importlib.import_module(module)
        except Exception as error:
            raise PluginError(f"the plug-in {module} cannot be loaded: {type(error).__name__}: {error}") from error
    for op in CATALOGUE.values():
        if op.is_plugin:
            _check(op)


def _check(op: Op) -> None:
    from opwire_service.kernels.catalogue import find_kernel  # Without plug-ins, `opwire ops` need not wait for numba.

    declares = f"the plug-in {op.infer.__module__} declares {op.name}"
    if not find_kernel(op, "cpu"):
        raise PluginError(f"{declares}, but gives it no kernel")
    if any(output.kind == "csr" for output in op.outputs.values()):  # Our kernels would trust its indices.
        raise PluginError(f"{declares} with a CSR output; return the matrix's parts as dense tensors")
