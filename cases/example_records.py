"""Writes `tf.train.Example` records byte by byte, and reads them with the protobuf library."""

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

LIST_NAMES = {"string": "bytes_list", "float32": "float_list", "int64": "int64_list"}


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def delimited(field, payload):
    return varint(field << 3 | 2) + varint(len(payload)) + payload


def feature(values, packed=True):
    """From an array, whose dtype chooses the list. None gives a feature that has no list."""
    if values is None:
        return b""
    if values.dtype == object:
        return delimited(1, b"".join(delimited(1, item) for item in values))
    is_float = values.dtype.kind == "f"
    items = [value.tobytes() if is_float else varint(int(value)) for value in values]
    if packed:
        return delimited(2 if is_float else 3, delimited(1, b"".join(items)) if items else b"")
    return delimited(2 if is_float else 3, b"".join((b"\x0d" if is_float else b"\x08") + item for item in items))


def record(*features):
    """From pairs of a key and an encoded feature."""
    return delimited(1, b"".join(delimited(1, delimited(1, key) + delimited(2, value)) for key, value in features))


def _example_class():
    """The map is read as the list of entries that it is on the wire."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    for name, kind in zip(LIST_NAMES.values(), (field.TYPE_BYTES, field.TYPE_FLOAT, field.TYPE_INT64), strict=True):
        file.message_type.add(name=name).field.add(name="value", number=1, type=kind, label=field.LABEL_REPEATED)
    lists = file.message_type.add(name="Feature", oneof_decl=[{"name": "kind"}])
    for number, name in enumerate(LIST_NAMES.values(), 1):
        lists.field.add(name=name, number=number, type_name=f".{name}", oneof_index=0)
    entry = file.message_type.add(name="Entry")
    entry.field.add(name="key", number=1, type=field.TYPE_BYTES)
    entry.field.add(name="value", number=2, type_name=".Feature")
    features = file.message_type.add(name="Features")
    features.field.add(name="feature", number=1, type_name=".Entry", label=field.LABEL_REPEATED)
    file.message_type.add(name="Example").field.add(name="features", number=1, type_name=".Features")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))


Example = _example_class()


def values_of(example, key, dtype, is_dense):
    """None if the parsed record lacks the feature."""
    found = [entry.value for entry in example.features.feature if entry.key == key]
    found = [value for value in found if value.WhichOneof("kind") or not is_dense]
    if not (found and found[-1].WhichOneof("kind")):
        return None
    if found[-1].WhichOneof("kind") != LIST_NAMES[dtype]:
        raise ValueError(f"{key} is not of {dtype}")
    return np.array(list(getattr(found[-1], LIST_NAMES[dtype]).value), object if dtype == "string" else dtype)
