"""Text to rows of cells: the delimiter, quotes and comments."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opwire_service.cli.files.tables.cells import SPREADSHEET_ERROR, is_missing, is_value, number
from opwire_service.cli.files.tables.options import NeedsOptionError, TableOptions

# A comma comes late, since beside a semicolon or tab it is part of a number. A space stands for any run of blanks.
_DELIMITERS = (";", "\t", ",", "|", " ")
_SAMPLED_LINES = 50


@dataclass(slots=True)
class Row:
    line: int
    text: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def extent(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return max((column for column, cell in enumerate(self.cells, 1) if cell), default=0)


@dataclass
class Sheet:
    delimiter: str
    rows: list[Row]
    """A blank line is a row of one empty cell."""
    comments: list[Row]
    """The lines that start with #. In a table with row labels, some may turn out to be rows."""


def split_rows(text: str, usual_delimiter: str, options: TableOptions) -> Sheet:
    lines = text.split("\n")
    if declared := re.fullmatch(r"sep=(.)\s*", lines[0]):  # Excel's way to name the delimiter.
        delimiter, lines[0] = declared[1], ""
    else:
        delimiter = _find_delimiter(lines, ";" if options.decimal == "comma" else usual_delimiter, options)

    sheet = Sheet(delimiter, [], [])
    numbered = enumerate(lines, 1)
    following = (line for _, line in numbered)
    for line_number, line in numbered:
        if "#" in line and _is_comment(line):
            sheet.comments.append(Row(line_number, line, _split_or_empty(line, delimiter)))
            continue
        try:
            sheet.rows.append(Row(line_number, line, _split(line, delimiter, following)))
        except csv.Error as error:
            raise ValueError(f"line {line_number} has a quoted cell that does not end properly: {error}") from None
    return sheet


def _is_comment(line: str) -> bool:
    line = line.lstrip(" ")
    return line.startswith("#") and not SPREADSHEET_ERROR.match(line)


def _split(line: str, delimiter: str, following: Iterable[str] = ()) -> list[str]:
    """A quoted cell may run on into the `following` lines, which are then used up."""
    if delimiter == " " and line.strip():
        line = re.sub("[ \t]+", " ", line.strip()) if "  " in line or "\t" in line else line.strip()
    if '"' in line:
        lines = itertools.chain([line.rstrip(" ")], following)
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    else:
        cells = line.split(delimiter)
    return list(map(str.strip, cells))


def _split_or_empty(line: str, delimiter: str) -> list[str]:
    try:
        return _split(line, delimiter)
    except csv.Error:
        return []


def _find_delimiter(lines: list[str], usual: str, options: TableOptions) -> str:
    """The one that splits most of the last lines into values. A table of one column gets the usual one."""
    sample = list(itertools.islice(_from_the_end(lines), _SAMPLED_LINES))

    def splits_into_values(line: str, delimiter: str) -> bool:
        match _split_or_empty(line, delimiter):
            case [only] if options.decimal == "point":
                return delimiter == usual and (is_missing(only) or number(only, "point") is not None)
            case [only]:
                return delimiter == usual and is_value(only)
            case [label, *values]:  # The first cell may be a row's label, but not "1," from a line like "1,<tab>2".
                return not label.endswith((",", ";")) and all(map(is_value, values))
        return False

    votes = [next((mark for mark in _DELIMITERS if splits_into_values(line, mark)), None) for line in sample]
    if not any(votes):  # No row is sound, but its fault should still be named by the right cell.
        votes = [next((mark for mark in _DELIMITERS if mark in line), None) for line in sample]
    delimiter = max(_DELIMITERS, key=votes.count) if any(votes) else usual
    if delimiter == "\t" and not options.decimal and _could_be_comma_separated(lines):
        raise NeedsOptionError(
            "it has no tabs, and the comma in each line could be decimal or part two columns",
            {"if it is decimal": TableOptions(decimal="comma"), "if it parts columns": TableOptions(decimal="point")},
        )
    return delimiter


def _could_be_comma_separated(lines: list[str]) -> bool:
    """Whether each line of values, and the header if there is one, would also be two cells with a comma between."""
    is_doubtful = False
    for line in _from_the_end(lines):
        if "\t" in line or len(_split_or_empty(line, ",")) != 2:
            return False
        if not any(map(is_value, _split(line, ","))):  # The header, above which there are only titles.
            break
        # A comma that could mark thousands is asked about later, with the other numbers.
        is_doubtful |= "." not in line and number(line, "point") is None
    return is_doubtful


def _from_the_end(lines: list[str]) -> Iterator[str]:
    """The lines that are neither blank nor comments, last first."""
    return (line.strip() for line in reversed(lines) if line.strip() and not _is_comment(line))
