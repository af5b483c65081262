"""No argument is accepted and ignored, and none lands in the wrong place."""

import ast
import dataclasses
import errno
import gc
import inspect
import os
import re
import runpy
import textwrap
import weakref
from pathlib import Path

import numpy as np
import pytest

import minitf as tf

v1 = tf.compat.v1

# Arguments that cannot change a result: on one CPU, without complex numbers, with unbuffered files.
HINTS = {
    *("parallel_iterations", "swap_memory", "num_parallel_calls", "deterministic", "buffer_size"),
    *("experimental_use_pfor", "jit_compile", "experimental_compile", "optimize", "fast", "stable"),
    *("use_cudnn_on_gpu", "use_gpu", "cuda_only", "min_cuda_compute_capability", "caching_device"),
    *("a_is_sparse", "b_is_sparse", "conjugate", "shift", "validate_indices", "stateful", "config"),
    *("use_locking", "use_resource", "values", "sharded", "restore_sequentially", "name"),
    *("max_queue", "flush_secs", "flush_millis", "writer", "profiler_outdir", "num_parallel_reads"),
    *("example_names", "example_name", "prefetch_buffer_size", "sloppy"),
    "alg",
}
OURS = re.compile(r"minitf\.(?!keras)")
ALWAYS_ON = {"saturate", "save_relative_paths"}


def unread_parameters(function):
    function = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    is_written = inspect.isfunction(function) and function.__code__.co_filename.endswith(".py")
    if not is_written or function.__name__ == "<lambda>":
        return set()
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    if isinstance(tree.body[-1], ast.Raise) or not OURS.match(function.__module__):
        return set()
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return (
        {node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
        - read
        - {"self", "cls"}
    )


def test_every_parameter_that_no_code_reads_is_a_hint():
    walk = runpy.run_path(str(Path(__file__).parent / "interop" / "signatures.py"))
    unread = {
        name: unread_parameters(f) - HINTS - ALWAYS_ON for name, f in walk["public_callables"](tf)
    }
    assert len(unread) > 1000
    assert {name: found for name, found in unread.items() if found} == {}


def test_version_1_names_still_take_the_positions_of_version_2():
    x = tf.constant([[1.0, 2.0], [4.0, 3.0]])
    assert v1.shape(x, tf.int64).dtype == v1.size(x, "int64").dtype == tf.int64
    assert v1.pad([1], [[1, 0]], "CONSTANT", 7).numpy().tolist() == [7, 1]
    assert v1.gather(x, 0, None, 1).numpy().tolist() == [1, 4]
    assert v1.nn.moments(x, [0], None, True)[0].shape == [1, 2]
    assert v1.nn.in_top_k([1, 1], x, 1).numpy().tolist() == [True, False]
    assert v1.confusion_matrix([0], [0], 1, [5]).numpy().tolist() == [[5]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="apart"):
        v1.assert_equal(1, 2, "apart")
    with pytest.raises(tf.errors.InvalidArgumentError, match="far apart"):
        v1.assert_equal(1, 2, ["apart"], 3, "far")


def test_an_old_argument_that_cannot_work_is_refused():
    with pytest.raises(NotImplementedError, match="custom_getter"):
        v1.variable_scope("a", custom_getter=print)
    with pytest.raises(ValueError, match="axis twice"):
        v1.reduce_sum([1], axis=0, reduction_indices=0)
    with pytest.raises(TypeError, match="axes"):
        v1.reduce_sum([1], axes=0)
    with pytest.raises(TypeError, match=r"\[3\]"):
        v1.constant(1, shape=[3], verify_shape=True)


def test_a_version_1_variable_is_the_one_kind_of_variable():
    class Special(v1.Variable):
        pass

    assert type(v1.Variable(1.0)) is tf.Variable and isinstance(tf.Variable(1.0), v1.Variable)
    assert isinstance(Special(1.0), Special) and not isinstance(tf.Variable(1.0), Special)


def test_a_changed_unhashable_argument_is_traced_again():
    config = dataclasses.make_dataclass("Config", ["rates", "calls"])([1.0], 0)

    @tf.function
    def rate(c):
        c.calls += 1
        return tf.constant(c.rates[0])

    assert [float(rate(config)), float(rate(config)), config.calls] == [1, 1, 1]
    config.rates[0] = 2.0
    assert float(rate(config)) == 2


def test_a_trace_goes_with_its_argument():
    apply, module = tf.function(lambda module: module.w * 2), tf.Module()
    module.w = tf.Variable(1.0)
    apply(module)
    watcher = weakref.ref(module.w)
    del module
    gc.collect()
    assert watcher() is None


def test_each_call_of_an_inner_function_draws_its_own_numbers():
    tf.random.set_seed(1)
    draw = tf.function(lambda: tf.random.uniform([]))
    assert len({float(x) for x in tf.function(lambda: [draw(), draw()])()}) == 2


def test_a_numpy_scalars_fraction_is_not_cut_off():
    for operate in (tf.divide, tf.multiply, tf.maximum, lambda x, y: x / y, lambda x, y: y + x):
        with pytest.raises(TypeError, match="tf.cast"):
            operate(tf.constant([1, 2, 3]), np.sqrt(2))


def test_any_byte_that_is_true_counts_as_one():
    mask = np.array([0, 255], np.uint8).view(bool)
    assert tf.cast(mask, tf.float32).numpy().tolist() == [0, 1]
    assert tf.equal(tf.constant(mask), True).numpy().tolist() == [False, True]


def test_more_threads_than_minitf_can_use_get_a_warning():
    try:
        with pytest.warns(UserWarning, match="at most 64 threads, not 100"):
            tf.config.threading.set_intra_op_parallelism_threads(100)
    finally:
        tf.config.threading.set_intra_op_parallelism_threads(0)


def test_a_picture_that_cannot_be_saved_leaves_the_old_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "p.dot").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        tf.viz.draw(lambda x: x * x, 2.0).save(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_mnist_reads_the_file_that_it_is_given_or_none(tmp_path):
    names = ["x_train", "y_train", "x_test", "y_test"]
    np.savez(tmp_path / "mnist.npz", **{name: [i] for i, name in enumerate(names)})
    assert np.ravel(tf.keras.datasets.mnist.load_data(tmp_path / "mnist.npz")).tolist() == [
        0,
        1,
        2,
        3,
    ]
    with pytest.raises(FileNotFoundError, match="mnsit"):
        tf.keras.datasets.mnist.load_data(tmp_path / "mnsit")
