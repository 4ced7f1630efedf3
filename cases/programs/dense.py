"""Keras models."""

import keras
from keras import layers

from cases.programs.exporting import program, timed_program


@timed_program
def keras_mlp(random, large):
    hidden = [layers.Dense(256, "relu"), layers.BatchNormalization(), layers.Dropout(0.1), layers.Dense(128, "tanh")]
    model = keras.Sequential([keras.Input((64,)), *hidden, layers.Dense(10, "softmax")])
    return model, (random.normal(4096 if large else 4, 64),)


@timed_program
def transformer_block(random, large):
    batch, tokens, width = (16, 128, 256) if large else (4, 12, 32)
    x = inputs = keras.Input((tokens, width))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, width // 4)(x, x))
    x = layers.LayerNormalization()(x + layers.Dense(width)(layers.Dense(4 * width, "gelu")(x)))
    return keras.Model(inputs, layers.GlobalAveragePooling1D()(x)), (random.normal(batch, tokens, width),)


@timed_program
def small_cnn(random, large):
    model = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(16, 3, padding="same", activation="relu"),
            layers.MaxPool2D(),
            layers.Conv2D(32, 3, activation="relu"),
            layers.BatchNormalization(),
            layers.AveragePooling2D(2),
            layers.Flatten(),
            layers.Dense(10, "softmax"),
        ]
    )
    return model, (random.normal(256 if large else 4, 28, 28, 1),)


@program
def tabular_features(random):
    """Keras's numeric preprocessing layers."""
    numbers, category = keras.Input((3,), name="numbers"), keras.Input((2,), dtype="int64", name="category")
    features = [
        layers.Normalization(mean=[0.0, 1.0, 2.0], variance=[1.0, 2.0, 3.0])(numbers),
        layers.Flatten()(layers.Embedding(4, 2)(layers.Discretization([-1.0, 0.0, 1.0])(numbers))),
        layers.CategoryEncoding(10, "multi_hot")(category),
    ]
    x = layers.PReLU()(layers.Dense(8, "hard_sigmoid")(layers.Concatenate()(features)))
    model = keras.Model([numbers, category], layers.Dense(2, "mish")(layers.UnitNormalization()(x)))
    return model, (random.normal(5, 3), random.ids(10, 5, 2))


@program
def text_cnn(random):
    x = tokens = keras.Input((16,), dtype="int64")
    x = layers.Conv1D(8, 3, padding="causal", activation="relu")(layers.Embedding(100, 8)(x))
    x = layers.SeparableConv1D(8, 3, activation="selu")(layers.MaxPool1D()(x))
    x = layers.Conv1D(4, 2, dilation_rate=2)(layers.GroupNormalization(2)(x))
    return keras.Model(tokens, layers.Dense(1, "sigmoid")(layers.GlobalMaxPool1D()(x))), (random.ids(100, 4, 16),)


@program
def causal_attention(random):
    """A next-item model over padded sessions."""
    items = keras.Input((6,), dtype="int64")
    x = layers.Embedding(40, 8, mask_zero=True)(items)
    x = layers.LayerNormalization()(layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    scores = layers.Dense(40, "log_softmax")(layers.GlobalAveragePooling1D()(x))
    return keras.Model(items, scores), (random.ids(40, 4, 6),)
