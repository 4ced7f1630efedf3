"""Which cells are values: titles, the header, row labels and empty margins are taken away."""

import itertools

from opwire.errors import quote
from opwire_service.cli.files.tables.cells import is_number, is_value
from opwire_service.cli.files.tables.headings import (
    could_be_decimal_commas,
    count_label_columns,
    is_header,
    without_titles,
)
from opwire_service.cli.files.tables.options import NeedsOptionError, TableOptions
from opwire_service.cli.files.tables.rows import Row, Sheet
from opwire_service.cli.files.tables.values import Body


def find_body(sheet: Sheet, options: TableOptions) -> Body:
    rows = sheet.rows
    # A line that starts with # and goes on with values is a row if the table has labels, and otherwise a comment.
    hashed = [row for row in sheet.comments if any(map(is_value, row.cells[1:]))]
    if hashed and _is_at_most_a_header(rows):
        rows, hashed = _in_order(rows, [row for row in hashed if not row.text.startswith("# ")]), []

    header, rows = _split_header(without_titles(_without_blank_ends(rows)), options)
    if not rows:
        raise ValueError("it holds no numbers")
    filled = [row for row in rows if any(row.cells)]
    width = _width(filled)
    labels = count_label_columns(header, filled, width, options)
    if header:
        width = _width_under(header, filled or rows, width, labels, options)
    if labels and filled:
        rows = _in_order(rows, _rows_labelled_with_hash(hashed, header, filled))
    if width <= labels:
        raise ValueError("it holds no numbers")
    return _rectangle(rows, labels, width)


def _is_at_most_a_header(rows: list[Row]) -> bool:
    """Whether the rows have no number, or are one row that starts with the empty corner above row labels."""
    filled = [row for row in rows if any(row.cells)]
    return (len(filled) == 1 and not filled[0].cells[0]) or not any(any(map(is_number, row.cells)) for row in filled)


def _in_order(rows: list[Row], more: list[Row]) -> list[Row]:
    return sorted(rows + more, key=lambda row: row.line) if more else rows


def _without_blank_ends(rows: list[Row]) -> list[Row]:
    def count_blank(rows: list[Row]) -> int:
        return sum(1 for _ in itertools.takewhile(lambda row: not row.text.strip(" "), rows))

    return rows[count_blank(rows) : len(rows) - count_blank(rows[::-1])]


def _split_header(rows: list[Row], options: TableOptions) -> tuple[Row | None, list[Row]]:
    first = next((at for at, row in enumerate(rows) if any(row.cells)), None)
    if first is None or options.header is False:
        return None, rows
    below = rows[first + 1 :]
    if options.header or is_header(rows[first], below, options):
        return rows[first], below
    return None, rows


def _width(rows: list[Row]) -> int:
    """The number of columns, less empty ones at the right: many tools end each row with a delimiter."""
    width = 1
    for row in rows:
        if len(row.cells) > width:
            width = max(width, row.extent)
    return width


def _width_under(header: Row, rows: list[Row], width: int, labels: int, options: TableOptions) -> int:
    """The width with every column that has a name, even an empty one. The header must fit the rows."""
    is_short = labels and header.cells[0] and options.row_labels is None  # R has no header cell for its row names.
    named = header.extent + bool(is_short)
    width = max(width, min(named, max(len(row.cells) for row in rows)))
    if not options.header and not header.extent <= width <= len(header.cells) + 1:
        raise NeedsOptionError(
            f"the header on line {header.line} names {_count(header.extent, 'column')}, but the rows have {width}",
            {"to leave the header out all the same": TableOptions(header=True)},
        )
    return width


def _rows_labelled_with_hash(comments: list[Row], header: Row | None, others: list[Row]) -> list[Row]:
    """The lines that start with # and yet are rows, with a label such as #1."""
    found = [
        row
        for row in comments
        if len(row.cells) == len(others[0].cells) and row.line > (header.line if header else 0)
        if not row.cells[0].startswith('#"')  # A quoted label would have the # inside its quotes.
    ]
    has_numbers_as_labels = all(is_number(row.cells[0]) for row in others)
    for row in found:
        if has_numbers_as_labels or row.cells[0].startswith("# "):
            raise ValueError(
                f"line {row.line} could be a comment or a row with the label {quote(row.cells[0])}; "
                "delete the line, or put its label in double quotes"
            )
    return found


def _rectangle(rows: list[Row], labels: int, width: int) -> Body:
    """The cells from column `labels` up to `width`, which every row must have."""
    longest = max(len(row.cells) for row in rows if any(row.cells) or row is rows[0])
    # A blank line only spaces rows out, except in a table of one column: there it is how a missing value is written.
    rows = [row for row in rows if any(row.cells) or width <= len(row.cells) <= longest]
    if short := next((row for row in rows if len(row.cells) < width), None):
        full = next(row for row in rows if len(row.cells) >= width)
        odd, usual = (short, full) if full.line < short.line else (full, short)
        cause = f"line {odd.line} has {_count(len(odd.cells), 'value')}, but line {usual.line} has {len(usual.cells)}"
        if could_be_decimal_commas(rows):
            raise NeedsOptionError(cause, {"if it is one column with decimal commas": TableOptions(decimal="comma")})
        raise ValueError(cause)
    cells = [cell for row in rows for cell in row.cells[labels:width]]
    return Body(cells, [row.line for row in rows], width - labels, labels)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
