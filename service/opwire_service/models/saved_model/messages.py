"""The protocol buffer messages in a SavedModel and its checkpoint, with only the fields that we read."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from opwire_service.models.model import ModelError

# A field is "type name number". A type that ends in [] is repeated, in {} is a map from strings, and in ? is one of
# the message's alternatives. Enums are read as their numbers.
_SCHEMA = {
    "SavedModel": "MetaGraph[] meta_graphs 2",
    "MetaGraph": "MetaInfo meta_info_def 1, Graph graph_def 2, Saver saver_def 3, Collection{} collection_def 4,"
    "Signature{} signature_def 5, AssetFile[] asset_file_def 6",
    "MetaInfo": "string[] tags 4",
    "Saver": "string filename_tensor_name 1, string restore_op_name 3",
    "Collection": "Names node_list 1, AnyList any_list 5",
    "Names": "string[] value 1",
    "AnyList": "Any[] value 1",
    "Any": "bytes value 2",
    "AssetFile": "TensorInfo tensor_info 1, string filename 2",
    "Signature": "TensorInfo{} inputs 1, TensorInfo{} outputs 2, string method_name 3",
    "TensorInfo": "string? name 1, CooSparse? coo_sparse 4, Composite? composite_tensor 5, int32 dtype 2,"
    "Shape tensor_shape 3",
    "CooSparse": "string values_tensor_name 1, string indices_tensor_name 2, string dense_shape_tensor_name 3",
    "Composite": "TensorInfo[] components 2",
    "Graph": "Node[] node 1, Library library 2",
    "Library": "Function[] function 1",
    "Function": "FunctionSignature signature 1, Node[] node_def 3, string{} ret 4, string{} control_ret 6",
    "FunctionSignature": "string name 1, Named[] input_arg 2, Named[] output_arg 3",
    "Named": "string name 1",
    "Node": "string name 1, string op 2, string[] input 3, Attr{} attr 5",
    "Attr": "AttrList? list 1, bytes? s 2, int64? i 3, float? f 4, bool? b 5, int32? type 6, Shape? shape 7,"
    "Tensor? tensor 8, Named? func 10",
    "AttrList": "bytes[] s 2, int64[] i 3, float[] f 4, bool[] b 5, int32[] type 6, Shape[] shape 7,Named[] func 9",
    "Shape": "Dimension[] dim 2, bool unknown_rank 3",
    "Dimension": "int64 size 1",
    "Tensor": "int32 dtype 1, Shape tensor_shape 2, bytes tensor_content 4, float[] float_val 5, double[] double_val 6,"
    "int32[] int_val 7, bytes[] string_val 8, float[] scomplex_val 9, int64[] int64_val 10, bool[] bool_val 11,"
    "double[] dcomplex_val 12, int32[] half_val 13, uint32[] uint32_val 16, uint64[] uint64_val 17",
    "BundleHeader": "int32 num_shards 1, int32 endianness 2",
    "BundleEntry": "int32 dtype 1, Shape shape 2, int32 shard_id 3, int64 offset 4, int64 size 5, fixed32 crc32c 6,"
    "Slice[] slices 7",
    "Slice": "Extent[] extent 1",
    "Extent": "int64 start 1, int64? length 2",
}
_Field = descriptor_pb2.FieldDescriptorProto


def _add_field(owner: Any, kind: str, name: str, number: int) -> None:
    field = owner.field.add(name=name, number=number, label=_Field.LABEL_OPTIONAL)
    base = kind.rstrip("[]{}?")
    if kind.endswith("{}"):
        entry = owner.nested_type.add(name=f"{name.title().replace('_', '')}Entry", options={"map_entry": True})
        _add_field(entry, "string", "key", 1)
        _add_field(entry, base, "value", 2)
        field.type, field.type_name = _Field.TYPE_MESSAGE, f".{owner.name}.{entry.name}"
    elif base in _SCHEMA:
        field.type, field.type_name = _Field.TYPE_MESSAGE, f".{base}"
    else:
        field.type = getattr(_Field, f"TYPE_{base.upper()}")
    if kind.endswith(("[]", "{}")):
        field.label = _Field.LABEL_REPEATED
    elif kind.endswith("?"):
        if not owner.oneof_decl:
            owner.oneof_decl.add(name="alternative")
        field.oneof_index = 0


def _build_pool() -> Any:
    """A pool of our own, so that the names cannot clash with TensorFlow's in the same process."""
    file = descriptor_pb2.FileDescriptorProto(name="saved_model.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        owner = file.message_type.add(name=name)
        for kind, field, number in map(str.split, fields.split(",")):
            _add_field(owner, kind, field, int(number))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _build_pool()


def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(name))


def parse(name: str, data: bytes, what: str) -> Any:
    try:
        return message_class(name).FromString(data)
    except message.DecodeError:
        raise ModelError(f"{what} is cut short, damaged or nested too deeply") from None
