"""Figures into the docs."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

from benchmarks.report import markdown, ms

ROOT = Path(__file__).resolve().parent.parent
TARGET_HEADER = ["Target", "Wanted", "Measured", ""]
_PACKAGES = ("numpy", "numba", "scipy", "tensorflow-cpu", "tritonclient", "pyarrow", "torch", "jax")


def machine():
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    installed = {
        distribution.name.lower().replace("_", "-"): distribution.version for distribution in metadata.distributions()
    }
    versions = ", ".join(f"{name} {installed[name]}" for name in _PACKAGES if name in installed)
    return (
        f"Measured on {os.cpu_count()} cores of {cpu[1] if cpu else platform.machine()} with {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}; {versions}."
    )


def write(path, section, report):
    """Replaces what stands between the section's marks on the page."""
    start, end = f"<!-- figures: {section} -->", "<!-- end of figures -->"
    before, after = (ROOT / path).read_text().split(start)
    tables = [f"**{title}**\n\n{markdown(header, rows)}" for title, header, rows in report.tables]
    figures = [machine(), markdown(TARGET_HEADER, report.targets), *tables]
    (ROOT / path).write_text("\n\n".join([before + start, *figures, after[after.index(end) :]]))


def write_chart(path, panels):
    """A panel of bars for each size, each on a linear scale of its own."""
    title = "ClipByValue on float32, NumPy array out and back, median ms (shorter is better)"
    shapes = [f'<text x="12" y="22" font-weight="600">{title}</text>']
    for number, (size, times) in enumerate(panels.items()):
        left, top = 12 + 400 * (number % 2), 50 + 150 * (number // 2)
        shapes.append(f'<text x="{left}" y="{top}" font-weight="600">{size}</text>')
        for row, (name, seconds) in enumerate(times.items()):
            y, length = top + 10 + 20 * row, 200 * seconds / max(times.values())
            colour = "#1f6feb" if name == "opwire" else "#a8b1ba"
            shapes += [
                f'<text x="{left}" y="{y + 12}">{name}</text>',
                f'<rect x="{left + 130}" y="{y}" width="{length:.1f}" height="15" fill="{colour}"/>',
                f'<text x="{left + 135 + length:.1f}" y="{y + 12}">{ms(seconds)}</text>',
            ]
    height = 45 + 150 * -(-len(panels) // 2)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" font-family="sans-serif" font-size="13">'
    )
    (ROOT / path).write_text(
        "\n".join([head, f'<rect width="800" height="{height}" fill="#fff"/>', *shapes, "</svg>\n"])
    )
