"""TensorFlow's half of `make interop`: read FOLDER/minitf, write FOLDER/tensorflow."""

import json
import sys
from pathlib import Path

import function_graphs
import numpy as np
import programs
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorflow.python.framework import op_def_registry

v1 = tf.compat.v1

# How variables and control flow are spelled: (resource variables, While and If ops).
SPELLINGS = {"reference": (False, False), "resource": (True, False), "functional": (True, True)}


def check_signatures(folder):
    """minitf's table must say of each op what TensorFlow's registry says."""
    table = json.loads((folder / "signatures.json").read_text())
    for name, ours in table["ops"].items():
        theirs = op_def_registry.get(name)
        assert ours["inputs"] == [spelled(argument) for argument in theirs.input_arg], name
        outputs = [argument.name for argument in theirs.output_arg]
        assert ours["outputs"] == ([] if outputs == ["output"] else outputs), name
        rest = [a for a in theirs.attr if a.name not in ours["derived"] + table["hints"]]
        assert ours["attributes"] == {a.name: default_of(a) for a in rest}, name
    for name, labels in table["labels"].items():
        outputs = [argument.name for argument in op_def_registry.get(name).output_arg]
        assert labels == (outputs if len(outputs) > 1 else []), name
    print(f"ok  TensorFlow defines all {len(table['ops'])} ops as minitf writes them")


def spelled(argument):
    if argument.type_list_attr:
        return argument.type_list_attr + "*"
    count = argument.number_attr and argument.number_attr + "*"
    return count + (argument.type_attr or tf.as_dtype(argument.type).name)


def default_of(attribute):
    value = attribute.default_value
    kind = value.WhichOneof("value")
    if kind in (None, "shape"):
        return kind and ("any shape" if value.shape.unknown_rank else "a shape")
    if kind == "tensor":
        return tf.make_ndarray(value.tensor).tolist()
    if kind == "type":
        return tf.as_dtype(value.type).name
    return {"list": list(value.list.i), "s": value.s.decode()}.get(kind, getattr(value, kind))


def check_examples(folder):
    paths, failures = sorted(folder.glob("examples/*.pb")), []
    for path in paths:
        try:
            with tf.Graph().as_default(), v1.Session() as session:
                tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")
                for name, expected in np.load(path.with_suffix(".npz")).items():
                    np.testing.assert_allclose(
                        session.run(name), expected, 1e-4, 1e-5, err_msg=name
                    )
        except (AssertionError, ValueError, tf.errors.OpError) as error:
            failures.append(f"{path.stem}: {getattr(error, 'message', error)}")
    assert paths and not failures, "\n\n".join(failures)
    print(f"ok  TensorFlow agrees on {len(paths)} examples of minitf's ops and their gradients")


def check_events(folder):
    for version in ("v1", "v2"):
        events = EventAccumulator(str(folder / version), {"histograms": 0}).Reload()
        assert [(e.step, e.value) for e in events.Scalars("loss")] == [(0, 4), (1, 2), (2, 1)]
        assert [sum(e.histogram_value.bucket) for e in events.Histograms("spread")] == [5, 5, 5]
        assert "Mul" in [node.op for node in events.Graph().node]
        print(f"ok  TensorBoard reads minitf's {version} scalars, histograms and graph")


def check_frozen(folder):
    frozen = v1.GraphDef.FromString((folder / "frozen.pb").read_bytes())
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(frozen, name="")
        logits = session.run("logits:0", {"x:0": programs.FEED["x:0"]})
    expected = json.loads((folder / "rnn" / "expected.json").read_text())["outputs"][0]
    np.testing.assert_allclose(logits, expected, atol=1e-5)
    print("ok  TensorFlow runs minitf's frozen rnn")


def main(folder):
    tf.get_logger().setLevel("ERROR")
    ours, theirs = folder / "minitf", folder / "tensorflow"
    check_signatures(ours)
    check_examples(ours)
    check_events(ours)
    check_frozen(ours)
    programs.read_objects(tf, ours / "objects")
    print("ok  TensorFlow restores minitf's object checkpoint")
    programs.write_objects(tf, theirs / "objects")
    function_graphs.write(tf, theirs / "functions")
    for model in programs.MODELS:
        programs.resume(tf, ours / model, differentiate=False)
        print(f"ok  TensorFlow restores minitf's {model} and trains on")
    for spelling, (resources, functional) in SPELLINGS.items():
        (v1.enable_resource_variables if resources else v1.disable_resource_variables)()
        (v1.enable_control_flow_v2 if functional else v1.disable_control_flow_v2)()
        for model in programs.MODELS:
            (theirs / f"{model}-{spelling}").mkdir(parents=True)
            programs.write(tf, model, theirs / f"{model}-{spelling}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
