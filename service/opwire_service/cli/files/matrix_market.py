"""Matrix Market files. SciPy parses them, after checks of what it would misread and edits of what it would refuse."""

import io
import math
import re
from dataclasses import dataclass

import numpy as np
import scipy.io

from opwire.errors import quote
from opwire.values.sparse import SparseTensor
from opwire.values.tensors import Array

_BANNER = re.compile(r"\s*+%%?MatrixMarket[ \t]+matrix[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+).*\n", re.IGNORECASE)
_COMMENTS = re.compile(r"(?:[ \t]*+(?:%.*+)?+\n)*+")
_BOOL_COMMENT = " dtype: bool"
"""The format has no field for bools, so they are written as 0 and 1 under this comment."""

_LAYOUTS = ("coordinate", "array")
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_FIELDS = {
    "real": np.float64,
    "double": np.float64,
    "complex": np.complex128,
    "integer": np.int64,
    "unsigned-integer": np.uint64,
    "pattern": np.float64,
}


@dataclass(frozen=True)
class _Header:
    layout: str
    field: str
    symmetry: str
    sizes: list[int]
    """Rows and columns, then the number of entries if the layout is coordinate."""
    lines: int
    is_bool: bool

    @property
    def entries(self) -> int:
        """How many entries must follow. An array with a symmetry lists its lower triangle."""
        if self.layout == "coordinate":
            return self.sizes[2]
        rows, columns = self.sizes
        if self.symmetry == "general":
            return rows * columns
        return rows * (rows - 1 if self.symmetry == "skew-symmetric" else rows + 1) // 2

    def __str__(self) -> str:
        """As SciPy wants it, and on as many lines as in the file, since its messages count them."""
        banner = f"%%MatrixMarket matrix {self.layout} {self.field} {self.symmetry}\n"
        return banner + "%\n" * (self.lines - 2) + " ".join(map(str, self.sizes)) + "\n"


def read(text: str) -> Array | SparseTensor:
    """Stored zeros are kept, symmetric halves are filled in, and repeated entries are summed."""
    header, body = _split_header(text.rstrip() + "\n")
    body, count = _plain_entries(body, header)
    if count != header.entries:
        kind = f"{header.sizes[0]} by {header.sizes[1]} {header.symmetry} matrix"
        noun = "value" if header.entries == 1 else "values"
        raise ValueError(f"{header.entries} {noun} expected, {count} found, for the {kind} on line {header.lines}")

    if header.layout == "array" and not count:  # SciPy divides by the number of rows, which ends the process at 0.
        return np.zeros(header.sizes, bool if header.is_bool else _FIELDS[header.field])
    matrix = scipy.io.mmread(io.BytesIO(f"{header}{body}".encode()), spmatrix=False)
    if isinstance(matrix, np.ndarray):
        return _checked_values(matrix, body, header)
    sparse = SparseTensor.from_scipy(matrix)
    if header.symmetry != "general" and sparse.nnz != matrix.nnz:
        raise ValueError(f"it is {header.symmetry}, but lists an entry twice or on both sides of the diagonal")
    sparse.values = _checked_values(sparse.values, body, header)
    return sparse


def _split_header(text: str) -> tuple[_Header, str]:
    banner = _BANNER.match(text)
    if not banner:
        raise ValueError("it does not start with a banner such as '%%MatrixMarket matrix coordinate real general'")
    layout, field, symmetry = (word.lower() for word in banner.groups())
    for word, known in ((layout, _LAYOUTS), (field, _FIELDS), (symmetry, _SYMMETRIES)):
        if word not in known:
            raise ValueError(f"its banner has {quote(word)} in the place of one of {', '.join(known)}")
    if (layout, field) == ("array", "pattern"):
        raise ValueError("its banner says array and pattern, but only a coordinate matrix can be a pattern")

    comments = match[0] if (match := _COMMENTS.match(text, banner.end())) else ""
    start = banner.end() + len(comments)
    end = text.find("\n", start) + 1 or start
    line, number = text[start:end].strip(), text.count("\n", 0, start) + 1
    sizes = [word.removeprefix("+") for word in line.partition("%")[0].split()]
    names = ("rows", "columns", "entries")[: 3 if layout == "coordinate" else 2]
    if len(sizes) != len(names) or not all(map(str.isdecimal, sizes)):
        raise ValueError(f"line {number} is {quote(line)}, but should be the numbers of {', '.join(names)}")
    header = _Header(layout, field, symmetry, list(map(int, sizes)), number, f"%{_BOOL_COMMENT}\n" in comments)
    if symmetry != "general" and header.sizes[0] != header.sizes[1]:
        raise ValueError(f"it is {symmetry}, but line {number} makes it {sizes[0]} by {sizes[1]}, which is not square")
    return header, text[end:]


def _number_patterns(header: _Header, plus: str, exponent: str) -> list[str]:
    """One for each number of an entry. `plus` is "+" if a number may start so; `exponent` has the letters for one."""
    index = r"\+?+[0-9]++" if plus else "[0-9]++"
    whole = rf"[{plus}-]?+[0-9]++"
    digits = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)"
    real = rf"[{plus}-]?+(?:{digits}(?:[{exponent}][+-]?+[0-9]++)?+|(?i:nan|inf(?:inity)?+))"
    value = {"pattern": [], "integer": [whole], "unsigned-integer": [whole], "complex": [real, real]}
    return [index] * (2 if header.layout == "coordinate" else 0) + value.get(header.field, [real])


def _plain_entries(body: str, header: _Header) -> tuple[str, int]:
    """The entries, each on its own line still but spelled as SciPy reads them, and how many they are.

    SciPy stops reading a line at the first thing that it does not expect, and would take "1,5" for 1.
    """
    gap = r"[ \t]++"
    plain = gap.join(_number_patterns(header, "", "eE"))
    if re.fullmatch(rf"(?:[ \t]*+{plain}[ \t]*+\n)*+", body):
        return body, body.count("\n")

    body = re.sub("%.*", "", body)
    numbers = _number_patterns(header, "+", "eEdD")  # Fortran writes 1.25D+01.
    sound = re.match(rf"(?:[ \t]*+(?:{gap.join(numbers)}[ \t]*+)?+\n)*+", body)
    if sound and sound.end() < len(body):
        line, number = body[sound.end() :].partition("\n")[0], header.lines + sound[0].count("\n") + 1
        wanted = "one plain number" if len(numbers) == 1 else f"{len(numbers)} plain numbers"
        raise ValueError(f"line {number} is {quote(line)}, but each entry of this {header.field} matrix is {wanted}")
    blank_lines = len(re.findall(r"\n[ \t]*+(?=\n)", "\n" + body))
    return body.translate(str.maketrans("dD", "ee", "+")), body.count("\n") - blank_lines


def _checked_values(values: Array, body: str, header: _Header) -> Array:
    if np.isinf(values).any():  # SciPy reads 1e400 as infinity.
        for word in re.finditer(r"[0-9.][0-9.eE+-]*", body):
            if math.isinf(float(word[0])):
                number = header.lines + body.count("\n", 0, word.start()) + 1
                raise ValueError(f"line {number} has {quote(word[0])}, which is too large for float64")
    if header.is_bool and np.isin(values, (0, 1)).all():
        return values.astype(bool)
    return values


def write(value: Array | SparseTensor) -> bytes:
    if len(value.shape) != 2 and (isinstance(value, SparseTensor) or len(value.shape) != 1):
        raise ValueError(f"Matrix Market holds a matrix, not the shape {list(value.shape)}")
    widest = np.complex128 if value.dtype.kind == "c" else np.int64 if value.dtype.kind in "biu" else np.float64
    dtype = value.dtype if value.dtype.itemsize >= 8 else widest
    if isinstance(value, SparseTensor):
        matrix = SparseTensor(value.indices, value.values.astype(dtype), value.dense_shape).to_scipy()
    else:
        matrix = (value[:, None] if value.ndim == 1 else value).astype(dtype)
    comment = _BOOL_COMMENT if value.dtype == bool else None
    scipy.io.mmwrite(out := io.BytesIO(), matrix, comment=comment, symmetry="general")
    return out.getvalue()
