"""Tables and saved strings, in models that are built without TensorFlow."""

import numpy as np
import pytest

from harness.models import LoadedModel
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.strings import read_saved_strings
from tests.models.checkpoints import varints
from tests.models.saved_models import SavedModel


def with_table(initializer, *inputs, **attrs):
    """y is the table's int64 for each string of x, or -1."""
    model = SavedModel()
    table = model.node("table", "HashTableV2", key_dtype=np.dtype(object), value_dtype=np.dtype("int64"))
    constants = [model.constant(f"input{n}", array) for n, array in enumerate(inputs)]
    model.node("init", initializer, table, *constants, **attrs)
    model.meta_graph.collection_def["saved_model_main_op"].node_list.value.append("init")
    model.node("y", "LookupTableFindV2", table, model.node("x", "Placeholder"), model.constant("no", np.int64(-1)))
    return model.signature({"x": ("x", "string", None)}, {"y": ("y", "int64", None)})


def with_vocabulary(folder, text, name=b"words.txt"):
    with_table("InitializeTableFromTextFileV2", np.array(name, object), key_index=-2, value_index=-1).save(folder)
    (folder / name.decode()).write_bytes(text)
    return folder


def test_keys_that_differ_in_any_one_byte_are_told_apart(tmp_path, runtime):
    keys = [bytes(length) for length in range(40)]
    keys += [bytes(at) + b"%c" % byte + key[at + 1 :] for key in keys for at in range(len(key)) for byte in (1, 128)]
    keys, values = np.array(keys, object), np.arange(len(keys))
    model = LoadedModel(with_table("LookupTableImportV2", keys[::2], values[::2]).save(tmp_path), runtime)
    found = model.call({"x": np.tile(keys, 30)})["y"]
    np.testing.assert_array_equal(found, np.tile(np.where(values % 2, -1, values), 30))


def test_a_vocabulary_has_a_key_on_each_line(tmp_path, runtime):
    model = LoadedModel(with_vocabulary(tmp_path, b"a\r\n b\n\xff"), runtime)
    assert model.call({"x": np.array([b"\xff", b"a", b"b", b" b"], object)})["y"].tolist() == [2, 0, -1, 1]


def test_a_vocabulary_may_not_lie_outside_the_folder(tmp_path, runtime):
    with pytest.raises(ModelError, match="leads outside the model's folder"):
        LoadedModel(with_vocabulary(tmp_path / "model", b"a\n", b"../words.txt"), runtime)


def test_a_vocabulary_counts_against_the_budget(tmp_path, runtime):
    with pytest.raises(ModelError, match="memory budget"):
        LoadedModel(with_vocabulary(tmp_path, b"a\n" * 10_000_000), runtime)


@pytest.mark.parametrize("lengths", [varints(1), varints(1, 3), varints(2**34, 1), b"\x80" * 9 + b"\1\1"])
def test_saved_lengths_must_fit_the_saved_bytes(runtime, lengths):
    budget = Budget(runtime.workspace().account, lambda: None)

    def read(start):
        return read_saved_strings(np.frombuffer(start + b"\xff" * 4 + b"abc", np.uint8), (2,), budget, "it")[0]

    assert read(varints(1, 2)).items() == [b"a", b"bc"]
    with pytest.raises(ModelError, match="length"):
        read(lengths)
