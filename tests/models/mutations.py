"""Damages a SavedModel in ways that `pick(n)`, a number below n, decides. Loading may then raise only ModelError."""

import shutil
import tracemalloc

import cramjam
import numpy as np
from google.protobuf.message import Message

from opwire.ops import CATALOGUE
from opwire_service.models.loading import load_model
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.translations import TRANSLATIONS
from tests.models import checkpoints
from tests.models.saved_models import iteration

_NUMBERS = [0, 1, -1, 2, 3, 7, 9, 10, 20, 33, 101, 2**20, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, -(2**63)]
_NAMES = ["", "x", "y", "^y", "x:1", "y:z:0", "x:-1", "loop:1", "factor", "bias", "body", "total", "../x", "\0", "é:²"]
_STRUCTURE = ["While", "If", "Case", "PartitionedCall", "Const", "VariableV2", "Assign", "RestoreV2", "total"]
_OPS = [*_STRUCTURE * 5, *TRANSLATIONS, *CATALOGUE]
_ATTRS = ["N", "T", "k", "num", "num_split", "num_partitions", "Tout", "DstT", "dtype", "out_type", "shape", "message"]
_ATTRS += ["batch_dims", "data_format", "epsilon", "shared_name", "container", "OUTPUT_RAGGED_RANK", "dtypes"]
_VALUES = [*_NUMBERS, 0.5, float("nan"), True, b"", b"\xff", b"NCHW", [], [1, -1], (None,), np.dtype("int64")]
_BYTES = [b"", b"\xff\xfe", b"2 0,1", b"2 -", b"2 1,9", b"saved/bias", bytes(8)]


def _one_of(items, pick):
    return items[pick(len(items))]


def _edited(data, pick):
    start = pick(len(data) + 1)
    new = _one_of([b"", bytes([pick(256)]), checkpoints.varints(abs(_one_of(_NUMBERS, pick))), data[:start][-9:]], pick)
    return data[:start] + new + data[start + _one_of([0, 1, 1, 1, len(new), len(data)], pick) :]


def _messages_in(proto):
    yield proto
    for field, value in proto.ListFields():
        if field.message_type:
            items = [value] if isinstance(value, Message) else value
            for item in [items[key] for key in sorted(items)] if hasattr(items, "keys") else items:
                if isinstance(item, Message):
                    yield from _messages_in(item)


def _edit_a_field(proto, pick):
    owner = _one_of(list(_messages_in(proto)), pick)
    field = _one_of(owner.DESCRIPTOR.fields, pick)
    current = getattr(owner, field.name)
    if field.message_type or not pick(8):
        owner.ClearField(field.name)
        return
    value = _one_of({field.TYPE_STRING: _NAMES, field.TYPE_BYTES: _BYTES}.get(field.type, _NUMBERS), pick)
    try:
        if hasattr(current, "append"):
            start = pick(len(current) + 1)
            current[start : start + pick(2)] = [value]
        else:
            setattr(owner, field.name, value)
    except ValueError:  # The number does not fit the field.
        owner.ClearField(field.name)


def file_bytes(model, folder, pick):
    files = sorted(path for path in model.save(folder).rglob("*") if path.is_file())
    path = _one_of(files, pick)
    path.write_bytes(_edited(path.read_bytes(), pick))


def index_blocks(model, folder, pick):
    """Behind right checksums."""
    blocks, compression = model.checkpoint.blocks(), pick(2)
    if compression:
        blocks = [bytes(cramjam.snappy.compress_raw(block)) for block in blocks]
    position = pick(len(blocks))
    blocks[position] = _edited(blocks[position], pick)
    (model.save(folder) / "variables/variables.index").write_bytes(checkpoints.table(blocks, compression))


def checkpoint_entries(model, folder, pick):
    for _ in range(1 + pick(2)):
        _edit_a_field(_one_of(list(model.checkpoint.entries.values()), pick), pick)
    model.save(folder)


def graph_fields(model, folder, pick):
    for _ in range(1 + pick(2)):
        _edit_a_field(model.proto, pick)
    model.save(folder)


def any_node(model, folder, pick):
    """Any op, on any inputs, with any attrs."""
    model.constant("pair", np.int32([_one_of(_NUMBERS[:13], pick), 1]))
    sources = ["x", "x", "axis", "pair", "Less", "factor", "bias/0", "loop:1"]
    inputs = [_one_of(sources, pick) for _ in range(pick(6))]
    attrs = {_one_of(_ATTRS, pick): _one_of(_VALUES, pick) for _ in range(pick(3))}
    model.serve(model.node("odd", _one_of(_OPS, pick), *inputs, **attrs)).save(folder)


MUTATIONS = [file_bytes, index_blocks, checkpoint_entries, graph_fields, any_node]


def try_one(folder, runtime, mutate, pick):
    shutil.rmtree(folder / "variables", ignore_errors=True)
    mutate(iteration(), folder, pick)
    tracemalloc.start()
    try:
        return "loaded" if load_model(folder, runtime).signatures else "refused"
    except ModelError as error:
        assert len(str(error)) < 1000
        return "refused"
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < runtime.memory.limit
