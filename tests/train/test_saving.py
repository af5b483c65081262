import os
import shutil

import numpy as np
import pytest

import minitf as tf
from minitf.io.checkpoint.bundle import BundleReader, write_bundle
from minitf.io.proto import schema
from minitf.train.object_graph import GRAPH_KEY


@pytest.fixture(autouse=True)
def _no_seed_is_left_behind():
    yield
    tf.random.set_seed(None)


def noisy_loss(w):
    return tf.reduce_sum(tf.square(tf.nn.dropout(w, 0.5) - 1))


def train_in_a_graph(folder, steps):
    with tf.Graph().as_default(), tf.Session() as session:
        tf.random.set_seed(3)
        w = tf.Variable(tf.random.normal([20]), name="w")
        train, saver = tf.train.AdamOptimizer(0.1).minimize(noisy_loss(w)), tf.train.Saver()
        session.run(tf.global_variables_initializer())
        if latest := tf.train.latest_checkpoint(folder):
            saver.restore(session, latest)
        for _ in range(steps):
            session.run(train)
        saver.save(session, folder / "model")
        return session.run(w)


def train_eagerly(folder, steps, wrap=lambda step: step):
    tf.random.set_seed(3)
    w, optimizer = tf.Variable(tf.random.normal([20])), tf.train.AdamOptimizer(0.1)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(w=w, optimizer=optimizer), folder, 1)
    manager.restore_or_initialize()  # The optimizer has no slots yet.
    step = wrap(lambda: optimizer.minimize(lambda: noisy_loss(w), var_list=[w]))
    for _ in range(steps):
        step()
    manager.save()
    return w.numpy()


def train_in_a_function(folder, steps):
    return train_eagerly(folder, steps, tf.function)


@pytest.mark.parametrize("train", [train_in_a_graph, train_eagerly, train_in_a_function])
def test_a_resumed_run_with_dropout_equals_a_whole_one_bit_for_bit(tmp_path, train):
    whole = train(tmp_path / "whole", 6)
    train(tmp_path / "before [1] é", 2)
    os.rename(tmp_path / "before [1] é", tmp_path / "moved")
    train(tmp_path / "moved", 1)
    assert train(tmp_path / "moved", 3).tobytes() == whole.tobytes()


def test_restoring_leaves_a_program_without_seeds_random(tmp_path):
    tf.random.set_seed(None)
    checkpoint = tf.train.Checkpoint(w=tf.Variable(1.0))
    tf.random.normal([4])
    path, samples = checkpoint.save(tmp_path / "c"), []
    for _ in range(2):
        checkpoint.restore(path)
        samples.append(tf.random.normal([4]).numpy().tolist())
    assert samples[0] != samples[1]


def damage_last_byte(prefix):
    with open(f"{prefix}.data-00000-of-00001", "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\xee")


def test_a_saver_restores_all_or_nothing(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        a, b = tf.Variable(1.0, name="a"), tf.Variable([2.0], name="b")
        session.run(tf.global_variables_initializer())
        saver = tf.train.Saver()
        path = write_bundle(tmp_path / "m", {"a": np.float32(7), "b": np.float32([7, 7])})
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"'b' is float32 \(2,\) in .*m'"):
            saver.restore(session, path + ".index")
        damage_last_byte(write_bundle(path, {"a": np.float32(7), "b": np.float32([7])}))
        with pytest.raises(tf.errors.DataLossError, match="00001' is damaged.*'b'"):
            saver.restore(session, path)
        assert session.run([a, b]) == [1.0, [2.0]]


def test_a_checkpoint_restores_all_or_nothing(tmp_path):
    path = tf.train.Checkpoint(a=tf.Variable(7.0), b=tf.Variable([7.0])).write(tmp_path / "c")
    a = tf.Variable(1.0)
    with pytest.raises(ValueError, match="'b/.*Nothing was restored"):
        tf.train.Checkpoint(a=a, b=tf.Variable([7])).restore(path)
    assert float(a) == 1.0


def test_a_failed_save_leaves_the_last_checkpoint_as_the_latest(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        a, _ = tf.Variable(1.0, name="a"), tf.Variable(2.0, name="b")
        session.run(a.initializer)
        path = tf.train.Saver([a]).save(session, tmp_path / "m")
        with pytest.raises(tf.errors.FailedPreconditionError, match="'b:0' cannot be saved"):
            tf.train.Saver().save(session, path)
    assert tf.train.list_variables(tmp_path) == [("a", [])]


def test_saving_under_two_spellings_of_one_path_does_not_delete_it(tmp_path):
    saver = tf.train.Saver({"w": tf.Variable(5.0)}, max_to_keep=1)
    saver.save(None, tmp_path / "m")
    saver.save(None, f"{tmp_path}/./m")
    assert tf.train.load_variable(tmp_path, "w") == 5.0


def test_variables_are_saved_even_if_the_graph_cannot_be(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        tf.py_function(abs, [tf.Variable(5.0, name="w")], tf.float32)
        session.run(tf.global_variables_initializer())
        with pytest.warns(UserWarning, match="not the graph. EagerPyFunc"):
            tf.train.Saver().save(session, tmp_path / "m")
    assert tf.train.load_variable(tmp_path, "w") == 5.0


def test_a_manager_in_a_copied_folder_deletes_nothing_of_the_original(tmp_path):
    checkpoint = tf.train.Checkpoint(w=tf.Variable(1.0))
    first = tf.train.CheckpointManager(checkpoint, tmp_path / "a", 1).save()
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    tf.train.CheckpointManager(checkpoint, tmp_path / "b", 1).save()
    assert os.path.exists(first + ".index") and not (tmp_path / "b/ckpt-1.index").exists()


class Lazy(tf.Module):
    def build(self, value):
        self.w, self.more = tf.Variable(value), []
        self.more.append(tf.Variable(2 * value))
        return self


@pytest.mark.parametrize("wrap", [tf.train.Checkpoint, lambda m: tf.train.Checkpoint(model=m)])
def test_variables_made_after_a_restore_get_their_values(tmp_path, wrap):
    path, model = wrap(Lazy().build(3.0)).save(tmp_path / "c"), Lazy()
    status = wrap(model).restore(path)
    with pytest.raises(AssertionError, match="more/0"):
        status.assert_consumed()
    assert [float(v) for v in model.build(0.0).variables] == [6.0, 3.0]
    status.assert_consumed()


def test_a_scrambled_object_graph_restores_or_raises_a_clear_error(tmp_path):
    path = tf.train.Checkpoint(model=Lazy().build(3.0)).write(tmp_path / "c")
    reader, chance, refused = BundleReader(path), np.random.default_rng(0), 0
    arrays = {name: reader.read(name) for name in reader.names()}
    for _ in range(40):
        graph = schema.TrackableObjectGraph.FromString(arrays[GRAPH_KEY].item())
        edges = [edge for node in graph.nodes for edge in node.children]
        edges[chance.integers(len(edges))].node_id = int(chance.integers(-1, len(graph.nodes) + 1))
        write_bundle(path, {**arrays, GRAPH_KEY: graph.SerializeToString()})
        try:
            tf.train.Checkpoint(model=Lazy().build(0.0)).restore(path)
        except tf.errors.DataLossError:
            refused += 1
    assert 0 < refused < 40
