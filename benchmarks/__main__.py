"""Runs the benchmarks and rewrites the figures in docs/benchmarks.md.

With section names it runs only those, and prints without writing. Each section has a process of its own.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks import page
from benchmarks.report import Report, markdown

SECTIONS = {
    "round-trips": "round_trips.section",
    "routes": "routes.section",
    "residents": "residents.section",
    "footprint": "footprint.section",
    "kernels": "kernels.section",
}
OWN_PAGES = {"stress": ("stress.section", "docs/operations.md"), "gpu": ("gpu.section", "docs/gpu.md")}


def run_here(function, path):
    module, _, name = function.partition(".")
    getattr(importlib.import_module(f"benchmarks.{module}"), name)(report := Report())
    Path(path).write_text(json.dumps(asdict(report)))
    sys.stdout.flush()
    os._exit(0)  # TensorFlow hangs at exit once its remote worker is gone.


def run_apart(function):
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    # These pin OpenBLAS to an older processor's kernels, which would slow NumPy and opwire alike.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        environment.pop(name, None)
    with tempfile.NamedTemporaryFile() as result:
        subprocess.run(
            [sys.executable, "-m", "benchmarks", "--here", function, result.name], env=environment, check=True
        )
        return Report(**json.loads(Path(result.name).read_text()))


def main(words):
    if words[:1] == ["--here"]:
        run_here(*words[1:])
    functions = SECTIONS | {name: function for name, (function, _) in OWN_PAGES.items()}
    if unknown := set(words) - functions.keys():
        sys.exit(f"there is no section {unknown.pop()}; there are: {', '.join(functions)}")
    reports = [run_apart(functions[name]) for name in words or SECTIONS]
    print("\n" + markdown(page.TARGET_HEADER, [target for report in reports for target in report.targets]))
    if not words:
        page.write("docs/benchmarks.md", reports)
        page.write_chart("docs/round-trips.svg", reports[0].chart)
    elif len(words) == 1 and words[0] in OWN_PAGES:
        page.write(OWN_PAGES[words[0]][1], reports)


if __name__ == "__main__":
    main(sys.argv[1:])
