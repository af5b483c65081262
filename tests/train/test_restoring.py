"""A restore finds variables in any nesting, early or late, and says what it could not place."""

import collections
import copy
import gc
import threading
import warnings

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.io.checkpoint import bundle, table
from minitf.io.proto import schema
from minitf.train import restoring

Pair = collections.namedtuple("Pair", "left right")
# How to make an empty nesting, and how to put a variable into it.
NESTINGS = {
    "list in dict": (lambda: {"a": []}, lambda x, v: x["a"].append(v)),
    "dict in list": (lambda: [{}], lambda x, v: x[0].update(k=v)),
    "list in tuple": (lambda: ([], 1), lambda x, v: x[0].extend([v])),
    "list in named tuple": (lambda: Pair([], []), lambda x, v: x.right.insert(0, v)),
    "late list": (dict, lambda x, v: x.setdefault("a", []) is None or x["a"].append(v)),
    "list from setdefault": (dict, lambda x, v: x.setdefault("a", []).append(v)),
    "placeholder": (lambda: [[None]], lambda x, v: x[0].__setitem__(-1, v)),
    "ordered dict": (collections.OrderedDict, lambda x, v: x.__setitem__(3, v)),
    "default dict": (lambda: collections.defaultdict(list), lambda x, v: x["a"].append(v)),
    "module in list": (lambda: [tf.Module()], lambda x, v: setattr(x[0], "v", v)),
}


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "ckpt"


@pytest.mark.parametrize(("empty", "put"), NESTINGS.values(), ids=NESTINGS)
def test_a_late_variable_is_restored_at_once_and_only_then(prefix, empty, put):
    saved, fresh, weight = tf.Module(), tf.Module(), tf.Variable(0.0)
    saved.parts, fresh.parts = empty(), empty()
    put(saved.parts, tf.Variable(7.0))
    status = tf.train.Checkpoint(net=fresh).restore(tf.train.Checkpoint(net=saved).save(prefix))
    assert copy.deepcopy(fresh).variables == ()
    put(fresh.parts, weight)
    assert float(weight) == 7 and fresh.variables[0] is weight
    weight.assign(3.0)
    fresh.history = []
    assert float(weight) == 3
    status.assert_consumed()


def test_a_list_that_waits_is_still_the_list_that_the_program_has(prefix):
    path, mine = tf.train.Checkpoint(v=[tf.Variable(7.0), tf.Variable(8.0)]).save(prefix), []
    checkpoint = tf.train.Checkpoint(v=mine)
    checkpoint.restore(path)
    checkpoint.v.append(tf.Variable(0.0))
    mine.append(tf.Variable(0.0))
    assert [float(v) for v in checkpoint.v] == [float(v) for v in mine] == [7, 8]
    assert len([0] + checkpoint.v) == len(tf.nest.map_structure(float, checkpoint.v)) + 1 == 3


def test_keys_that_print_alike_are_refused(prefix):
    with pytest.raises(ValueError, match="both written '1'"):
        tf.train.Checkpoint(d={1: tf.Variable(7.0), "1": tf.Variable(3.0)}).save(prefix)


def test_late_variables_and_slots_take_a_number_of_steps_in_proportion(prefix, monkeypatch):
    def visits(count):
        for restoring_now in (False, True):
            checkpoint = tf.train.Checkpoint(v=[], o=keras.optimizers.Adam())
            checkpoint.read(prefix if restoring_now else None)
            seen.clear()
            for _ in range(count):
                checkpoint.v.append(tf.Variable(1.0))
            checkpoint.o.apply([tf.ones([])] * count, checkpoint.v)
            checkpoint.write(prefix)
        assert float(checkpoint.o.get_slot(checkpoint.v[-1], "momentum")) == pytest.approx(0.19)
        return sum(seen)

    seen, assign = [], restoring.Restore._assign
    monkeypatch.setattr(
        restoring.Restore, "_assign", lambda s, found: (seen.append(len(found)), assign(s, found))
    )
    assert visits(40) == 4 * visits(10) > 0


def test_a_slot_follows_its_variable_whatever_the_order_of_building(prefix):
    def make(order, scale):
        w, optimizer = [tf.Variable(0.0), tf.Variable(0.0)], keras.optimizers.RMSprop(momentum=0.5)
        checkpoint = tf.train.Checkpoint(w=w, o=optimizer)
        checkpoint.read(None if scale else prefix)
        for i in order:
            optimizer.build([w[i]])
            if scale:
                optimizer.apply([tf.constant(scale * (i + 1))], [w[i]])
        return checkpoint, [float(optimizer.get_slot(v, "mean_square")) for v in w]

    checkpoint, slots = make([0, 1], 1.0)
    checkpoint.write(prefix)
    assert make([1, 0], 0)[1] == slots == pytest.approx([0.1, 0.4])


def test_a_sequential_that_gains_its_layers_later_is_restored(prefix):
    saved, fresh = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]), keras.Sequential()
    status = tf.train.Checkpoint(fresh).restore(tf.train.Checkpoint(saved).save(prefix))
    fresh.add(keras.layers.Dense(1))
    assert fresh(np.ones((1, 2))) == saved(np.ones((1, 2)))
    status.assert_consumed()


@pytest.mark.parametrize("is_expected", [False, True])
def test_values_that_nothing_took_give_a_warning_unless_that_is_expected(prefix, is_expected):
    path = tf.train.Checkpoint(a=tf.Variable(1.0), b=tf.Variable(2.0)).save(prefix)
    gc.collect()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        status = tf.train.Checkpoint(a=tf.Variable(0.0)).restore(path)
        if is_expected:
            status.expect_partial()
        del status
        gc.collect()
    found = [str(warning.message).partition("\n")[0] for warning in caught]
    assert found == [f"No variable took 1 of the values in '{path}': b."] * (not is_expected)


def test_a_value_of_an_unknown_dtype_stops_only_the_variable_that_wants_it(prefix):
    path = tf.train.Checkpoint(a=tf.Variable(7.0), b=tf.Variable(np.int16(1))).write(prefix)
    index = prefix.with_suffix(".index")
    rows, key = table.decode(index.read_bytes()), b"b/.ATTRIBUTES/VARIABLE_VALUE"
    entry = schema.BundleEntryProto.FromString(rows[key])
    entry.dtype = 14  # bfloat16
    index.write_bytes(table.encode({**rows, key: entry.SerializeToString()}))
    tf.train.Checkpoint(a=(a := tf.Variable(0.0))).read(path).expect_partial()
    assert float(a) == 7
    with pytest.raises(tf.errors.UnimplementedError, match="'b/"):
        tf.train.Checkpoint(b=tf.Variable(0.0)).read(path)


def test_threads_that_write_one_prefix_take_turns(prefix):
    def write(value):
        for _ in range(5):
            done.append(bundle.write_bundle(prefix, {"a": value, "b": value}))

    done, threads = [], [threading.Thread(target=write, args=(float(i),)) for i in range(3)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert len(done) == 15
    assert tf.train.load_variable(prefix, "a") == tf.train.load_variable(prefix, "b")


def test_a_manager_saves_at_intervals_and_initializes_only_without_a_checkpoint(tmp_path):
    step, started = tf.Variable(0), []
    options = {"step_counter": step, "checkpoint_interval": 3, "init_fn": lambda: started.append(1)}
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(step=step), tmp_path, 5, **options)
    manager.restore_or_initialize()
    saved_at = [int(step) for _ in range(8) if step.assign_add(1) and manager.save()]
    manager.restore_or_initialize()
    assert (saved_at, started, int(step)) == ([1, 4, 7], [1], 7)
