"""Graphs that TensorFlow makes of functions which minitf also has, under other ops.

`write` runs on TensorFlow, and notes each graph's results. `check` imports one into minitf.
"""

import json

import numpy as np
from programs import numbers

X = numbers(3, 4)


def functions(tf):
    """Each takes a float32 tensor of shape (3, 4)."""
    v1, linalg, ids = tf.compat.v1, tf.linalg, [0, 0, 2]

    def images(x):
        return tf.reshape(tf.concat([x, x * x, -x, x + 1, x / 3], 0), [1, 5, 6, 2])

    def old_batch_norm(x):
        given = dict(x=images(x), scale=[2.0, 3.0], offset=[0.0, 1.0], mean=[], variance=[])
        return tf.raw_ops.FusedBatchNorm(**given)[:3]

    def counted(x):
        def trip(i, rows):
            return i + 1, rows.write(i, x[i] * x[0])

        return tf.while_loop(lambda i, _: i < 3, trip, [0, tf.TensorArray(x.dtype, 3)])[1].stack()

    return {
        "equal": lambda x: [x == x[0], x != x[:, :1]],
        "dilated": lambda x: [
            tf.nn.atrous_conv2d(images(x), numbers(2, 2, 2, 3), 2, "SAME"),
            tf.nn.convolution(images(x), numbers(2, 2, 2, 1), dilations=[2, 3]),
            tf.nn.conv2d(images(x), numbers(2, 2, 2, 1), 1, "SAME", dilations=2),
            tf.nn.depthwise_conv2d(
                images(x), numbers(2, 2, 2, 1), [1] * 4, "SAME", dilations=[2, 2]
            ),
        ],
        "gelu": lambda x: [tf.nn.gelu(x), tf.nn.gelu(x, True), tf.math.erfc(x)],
        "eye": lambda x: [x * tf.eye(3, 4), tf.eye(tf.shape(x)[0], batch_shape=[2])],
        "diag": lambda x: [
            linalg.diag(x),
            linalg.diag_part(x),
            linalg.set_diag(x, x[:, 3]),
            linalg.tensor_diag(x[0]),
            linalg.tensor_diag_part(x[:, :3]),
        ],
        "trace": lambda x: linalg.trace(x),
        "linspace": lambda x: [
            tf.linspace(x[0], x[1], 5),
            tf.raw_ops.LinSpace(start=x[0, 0], stop=2.0, num=4),
        ],
        "roll": lambda x: [tf.roll(x, 1, 0), tf.roll(x, [-1, 5], [0, -1])],
        "segments": lambda x: [
            getattr(tf.math, f"segment_{kind}")(x, ids) for kind in ("sum", "mean", "max", "min")
        ],
        "old_batch_norm": lambda x: tf.function(old_batch_norm, autograph=False)(x),
        "loop": counted,
        "print": lambda x: v1.Print(x, [x], "x is ") * 2,
        "dropout": lambda x: tf.keras.random.dropout(x, 0.5, seed=1),
        "stateless": lambda x: [
            tf.random.stateless_uniform([7], [-3, 4], dtype=kind) for kind in ("float32", "float64")
        ],
    }


def write(tf, folder):
    folder.mkdir(parents=True)
    v1, results = tf.compat.v1, {}
    for name, function in functions(tf).items():
        traced = tf.function(function, autograph=False).get_concrete_function(tf.constant(X))
        as_text = name == "loop"
        tf.io.write_graph(
            traced.graph, str(folder), name + (".pbtxt" if as_text else ".pb"), as_text
        )
        values = tf.nest.flatten(traced(tf.constant(X)))
        results[name] = {y.name: value.numpy().tolist() for y, value in zip(traced.outputs, values)}
    (folder / "expected.json").write_text(json.dumps(results))
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [3, 4], "x")
        v1.summary.image("picture", x[None, :, :, None])
        v1.summary.scalar("total", tf.reduce_sum(x, name="sum"))
        (folder / "summary.bin").write_bytes(session.run(v1.summary.merge_all(), {x: X}))
        v1.train.export_meta_graph(str(folder / "summaries.meta"))


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def check(tf, folder, name):
    from minitf.io.graph.drawable import read_graph_def

    (path,) = folder.glob(f"{name}.pb*")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(read_graph_def(path), name="")
        for output, value in expected(folder)[name].items():
            found = session.run(output, {"x:0": X})
            assert found.shape == np.shape(value), output
            np.testing.assert_allclose(found, value, 1e-5, 1e-6, err_msg=output)
