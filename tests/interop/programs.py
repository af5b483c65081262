"""Small models that run on both engines, and the two halves of handing one over.

`write` trains a model a little, saves it, and notes what it does next. `resume` loads those files,
on either engine, and must do the same.
"""

import json
from pathlib import Path

import numpy as np

STEPS = 3


def numbers(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def weights(tf, name, *shape):
    return tf.compat.v1.Variable(numbers(*shape, seed=len(name) + shape[0]) / 2, name=name)


def mlp(tf, x):
    hidden = tf.nn.relu(tf.nn.bias_add(x @ weights(tf, "w1", 16, 5), weights(tf, "b1", 5)))
    hidden = tf.concat([hidden, tf.nn.softplus(hidden[:, :2])], axis=1)
    return tf.matmul(hidden, weights(tf, "w2", 7, 3)) + weights(tf, "b2", 3)


def cnn(tf, x):
    images = tf.reshape(x, [-1, 4, 4, 1])
    maps = tf.nn.relu(tf.nn.conv2d(images, weights(tf, "filters", 3, 3, 1, 2), 1, "SAME"))
    flat = tf.reshape(tf.nn.max_pool2d(maps, 2, 2, "VALID"), [-1, 8])
    return tf.matmul(flat, weights(tf, "w", 8, 3))


def rnn(tf, x):
    """A loop with a cond and two TensorArrays inside."""
    rows = tf.TensorArray(tf.float32, 4).unstack(tf.transpose(tf.reshape(x, [-1, 4, 4]), [1, 0, 2]))
    into, around = weights(tf, "into", 4, 3), weights(tf, "around", 3, 3)

    def step(t, state, states):
        total = tf.matmul(rows.read(t), into) + tf.matmul(state, around)
        state = tf.cond(t < 2, lambda: tf.tanh(total), lambda: tf.sin(total) * state)
        return t + 1, state, states.write(t, state)

    start = tf.zeros([tf.shape(x)[0], 3])
    _, last, states = tf.while_loop(
        lambda t, *_: t < 4, step, [0, start, tf.TensorArray(tf.float32, 4)]
    )
    return last + tf.reduce_mean(states.stack(), axis=0)


def called(tf, x):
    """One function that calls another. In TensorFlow they stay calls."""
    w = weights(tf, "w", 16, 3)
    inner = tf.function(lambda a, b: tf.tanh(tf.matmul(a, b)), autograph=False)
    return tf.function(lambda a, b: inner(a, b) + inner(2 * a, b), autograph=False)(x, w + 0)


def assorted(tf, x):
    """Ops that minitf composes, and whose gradients are ops of their own in TensorFlow."""
    h = tf.einsum("bi,ij->bj", x, weights(tf, "w", 16, 3)) * 4
    h += tf.nn.embedding_lookup(weights(tf, "table", 5, 3), [4, 0, 4, 1, 2, 0])
    nn = tf.nn
    parts = [f(h) for f in (nn.relu6, nn.elu, nn.selu, nn.leaky_relu, nn.softsign, tf.sigmoid)]
    parts += [tf.math.rsqrt(1 + h * h), tf.math.reciprocal(2 + tf.tanh(h)) + nn.l2_loss(h) / 99]
    mixed = tf.reduce_sum(tf.transpose(tf.stack(parts), [1, 2, 0]), axis=2) / 4
    images, scale = tf.reshape(mixed, [-1, 1, 1, 3]), weights(tf, "scale", 3)
    if hasattr(tf.compat.v1.nn, "fused_batch_norm"):
        normal = tf.compat.v1.nn.fused_batch_norm(images, scale, -scale, epsilon=0.01)[0]
    else:
        normal = nn.batch_normalization(images, *nn.moments(images, [0, 1, 2]), -scale, scale, 0.01)
    return mixed + tf.reshape(normal, [-1, 3])


MODELS = {"assorted": assorted, "mlp": mlp, "cnn": cnn, "rnn": rnn, "called": called}
FEED = {"x:0": numbers(6, 16, seed=1), "labels:0": [0, 1, 2, 2, 1, 0]}


def _outputs_while_training(tf, session):
    outputs = []
    for _ in range(STEPS):
        outputs.append(session.run("logits:0", FEED).tolist())
        session.run(tf.compat.v1.get_collection("train_op"), FEED)
    return outputs


def write(tf, model, folder):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 16], name="x")
        labels = v1.placeholder(tf.int32, [None], name="labels")
        logits = tf.identity(MODELS[model](tf, x), name="logits")
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
        loss = tf.reduce_mean(losses, name="loss")
        v1.train.AdamOptimizer(0.05).minimize(loss, v1.train.get_or_create_global_step())
        session.run(v1.global_variables_initializer())
        _outputs_while_training(tf, session)
        v1.train.Saver().save(session, str(Path(folder, "model")), write_state=False)
        slope = session.run(tf.gradients(loss, x)[0], FEED).tolist()
        expected = {"slope": slope, "outputs": _outputs_while_training(tf, session)}
    Path(folder, "expected.json").write_text(json.dumps(expected))


def resume(tf, folder, differentiate):
    """Raise AssertionError unless the model goes on as it did where it was written."""
    v1, expected = tf.compat.v1, json.loads(Path(folder, "expected.json").read_text())
    with tf.Graph().as_default() as graph, v1.Session() as session:
        saver = v1.train.import_meta_graph(str(Path(folder, "model.meta")))
        saver.restore(session, str(Path(folder, "model")))
        if differentiate:
            (slope,) = tf.gradients(*map(graph.get_tensor_by_name, ["loss:0", "x:0"]))
            np.testing.assert_allclose(session.run(slope, FEED), expected["slope"], atol=1e-5)
        outputs = _outputs_while_training(tf, session)
        np.testing.assert_allclose(outputs, expected["outputs"], atol=1e-4)
        assert np.abs(np.subtract(outputs[0], outputs[-1])).max() > 0.01, "it did not train"
        assert session.run(v1.train.get_global_step()) == 2 * STEPS


def objects(tf, value):
    module = tf.Module()
    module.parts = [tf.Variable([value, 2 * value]), {"a/b": tf.Variable(-value)}]
    optimizer = tf.compat.v1.train.AdamOptimizer(0.1)
    optimizer.apply_gradients([(tf.constant([value, value]), module.parts[0])])
    return tf.train.Checkpoint(module=module, optimizer=optimizer)


def write_objects(tf, folder):
    tf.random.set_seed(1)
    tf.random.uniform([3])  # minitf notes this in the index, where TensorFlow must skip it.
    objects(tf, 3.0).save(str(Path(folder, "objects")))


def read_objects(tf, folder):
    found = objects(tf, 0.0)
    found.restore(tf.train.latest_checkpoint(str(folder))).assert_consumed()
    vector, named = found.module.parts
    np.testing.assert_allclose(vector.numpy(), [2.9, 5.9], rtol=1e-5)
    np.testing.assert_allclose(found.optimizer.get_slot(vector, "m").numpy(), 0.3, rtol=1e-5)
    assert named["a/b"].numpy() == -3
