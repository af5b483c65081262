"""`make interop`: hand models from minitf to TensorFlow and back.

    exchange.py PYTHON_WITH_TENSORFLOW [FOLDER]

The files stay in FOLDER, if one is given. tests/io/from_tensorflow/ holds copies of some.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import function_graphs
import numpy as np
import programs
from op_examples import families

import minitf as tf
from minitf import core
from minitf.io.graph.decompositions import DECOMPOSITIONS, RENAMED
from minitf.io.graph.nodes import OUTPUT_LABELS
from minitf.io.graph.signatures import HINTS, REQUIRED, signatures

OPS = {type: op for type, op in core.OPS.items() if op.defined_by == "minitf"}

v1 = tf.compat.v1


def write_signatures(path):
    def plain(default):
        if isinstance(default, tf.TensorShape):
            return "any shape"
        return None if default is REQUIRED else getattr(default, "name", default)

    assert OPS.keys() - signatures().keys() == {"EagerPyFunc"}, "signatures.txt lacks an op"
    ops = {
        name: {
            "inputs": signature.inputs,
            "outputs": signature.outputs,
            "derived": sorted(signature.derived),
            "attributes": {k: plain(x) for k, x in (signature.own | signature.fixed).items()},
        }
        for name, signature in signatures().items()
    }
    labels = {name: OUTPUT_LABELS.get(name, "").split() for name in [*DECOMPOSITIONS, *RENAMED]}
    path.write_text(json.dumps({"ops": ops, "hints": sorted(HINTS), "labels": labels}))


def write_example(example, path):
    """An example of tests/ops with its gradients, and what minitf computes for them."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        inputs = [tf.placeholder_with_default(x, x.shape) for x in example.inputs]
        outputs = tf.nest.flatten(example.function(*inputs))
        ys, xs = ([x for x in group if x.dtype.is_floating] for group in (outputs, inputs))
        # These labels do not sum to 1, and docs/differences.md says how that gradient differs.
        differs = example.function is tf.nn.softmax_cross_entropy_with_logits
        grads = tf.gradients(ys, xs) if example.smooth and xs and ys and not differs else []
        results = session.run({y.name: y for y in outputs + grads if y is not None})
    tf.train.write_graph(graph, path.parent, f"{path.name}.pb", as_text=False)
    np.savez(f"{path}.npz", **results)


def write_events(folder):
    with tf.summary.create_file_writer(folder / "v2").as_default():
        tf.summary.trace_on()
        spread = tf.function(lambda x: x * tf.range(5.0))
        for step, loss in enumerate([4.0, 2.0, 1.0]):
            tf.summary.scalar("loss", loss, step)
            tf.summary.histogram("spread", spread(tf.constant(loss)), step)
        tf.summary.trace_export("spread", step=0)
    with tf.Graph().as_default() as graph, tf.Session() as session:
        x = tf.placeholder(tf.float32, [])
        v1.summary.scalar("loss", x)
        v1.summary.histogram("spread", x * tf.range(5.0))
        merged = v1.summary.merge_all()
        with v1.summary.FileWriter(folder / "v1", graph) as writer:
            for step, loss in enumerate([4.0, 2.0, 1.0]):
                writer.add_summary(session.run(merged, {x: loss}), step)


def write_frozen(folder):
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.train.import_meta_graph(folder / "rnn/model.meta").restore(session, folder / "rnn/model")
        frozen = v1.graph_util.convert_variables_to_constants(
            session, graph.as_graph_def(), ["logits"]
        )
    tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)


def main(python, folder):
    ours, theirs = folder / "minitf", folder / "tensorflow"
    for model in programs.MODELS:
        programs.write(tf, model, ours / model)
    programs.write_objects(tf, ours / "objects")
    write_signatures(ours / "signatures.json")
    for family, module in families().items():
        for number, example in enumerate(getattr(module, "EXAMPLES", [])):
            write_example(example, ours / "examples" / f"{family}-{number}-{example.name}")
    write_events(ours)
    write_frozen(ours)
    quiet = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
    side = Path(__file__).with_name("tensorflow_side.py")
    subprocess.run([python, side, folder], check=True, env=quiet)
    programs.read_objects(tf, theirs / "objects")
    print("ok  minitf restores TensorFlow's object checkpoint")
    for name in function_graphs.expected(theirs / "functions"):
        function_graphs.check(tf, theirs / "functions", name)
        print(f"ok  minitf runs TensorFlow's graph of {name}")
    for model in sorted(theirs.glob("*-*")):
        programs.resume(tf, model, differentiate=True)
        print(f"ok  minitf restores TensorFlow's {model.name}, differentiates it and trains on")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else scratch))
