"""CSV and TSV files as dense tensors. What could be read in two ways is refused, with the line and the remedy."""

import csv
import io
import itertools
import math
import re
from typing import Any

from opwire.errors import quote
from opwire.tensors import HALVES, Array

Row = tuple[int, list[str]]
"""A line's number and its cells."""

_MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-", "?"})
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_SPREADSHEET_ERROR = r"#(?:[A-Z/0]+[!?]|N/A|#+\s*(?:[,;]|$))"
_COMMENT = re.compile(rf"\s*(?!{_SPREADSHEET_ERROR})#")
_STARTS_AS_VALUE = re.compile(rf"\W*\d|{_SPREADSHEET_ERROR}")


def read(text: str, delimiter: str | None, has_header: bool | None) -> list[list[Any]]:
    """The rows of numbers. `has_header` is None to tell from the first rows."""
    lines = io.StringIO(text, newline="").readlines()
    if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])):  # Excel's way to name the delimiter.
        delimiter, lines[0] = declared[1], ""
    lines = ["" if _COMMENT.match(line) else line for line in lines]
    last = next((line for line in reversed(lines) if line.strip()), "")
    delimiter = next((mark for mark in ";\t" if mark in last.rstrip(" \r\n").rstrip("\t")), delimiter or ",")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = [(reader.line_num, list(map(str.strip, cells))) for cells in reader if lines[reader.line_num - 1].strip()]
    rows = _without_header(_without_margins(rows), has_header)
    if not rows:
        raise ValueError("it holds no numbers")
    for line, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise ValueError(f"line {line} has {len(cells)} values, but line {rows[0][0]} has {len(rows[0][1])}")
    if delimiter != "," and any("," in cell for _, cells in rows for cell in cells):
        rows = _with_decimal_points(rows)
    return [_numbers(row) for row in rows]


def _without_margins(rows: list[Row], width: int = 0) -> list[Row]:
    """Spreadsheets save empty rows and columns after their data. One amid it, or within `width`, is missing values."""
    filled = [at for at, (_, cells) in enumerate(rows) if any(cells)]
    rows = rows[filled[0] : filled[-1] + 1] if filled else []
    width = max([width, *(at + 1 for _, cells in rows for at in range(width, len(cells)) if cells[at])])
    return [(line, cells[:width]) for line, cells in rows]


def _without_header(rows: list[Row], has_header: bool | None) -> list[Row]:
    if has_header is False or not rows:
        return rows
    labels = rows[:1] if has_header else _titles_and_header(rows)
    (line, header), body = (labels or rows[:1])[-1], rows[max(len(labels), 1) :]
    # pandas and R write row labels as a first column with no name.
    names_all_but_first = len(header) > 1 and not header[0] and all(header[1:])
    if names_all_but_first and _are_row_labels([cells[0] for _, cells in body], under_names=bool(labels)):
        return [(line, cells[1:]) for line, cells in body]
    if not labels:
        has_integers = any(cell.lstrip("-").isdecimal() for _, cells in body for cell in cells)
        if header == list(map(str, range(len(header)))) and len(body) * len(header) >= 6 and not has_integers:
            raise ValueError(f"line {line} could be data or pandas' column numbers; say which: --header or --no-header")
        return rows

    named = max((at + 1 for at, cell in enumerate(header) if cell), default=0)
    body = _without_margins(body, named)
    columns = len(body[0][1]) if body else named
    if names_all_but_first or named == columns - 1 > 1:
        raise ValueError(f"the header on line {line} does not name the first column; remove that if it is row labels")
    if (len(header), columns) == (1, 2) and all(_DECIMAL_COMMA.fullmatch(",".join(cells)) for _, cells in body):
        raise ValueError(
            f"line {line} names one column, so the commas below may be decimal; write points, or name both"
        )
    if named > columns:
        raise ValueError(f"the header on line {line} names {named} columns, but line {body[0][0]} has {columns}")
    return body


def _are_row_labels(cells: list[str], *, under_names: bool) -> bool:
    if under_names:
        return not any(type(_number(cell)) is float for cell in cells)
    return bool(cells) and cells == list(map(str, range(len(cells))))  # The row above could be data with a gap.


def _titles_and_header(rows: list[Row]) -> list[Row]:
    """Words after the first full row of them are bad data, not more headers."""
    labels, columns = [], len(rows[-1][1])
    for row in itertools.takewhile(lambda row: _is_labels(row[1]), rows):
        labels.append(row)
        if sum(map(bool, row[1])) >= columns - (columns > 2):
            break
    return labels


def _is_labels(cells: list[str]) -> bool:
    words = [cell for cell in cells if cell]
    return not any(_STARTS_AS_VALUE.match(w) or w.lower() in _MISSING or _number(w) is not None for w in words)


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
        number = int(cell) if cell.lstrip("+-").isdecimal() else float(cell)
        return None if number in (math.inf, -math.inf) and "inf" not in cell.lower() else number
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
