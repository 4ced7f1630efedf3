"""Strings, tables and records in SavedModels, against TensorFlow."""

import base64

import numpy as np
import pytest
import tensorflow as tf

import opwire
from cases.example_records import feature, record
from cases.programs import assert_same_answers, export, save
from cases.programs.text import hash_table
from harness.models import LoadedModel
from harness.servers import Server, wait_until
from opwire_service.models.model import ModelError

WORDS = np.array([b"", b"a", b"a\0", b"\xff\xfe", b"long" * 80, b"missing"], object)
COLUMNS = {"string": WORDS, "int32": np.int32([0, -1, 7, 2**31 - 1, 5, 9]), "int64": np.int64([0, -1, 7, 2**62, 5, 9])}
COLUMNS |= {"float32": np.float32([0, -1.5, 7, np.inf, 5, 9]), "bool": np.array([1, 0, 1, 1, 0, 0], bool)}
COLUMNS["float64"] = COLUMNS["float32"].astype(float)


def check(folder, runtime, exported):
    model = LoadedModel(folder, runtime)
    for _ in range(2):
        assert_same_answers(model.call(exported.inputs), exported.answers())


@pytest.mark.parametrize("large", [False, True])
def test_programs_over_http(tmp_path, large):
    programs = {
        name: export(name, tmp_path / name, large) for name in ("wide_and_deep", "parsed_examples", "text_classifier")
    }
    with Server(models=tmp_path) as server, opwire.Client(server.url) as client:
        wait_until(lambda: server.http.get("/readyz").is_success, 240)
        for name, exported in programs.items():
            expected = exported.answers()
            assert_same_answers(client.model(name)(exported.inputs), expected)
            as_json = np.frompyfunc(lambda item: {"b64": base64.b64encode(item).decode()}, 1, 1)
            inputs = {key: (as_json(x) if x.dtype == object else x).tolist() for key, x in exported.inputs.items()}
            reply = server.http.post(f"/v1/models/{name}:predict", json={"inputs": inputs}).json()
            assert_same_answers(dict.fromkeys(expected, np.float32(reply["outputs"])), expected)


@pytest.mark.parametrize(
    ("key", "value"),
    [("string", value) for value in COLUMNS]
    + [("int64", value) for value in ("string", "int32", "int64", "float32")]
    + [("int32", value) for value in ("string", "int32", "float32")],
)
def test_tables_of_each_dtype(tmp_path, runtime, key, value):
    keys, values = COLUMNS[key], COLUMNS[value]
    table = hash_table(keys[[0, 1, 2, 3, 4, 1]], values[[0, 1, 2, 3, 4, 1]], values[5])
    asked = np.resize(keys[::-1], (4, 3))
    check(tmp_path, runtime, save(tmp_path, lambda x: {"y": table.lookup(x), "size": table.size()}, (asked,), table))


@pytest.mark.parametrize("row", [(), (3,)])
@pytest.mark.parametrize(("key", "value"), [("string", "float32"), ("int64", "string")])
@pytest.mark.parametrize("count", [0, 5])
def test_a_mutable_table_is_restored(tmp_path, runtime, key, value, row, count):
    keys, values = COLUMNS[key], np.resize(COLUMNS[value], (6, *row))
    table = tf.lookup.experimental.MutableHashTable(key, value, values[5])
    table.insert(keys[:count], values[:count])

    def serve(x, defaults):
        return {"y": table.lookup(x), "own": table.lookup(x, defaults), "size": table.size()}

    check(tmp_path, runtime, save(tmp_path, serve, (keys, values[::-1]), table))


def test_a_signature_that_writes_to_a_table_is_refused(tmp_path, runtime):
    module, spec = tf.Module(), [tf.TensorSpec([None], tf.string)]
    module.table = table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
    functions = {
        "read": lambda keys: {"values": table.lookup(keys)},
        "insert": lambda keys: (table.insert(keys, tf.strings.length(keys)), keys)[1],
        "remove": lambda keys: (table.remove(keys), keys)[1],
    }
    tf.saved_model.save(module, str(tmp_path), {k: tf.function(f, input_signature=spec) for k, f in functions.items()})
    model = LoadedModel(tmp_path, runtime).model
    assert list(model.signatures) == ["read"]
    assert all("writes to the table" in model.refused[name][0] for name in ("insert", "remove"))


def test_strings_as_constants_variables_and_loop_variables(tmp_path, runtime):
    saved = tf.Variable(np.resize(WORDS, (2, 40)))

    def serve(x, turns):
        for _ in tf.range(turns):
            x = tf.where(x == "a", tf.fill(tf.shape(x), "b"), x[::-1])
        chosen = tf.cond(turns > 1, lambda: tf.constant("many"), lambda: x[0])
        return {"x": x, "chosen": chosen, "saved": saved.read_value(), "same": tf.constant("ab", shape=[2, 2])}

    check(tmp_path, runtime, save(tmp_path, serve, (WORDS, tf.constant(3)), saved))


LINE, NUMBER = tf.lookup.TextFileIndex.WHOLE_LINE, tf.lookup.TextFileIndex.LINE_NUMBER


def save_vocabulary(tmp_path, text, key=("string", LINE), value=("int64", NUMBER), **options):
    (path := tmp_path / "words.txt").write_bytes(text)
    default = "?" if value[0] == "string" else -1
    table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(str(path), *key, *value, **options), default)
    words = np.array([*text.replace(b"\r\n", b"\n").split(b"\n"), b"cc", b"a", b"b", b"c", b"a\r", b""], object)
    asked = words if key[0] == "string" else np.arange(-1, 9)
    return save(tmp_path / "model", lambda x: {"y": table.lookup(x), "size": table.size()}, (asked,), table)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (b"a\nb\nc\n", {}),
        (b"\xef\xbb\xbfa\r\n b \r\nc\rc\r\nb\r\r\n\xff\0\tx\nc\r", {"value_index_offset": 3}),
        (b"a\nb\n\nc", {"vocab_size": 2}),
        (b"a\nb\nc\n\r", {"key": ("int64", NUMBER), "value": ("string", LINE), "value_index_offset": 2}),
        (b"x\ta\t 1.5\ny\t\t-inf\tmore\nz\tc\t1e3", {"key": ("string", 1), "value": ("float32", 2)}),
        (
            b"a,+1\nb, -2 \na,1\n",
            {"key": ("string", 0), "value": ("int64", 1), "delimiter": ",", "value_index_offset": 5},
        ),
        (b"a 1\nb 2\n", {"key": ("string", 0), "value": ("int32", 1), "delimiter": " ", "value_index_offset": 5}),
        (b"7\n3\n", {"key": ("int64", LINE)}),
    ],
)
def test_vocabulary_files(tmp_path, runtime, text, options):
    check(tmp_path / "model", runtime, save_vocabulary(tmp_path, text, **options))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (b"", {}, "is empty"),
        (b"a\t1\n\nb\t2\n", {}, "line 2 of the vocabulary 'assets/words.txt' is empty"),
        (b"a\t1\nb\t2\n\r\n", {}, "line 3 .* is empty"),
        (b"a\t1\n", {"vocab_size": 2}, "has 1 lines, but the model's vocab_size is 2"),
        (b"a\t1\nb 2\n", {}, "line 2 .* has 1 of the 2 columns"),
        (b"a\t1\nb\t2.5\n", {}, r"\[1\] = '2.5' cannot be read as int64"),
        (b"a\t1\nb\t2\na\t3\n", {}, "has the key b?'a' twice, with different values: entries 1 and 3"),
    ],
)
def test_vocabulary_files_that_tensorflow_refuses(tmp_path, runtime, text, options, message):
    save_vocabulary(tmp_path, b"a\t1\nb\t2\n", ("string", 0), ("int64", 1), **options)
    (tmp_path / "model/assets/words.txt").write_bytes(text)
    with pytest.raises(tf.errors.OpError):
        tf.saved_model.load(str(tmp_path / "model"))
    with pytest.raises(ModelError, match=message):
        LoadedModel(tmp_path / "model", runtime)


def test_tensorflow_1_forms(tmp_path, runtime):
    v1, raw = tf.compat.v1, tf.raw_ops
    (path := tmp_path / "words.txt").write_bytes(b"a\nb\n")
    records = [record((b"tags", feature(WORDS[:n])), (b"ids", feature(np.arange(n, n + 2)))) for n in range(3)]
    records = np.array([*records, b""], object)
    with tf.Graph().as_default(), v1.Session() as session:
        x, asset = v1.placeholder(tf.string, [None]), tf.constant(str(path))
        parsed = raw.ParseExample(
            serialized=x,
            names=tf.constant([], tf.string),
            sparse_keys=["tags"],
            dense_keys=["ids"],
            dense_defaults=[np.int64([7, 1])],
            sparse_types=[tf.string],
            dense_shapes=[[2]],
        )
        words, numbers = (raw.HashTable(key_dtype=key, value_dtype=tf.int64) for key in (tf.string, tf.int64))
        initialize = tf.group(
            raw.InitializeTableFromTextFile(table_handle=words, filename=asset, key_index=-2, value_index=-1),
            raw.InitializeTable(table_handle=numbers, keys=tf.range(3, dtype=tf.int64), values=np.int64([5, 6, 7])),
        )
        missing = np.int64(-1)
        outputs = {
            "indices": parsed.sparse_indices[0],
            "words": raw.LookupTableFind(table_handle=words, keys=parsed.sparse_values[0], default_value=missing),
            "numbers": raw.LookupTableFind(table_handle=numbers, keys=parsed.dense_values[0], default_value=missing),
            "size": tf.reshape(raw.LookupTableSize(table_handle=words), [1]),
        }
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, outputs)}
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, [asset], main_op=initialize)
        builder.save()
        session.run(initialize)
        expected = session.run(outputs, {x: records})
    assert_same_answers(LoadedModel(tmp_path / "model", runtime).call({"x": records}), expected)
