"""Gradients, loops and branches."""

import scipy.sparse as sp
import tensorflow as tf

from cases.programs.exporting import program, timed_program
from cases.programs.inputs import sparse_tensor


@timed_program
def logistic_step(random, large):
    """One step of gradient descent on sparse features, by TensorFlow's own gradients."""
    batch, features = (30_000, 200_000) if large else (64, 300)

    def serve(x, y, w):
        with tf.GradientTape() as tape:
            tape.watch(w)
            logits = tf.sparse.sparse_dense_matmul(x, w)[:, 0]
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(y, logits)) + 1e-6 * tf.nn.l2_loss(w)
        return {"loss": loss, "new_w": w - 0.1 * tape.gradient(loss, w)}

    labels = tf.cast(random.normal(batch) > 0, tf.float32)
    return serve, (random.sparse(batch, features, 40), labels, random.normal(features, 1) / 8)


@timed_program
def conjugate_gradient(random, large):
    """A sparse solve that stops when it has converged."""
    n = 200_000 if large else 200

    def serve(a, b):
        def step(i, x, r, p, rr):
            ap = tf.sparse.sparse_dense_matmul(a, p[:, None])[:, 0]
            alpha = rr / tf.reduce_sum(p * ap)
            x, r = x + alpha * p, r - alpha * ap
            new = tf.reduce_sum(tf.square(r))
            return i + 1, x, r, r + new / rr * p, new

        start = (0, tf.zeros_like(b), b, b, tf.reduce_sum(b * b))
        return {"x": tf.while_loop(lambda i, x, r, p, rr: (i < 500) & (tf.sqrt(rr) > 1e-4), step, start)[1]}

    laplacian = sp.diags_array([-1.0, 2.5, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    return serve, (sparse_tensor(laplacian), random.normal(n))


@timed_program
def kmeans(random, large):
    """Ten of Lloyd's steps in a loop."""
    points, k = (30_000, 16) if large else (300, 5)
    x = random.normal(points, 16) + 8 * random.normal(k, 16)[[point % k for point in range(points)]]

    def serve(x, centres):
        for _ in tf.range(10):
            labels = tf.argmin(tf.reduce_sum(tf.math.squared_difference(x[:, None], centres[None]), -1), 1)
            centres = tf.reshape(tf.math.unsorted_segment_mean(x, labels, tf.shape(centres)[0]), tf.shape(centres))
        return {"centres": centres}

    return serve, (x, x[:k])


@program
def pagerank(random):
    def serve(links, start):
        transition = tf.sparse.transpose(links / tf.sparse.reduce_sum(links, 1, keepdims=True))
        rank = teleport = tf.nn.softmax(start, 0)
        for _ in tf.range(100):
            tf.autograph.experimental.set_loop_options(shape_invariants=[(rank, tf.TensorShape([None, 1]))])
            previous, rank = rank, 0.85 * tf.sparse.sparse_dense_matmul(transition, rank) + 0.15 * teleport
            if tf.norm(rank - previous, 1) < 1e-6:
                break
        return {"rank": rank}

    return serve, (random.sparse(50, 50, 4), random.normal(50, 1))


@program
def saliency(random):
    """The gradient of a small network's output by its input."""
    w = [random.weight(6, 8), random.weight(8), random.weight(16, 3)]

    def serve(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            hidden = tf.nn.bias_add(x @ w[0], w[1])
            hidden = tf.concat([tf.nn.relu(hidden), tf.tanh(hidden)], 1)
            score = tf.reduce_mean(tf.sqrt(tf.reduce_sum(tf.sigmoid(hidden @ w[2]), 1)))
        by_input, by_bias = tape.gradient(score, [x, w[1]])
        return {"by_input": by_input, "by_bias": by_bias}

    return serve, (random.normal(5, 6),), w


@program
def routed_experts(random):
    """Branches: one by an index, and one by a condition."""
    experts = [random.weight(6, 2) for _ in range(3)]

    def serve(x, expert):
        tf.debugging.assert_non_negative(expert)
        if tf.reduce_max(tf.abs(x)) > 1:
            x = tf.clip_by_norm(x, 1.0, axes=[1])
        return {"y": tf.switch_case(expert, [lambda w=w: x @ w for w in experts])}

    return serve, (random.normal(4, 6), tf.constant(1)), experts
