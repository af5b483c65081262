"""Programs that write and read SavedModels. They run in minitf and in TensorFlow alike.

python saved_model_programs.py minitf|tensorflow write|read|serve FOLDER [NAME ...]
"""

import importlib
import sys
from pathlib import Path

import numpy as np


def cnn(tf):
    layers = tf.keras.layers
    return tf.keras.Sequential(
        [
            tf.keras.Input((6, 6, 1), name="image"),
            layers.Conv2D(2, 3, activation="relu"),
            layers.BatchNormalization(),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.5),
            layers.Dense(3, activation="softmax"),
        ]
    )


def recurrent(tf):
    layers = tf.keras.layers
    return tf.keras.Sequential(
        [
            tf.keras.Input((None,), dtype="int32", name="words"),
            layers.Embedding(7, 3, mask_zero=True),
            layers.LSTM(2, return_sequences=True),
            layers.Bidirectional(layers.GRU(2)),
            layers.Dense(2),
        ]
    )


def transformer(tf):
    layers = tf.keras.layers
    words = tf.keras.Input((5,), dtype="int32", name="words")
    x = layers.Embedding(7, 4)(words)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True))
    x = layers.Dense(4, activation="gelu")(x)
    return tf.keras.Model(words, layers.Dense(2)(layers.GlobalAveragePooling1D()(x)))


def module(tf):
    class Scale(tf.Module):
        def __init__(self):
            self.w = tf.Variable([0.5, -0.25], name="w")

        @tf.function
        def __call__(self, x, twice=False):
            return x * self.w * (2.0 if twice else 1.0)

    class Looping(tf.Module):
        def __init__(self):
            self.parts, self.named = [Scale()], {"calls": tf.Variable(0, trainable=False)}
            self.offset = tf.constant([1.0, 2.0])

        @tf.function(input_signature=[tf.TensorSpec([None, 2], name="x")])
        def serve(self, x):
            for i in tf.range(4):
                # Once it has loaded a loop, TensorFlow cannot differentiate a variable in its cond.
                x = self.parts[0](x)
                self.named["calls"].assign_add(1)
                if i % 2 == 0:
                    x = tf.tanh(x + self.offset)
                else:
                    for _ in tf.range(i):
                        x = x * tf.sin(x) + 1.0
            if tf.shape(x)[0] > 1:
                self.named["calls"].assign_add(10)
            return x

        @tf.function(input_signature=[tf.TensorSpec([None, 2])])
        def learn(self, x):
            w = self.parts[0].w
            with tf.GradientTape() as tape:
                y = x
                for _ in tf.range(3):
                    y = tf.sin(y * w)
                if tf.reduce_sum(y) < 100:
                    y = y * y * w
                loss = tf.reduce_sum(y)
            w.assign_sub(0.5 * tape.gradient(loss, w))
            return {"loss": loss, "after": (w * 1.0, None)}

    made = Looping()
    made.parts[0](tf.ones([2]))
    made.parts[0](tf.ones([2]), twice=True)
    return made


def custom(tf):
    @tf.custom_gradient
    def steeper(x):
        y = tf.tanh(x)
        return y, lambda g: 3 * g * y + x  # Nothing like the true gradient.

    made = tf.Module()
    made.w = w = tf.Variable([0.5, -0.25])
    specs = [tf.TensorSpec([None, 2], name="x")]
    made.serve = tf.function(lambda x: steeper(x * w) * w, input_signature=specs)
    return made


_WORDS = np.array([[1, 2, 3, 0, 0], [4, 5, 6, 1, 2]], np.int32)
PROGRAMS = {
    "cnn": (cnn, np.sin(np.arange(72, dtype=np.float32)).reshape(2, 6, 6, 1)),
    "recurrent": (recurrent, _WORDS),
    "transformer": (transformer, _WORDS),
    "custom": (custom, np.array([[1, 2], [3, -4]], np.float32)),
    "module": (module, np.array([[1, 2], [3, -4]], np.float32)),
}


def trained(tf, call, variables, x):
    """The outputs before each of three steps of gradient descent."""
    outputs = []
    for _ in range(3):
        with tf.GradientTape() as tape:
            y = call(tf.constant(x))
            loss = tf.reduce_sum(tf.sin(y + 1))
        for variable, gradient in zip(variables, tape.gradient(loss, variables)):
            variable.assign_sub(0.1 * tf.convert_to_tensor(gradient))
        outputs.append(y.numpy())
    return outputs


def results(tf, name, model, call):
    """Numbers that depend on all that a SavedModel must keep."""
    x = PROGRAMS[name][1]
    if name == "custom":
        return np.ravel(trained(tf, call, [model.w], x))
    if name != "module":
        return np.ravel(trained(tf, call, model.trainable_variables, x))
    scale = model.parts[0]
    found = trained(tf, call, [scale.w], x)
    found += [scale(tf.ones([2])), scale(tf.ones([2]), True), model.named["calls"].numpy()]
    step = model.learn(tf.constant(x))
    found += [step["loss"], step["after"][0], scale.w.numpy()]
    return np.concatenate([np.ravel(part) for part in found])


def write(tf, name, folder):
    """Save a model, and beside it what the original computes."""
    model = PROGRAMS[name][0](tf)
    if name in ("module", "custom"):
        tf.saved_model.save(model, str(folder), signatures=model.serve)
    else:
        model.export(str(folder), verbose=False)
    np.save(folder / "expected.npy", results(tf, name, model, getattr(model, "serve", model)))


def read(tf, name, folder):
    """Check a saved model, through its function and through its signature."""
    expected = np.load(folder / "expected.npy")
    loaded = tf.saved_model.load(str(folder))
    np.testing.assert_allclose(results(tf, name, loaded, loaded.serve), expected, 1e-4, 1e-5)
    loaded = tf.saved_model.load(str(folder))
    signature = loaded.signatures["serving_default"]
    (keyword,) = signature.structured_input_signature[1]
    found = results(tf, name, loaded, lambda x: signature(**{keyword: x})["output_0"])
    np.testing.assert_allclose(found, expected, 1e-4, 1e-5)


def serve(tf, name, folder):
    """Check the plain graph, which a server runs in a session."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        meta_graph = v1.saved_model.load(session, ["serve"], str(folder))
        signature = meta_graph.signature_def["serving_default"]
        feeds = {info.name: PROGRAMS[name][1] for info in signature.inputs.values()}
        found = session.run(signature.outputs["output_0"].name, feeds).ravel()
    np.testing.assert_allclose(found, np.load(folder / "expected.npy")[: found.size], 1e-4, 1e-5)


if __name__ == "__main__":
    library, actions, root, *names = sys.argv[1:]
    for action in actions.split(","):
        for program in names or PROGRAMS:
            steps = {"write": write, "read": read, "serve": serve}
            steps[action](importlib.import_module(library), program, Path(root, program))
            print(f"SavedModel, {library}: {action} {program}", flush=True)
