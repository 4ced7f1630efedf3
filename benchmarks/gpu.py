"""The GPU's kernels on resident data, in this process, beside CuPy and PyTorch. Every call waits for its result."""

import cupy
import cupyx.scipy.sparse
import numpy as np
import torch

from benchmarks.report import figure, ms
from benchmarks.timing import race
from cases import samples
from opwire import CSRMatrix
from opwire.functions.requests import read_call, read_put
from opwire.ops import CATALOGUE
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import finish
from opwire_service.settings import Settings

COUNT = 1 << 28


def section(report):
    runtime = Runtime(Settings(gpu_memory_bytes=cupy.cuda.Device().mem_info[0] // 3))
    add = report.table(f"Resident on {torch.cuda.get_device_name()}, ms.", ["Op", "Input", "opwire", "CuPy", "PyTorch"])

    def compare(name, label, arguments, peers, wanted):
        """`wanted` is the last output. Returns opwire's time and the faster peer's."""
        stored = {key: _put(runtime, value) for key, value in arguments.items()}
        tree = {key: {"ref": resident.ref} for key, resident in stored.items()}

        def ours():
            """Keeping the results leaves them on the GPU, and waits for them."""
            invocation = read_call(CATALOGUE[name], tree, runtime.cache, keep=True)
            return finish(runtime.run(runtime.workspace(), invocation, "gpu")).kept

        np.testing.assert_allclose(runtime.workspace().download(ours()[-1].value), wanted, rtol=1e-3, atol=1e-2)
        times = race({"opwire": ours} | {peer: _finishing(run) for peer, run in peers.items()})
        add(name, label, *(ms(times.get(who)) for who in ("opwire", "CuPy", "PyTorch")))
        runtime.store.free([resident.ref for resident in stored.values()])
        return times.pop("opwire"), min(times.values())

    elementwise(report, compare)
    permutation(report, compare)
    sparse(report, compare)


def _put(runtime, value):
    """Stores a value on the GPU. Of a sparse tensor's indices, as of any resident value, checks are remembered."""
    invocation = read_put({"value": value.parts() if isinstance(value, CSRMatrix) else value}, runtime.cache)
    kept = finish(runtime.run(runtime.workspace(), invocation, "gpu")).kept
    runtime.store.add(kept, None)
    return kept[0]


def _finishing(run):
    return lambda: (run(), cupy.cuda.Device().synchronize())


def _on_gpu(array):
    on_gpu = cupy.asarray(array)
    return on_gpu, torch.as_tensor(on_gpu, device="cuda")


def elementwise(report, compare):
    x = samples.normal(COUNT)
    mask, (cx, tx), (cy, ty) = np.tile(x > 0, 4), _on_gpu(x), _on_gpu(-x)
    cmask, tmask = _on_gpu(mask)
    bandwidth = 2 * x.nbytes / race({0: _finishing(cx.copy)})[0]
    bounds = {"clip_value_min": np.array(0, "float32"), "clip_value_max": np.array(1, "float32")}
    for name, arguments, peers, wanted, arrays in [
        ("ClipByValue", {"t": x} | bounds, (lambda: cx.clip(0, 1), lambda: tx.clamp(0, 1)), x.clip(0, 1), 2),
        ("LogicalNot", {"x": mask}, (lambda: ~cmask, lambda: ~tmask), ~mask, 2),
        ("AddV2", {"x": x, "y": -x}, (lambda: cx + cy, lambda: tx + ty), 0, 3),
    ]:
        ours, theirs = compare(name, "1 GiB", arguments, dict(zip(("CuPy", "PyTorch"), peers, strict=True)), wanted)
        report.at_least(
            f"{name}, share of the copy bandwidth of {figure(bandwidth / 1e9)} GB/s",
            85,
            100 * arrays * x.nbytes / ours / bandwidth,
            "%",
        )
        report.at_least(f"{name}, against the faster peer", 1, theirs / ours)


def permutation(report, compare):
    x = np.random.default_rng(0).permutation(COUNT // 4)
    (cx, tx), wanted = _on_gpu(x), np.empty_like(x)
    wanted[x] = np.arange(x.size)
    peers = {
        "CuPy": lambda: cupy.empty_like(cx).__setitem__(cx, cupy.arange(x.size)),
        "PyTorch": lambda: torch.empty_like(tx).scatter_(0, tx, torch.arange(x.size, device="cuda")),
    }
    ours, theirs = compare("InvertPermutation", "64M", {"x": x}, peers, wanted)
    report.at_least("InvertPermutation, checked, against their unchecked scatter", 1, theirs / ours)


def _minimum(library, side, a, a_values, b, b_values):
    """Both libraries' own sparse minimum drops zeros, so the route to the same result is by sorted keys."""
    keys = [indices[:, 0] * side + indices[:, 1] for indices in (a, b)]
    union = library.unique(library.concatenate(keys))
    spread = [library.zeros_like(union, dtype=a_values.dtype) for _ in keys]
    for out, own, values in zip(spread, keys, (a_values, b_values), strict=True):
        out[library.searchsorted(union, own)] = values
    return library.stack([union // side, union % side], 1), library.minimum(*spread)


def sparse(report, compare):
    side = 2_000_000
    for pattern in samples.PATTERNS:
        a, b = (samples.matrix(pattern, side, 16 * side, seed) for seed in (0, 1))
        pair = samples.triple("a_", a) | samples.triple("b_", b)
        for_cupy, for_torch = zip(*(_on_gpu(part) for key, part in pair.items() if "shape" not in key), strict=True)
        peers = {
            "CuPy": lambda p=for_cupy: _minimum(cupy, side, *p),
            "PyTorch": lambda p=for_torch: _minimum(torch, side, *p),
        }
        ours, theirs = compare("SparseSparseMinimum", f"32M a side, {pattern}", pair, peers, peers["CuPy"]()[1].get())
        report.at_least(f"SparseSparseMinimum, {pattern}, against the faster peer", 2, theirs / ours)

        on_gpu = cupyx.scipy.sparse.csr_matrix(a)
        for columns in (1, 32):
            x = samples.normal(side, columns)
            product = {"CuPy": lambda m=on_gpu, x=cupy.asarray(x.squeeze()): m @ x}  # noqa: B008
            ours, theirs = compare(
                "SparseMatrixMatMul",
                f"{pattern}, {columns} wide",
                {"a": CSRMatrix.from_scipy(a), "b": x},
                product,
                a @ x,
            )
            report.at_most(f"SparseMatrixMatMul, {pattern}, {columns} wide, time against cuSPARSE", 1.25, ours / theirs)
