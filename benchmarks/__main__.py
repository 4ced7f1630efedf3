"""Runs the benchmarks' sections, each in a process of its own. By default, those of docs/benchmarks.md."""

import argparse
import compileall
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

PAGES = {
    "docs/benchmarks.md": ("round-trips", "routes", "residents", "graphs", "models", "tables", "footprint", "kernels"),
    "docs/operations.md": ("stress", "fairness", "json-stalls"),
    "docs/gpu.md": ("gpu",),
}
PAGE_OF = {section: path for path, sections in PAGES.items() for section in sections}


def run_here(section, path):
    importlib.import_module(f"benchmarks.{section.replace('-', '_')}").section(report := Report())
    Path(path).write_text(json.dumps(asdict(report)))
    sys.stdout.flush()
    os._exit(0)  # TensorFlow hangs at exit once its remote worker is gone.


def run_apart(section):
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    # These pin OpenBLAS to an older processor's kernels, which would slow NumPy and opwire alike.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        environment.pop(name, None)
    with tempfile.NamedTemporaryFile() as result:
        command = [sys.executable, "-m", "benchmarks", section, "--here", result.name]
        subprocess.run(command, env=environment, check=True)
        return Report(**json.loads(Path(result.name).read_text()))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", default=PAGES["docs/benchmarks.md"], help=", ".join(PAGE_OF))
    parser.add_argument("--record", action="store_true", help="replace these sections' figures in the docs")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.sections) - PAGE_OF.keys():
        parser.error(f"there is no section {unknown.pop()}; there are: {', '.join(PAGE_OF)}")
    if options.record and os.environ.get("OPS"):
        parser.error("OPS leaves out rows, so it cannot go with --record")
    if options.here:
        run_here(*options.sections, options.here)

    for package in ("client", "service"):  # As an install does, or each start would be timed compiling them.
        compileall.compile_dir(package, quiet=1)
    targets = []
    for section in options.sections:
        report = run_apart(section)
        targets += report.targets
        if options.record:
            page.write(PAGE_OF[section], section, report)
            if report.chart:
                page.write_chart("docs/round-trips.svg", report.chart)
    print("\n" + markdown(page.TARGET_HEADER, targets))


if __name__ == "__main__":
    main()
