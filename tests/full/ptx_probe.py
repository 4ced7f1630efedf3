"""Two steps, each in a process of its own, since the simulator replaces the compiler.

`record FILE` runs every GPU op in every dtype, and some faults, in the simulator, and notes each launch's kernel and
argument types. `compile FILE` compiles each of those to PTX.
"""

import contextlib
import importlib
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np

from opwire import CSRMatrix, InvalidArgumentError
from opwire.ops import CATALOGUE
from opwire.tensors import BY_NAME, HALVES
from opwire_service.kernels.cuda import OPS, card, toolkit, workspace
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.execution import run_op
from opwire_service.settings import Settings
from tests.ops.inputs import arguments_for
from tests.ops.picker import Picker

FAMILIES = [
    BY_NAME[name]
    for name in (
        "bool",
        "int8",
        "int64",
        "uint64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
        "complex64",
        "complex128",
    )
]


def requests():
    for name in sorted(OPS):
        allowed = max((spec.dtypes for spec in CATALOGUE[name].inputs.values()), key=len)
        for dtype in [dtype for dtype in allowed if dtype in FAMILIES or len(allowed) < 5]:
            if name != "SparseMatrixMatMul":
                yield name, arguments_for(name, Picker(seed=dtype.num, size=6, dtype=dtype))
                continue
            a = CSRMatrix.from_dense(np.ones((2, 2, 3), dtype))
            yield name, {"a": a, "b": np.ones((2, 3, 1), dtype)}
            yield (
                name,
                {
                    "a": a.stack([a.to_scipy(0)[:, :2]]),
                    "b": np.ones((1, 1, 2), dtype),
                    "adjoint_a": True,
                    "adjoint_b": True,
                    "conjugate_output": True,
                },
            )
    for source in FAMILIES:
        for target in ("bool", "int32", "bfloat16", "complex64"):
            yield "Cast", {"x": np.ones(2, source), "DstT": target, "Truncate": True}
    yield "InvertPermutation", {"x": [0, 0]}
    yield "Sum", {"input": np.ones((40, 2), "float16"), "reduction_indices": [0]}
    pair = {"indices": np.arange(2100)[:, None], "values": np.ones(2100), "shape": [2100]}
    yield (
        "SparseSparseMinimum",
        {f"b_{key}": part for key, part in pair.items()} | {"a_indices": [], "a_values": [], "a_shape": [2100]},
    )


def record():
    sys.setswitchinterval(0.001)  # The simulator spins while its threads wait for their turn.
    launches, launch = set(), card.Card.launch

    def noting(self, kernel, threads, *arguments, **options):
        kinds = (
            ("array", "uint16" if a.dtype in HALVES else a.dtype.name)
            if type(a) is DeviceArray
            else ("value", numba.typeof(a))
            for a in arguments
        )
        launches.add((kernel.recipe, tuple(kinds)))
        if kernel.recipe[2] is None:  # Those made for a dtype compute only values, on which no later launch depends.
            launch(self, kernel, threads, *arguments, **options)

    card.Card.launch = noting
    runtime = Runtime(Settings())
    for name, arguments in requests():
        tree = {key: value.parts() if isinstance(value, CSRMatrix) else value for key, value in arguments.items()}
        tree = {
            key: np.array(value, order="C") if isinstance(value, np.ndarray | np.generic) else value
            for key, value in tree.items()
        }
        with contextlib.suppress(InvalidArgumentError) if name == "InvertPermutation" else contextlib.nullcontext():
            run_op(runtime.new_job(), CATALOGUE[name], tree, "gpu")
    return launches


def compile_all(launches):
    # To compile a device function numba asks the device for its architecture, and nothing else.
    importlib.import_module("numba.cuda.dispatcher").get_current_device = lambda: SimpleNamespace(
        compute_capability=(8, 0)
    )
    for (module, name, key), kinds in launches:
        made = getattr(importlib.import_module(module), name)
        signature = tuple(numba.from_dtype(np.dtype(kind))[::1] if form == "array" else kind for form, kind in kinds)
        ptx, _ = toolkit.cuda.compile_ptx(
            (made if key is None else made(*key)).function, numba.void(*signature), cc=(8, 0)
        )
        assert ".entry" in ptx, (name, key)
    modules = [module for name, module in sys.modules.items() if name.startswith(workspace.__package__ + ".")]
    kernels = {
        (module.__name__, name)
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, toolkit.Kernel) or getattr(value, "__qualname__", "").startswith("kernel_maker.")
    }
    assert not (missed := kernels - {recipe[:2] for recipe, _ in launches}), f"never launched: {missed}"
    print(f"compiled {len(launches)} signatures of {len(kernels)} kernels")


if __name__ == "__main__":
    if sys.argv[1] == "record":
        Path(sys.argv[2]).write_bytes(pickle.dumps(record()))
    else:
        compile_all(pickle.loads(Path(sys.argv[2]).read_bytes()))
