"""What the text of one cell can be: a number, a missing value or a name."""

import math
import re

Number = int | float | bool

SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|N/A|##+(?=\s*[,;\t]))")
"""Such as #DIV/0!, or the ### of a number too wide for its column."""

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?"})
_BOOLS = {"true": True, "false": False}
_STARTS_AS_NUMBER = re.compile(r"\W*\d")

# Digits are also grouped by no-break spaces, as in France, and by apostrophes, as in Switzerland.
_GROUPING = {"point": ",'\u2019\xa0\u202f", "comma": ".'\u2019\xa0\u202f"}
_GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{marks}])\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[.,]\d*)?")
    for decimal, marks in _GROUPING.items()
}


def plain_number(cell: str) -> Number | None:
    """A number as a program writes it, with a decimal point and no grouping."""
    if "_" in cell:  # Python alone reads 1_000 as a number.
        return None
    try:
        if cell.lstrip("+-").isdecimal():
            return int(cell)
        number = float(cell)
    except ValueError:
        return _BOOLS.get(cell.lower())
    return None if math.isinf(number) and "inf" not in cell.lower() else number


def number(cell: str, decimal: str) -> Number | None:
    """A number as a spreadsheet shows it, where the decimal mark is "point" or "comma"."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED[decimal].fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    if decimal == "comma":
        return None if "." in cell else plain_number(cell.replace(",", "."))
    return plain_number(cell)


def is_number(cell: str) -> bool:
    return number(cell, "point") is not None or number(cell, "comma") is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_value(cell: str) -> bool:
    return is_missing(cell) or is_number(cell)


def is_name(cell: str) -> bool:
    """Whether it is neither a value nor a spoilt one, such as $5 or #DIV/0!."""
    return not (is_value(cell) or _STARTS_AS_NUMBER.match(cell) or SPREADSHEET_ERROR.match(cell + ","))


def counts_from_zero(cells: list[str]) -> bool:
    """Whether these are the names that pandas gives to rows or columns that have none."""
    return bool(cells) and all(cell == str(position) for position, cell in enumerate(cells))
