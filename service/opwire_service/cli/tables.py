"""CSV and TSV files as dense tensors. What could be read in two ways is refused, with the line and the remedy."""

import csv
import io
import itertools
import re
from typing import Any

from opwire.errors import quote
from opwire.tensors import HALVES, Array

Row = tuple[int, list[str]]
"""A line's number and its cells."""

_MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-", "?"})
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_STARTS_AS_NUMBER = re.compile(r"[+\-\u2212]?[.,]?\d")


def read(text: str, delimiter: str | None, has_header: bool | None) -> list[list[Any]]:
    """The rows of numbers. `has_header` is None to tell from the first rows."""
    lines = io.StringIO(text, newline="").readlines()
    if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])):  # Excel's way to name the delimiter.
        delimiter, lines[0] = declared[1], ""
    lines = [
        "" if line.lstrip().startswith("#") and not line.lstrip().startswith(("#N", "#D", "#V", "#R")) else line
        for line in lines
    ]
    last = next((line for line in reversed(lines) if line.strip()), "")
    delimiter = next((mark for mark in ";\t" if mark in last.rstrip(" \r\n").rstrip("\t")), delimiter or ",")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = [(reader.line_num, list(map(str.strip, cells))) for cells in reader if lines[reader.line_num - 1].strip()]
    rows = _without_header(_without_margins(rows), has_header)
    rows = _without_margins(rows)
    if not rows:
        raise ValueError("it holds no numbers")
    for line, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise ValueError(f"line {line} has {len(cells)} values, but line {rows[0][0]} has {len(rows[0][1])}")
    if delimiter != "," and any("," in cell for _, cells in rows for cell in cells):
        rows = _with_decimal_points(rows)
    return [_numbers(row) for row in rows]


def _without_margins(rows: list[Row]) -> list[Row]:
    """Spreadsheets save empty rows and columns around their data. One amid the data may be missing values."""
    filled = [at for at, (_, cells) in enumerate(rows) if any(cells)]
    rows = rows[filled[0] : filled[-1] + 1] if filled else []
    while rows and not any(cells[-1] for _, cells in rows if cells):
        rows = [(line, cells[:-1]) for line, cells in rows]
    return rows


def _without_header(rows: list[Row], has_header: bool | None) -> list[Row]:
    if has_header is False or not rows:
        return rows
    labels = rows[:1] if has_header else list(itertools.takewhile(lambda row: _is_labels(row[1]), rows))
    header, body = (labels[-1][1], rows[len(labels) :]) if labels else (rows[0][1], rows[1:])
    # pandas writes its index as a first column with no name.
    if (
        header[1:]
        and not header[0]
        and all(header[1:])
        and body
        and all(cells[0] == str(n) for n, (_, cells) in enumerate(body))
    ):
        return [(line, cells[1:]) for line, cells in body]
    if labels:
        if body and any(header) and (not header[0] or len(header) == len(body[0][1]) - 1 > 1):
            raise ValueError(
                f"the header on line {labels[-1][0]} does not name the first column; remove it if it is row labels"
            )
        return body
    counts_columns = header == [str(column) for column in range(len(header))]
    if (
        counts_columns
        and len(body) * len(header) >= 6
        and not any(cell.lstrip("-").isdecimal() for _, cells in body for cell in cells)
    ):
        raise ValueError(
            f"line {rows[0][0]} could be data or pandas' column numbers; say which with --header or --no-header"
        )
    return rows


def _is_labels(cells: list[str]) -> bool:
    words = [cell for cell in cells if cell]
    return not any(_STARTS_AS_NUMBER.match(w) or w.lower() in _MISSING or _number(w) is not None for w in words)


def _with_decimal_points(rows: list[Row]) -> list[Row]:
    commas = [(line, cell) for line, cells in rows for cell in cells if "," in cell]
    is_clear = all(_DECIMAL_COMMA.fullmatch(cell) for _, cell in commas) and not all(
        _THOUSANDS.fullmatch(c) for _, c in commas
    )
    if not is_clear or any("." in cell for _, cells in rows for cell in cells):
        line, cell = commas[0]
        raise ValueError(f"line {line} has {quote(cell)}, whose comma could mark decimals or thousands; write 1234.5")
    return [(line, [cell.replace(",", ".") for cell in cells]) for line, cells in rows]


def _number(cell: str) -> Any:
    if "_" in cell:  # Python alone reads 1_000 as a number.
        return None
    try:
        return int(cell) if cell.lstrip("+-").isdecimal() else float(cell)
    except ValueError:
        return {"true": True, "false": False}.get(cell.lower())


def _numbers(row: Row) -> list[Any]:
    line, cells = row
    numbers = list(map(_number, cells))
    if None in numbers:
        cell = cells[column := numbers.index(None)]
        problem = (
            "is missing; write NaN for a missing float"
            if cell.lower() in _MISSING
            else f"is {quote(cell)}, which is not a number"
        )
        raise ValueError(f"the value in line {line}, column {column + 1} {problem}")
    return numbers


def write(array: Array, delimiter: str) -> bytes:
    """A vector is one column."""
    if array.ndim > 2 or array.dtype.kind == "c":
        raise ValueError(f"a table holds real numbers in at most 2 dimensions, not {array.dtype}{list(array.shape)}")
    cells = (array.astype("float32") if array.dtype in HALVES else array).astype(str)
    rows = cells.tolist() if array.ndim == 2 else cells.reshape(-1, 1).tolist()
    return "".join(delimiter.join(row) + "\n" for row in rows).encode()
