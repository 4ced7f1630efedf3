"""Cells to numbers: the decimal mark and missing values."""

import math
from collections import Counter
from dataclasses import dataclass

from opwire.errors import quote
from opwire_service.cli.files.tables.cells import Number, is_missing, is_name, is_number, number, plain_number
from opwire_service.cli.files.tables.options import NeedsOptionError, TableOptions


@dataclass
class Body:
    """The cells that should be values, row after row."""

    cells: list[str]
    lines: list[int]
    """Each row's line in the file."""
    width: int
    label_columns: int

    def describe(self, at: int) -> str:
        row, column = divmod(at, self.width)
        return f"the value in line {self.lines[row]}, column {self.label_columns + column + 1}"


def read_values(body: Body, delimiter: str, options: TableOptions) -> list[tuple[Number, ...]]:
    decimal = options.decimal or _find_decimal_mark(body, delimiter)
    # Most cells need no more than this quick reading.
    if decimal == "point":
        numbers = list(map(plain_number, body.cells))
    else:
        numbers = [None if "." in cell else plain_number(cell.replace(",", ".")) for cell in body.cells]

    gaps = []
    for at in [at for at, value in enumerate(numbers) if value is None]:
        if is_missing(body.cells[at]):
            gaps.append(at)
            numbers[at] = math.nan
        elif (value := number(body.cells[at], decimal)) is not None:
            numbers[at] = value
        else:
            raise ValueError(_why_not_a_number(body, at, decimal))

    rows = list(zip(*(numbers[column :: body.width] for column in range(body.width)), strict=True))
    if gaps and options.missing != "nan":
        skipped = _rows_to_skip(body, gaps, options)
        rows = [row for at, row in enumerate(rows) if at not in skipped]
    if not rows:
        raise ValueError("it holds no numbers")
    return rows


def _find_decimal_mark(body: Body, delimiter: str) -> str:
    """The mark of the first number that can be read in only one way."""
    # Semicolons come from places that write 2.400 for 2400. Elsewhere, the cells must raise the question.
    if delimiter != ";" and "," not in "".join(body.cells) and not (delimiter == "\t" and _hints_at_thousands(body)):
        return "point"
    doubtful = None
    for at, cell in enumerate(body.cells):
        if "." in cell or "," in cell:
            with_point, with_comma = number(cell, "point"), number(cell, "comma")
            if (with_point is None) != (with_comma is None):
                return "comma" if with_point is None else "point"
            if with_point is not None and doubtful is None:
                doubtful = NeedsOptionError(
                    f"{body.describe(at)} is {quote(cell)}, whose mark could be for decimals or thousands",
                    {
                        f"to read it as {with_point}": TableOptions(decimal="point"),
                        f"to read it as {with_comma}": TableOptions(decimal="comma"),
                    },
                )
    if doubtful:
        raise doubtful
    return "point"


def _hints_at_thousands(body: Body) -> bool:
    """Whether a column has numbers like 4 and 6.500. Programs pad all of a column's decimals with zeros, or none."""
    columns = (body.cells[column :: body.width] for column in range(body.width))
    return any(
        any(map(str.isdecimal, cells)) and any(cell.endswith("0") and cell[-4:-3] == "." for cell in cells)
        for cells in columns
    )


def _why_not_a_number(body: Body, at: int, decimal: str) -> str:
    cell = body.cells[at]
    found = f"{body.describe(at)} is {quote(cell)}"
    if is_number(cell):
        return f"{found}, but the table is read with a decimal {decimal}; write all of its numbers in one way"
    if at == 0 and len(body.lines) > 1 and all(map(is_name, body.cells[: body.width])):
        return f"{found}, which is not a number; a header has one line, so delete this one if it is names or units"
    column = [cell for cell in body.cells[at % body.width :: body.width] if not is_missing(cell)]
    if body.width > 1 and all(map(is_name, column)):
        return f"{found}, and that column has no number; delete it if it holds notes or labels"
    return f"{found}, which is not a number"


def _rows_to_skip(body: Body, gaps: list[int], options: TableOptions) -> set[int]:
    """The rows that have no value at all, if the caller lets those be skipped. Any other gap is an error."""
    gaps_by_row = Counter(at // body.width for at in gaps)
    for at in gaps:
        if gaps_by_row[at // body.width] < body.width:
            cause = f"{body.describe(at)} is missing"
            if options.missing == "skip":
                raise ValueError(f"{cause}, and only a row with no values is skipped; give --missing nan instead")
            raise NeedsOptionError(cause, {"to read it as NaN": TableOptions(missing="nan")})
    if options.missing != "skip":
        raise NeedsOptionError(
            f"every value in line {body.lines[gaps[0] // body.width]} is missing",
            {"to skip such rows": TableOptions(missing="skip"), "to keep them as NaN": TableOptions(missing="nan")},
        )
    return set(gaps_by_row)
