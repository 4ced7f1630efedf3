"""Every op's workloads in this process, checks included, beside TensorFlow and beside NumPy or SciPy."""

import collections
import os
import re
import statistics

import numpy as np
import threadpoolctl

from benchmarks.in_process import FreshViews, prepare_call
from benchmarks.report import figure, ms
from benchmarks.timing import race
from cases.case import case_of
from cases.comparison import flatten
from cases.samples import PATTERNS, Samples
from cases.targets import NUMPY, TENSORFLOW
from harness import tensorflow_ops
from opwire import CSRMatrix
from opwire.ops import CATALOGUE
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings

DENSE_COUNT, ENTRIES = 1 << 24, 2_000_000
SMALL = Samples(count=64, entries=40)
CONTENDERS = ("opwire", TENSORFLOW, NUMPY)


def check_agreement(got, wanted):
    for mine, theirs in zip(got, wanted, strict=True):
        if isinstance(mine, CSRMatrix):
            check_agreement(mine.parts().values(), theirs.parts().values())
        elif mine.dtype.kind in "biuO":
            np.testing.assert_array_equal(mine, theirs)
        else:  # Long float32 sums differ with their order, and half floats in their last bit.
            wide = complex if mine.dtype.kind == "c" else "float32"
            np.testing.assert_allclose(mine.astype(wide), theirs.astype(wide), rtol=1e-2, atol=0.05)


def measure(runtime, case, workload, seconds):
    runtime.store = FreshViews()  # Which frees the last workload's inputs.
    contenders = {"opwire": prepare_call(runtime, case.op, workload.arguments, in_place=workload.in_place)}
    if "tensorflow" not in case.exempt:
        contenders[TENSORFLOW] = tensorflow_ops.prepare(case.name, workload.arguments)
        if not workload.in_place:  # Those inputs have changed by now.
            wanted = tensorflow_ops.outputs(contenders[TENSORFLOW](), workload.arguments)
            check_agreement(flatten(contenders["opwire"]()), wanted)
    needs_threads = workload.uses_blas and seconds > 0.1
    if workload.peer:
        # The runtime holds BLAS to one thread in this process; NumPy gets them all back for its turn.
        with_threads = threadpoolctl.ThreadpoolController().wrap(limits=os.cpu_count(), user_api="blas")
        contenders[NUMPY] = with_threads(workload.peer) if needs_threads else workload.peer
    return race(contenders, seconds, rest=0.2 if needs_threads else 0)


def compare(report, runtime, title, cases, large, speedups):
    """Adds a table, and adds to `speedups`: for each target and size, each workload's."""
    header = ["Op", "Input", *CONTENDERS, "Faster peer / opwire", "Small: opwire", *CONTENDERS[1:]]
    add = report.table(title, header)
    for case in cases:
        small = {workload.note: workload for workload in case.workloads(SMALL)}
        for workload in case.workloads(large):
            times = {"large": measure(runtime, case, workload, 0.3)}
            if large.pattern == SMALL.pattern and workload.note in small:
                times["small"] = measure(runtime, case, small[workload.note], 0.02)
            cells = {size: [ms(times.get(size, {}).get(who)) for who in CONTENDERS] for size in ("large", "small")}
            ratio = speedup(times["large"], CONTENDERS[1:])
            add(case.name, workload.note, *cells["large"], figure(ratio) if ratio else "", *cells["small"])
            for target in case.targets:
                label = ", ".join(filter(None, [case.name, workload.note, target.sparse and large.pattern]))
                for size, row in times.items():
                    if (size == "large" or target.small_too) and (ratio := speedup(row, target.peers)):
                        speedups[target, size][label] = ratio


def speedup(times, peers):
    return min((times[peer] / times["opwire"] for peer in peers if peer in times), default=None)


def report_targets(report, speedups):
    for (target, size), ratios in speedups.items():
        peers = target.peers[0] if len(target.peers) == 1 else "the faster of TensorFlow and NumPy"
        what = f"{target.name}, {size} inputs, against {peers}"
        if target.each:
            worst = min(ratios, key=ratios.get)
            report.at_least(f"{what}; the worst is {worst}", target.each, ratios[worst])
        if target.mean:
            report.at_least(f"{what}, geometric mean", target.mean, statistics.geometric_mean(ratios.values()))


def section(report):
    """OPS, a regular expression, selects ops by name or by family."""
    only = re.compile(os.environ.get("OPS", ""))
    cases = [case_of(name) for name, op in CATALOGUE.items() if only.search(name) or only.fullmatch(op.family)]
    sparse = [case for case in cases if any(target.sparse for target in case.targets)]
    dense = [case for case in cases if case not in sparse]
    runtime, speedups = Runtime(Settings()), collections.defaultdict(dict)
    if dense:
        title = "Dense kernels, ms. Large is 16M elements (64 MiB of float32), or 4,096 strings; small is 64."
        compare(report, runtime, title, dense, Samples(DENSE_COUNT, ENTRIES), speedups)
    for pattern in PATTERNS if sparse else ():
        title = f"Sparse kernels, {pattern}, ms. Large is about 2M entries; small is 40."
        compare(report, runtime, title, sparse, Samples(DENSE_COUNT, ENTRIES, pattern), speedups)
    report_targets(report, speedups)
