"""How titles, a header and row labels are told from values."""

import itertools

from opwire.errors import quote
from opwire_service.cli.files.tables.cells import counts_from_zero, is_name, is_number, is_value, number
from opwire_service.cli.files.tables.options import NeedsOptionError, TableOptions
from opwire_service.cli.files.tables.rows import Row

_HEADER_OR_NOT = {"if it is a header": TableOptions(header=True), "if it is values": TableOptions(header=False)}
_LABELS_OR_NOT = {
    "if it is row labels": TableOptions(row_labels=True),
    "if it is values": TableOptions(row_labels=False),
}


def without_titles(rows: list[Row]) -> list[Row]:
    """The rows from the header on, or from the first values if there is no header."""
    width = next((len(row.cells) for row in reversed(rows) if any(row.cells)), 0)

    def has_values(row: Row) -> bool:
        return is_number(row.cells[0]) or (len(row.cells) >= width and any(map(is_number, row.cells)))

    top = list(itertools.takewhile(lambda row: not has_values(row), rows))
    # Whatever an empty row sets apart from a header is a title.
    headers = (at for at in range(1, len(top)) if _is_names(top[at]) and not top[at - 1].filled)
    start = max(headers, default=0)
    while start < len(top) and _is_title(top[start], rows[start + 1 :], width):
        start = next((at for at in range(start + 1, len(rows)) if rows[at].filled), len(rows))
    return rows[start:]


def _is_names(row: Row) -> bool:
    return bool(row.filled) and all(map(is_name, row.filled))


def _is_label_alone(row: Row, below: list[Row]) -> bool:
    """Whether it could be a labelled row like those below, with every value missing."""
    return row.extent == 1 < len(row.cells) and _starts_with_labels([other for other in below if any(other.cells)])


def _is_title(row: Row, below: list[Row], width: int) -> bool:
    if not row.filled or not below:
        return False
    if _is_names(below[0]):  # If both fit the columns, the second could be a row of spoilt values.
        names = below[0]
        return len(row.filled) < len(names.filled) or not names.extent <= row.extent <= width
    if not _is_names(row) or _is_label_alone(row, below):
        return False
    if row.extent > 1:  # A sentence with commas.
        return ", " in row.text and not width - 1 <= len(row.cells) <= width
    if width == 2 and len(row.cells) == 1 and below[0].filled:  # It may be the name of a table's one column.
        below = [row for row in below if row.filled]
        return not (could_be_decimal_commas(below) or _starts_with_labels(below) or _starts_with_row_numbers(below))
    return width > 1


def is_header(row: Row, below: list[Row], options: TableOptions) -> bool:
    """Whether the first row names the columns."""
    if _is_names(row) and not _is_label_alone(row, below):
        return True
    below = list(itertools.islice((other for other in below if any(other.cells)), 1000))
    if below and len(row.cells) == len(below[0].cells) - 1 and _starts_with_labels(below):
        return True  # R writes no cell above its row names.

    corner, *names = row.cells[: row.extent]
    first_column = [other.cells[0] for other in below]
    if not corner and all(names) and any(first_column):
        is_default = counts_from_zero(names) or (len(below) > 1 and counts_from_zero(first_column))
        if _starts_with_labels(below) or (is_default and not any(map(_is_fraction, first_column))):
            return True
        raise NeedsOptionError(
            f"line {row.line} could be a header above row labels, or values of which the first is missing",
            {
                "if it is a header": TableOptions(header=True),
                "if it is values": TableOptions(header=False, missing="nan"),
            },
        )

    if options.row_labels or _starts_with_labels([row, *below]):
        raise NeedsOptionError(
            f"line {row.line} starts with {quote(corner)}, which could be a row's label or a column's name",
            {
                "if the line is a header above row labels": TableOptions(header=True, row_labels=True),
                "if it is a row with a label": TableOptions(header=False, row_labels=True),
                "if all of its cells are values": TableOptions(header=False, row_labels=False),
            },
        )
    for column, cell in enumerate(row.cells, 1):
        if not is_value(cell):
            raise NeedsOptionError(
                f"the value in line {row.line}, column {column} is {quote(cell)}, which is not a number",
                {"if that line is a header": TableOptions(header=True)},
            )
    if below and counts_from_zero([corner, *names]):
        raise NeedsOptionError(f"line {row.line} could be values or pandas' column numbers", _HEADER_OR_NOT)
    is_quoted = row.text.count('"') == 2 * len(row.filled) and "," not in "".join(row.cells)
    if below and is_quoted and not any('"' in other.text for other in below):
        raise NeedsOptionError(f"line {row.line} is the only one in quotes, so it could be names", _HEADER_OR_NOT)
    return False


def count_label_columns(header: Row | None, rows: list[Row], width: int, options: TableOptions) -> int:
    """How many columns at the left are row labels. None of `rows` is empty."""
    unnamed = next(at for at, cell in enumerate(header.cells) if cell) if header else 0
    if options.row_labels is not None:
        return max(unnamed, 1) if options.row_labels else 0
    if not rows:
        return unnamed

    if header and unnamed:
        # Under one empty corner, whole numbers are labels too: pandas and R number their rows.
        is_doubtful = _is_fraction if unnamed == 1 else is_number
        if not any(is_doubtful(cell) for row in rows for cell in row.cells[:unnamed]):
            return unnamed
        if unnamed == 1 and _starts_with_labels(rows):
            return 1
        part = "the first column" if unnamed == 1 else f"the first {unnamed} columns"
        raise NeedsOptionError(f"the header on line {header.line} does not name {part}", _LABELS_OR_NOT)

    if header and len(header.cells) == len(rows[0].cells) - 1 and _starts_with_labels(rows):
        return 1
    if header and len(header.cells) == width - 1:
        if width == 2 and not options.decimal and could_be_decimal_commas(rows):
            raise NeedsOptionError(
                f"line {header.line} names one column, so the commas below may be decimal",
                {"if they are": TableOptions(decimal="comma"), "if they part columns": TableOptions(decimal="point")},
            )
        if len(rows[0].cells) >= width and (width > 2 or _starts_with_row_numbers(rows)):
            raise NeedsOptionError(
                f"the header on line {header.line} is one name short, so the first column may have none", _LABELS_OR_NOT
            )
    if width > 1 and _starts_with_words(rows):
        raise NeedsOptionError(
            f"the value in line {rows[0].line}, column 1 is {quote(rows[0].cells[0])}, which is not a number",
            {"to leave that column out": TableOptions(row_labels=True)},
        )
    return 0


def _starts_with_labels(rows: list[Row]) -> bool:
    """Whether the first column is words, or is the only one in quotes, as R writes its row names."""
    if not rows or len(rows[0].cells) < 2:
        return False
    is_quoted = (row.text.startswith('"') and row.text.count('"') == 2 and "," not in row.cells[0] for row in rows)
    return all(is_quoted) or _starts_with_words(rows)


def _starts_with_words(rows: list[Row]) -> bool:
    """A few words among numbers are spoilt values, not labels."""
    return not is_value(rows[0].cells[0]) and sum(is_number(row.cells[0]) for row in rows) < len(rows) / 2


def _starts_with_row_numbers(rows: list[Row]) -> bool:
    labels = [row.cells[0] for row in rows]
    return all(map(str.isdecimal, labels)) and all(int(a) < int(b) for a, b in itertools.pairwise(labels))


def could_be_decimal_commas(rows: list[Row]) -> bool:
    return all(is_value(row.text.strip()) for row in rows)


def _is_fraction(cell: str) -> bool:
    return not cell.isdecimal() and (type(number(cell, "point")) is float or type(number(cell, "comma")) is float)
