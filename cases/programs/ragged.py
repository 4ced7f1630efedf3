"""Sequences of different lengths."""

import tensorflow as tf

from cases.programs.exporting import program, timed_program


@timed_program
def ragged_pooling(random, large):
    """Ragged token ids: look up, pool two ways, and pad."""
    vocabulary, width, batch, longest = (100_000, 64, 1024, 100) if large else (1000, 16, 8, 6)
    table, w = random.weight(vocabulary, width), random.weight(2 * width, 3)

    def serve(tokens):
        e = tf.ragged.map_flat_values(tf.nn.embedding_lookup, table, tokens)
        return {"logits": tf.concat([tf.reduce_mean(e, 1), tf.reduce_max(e, 1)], -1) @ w, "padded": tokens.to_tensor()}

    return serve, (random.bags(batch, vocabulary, longest),), [table, w]


@program
def history_attention(random):
    """Each user's history, weighted by its likeness to a candidate."""
    table = random.weight(100, 8)

    def serve(history, candidate):
        e = tf.gather(table, history[:, -4:])
        weights = tf.exp(tf.reduce_sum(e * tf.gather(table, candidate)[:, None], -1))
        weights /= tf.reduce_sum(weights, 1, keepdims=True)
        return {"user": tf.reduce_sum(e * tf.expand_dims(weights, -1), 1), "length": history.row_lengths()}

    return serve, (random.bags(6, 100, 7), random.ids(100, 6)), [table]


@program
def sentence_pairs(random):
    """Two sequences joined with markers, filtered and padded, as for a BERT."""

    def serve(first, second):
        marker = tf.fill([first.nrows(), 1], tf.constant(101, tf.int64))
        joined = tf.concat([marker, tf.ragged.boolean_mask(first, first > 3), marker, second[:, :3]], 1)
        padded = joined.to_tensor(shape=[None, 12])
        return {
            "ids": padded,
            "mask": tf.sequence_mask(joined.row_lengths(), 12),
            "positions": tf.ragged.range(joined.row_lengths()).to_tensor(-1),
            "unpadded": tf.RaggedTensor.from_tensor(padded, padding=0).flat_values,
            "reordered": tf.gather(first, tf.argsort(first.row_lengths(), stable=True)).to_tensor(),
        }

    return serve, (random.bags(5, 50, 6), random.bags(5, 50, 6, one_empty=True))
