import gc
import threading
import weakref

import minitf as tf


def test_each_thread_has_its_own_default_graph():
    seen = []
    with tf.Graph().as_default():
        thread = threading.Thread(target=lambda: seen.append(tf.executing_eagerly()))
        thread.start()
        thread.join()
        seen.append(tf.executing_eagerly())
    assert seen == [True, False]


def test_devices_are_labels_in_tensorflows_spelling(session):
    with tf.device("/gpu:1"):
        far = tf.constant(2.0)
        with tf.device(None):
            anywhere = far * 2
    assert (far.device, anywhere.device, anywhere.eval()) == ("/device:GPU:1", "", 4)


def test_group_joins_each_devices_ops_on_that_device(session):
    made = []
    for device in ["/cpu:0", "/cpu:1", "/cpu:0"]:
        with tf.device(device):
            made.append(tf.no_op())
    parts = tf.group(made).control_inputs
    assert [part.device for part in parts] == ["/device:CPU:0", "/device:CPU:1"]
    assert [part.control_inputs for part in parts] == [[made[0], made[2]], [made[1]]]


def test_no_element_of_a_tuple_is_ready_before_the_others(session):
    count = tf.Variable(0)
    first, _, gap = tf.tuple([tf.constant(1), count.assign_add(1), None])
    count.initializer.run()
    assert (first.eval(), count.eval(), gap) == (1, 1, None)


def test_a_long_graph_is_freed_without_recursion():
    graph = tf.Graph()
    with graph.as_default():
        x = tf.constant(1.0)
        for _ in range(30_000):
            x = -x
    watcher = weakref.ref(graph)
    del graph, x
    gc.collect()
    assert watcher() is None


def test_ops_that_know_their_answer_from_a_shape_follow_their_input_into_its_graph():
    with tf.Graph().as_default() as graph:
        x = tf.constant([1.0, 2.0])
    made = [f(x) for f in (tf.zeros_like, tf.ones_like, tf.shape, tf.rank, tf.size)]
    assert all(tensor.graph is graph for tensor in made)
