"""Graphs, text statistics and tf.sparse."""

import tensorflow as tf

from cases.programs.exporting import program, timed_program
from cases.programs.inputs import sparse_tensor


@timed_program
def gcn(random, large):
    """Two graph convolutions, with the adjacency normalised inside."""
    nodes, width, hidden = (100_000, 64, 64) if large else (200, 32, 16)
    w, edges = [random.weight(width, hidden), random.weight(hidden, 8)], random.scattered(nodes, nodes, 6)

    def serve(adjacency, x):
        a = tf.sparse.add(adjacency, tf.sparse.eye(tf.shape(x)[0]))
        d = tf.math.rsqrt(tf.sparse.reduce_sum(a, 1))
        a = a * d[:, None] * d[None, :]
        h = tf.nn.relu(tf.sparse.sparse_dense_matmul(a, x @ w[0]))
        return {"p": tf.nn.softmax(tf.sparse.sparse_dense_matmul(a, h @ w[1]))}

    return serve, (sparse_tensor(edges + edges.T), random.normal(nodes, width)), w


@timed_program
def tfidf_cosine(random, large):
    """Counts to tf-idf, and the documents nearest to each query."""
    documents, terms = (50_000, 30_000) if large else (100, 300)

    def serve(counts, queries):
        rows, columns = counts.indices[:, 0], counts.indices[:, 1]
        df = tf.math.unsorted_segment_sum(tf.ones_like(counts.values), columns, counts.dense_shape[1])
        idf = tf.math.log((1 + tf.cast(counts.dense_shape[0], tf.float32)) / (1 + df)) + 1
        w = tf.math.log1p(counts.values) * tf.gather(idf, columns)
        unit = counts.with_values(w / tf.gather(tf.sqrt(tf.math.segment_sum(tf.square(w), rows)), rows))
        near = tf.sparse.sparse_dense_matmul(unit, tf.math.l2_normalize(queries * idf, 1), adjoint_b=True)
        top = tf.math.top_k(tf.transpose(near), 5)
        return {"scores": top.values, "documents": top.indices}

    return serve, (random.sparse(documents, terms, 30), abs(random.normal(4, terms)))


@timed_program
def sparse_preprocessing(random, large):
    """A chain of tf.sparse calls."""
    rows = 50_000 if large else 20

    def serve(a, dense):
        x = tf.sparse.concat(1, [tf.sparse.retain(a, a.values > 0.4), tf.sparse.from_dense(dense)])
        x, empty = tf.sparse.fill_empty_rows(x, 1.0)
        x = tf.sparse.slice(tf.sparse.transpose(x / tf.sparse.reduce_sum(x, 1, keepdims=True)), [0, 0], [40, 10])
        return {"dense": tf.sparse.to_dense(x), "max": tf.sparse.reduce_max(x, 0), "empty": empty}

    return serve, (random.sparse(rows, 300, 20 if large else 1), tf.nn.relu(random.normal(rows, 20) - 2))


@program
def graph_attention(random):
    w, source, target = random.weight(8, 4), random.weight(4), random.weight(4)

    def serve(adjacency, x):
        h = x @ w
        rows, columns = tf.unstack(adjacency.indices, axis=1)
        scores = tf.gather(tf.tensordot(h, source, 1), rows) + tf.gather(tf.tensordot(h, target, 1), columns)
        attention = tf.sparse.softmax(adjacency.with_values(tf.nn.leaky_relu(scores)))
        strongest = tf.math.unsorted_segment_max(tf.gather(h, columns), rows, tf.shape(h)[0])
        return {"h": tf.nn.elu(tf.sparse.sparse_dense_matmul(attention, h)) + tf.nn.softsign(strongest)}

    return serve, (random.sparse(30, 30, 4), random.normal(30, 8)), [w, source, target]


@program
def sparse_statistics(random):
    def serve(a, b):
        stacked = tf.sparse.concat(0, [tf.sparse.expand_dims(x, 0) for x in (a, b)])
        summed = tf.sparse.reduce_sum(stacked, 0, output_is_sparse=True)
        peaks = tf.sparse.reduce_max(stacked, [0, -1], keepdims=True, output_is_sparse=True)
        left, right = tf.sparse.split(tf.sparse.maximum(a, b), 2, axis=1)
        columns, _, counts = tf.unique_with_counts(a.indices[:, 1])
        return {
            "sum_indices": summed.indices,
            "sum_values": summed.values,
            "peaks": tf.sparse.to_dense(peaks),
            "halves": tf.sparse.add(tf.sparse.to_dense(left), right),
            "tight_shape": tf.sparse.reset_shape(a).dense_shape,
            "columns": columns,
            "counts": counts,
            "per_row": tf.math.bincount(tf.cast(b.indices[:, 0], tf.int32)),
        }

    return serve, (random.sparse(10, 20, 3), random.sparse(10, 20, 2))


@program
def multi_hot(random):
    """Ids and numbers to the indicators that a linear model takes."""

    def serve(ids, price):
        return {
            "indicator": tf.sparse.to_indicator(ids, 30),
            "counts": tf.math.bincount(ids, minlength=30, axis=-1),
            "bucket": tf.searchsorted(tf.constant([-1.0, 0.0, 0.5, 2.0]), price, side="right"),
            "histogram": tf.histogram_fixed_width(price, [-2.0, 2.0], 5),
        }

    return serve, (random.bags(6, 30, 5).to_sparse(), random.normal(6))
