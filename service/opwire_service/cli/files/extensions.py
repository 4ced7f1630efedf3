"""A file's extension, in any case, decides its format."""

from opwire_service.cli import UsageError

EXTENSIONS = (".npy", ".npz", ".safetensors", ".mtx", ".mtx.gz", ".json", ".csv", ".tsv")
DELIMITERS = {".csv": ",", ".tsv": "\t"}


def extension_of(path: str) -> str:
    for extension in EXTENSIONS:
        if path.lower().endswith(extension):
            return extension
    raise UsageError(f"{path}: the extension must be one of {', '.join(EXTENSIONS)}")
