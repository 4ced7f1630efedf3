"""Trees as JSON, with typed tensors as `{"dtype", "shape", "data"}`."""

from opwire.wire.json.reading import decode
from opwire.wire.json.strings import Base64Tensor, nested_strings
from opwire.wire.json.syntax import parse
from opwire.wire.json.tensors import JsonLiteral, read_tensor
from opwire.wire.json.writing import MEDIA_TYPE, check_length, encode, least_length, write_data

__all__ = [
    "MEDIA_TYPE",
    "Base64Tensor",
    "JsonLiteral",
    "check_length",
    "decode",
    "encode",
    "least_length",
    "nested_strings",
    "parse",
    "read_tensor",
    "write_data",
]
