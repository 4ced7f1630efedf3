"""Tables and targets, as one section of the benchmarks gathers them."""

import math
from dataclasses import dataclass, field


def figure(number):
    """Three significant digits, never in exponent form."""
    return f"{number:,.{max(0, 2 - math.floor(math.log10(abs(number))))}f}" if number else "0"


def ms(seconds):
    return "" if seconds is None else figure(1000 * seconds)


def size_name(nbytes):
    return f"{nbytes >> 20} MiB" if nbytes >= 1 << 20 else f"{nbytes >> 10} KiB" if nbytes >= 1 << 10 else f"{nbytes} B"


def markdown(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


@dataclass
class Report:
    tables: list = field(default_factory=list)
    targets: list = field(default_factory=list)
    chart: dict = field(default_factory=dict)

    def table(self, title, header):
        """Returns the function that adds a row."""
        self.tables.append((title, header, rows := []))
        print(f"\n{title}\n{' | '.join(header)}", flush=True)

        def add(*row):
            rows.append(row)
            print(" | ".join(map(str, row)), flush=True)

        return add

    def target(self, what, wanted, measured, is_met):
        self.targets.append((what, wanted, measured, "met" if is_met else "**missed**"))

    def at_least(self, what, wanted, measured, unit="x"):
        self.target(what, f"≥ {wanted}{unit}", figure(measured) + unit, measured >= wanted)

    def at_most(self, what, wanted, measured, unit="x"):
        self.target(what, f"≤ {wanted}{unit}", figure(measured) + unit, measured <= wanted)
