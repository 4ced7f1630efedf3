"""Calls to a Runtime in this process that can be repeated, and that do the same work each time."""

import itertools
import types

import numpy as np

from opwire import CSRMatrix
from opwire.functions.requests import read_graph
from opwire.interop.strings import from_array
from opwire_service.kernels.cpu.background import finish_compiling
from opwire_service.runtime.scheduler import finish
from opwire_service.runtime.values import map_arrays


class FreshViews:
    """Takes the store's place. A plan overwrites no stored value, and remembers no check of a view that is new."""

    def __init__(self):
        self._values, self._numbers = {}, itertools.count()

    def add(self, value):
        self._values[ref := str(next(self._numbers))] = value
        return {"ref": ref}

    def find(self, ref, path):
        return types.SimpleNamespace(value=map_arrays(self._values[ref], np.ndarray.view))


def placed(runtime, value):
    """A copy in the runtime's own aligned memory, as a request's body is, and as TensorFlow's constants are in its."""

    def place(array):
        np.copyto(copy := runtime.workspace().empty(array.shape, array.dtype), array)
        return copy

    if not isinstance(value, CSRMatrix):
        value = np.asarray(value)
        value = from_array(value, "") if value.dtype == object else value
    return map_arrays(value, place)


def compiled(call):
    """The call, once its kernels are compiled: until then NumPy may serve it."""
    call()
    finish_compiling()
    return call


def _stored(runtime, value):
    """The runtime's store must be a FreshViews."""
    return runtime.store.add(placed(runtime, value))


def prepare_call(runtime, op, arguments, *, in_place=False):
    """A function that reads the request, runs it and gives the outputs in order."""

    def argument(value):
        if isinstance(value, list):
            return list(map(argument, value))
        return placed(runtime, value) if in_place else _stored(runtime, value)

    tree = arguments | {name: argument(arguments[name]) for name in op.inputs}
    return compiled(lambda: list(runtime.call(op, tree).values()))


def prepare_graph(runtime, graph):
    """A function that runs a graph, which has been read and planned, and gives its outputs."""
    inputs = {name: _stored(runtime, value) for name, value in graph["inputs"].items()}
    invocation = read_graph(graph | {"inputs": inputs}, runtime.cache)
    return compiled(lambda: finish(runtime.run(runtime.workspace(), invocation, "cpu")).fetched)
