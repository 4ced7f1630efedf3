"""Strings in tables and in NumPy's files."""

import csv
import io

from opwire.errors import quote
from opwire.values.strings import StringTensor
from opwire.values.tensors import Array
from opwire_service.cli.files.tables import TableOptions


def read_table(text: str, delimiter: str, options: TableOptions, argument: str) -> list[tuple[bytes, ...]]:
    """Cells are taken as they are, and a blank line is an empty string. Text cannot show which row is a header."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        rows = [row or [""] for row in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} has a quoted cell that does not end properly: {error}") from None
    if options.header is None and rows and argument in rows[0]:
        raise ValueError(f"its first row has {quote(argument)}; give --header if that is a header, or else --no-header")
    first_row, first_column = int(bool(options.header)), int(bool(options.row_labels))
    if not rows[first_row:]:
        raise ValueError("it holds no text")
    return [tuple(map(str.encode, row[first_column:])) for row in rows[first_row:]]


def write_table(strings: StringTensor, delimiter: str) -> bytes:
    """A vector is one column."""
    if strings.ndim > 2:
        raise ValueError(f"a table has at most 2 dimensions, not the shape {list(strings.shape)}")
    rows = (strings if strings.ndim == 2 else strings.reshape(-1, 1)).to_objects().tolist()
    text = io.StringIO()
    try:
        csv.writer(text, delimiter=delimiter).writerows(map(bytes.decode, row) for row in rows)
    except UnicodeDecodeError:
        raise ValueError("a string is not UTF-8, as a table's must be; write .json or .safetensors") from None
    return text.getvalue().encode()


def to_numpy(strings: StringTensor) -> Array:
    """Of a fixed width, since objects would have to be pickled."""
    if any(item.endswith(b"\0") for item in strings.items()):
        raise ValueError("a string ends in NUL, which NumPy's files drop; write .json or .safetensors")
    return strings.to_objects().astype("S")
