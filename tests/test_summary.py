import numpy as np
import pytest

import minitf as tf
from minitf.io.events import read_events
from minitf.io.proto import schema

v1 = tf.compat.v1


def events_in(folder):
    (path,) = folder.iterdir()
    return list(read_events(path))[1:]


def points(folder):
    return [(e.step, x.tag, x.simple_value) for e in events_in(folder) for x in e.summary.value]


def test_a_function_writes_a_summary_on_every_call(tmp_path):
    step = tf.Variable(0)

    @tf.function
    def train(loss):
        with tf.name_scope("train"), tf.summary.record_if(lambda: step % 2 == 1):
            tf.summary.scalar("loss", loss * 2)
        step.assign_add(1)

    with tf.summary.create_file_writer(tmp_path).as_default(step):
        for loss in (1.0, 2.0, 3.0, 4.0):
            train(tf.constant(loss))
    assert points(tmp_path) == [(1, "train/loss", 4.0), (3, "train/loss", 8.0)]


def test_a_summary_needs_a_writer_and_a_step(tmp_path):
    assert not tf.summary.scalar("loss", 1.0)
    with tf.summary.create_file_writer(tmp_path).as_default():
        with pytest.raises(ValueError, match="needs a step"):
            tf.summary.scalar("loss", 1.0)
        assert tf.summary.scalar("loss", 1.0, step=7)
    assert points(tmp_path) == [(7, "loss", 1.0)]


def test_a_trace_holds_the_function_even_with_python_in_it(tmp_path):
    with tf.summary.create_file_writer(tmp_path).as_default():
        tf.summary.trace_on()
        tf.function(lambda x: tf.py_function(abs, [tf.sin(x)], tf.float32))(tf.constant(1.0))
        tf.summary.trace_export("f", step=7)
    (event,) = events_in(tmp_path)
    assert event.step == 7
    assert {"Sin", "EagerPyFunc"} <= {
        n.op for n in schema.GraphDef.FromString(event.graph_def).node
    }


def test_merged_summaries_survive_export_and_reach_the_file(tmp_path):
    with tf.Graph().as_default():
        w = tf.Variable([0.0, 0.0, 3.0], name="w")
        v1.summary.scalar("average", tf.reduce_mean(w))
        v1.summary.histogram(w.name, w)
        meta_graph = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(meta_graph)
        session.run(tf.global_variables_initializer())
        with v1.summary.FileWriter(tmp_path) as writer:
            writer.add_summary(session.run(v1.summary.merge_all()), np.int64(5))
    (event,) = events_in(tmp_path)
    mean, spread = event.summary.value
    assert (event.step, mean.tag, mean.simple_value, spread.tag) == (5, "average", 1.0, "w_0")
    assert (spread.histo.bucket[0], spread.histo.bucket[-1], spread.histo.sum) == (2, 1, 3)
