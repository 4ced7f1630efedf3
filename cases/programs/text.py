"""Programs that take strings, look keys up in tables, or parse records."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from cases.example_records import feature, record
from cases.programs.exporting import program, timed_program


def hash_table(keys, values, default):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


@timed_program
def wide_and_deep(random, large):
    """Buckets, hashed strings, a vocabulary and a hashed cross."""
    batch = 4096 if large else 5
    countries = hash_table(["w0", "w1", "w2"], np.int64([1, 2, 3]), 0)
    weights = [random.weight(*shape) for shape in [(100_000, 1), (1000, 8), (4, 4), (13, 16), (16, 1)]]
    crosses, job_vectors, country_vectors, hidden, last = weights

    def serve(age, jobs, country):
        bucket = tf.raw_ops.Bucketize(input=age, boundaries=[18.0, 25.0, 35.0, 50.0, 65.0])
        crossed = tf.sparse.cross_hashed([tf.strings.as_string(bucket), jobs], 100_000)
        wide = tf.nn.embedding_lookup_sparse(crosses, crossed, None, combiner="sum")
        job_ids = jobs.with_values(tf.strings.to_hash_bucket_fast(jobs.values, 1000))
        bag = tf.nn.embedding_lookup_sparse(job_vectors, job_ids, None, combiner="sqrtn")
        deep = tf.concat([bag, tf.gather(country_vectors, countries.lookup(country)), age / 100], 1)
        return {"p": tf.sigmoid(wide + tf.nn.relu(deep @ hidden) @ last)}

    jobs = random.bags(batch, 500, 8).to_sparse()
    jobs = jobs.with_values(random.words(500, len(jobs.values)))
    return serve, (40 + 15 * random.normal(batch, 1), jobs, random.words(6, batch)), [weights, countries]


@timed_program
def parsed_examples(random, large):
    """Serialized tf.Example records, as most exported click models take them."""
    table, w = random.weight(5000, 16), random.weight(17, 1)

    def serve(examples):
        spec = {"tags": tf.io.VarLenFeature(tf.string), "price": tf.io.FixedLenFeature([1], tf.float32, [0.0])}
        tags, price = map(tf.io.parse_example(examples, spec).get, spec)
        ids = tags.with_values(tf.strings.to_hash_bucket_fast(tags.values, 5000))
        return {"p": tf.sigmoid(tf.concat([tf.nn.safe_embedding_lookup_sparse(table, ids), price], 1) @ w)}

    def example(number):
        price = [(b"price", feature(np.float32([number % 50 / 7])))] if number % 3 else []
        return record((b"tags", feature(random.words(2000, number % 9))), *price)

    return serve, (np.array(list(map(example, range(4096 if large else 6))), object),), [table, w]


@timed_program
def text_classifier(random, large):
    """Raw sentences through Keras's TextVectorization."""
    lengths = [3 + number % 30 for number in range(2048 if large else 6)]
    sentences = tf.constant([b" ".join(random.words(3000, length)).title() + b"!" for length in lengths])
    vectorize = layers.TextVectorization(2000, output_sequence_length=32)
    vectorize.adapt(sentences[::2])
    pooled = [layers.Embedding(2000, 16, mask_zero=True), layers.GlobalAveragePooling1D(), layers.Dense(3, "softmax")]
    return keras.Sequential([keras.Input((), dtype="string"), vectorize, *pooled]), (sentences,), None


def _of_layers(named_layers, *inputs):
    """Every layer on the same inputs."""

    def serve(x):
        return {name: layer(x) for name, layer in named_layers.items()}

    def serve_pair(x, y):
        return serve((x, y))

    tables = [getattr(layer, "lookup_table", None) for layer in named_layers.values()]
    return serve if len(inputs) == 1 else serve_pair, inputs, [table for table in tables if table]


_MODES = ("int", "multi_hot", "count")


@program
def string_lookup(random):
    vocabulary = [f"w{n}" for n in range(6)]
    made = {mode: layers.StringLookup(vocabulary=vocabulary, output_mode=mode) for mode in (*_MODES, "one_hot")}
    made["several_unknown"] = layers.StringLookup(vocabulary=vocabulary, num_oov_indices=3, mask_token="w9")
    made["tf_idf"] = layers.StringLookup(vocabulary=vocabulary, output_mode="tf_idf", idf_weights=np.arange(1.0, 7))
    made["adapted"] = layers.StringLookup(max_tokens=5)
    made["adapted"].adapt(tf.constant(random.words(12, 40)))
    return _of_layers(made, random.words(12, 7, 3))


@program
def integer_lookup(random):
    made = {mode: layers.IntegerLookup(vocabulary=[5, -1000, 1, 2**40], output_mode=mode) for mode in _MODES}
    made["several_unknown"] = layers.IntegerLookup(vocabulary=[5, 1], num_oov_indices=4, mask_token=0)
    made["inverse"] = layers.IntegerLookup(vocabulary=[50, 60, 70], invert=True)
    made["words"] = layers.StringLookup(vocabulary=["one", "two", "three"], invert=True)
    return _of_layers(made, random.ids(9, 7, 3))


def _hashing(x, mask):
    made = {mode: layers.Hashing(11, output_mode=mode) for mode in _MODES}
    return _of_layers(made | {"masked": layers.Hashing(11, mask_value=mask)}, x)


@program
def hashed_strings(random):
    return _hashing(random.words(9, 7, 3), "w0")


@program
def hashed_integers(random):
    return _hashing(random.ids(9, 7, 3), 0)


@program
def hashed_crossing(random):
    made = {mode: layers.HashedCrossing(13, output_mode=mode) for mode in ("int", "one_hot")}
    return _of_layers(made, random.words(9, 7, 1), random.ids(9, 7, 1))


@program
def discretization(random):
    made = {mode: layers.Discretization([-1, 0, 0.5], output_mode=mode) for mode in (*_MODES, "one_hot")}
    return _of_layers(made, random.normal(7, 3))


@program
def category_encoding(random):
    made = {mode: layers.CategoryEncoding(9, output_mode=mode) for mode in ("one_hot", "multi_hot", "count")}
    return _of_layers(made, random.ids(9, 7, 3))


@program
def keras_click_model(random):
    """The preprocessing layers in one exported Keras model."""
    site, user = keras.Input((1,), dtype="string", name="site"), keras.Input((1,), dtype="int64", name="user")
    price = keras.Input((1,), name="price")
    features = [
        layers.StringLookup(vocabulary=["w0", "w1", "w2"], output_mode="multi_hot")(site),
        layers.Flatten()(layers.Embedding(4, 3)(layers.IntegerLookup(vocabulary=[0, 2, 7])(user))),
        layers.CategoryEncoding(8, output_mode="multi_hot")(layers.Hashing(8)(site)),
        layers.HashedCrossing(16, output_mode="one_hot")((site, user)),
        layers.Discretization([-1, 0, 1], output_mode="multi_hot")(price),
    ]
    features = [keras.ops.cast(x, "float32") for x in features]
    model = keras.Model([site, user, price], layers.Dense(1, "sigmoid")(layers.concatenate(features)))
    return model, (random.words(6, 9, 1), random.ids(9, 9, 1), random.normal(9, 1)), None


@program
def vocabulary_table(random):
    """Keys that the vocabulary lacks are hashed into further buckets."""
    words, numbers = (
        tf.lookup.StaticVocabularyTable(tf.lookup.KeyValueTensorInitializer(keys, np.int64([0, 1, 2])), 5)
        for keys in (["w0", "w1", "w4"], np.int64([0, 1, 4]))
    )

    def serve(x, y):
        return {"words": words.lookup(x), "numbers": numbers.lookup(y), "size": words.size()}

    return serve, (random.words(12, 7, 3), random.ids(12, 9)), [words, numbers]
