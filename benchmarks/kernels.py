"""Every op in this process, checks included, beside TensorFlow and beside NumPy or SciPy."""

import os
import re
import statistics

import numpy as np
import threadpoolctl
from opwire_service.runtime.execution import run_op

from benchmarks import workloads
from benchmarks.report import figure, ms
from benchmarks.timing import race
from opwire import CSRMatrix
from opwire.ops import CATALOGUE
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.values import map_arrays
from opwire_service.settings import Settings
from tests import tensorflow_ops

DENSE_COUNT, ENTRIES = 1 << 24, 2_000_000
REAL_WORK = re.compile("Minimum|Maximum|Add|Reorder|Reduce|Softmax|MatMul|Transpose")
ONLY = re.compile(os.environ.get("OPS", ""))


def ours(runtime, name, arguments):
    """Tensors go in as a graph's values, which nothing may overwrite and for which no check is remembered."""
    op, job, tree = CATALOGUE[name], runtime.new_job(), dict(arguments)

    def placed(array):
        """In the runtime's own aligned memory, as a resident value is, and as TensorFlow's constants are in its."""
        np.copyto(copy := job.empty(np.shape(array), array.dtype), array)
        return copy

    def link(value):
        job.links[key := f"v{len(job.links)}"] = map_arrays(value, placed)
        return {"from": key}

    for key in op.inputs:
        tree[key] = list(map(link, tree[key])) if key in op.list_inputs else link(tree[key])

    return lambda: run_op(job, op, tree, "cpu")


def check_agreement(got, wanted):
    for mine, theirs in zip(got, wanted, strict=True):
        if isinstance(mine, CSRMatrix):
            check_agreement(mine.parts().values(), theirs.parts().values())
        elif mine.dtype.kind in "biu":
            np.testing.assert_array_equal(mine, theirs)
        else:  # Long float32 sums differ with their order, and half floats in their last bit.
            wide = complex if mine.dtype.kind == "c" else "float32"
            np.testing.assert_allclose(mine.astype(wide), theirs.astype(wide), rtol=1e-2, atol=0.05)


def measure(runtime, name, arguments, local, seconds):
    contenders = {"opwire": ours(runtime, name, arguments)}
    if name not in tensorflow_ops.GPU_ONLY:
        contenders["TensorFlow"] = tensorflow_ops.prepare(name, arguments)
        check_agreement(contenders["opwire"]().values(), tensorflow_ops.outputs(contenders["TensorFlow"](), arguments))
    if local:
        # The runtime holds BLAS to one thread in this process; NumPy gets them all back for its turn.
        limits = threadpoolctl.ThreadpoolController().wrap(limits=os.cpu_count(), user_api="blas")
        contenders["local"] = limits(local) if name == "BatchMatMulV2" and seconds > 0.1 else local
    return race(contenders, seconds, 0.2 if name == "BatchMatMulV2" else 0)


def compare(report, runtime, title, small, large):
    """Yields each large row's op, label and times."""
    add = report.table(
        title,
        ["Op", "Input", "opwire", "TensorFlow", "NumPy or SciPy", "TensorFlow / opwire"]
        + ["Small: opwire", "TensorFlow", "NumPy or SciPy"] * bool(small),
    )
    small = {(name, note): (arguments, local) for name, note, arguments, local in small or ()}
    for name, note, arguments, local in large:
        if ONLY.search(name):
            times = measure(runtime, name, arguments, local, 0.3)
            tiny = measure(runtime, name, *small[name, note], 0.02) if small else None
            ratio = figure(times["TensorFlow"] / times["opwire"]) if "TensorFlow" in times else ""
            cells = [
                [ms(row.get(who)) for who in ("opwire", "TensorFlow", "local")] if row else [] for row in (times, tiny)
            ]
            add(name, note, *cells[0], ratio, *cells[1])
            yield name, note, times


def dense_section(report):
    runtime = Runtime(Settings())
    title = "Dense kernels, ms. Large is 16M elements (64 MiB of float32); small is 64."
    rows = {
        (name, note): times
        for name, note, times in compare(report, runtime, title, workloads.dense(64), workloads.dense(DENSE_COUNT))
    }
    if ONLY.pattern:
        return
    for dtype in ("int32", "int64"):
        times = rows["InvertPermutation", dtype]
        report.at_least(
            f"InvertPermutation kernel, 16M {dtype}, against TensorFlow", 2, times["TensorFlow"] / times["opwire"]
        )

    add = report.table(
        "The same 64 MiB as a served call runs them, overwriting the request's body, ms.",
        ["Op", "opwire", "TensorFlow"],
    )
    for name, note, arguments, _ in workloads.dense(DENSE_COUNT):
        if name == "LogicalAnd":
            break
        if not note:
            tree = {key: np.array(value) for key, value in arguments.items()}
            in_place = lambda name=name, tree=tree: run_op(runtime.new_job(), CATALOGUE[name], tree, "cpu")  # noqa: E731
            times = race({"opwire": in_place, "TensorFlow": tensorflow_ops.prepare(name, arguments)})
            add(name, ms(times["opwire"]), ms(times["TensorFlow"]))
            report.at_least(
                f"{name} kernel, 64 MiB, in place as served, against TensorFlow",
                1,
                times["TensorFlow"] / times["opwire"],
            )
            report.at_least(
                f"{name} kernel, 64 MiB, into another buffer, against TensorFlow",
                1,
                rows[name, ""]["TensorFlow"] / rows[name, ""]["opwire"],
            )

    ratios = {key: times["opwire"] / min(times["TensorFlow"], times["local"]) for key, times in rows.items()}
    # Reshape moves nothing anywhere, so its row compares the cost of a call, not of a kernel.
    report.at_most("Reshape (no data moves), time against NumPy's view", 1.25, ratios.pop(("Reshape", "")))
    worst = max(ratios, key=ratios.get)
    report.at_most(
        f"Other dense ops, time against the faster of TensorFlow and NumPy; the worst is {' '.join(worst).strip()}",
        1.25,
        ratios[worst],
    )


def sparse_section(report):
    runtime, ratios = Runtime(Settings()), {}
    for pattern in workloads.PATTERNS:
        small = workloads.sparse(pattern, 40) if pattern == "scattered" else None
        title = f"Sparse kernels, {pattern}, ms. Large is about 2M entries" + ("; small is 40." if small else ".")
        for name, note, times in compare(report, runtime, title, small, workloads.sparse(pattern, ENTRIES)):
            if "TensorFlow" in times:
                ratios[name, note, pattern] = times["TensorFlow"] / times["opwire"]
    if ONLY.pattern:
        return
    for pattern in workloads.PATTERNS:
        report.at_least(
            f"SparseSparseMinimum kernel, 2M a side, {pattern}, against TensorFlow",
            3,
            ratios["SparseSparseMinimum", "", pattern],
        )
    worst = min(ratios, key=ratios.get)
    report.at_least(
        f"Every sparse op against TensorFlow; the worst is {', '.join(filter(None, worst))}", 1, ratios[worst]
    )
    working = [ratio for (name, _, _), ratio in ratios.items() if REAL_WORK.search(name)]
    report.at_least(
        "Sparse ops that do real work, geometric mean against TensorFlow", 3, statistics.geometric_mean(working)
    )

    batch = CSRMatrix.stack([workloads.matrix("scattered", 200_000, ENTRIES, seed) for seed in (0, 1)])
    runtime = Runtime(Settings())
    outputs = run_op(
        runtime.new_job(),
        CATALOGUE["CSRSparseMatrixComponents"],
        {"csr_sparse_matrix": batch.parts(), "index": 1},
        "cpu",
    )
    copied = sum(
        out.nbytes
        for out in outputs.values()
        if not any(np.shares_memory(out, part) for part in batch.parts().values())
    )
    report.at_most("CSRSparseMatrixComponents, bytes of the result that are copies", 0, copied, " B")
