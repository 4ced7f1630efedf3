"""Embeddings, retrieval and ranking."""

import tensorflow as tf

from cases.programs.exporting import program, timed_program


@timed_program
def recommender_topk(random, large):
    """A weighted bag of embeddings, some bags empty, scored against every item."""
    vocabulary, width, count, batch, longest = (500_000, 64, 20_000, 64, 200) if large else (1000, 16, 500, 8, 6)
    table, items = random.weight(vocabulary, width), random.weight(count, width)
    ids = random.bags(batch, vocabulary, longest, one_empty=True).to_sparse()

    def serve(ids, weights):
        user = tf.nn.safe_embedding_lookup_sparse(table, ids, weights, combiner="mean")
        top = tf.math.top_k(tf.matmul(user, items, transpose_b=True), k=10)
        return {"scores": top.values, "items": top.indices}

    return serve, (ids, ids.with_values(abs(random.normal(len(ids.values))) + 0.1)), [table, items]


@timed_program
def embedding_bag_ctr(random, large):
    """An unweighted bag of embeddings and some numbers, through a small network."""
    vocabulary, width, batch, longest = (500_000, 64, 2048, 100) if large else (1000, 16, 8, 6)
    state = [random.weight(*shape) for shape in [(vocabulary, width), (width + 4, 32), (32,), (32, 1), (1,)]]
    table, w1, b1, w2, b2 = state

    def serve(ids, dense):
        x = tf.concat([tf.nn.embedding_lookup_sparse(table, ids, None, combiner="mean"), dense], 1)
        return {"p": tf.squeeze(tf.sigmoid(tf.nn.relu(tf.nn.bias_add(x @ w1, b1)) @ w2 + b2), -1)}

    return serve, (random.bags(batch, vocabulary, longest).to_sparse(), random.normal(batch, 4)), state


@program
def factorization_machine(random):
    linear, factors = random.weight(300, 1), random.weight(300, 8)

    def serve(x):
        product = tf.sparse.sparse_dense_matmul
        pairs = product(x, factors) ** 2 - product(tf.sparse.map_values(tf.square, x), tf.square(factors))
        logits = product(x, linear) + 0.5 * tf.reduce_sum(pairs, 1, keepdims=True)
        return {"p": tf.sigmoid(tf.debugging.check_numerics(logits, "logits"))}

    return serve, (random.sparse(8, 300, 5),), [linear, factors]


@program
def dot_interactions(random):
    """Every pair of some embeddings, as in DLRM."""
    tables, bottom, top = [random.weight(50, 8) for _ in range(3)], random.weight(4, 8), random.weight(14, 1)

    def serve(ids, dense):
        x = tf.nn.swish(tf.math.log1p(tf.abs(dense)) @ bottom)
        vectors = [tf.gather(table, ids[:, n] % 50) for n, table in enumerate(tables)]
        stacked = tf.stack([x, *vectors], 1)
        dots = tf.matmul(stacked, stacked, transpose_b=True)
        lower = tf.linalg.band_part(tf.ones([4, 4]), -1, 0) - tf.eye(4)
        pairs = tf.boolean_mask(dots, lower > 0, axis=1)
        return {"p": tf.sigmoid(tf.concat([x, pairs], 1) @ top)}

    return serve, (random.ids(1000, 8, 3), random.normal(8, 4)), [tables, bottom, top]


@program
def two_towers(random):
    """Cosine retrieval that leaves out what each user has seen."""
    users, items = random.weight(100, 16), random.weight(200, 16)

    def serve(user, seen):
        query = tf.nn.embedding_lookup(users, user, max_norm=0.3)
        scores = tf.einsum("ud,id->ui", query, items / tf.norm(items, axis=1, keepdims=True))
        positions = tf.stack([seen.value_rowids(), seen.values], 1)
        scores = tf.tensor_scatter_nd_update(scores, positions, tf.fill(tf.shape(seen.values), -1e9))
        best = tf.argsort(scores, direction="DESCENDING")[:, :5]
        return {"items": best, "scores": tf.gather(scores, best, batch_dims=1)}

    return serve, (random.ids(100, 6), random.bags(6, 200, 9)), [users, items]


@program
def sharded_embeddings(random):
    """One table in three variables, as a model that was trained on parameter servers has it."""
    shards = [random.weight(40, 8) for _ in range(3)]

    def serve(bags, ids):
        pooled = tf.nn.embedding_lookup_sparse(shards, bags, None, combiner="sqrtn")
        return {"score": tf.reduce_sum(pooled * tf.nn.embedding_lookup(shards, ids), 1)}

    return serve, (random.bags(6, 120, 5).to_sparse(), random.ids(120, 6)), shards


@program
def ranking_metrics(random):
    def serve(scores, clicked):
        gains = tf.one_hot(clicked, 12)
        ranked = tf.gather(gains, tf.math.top_k(scores, 5).indices, batch_dims=1)
        discounts = tf.math.log(2.0) / tf.math.log(tf.range(2.0, 7.0))
        return {
            "dcg": tf.linalg.matvec(ranked, discounts),
            "hit": tf.math.in_top_k(clicked, scores, 3),
            "loss": tf.nn.sparse_softmax_cross_entropy_with_logits(clicked, scores),
            "smoothed_loss": tf.nn.softmax_cross_entropy_with_logits(0.88 * gains + 0.01, scores),
            "entropy": -tf.reduce_sum(tf.math.xlogy(gains, tf.nn.softmax(scores)), 1),
            "spread": tf.math.reduce_std(scores, 1) + tf.reduce_logsumexp(scores, 1),
            "confusion": tf.math.confusion_matrix(clicked, tf.argmax(scores, 1), 12),
        }

    return serve, (random.normal(9, 12), random.ids(12, 9))
