"""CSV and TSV files as dense tensors.

A cell, row or column never appears or vanishes silently. An ordinary file is read, and one that could be read in two
ways is refused with the cause and the way out. Reading has three stages:

    rows.py      text to rows of cells
    layout.py    which of those cells are values, and not titles, a header or row labels
    values.py    those cells to numbers
"""

from opwire.values.tensors import HALVES, Array
from opwire_service.cli.files.tables.cells import Number, counts_from_zero
from opwire_service.cli.files.tables.layout import find_body
from opwire_service.cli.files.tables.options import NeedsOptionError, TableOptions
from opwire_service.cli.files.tables.rows import split_rows
from opwire_service.cli.files.tables.values import read_values

__all__ = ["TableOptions", "read", "write"]


def read(text: str, usual_delimiter: str, options: TableOptions) -> list[tuple[Number, ...]]:
    """The rows of numbers. `usual_delimiter` is the one that the file's extension suggests."""
    try:
        sheet = split_rows(text, usual_delimiter, options)
        return read_values(find_body(sheet, options), sheet.delimiter, options)
    except NeedsOptionError as error:
        cause, remedies = str(error), error.remedies

    # Each remedy is tried before it is offered, so that no advice leads to a dead end.
    advice, faults = [], []
    for when, remedy in remedies.items():
        if retry := options.adding(remedy):
            try:
                read(text, usual_delimiter, retry)
            except _AdviceError:
                pass  # The remedy works, and the file has another question to settle.
            except ValueError as fault:
                faults.append(str(fault))
                continue
            advice.append(f"{remedy} {when}")
    if advice:
        raise _AdviceError(f"{cause}; give {', or '.join(advice)}")
    raise ValueError("; ".join(dict.fromkeys([cause, *faults[:1]])))


class _AdviceError(ValueError):
    """A refusal that names options with which the table can be read."""


def write(array: Array, delimiter: str) -> bytes:
    """A vector is one column."""
    if array.ndim > 2 or array.dtype.kind == "c":
        raise ValueError(f"a table holds real numbers in at most 2 dimensions, not {array.dtype}{list(array.shape)}")
    cells = (array.astype("float32") if array.dtype in HALVES else array).astype(str)
    rows = cells.tolist() if array.ndim == 2 else cells.reshape(-1, 1).tolist()
    if len(rows) > 1 and counts_from_zero(rows[0]):
        rows[0][0] = "+0"  # Or the row could not be told from pandas' default header.
    return "".join(delimiter.join(row) + "\n" for row in rows).encode()
