"""Values from files and results to files, by extension. Nothing is ever unpickled."""

from opwire_service.cli.files.extensions import EXTENSIONS, extension_of
from opwire_service.cli.files.reading import Table, Untyped, read, read_value
from opwire_service.cli.files.tables import TableOptions
from opwire_service.cli.files.writing import write

__all__ = ["EXTENSIONS", "Table", "TableOptions", "Untyped", "extension_of", "read", "read_value", "write"]
