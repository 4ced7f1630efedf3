"""Variables from checkpoints that are whole, sliced, sharded, compressed or damaged."""

import os

import numpy as np
import pytest

from harness.models import LoadedModel
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.checkpoint import slice_key
from tests.models import checkpoints
from tests.models.saved_models import DTYPES, SavedModel

W = np.arange(300 * 4, dtype="float32").reshape(300, 4)
ROWS = [[(0, 100), (0, -1)], [(100, 200), (0, -1)]]
COLUMNS = [[(0, -1), (0, 1)], [(0, -1), (1, 3)]]
INDEX, DATA = "variables/variables.index", "variables/variables.data-00000-of-00001"


def model_of(array=W, **options):
    model = SavedModel()
    model.variable("unused", np.ones(3, "float32"))
    model.node("read", "ReadVariableOp", model.variable("w", array, **options))
    return model.signature({}, {"w": ("read", array.dtype.name, None)})


def read(folder, runtime):
    return LoadedModel(folder, runtime).call({})["w"]


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("slices", [(), ROWS, COLUMNS], ids=["whole", "rows", "columns"])
@pytest.mark.parametrize(
    ("part", "expected"), [("", W), ("300 4 0,100:-", W[:100]), ("300 4 90,20:1,2", W[90:110, 1:3])]
)
def test_any_part_from_any_slices(tmp_path, runtime, is_compressed, slices, part, expected):
    model = model_of(part=part, slices=slices, shard=2)
    model.checkpoint.is_compressed = is_compressed
    np.testing.assert_array_equal(read(model.save(tmp_path), runtime), expected, strict=True)


@pytest.mark.parametrize("array", [np.array(2.5), np.zeros((0, 3), "int32"), np.arange(300_000), np.complex64([1j])])
def test_shapes_and_dtypes(tmp_path, runtime, array):
    np.testing.assert_array_equal(read(model_of(array).save(tmp_path), runtime), array, strict=True)


def test_any_byte_but_zero_is_a_true_bool(tmp_path, runtime):
    stored = np.uint8([0, 1, 200]).view(bool)
    assert read(model_of(stored).save(tmp_path), runtime).view("uint8").tolist() == [0, 1, 1]


def test_a_slices_key_is_in_ordered_code():
    assert slice_key(b"a\0\xff", [(64, 63), (0, -1)]) == b"\0a\0\xff\xff\0\0\1" + b"\1\2" + b"\xc0\x40\xbf\x80\x7f"


def flip(path, position):
    data = bytearray(path.read_bytes())
    data[position] ^= 1
    path.write_bytes(data)


def test_what_no_signature_uses_is_not_read(tmp_path, runtime):
    flip(model_of().save(tmp_path) / DATA, 0)
    assert (read(tmp_path, runtime) == W).all()


def test_a_loaded_model_does_not_depend_on_its_files(tmp_path, runtime):
    model = LoadedModel(model_of().save(tmp_path), runtime)
    os.truncate(tmp_path / DATA, 0)
    assert (model.call({})["w"] == W).all()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (DATA, lambda path: flip(path, -1), "the checksum of the variable 'saved/w' is wrong"),
        (DATA, lambda path: os.truncate(path, 100), "is cut short: it ends before the variable 'saved/w'"),
        (DATA, os.remove, "cannot be read: No such file"),
        (INDEX, lambda path: flip(path, 5), "a block's checksum is wrong"),
        (INDEX, lambda path: os.truncate(path, 100), "it is cut short"),
        (INDEX, os.remove, "cannot be read: No such file"),
    ],
)
def test_damaged_files(tmp_path, runtime, name, damage, message):
    damage(model_of().save(tmp_path) / name)
    with pytest.raises(ModelError, match=message):
        read(tmp_path, runtime)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.entries.pop(b"saved/w"), "lacks the variable 'saved/w'"),
        (lambda saved: setattr(saved.header, "endianness", 1), "big-endian"),
        (lambda saved: setattr(saved.entries[b"saved/w"], "dtype", DTYPES["int32"]), "is of int32, not 'float32'"),
        (lambda saved: setattr(saved.entries[b"saved/w"], "size", 8), "does not fit its shape"),
        (lambda saved: setattr(saved.entries[b"saved/w"], "offset", -8), "does not fit its shape"),
        (lambda saved: saved.entries[b"saved/w"].shape.dim.add(size=-2), "has no valid shape"),
        (lambda saved: saved.entries[b"saved/w"].shape.dim.add(size=2**30), "the model needs .* memory budget"),
    ],
)
def test_entries_that_do_not_fit(tmp_path, runtime, change, message):
    model = model_of()
    change(model.checkpoint)
    with pytest.raises(ModelError, match=message):
        read(model.save(tmp_path), runtime)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slices": ROWS[:1]}, "do not make up the whole"),
        ({"slices": [ROWS[0], [(50, 200), (0, -1)]]}, "do not make up the whole"),
        ({"slices": [[(0, 301), (0, -1)]]}, "lies outside its shape"),
        ({"slices": [[(0, 300)]]}, "lies outside its shape"),
        ({"part": "300 4 299,2:-"}, "lies outside its shape"),
        ({"part": "300 5 -:-"}, r"its saved shape is \[300, 4\]"),
    ],
)
def test_slices_that_do_not_fit(tmp_path, runtime, options, message):
    with pytest.raises(ModelError, match=message):
        read(model_of(**options).save(tmp_path), runtime)


LONG_KEYS = checkpoints.varints(0, 9000, 0) + bytes(9000) + checkpoints.varints(9000, 0, 0) * 9000 + bytes(4)


@pytest.mark.parametrize(
    ("block", "compression", "message"),
    [
        (checkpoints.varints(2**31) + bytes(9), 1, "cannot be as long as it claims"),
        (checkpoints.varints(50) + b"\xff" * 9, 1, "cannot be decompressed"),
        (bytes(9), 2, "compressed in an unknown way"),
        (b"\x80", 1, "a number is cut short"),
        (checkpoints.varints(0, 99, 0) + bytes(9), 0, "does not fit its block"),
        (LONG_KEYS, 0, "more than 128 times its size"),
    ],
    ids=range(6),
)
def test_damaged_blocks_whose_checksums_are_right(tmp_path, runtime, block, compression, message):
    (model_of().save(tmp_path) / INDEX).write_bytes(checkpoints.table([block], compression))
    with pytest.raises(ModelError, match=message):
        read(tmp_path, runtime)
