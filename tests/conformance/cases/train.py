"""Graph-mode optimizers, savers and meta graphs; object checkpoints; input pipelines."""

import contextlib
import os
import tempfile

import numpy as np
from kit import Raised, data, raised, right


@contextlib.contextmanager
def _session(tf):
    """A session on a new default graph."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        yield session


def _regression(tf):
    """A linear model on fixed data: its loss and its variables."""
    w, b = tf.Variable(data(3, 2), name="w"), tf.Variable(data(2, seed=1), name="b")
    loss = tf.reduce_mean(
        tf.square(tf.matmul(data(5, 3, seed=2), w) + b - data(5, 2, seed=3)), name="loss"
    )
    return loss, [w, b]


def _trajectory(tf, optimizer, steps=4, **options):
    """The variables of the linear model after each step of `optimizer`."""
    with _session(tf) as session:
        loss, variables = _regression(tf)
        train = optimizer.minimize(loss, **options)
        session.run(tf.compat.v1.global_variables_initializer())
        return _after_each(session, train, variables, steps)


def _after_each(session, train, fetches, steps):
    """Run `train` repeatedly, and `fetches` in a separate run after each step."""
    values = []
    for _ in range(steps):
        session.run(train)
        values.append(session.run(fetches))
    return values


def _names(items):
    return [item.name for item in items]


# Optimizers


def gradient_descent(tf):
    return _trajectory(tf, tf.compat.v1.train.GradientDescentOptimizer(0.3))


def momentum_with_and_without_nesterov(tf):
    momentum = tf.compat.v1.train.MomentumOptimizer
    return [
        _trajectory(tf, momentum(0.2, 0.9)),
        _trajectory(tf, momentum(0.2, 0.9, use_nesterov=True)),
    ]


def adagrad_starts_its_accumulator_above_zero(tf):
    adagrad = tf.compat.v1.train.AdagradOptimizer
    return [
        _trajectory(tf, adagrad(0.2)),
        _trajectory(tf, adagrad(0.2, initial_accumulator_value=2.0)),
    ]


def rmsprop_starts_its_mean_square_at_one(tf):
    variants = [{}, {"decay": 0.5, "momentum": 0.8, "epsilon": 0.1}, {"centered": True}]
    return [
        _trajectory(tf, tf.compat.v1.train.RMSPropOptimizer(0.1, **options)) for options in variants
    ]


def adam_adds_epsilon_before_correcting_the_bias(tf):
    adam = tf.compat.v1.train.AdamOptimizer
    return [
        _trajectory(tf, adam(0.1)),
        _trajectory(tf, adam(0.1, beta1=0.5, beta2=0.9, epsilon=0.1)),
    ]


def gradients_are_gated_so_that_no_update_overtakes_them(tf):
    v1, results = tf.compat.v1, []
    gates = [
        v1.train.Optimizer.GATE_NONE,
        v1.train.Optimizer.GATE_OP,
        v1.train.Optimizer.GATE_GRAPH,
    ]
    for gate in gates[1:]:
        with _session(tf) as session:
            a, b = tf.Variable(data(2, 2)), tf.Variable(data(2, 2, seed=1))
            train = v1.train.GradientDescentOptimizer(0.5).minimize(
                tf.reduce_sum(a @ b), gate_gradients=gate
            )
            session.run(v1.global_variables_initializer())
            results.append(_after_each(session, train, [a, b], 2))
    ungated = _trajectory(
        tf, v1.train.GradientDescentOptimizer(0.3), steps=2, gate_gradients=gates[0]
    )
    unknown = raised(
        lambda: _trajectory(tf, v1.train.GradientDescentOptimizer(0.3), gate_gradients=7)
    )
    return [gates, results, ungated, unknown]


def compute_gradients_pairs_each_trainable_variable_with_a_gradient(tf):
    with _session(tf) as session:
        loss, (w, b) = _regression(tf)
        tf.Variable(1.0, name="unused")
        loss *= tf.Variable(2.0, name="frozen", trainable=False)
        optimizer = tf.compat.v1.train.GradientDescentOptimizer(0.1)
        pairs = optimizer.compute_gradients(loss)
        [(scaled, _)] = optimizer.compute_gradients(loss, var_list=[b], grad_loss=tf.constant(10.0))
        train = optimizer.apply_gradients(pairs)
        session.run(tf.compat.v1.global_variables_initializer())
        gradients = [[v.name, None if g is None else session.run(g)] for g, v in pairs]
        return [gradients, session.run(scaled), _after_each(session, train, [w, b], 1)]


def an_optimizer_needs_at_least_one_gradient(tf):
    with tf.Graph().as_default():
        optimizer = tf.compat.v1.train.GradientDescentOptimizer(0.1)
        no_variables = raised(lambda: optimizer.minimize(tf.constant(1.0)))
        v = tf.Variable(1.0)
        return {
            "no variables": no_variables,
            "unconnected": raised(lambda: optimizer.minimize(tf.stop_gradient(v) * 2)),
            "all none": raised(lambda: optimizer.apply_gradients([(None, v)])),
            "empty": raised(lambda: optimizer.apply_gradients([])),
        }


def slots_are_untrainable_variables_named_after_their_owner(tf):
    v1, results = tf.compat.v1, []
    for optimizer in (
        v1.train.GradientDescentOptimizer(0.1),
        v1.train.MomentumOptimizer(0.1, 0.9),
        v1.train.AdagradOptimizer(0.1),
        v1.train.RMSPropOptimizer(0.1),
        v1.train.AdamOptimizer(0.1),
    ):
        with _session(tf) as session:
            loss, (w, b) = _regression(tf)
            train = optimizer.minimize(loss, var_list=[b])
            slots = {name: optimizer.get_slot(b, name) for name in optimizer.get_slot_names()}
            session.run(v1.global_variables_initializer())
            results.append(
                {
                    "global": sorted(_names(v1.global_variables())),
                    "trainable": _names(v1.trainable_variables()),
                    "slots": {name: slot.name for name, slot in slots.items()},
                    "values": [session.run(slots), _after_each(session, train, slots, 1)],
                    "not trained": [optimizer.get_slot(w, name) for name in slots],
                }
            )
    return results


def minimize_counts_steps_and_registers_its_operation(tf):
    v1 = tf.compat.v1
    with _session(tf) as session:
        absent = v1.train.get_global_step()
        step = v1.train.get_or_create_global_step()
        loss, _ = _regression(tf)
        train = v1.train.GradientDescentOptimizer(0.1).minimize(loss, global_step=step)
        uncounted = v1.train.AdamOptimizer().minimize(loss, name="fine_tune")
        session.run(v1.global_variables_initializer())
        return {
            "step": [
                absent,
                step.name,
                step.trainable,
                v1.train.get_or_create_global_step() is step,
            ],
            "counts": _after_each(session, train, step, 3)
            + _after_each(session, uncounted, step, 1),
            "collection": v1.get_collection(v1.GraphKeys.TRAIN_OP) == [train, uncounted],
            "operation": [
                isinstance(uncounted, tf.Operation),
                uncounted.name,
                session.run(uncounted),
            ],
        }


def a_learning_rate_can_be_fed(tf):
    v1 = tf.compat.v1
    with _session(tf) as session:
        rate = v1.placeholder(tf.float32, [])
        loss, variables = _regression(tf)
        train = v1.train.MomentumOptimizer(rate, 0.5).minimize(loss)
        session.run(v1.global_variables_initializer())
        losses = [session.run([train, loss], {rate: value})[1] for value in (0.5, 0.0, 0.1)]
        return [losses, session.run(variables)]


def decay_schedules_follow_the_step(tf):
    train = tf.compat.v1.train
    with _session(tf) as session:
        step = tf.compat.v1.placeholder(tf.int32, [])
        rates = {
            "exponential": train.exponential_decay(0.1, step, 4, 0.5),
            "staircase": train.exponential_decay(0.1, step, 4, 0.5, staircase=True),
            "piecewise": train.piecewise_constant(step, [3, 8], [1.0, 0.5, 0.1]),
            "polynomial": train.polynomial_decay(0.1, step, 8, end_learning_rate=0.01, power=2.0),
            "inverse time": train.inverse_time_decay(0.1, step, 4, 0.5),
            "cosine": train.cosine_decay(0.1, step, 8, alpha=0.1),
        }
        return [session.run(rates, {step: value}) for value in (0, 3, 4, 8, 11)]


def a_step_uses_the_rate_from_before_it_is_counted(tf):
    v1 = tf.compat.v1
    with _session(tf) as session:
        step, v = v1.train.get_or_create_global_step(), tf.Variable(0.0)
        rate = v1.train.exponential_decay(1.0, step, 1, 0.5)
        train = v1.train.GradientDescentOptimizer(rate).minimize(v * 1, global_step=step)
        session.run(v1.global_variables_initializer())
        return _after_each(session, train, [v, step], 3)


def clip_by_global_norm_scales_all_gradients_together(tf):
    with _session(tf) as session:
        loss, variables = _regression(tf)
        optimizer = tf.compat.v1.train.GradientDescentOptimizer(1.0)
        gradients = tf.gradients(loss, variables)
        clipped, norm = tf.clip_by_global_norm(gradients + [None], 0.05)
        untouched, _ = tf.clip_by_global_norm(gradients, 100.0)
        train = optimizer.apply_gradients(zip(clipped, variables))
        session.run(tf.compat.v1.global_variables_initializer())
        return [
            session.run([norm, clipped[:2], untouched]),
            clipped[2],
            _after_each(session, train, variables, 2),
        ]


def repeated_rows_of_an_embedding_are_summed_before_the_update(tf):
    v1, results = tf.compat.v1, []
    for optimizer in (v1.train.AdagradOptimizer(0.5), v1.train.AdamOptimizer(0.1)):
        with _session(tf) as session:
            table, rows = tf.Variable(data(4, 2)), v1.placeholder(tf.int32, [None])
            train = optimizer.minimize(tf.reduce_sum(tf.gather(table, rows) ** 2))
            session.run(v1.global_variables_initializer())
            for batch in ([0, 2, 0], [1], [2, 2]):
                session.run(train, {rows: batch})
            results.append(session.run(table))
    return results


# Savers


def a_saver_restores_by_name_without_an_initializer(tf):
    v1 = tf.compat.v1
    values = {
        "real": data(2, 3),
        "double": data(dtype=np.float64),
        "count": np.int64([7, 8]),
        "flag": np.bool_(True),
    }
    with tempfile.TemporaryDirectory() as folder:
        with _session(tf) as session:
            for name, value in values.items():
                tf.Variable(value, name=name)
            session.run(v1.global_variables_initializer())
            path = v1.train.Saver().save(session, os.path.join(folder, "model"))
        with _session(tf) as session:
            variables = {
                name: tf.Variable(np.zeros_like(values[name]), name=name) for name in sorted(values)
            }
            v1.train.Saver().restore(session, path)
            return [
                os.path.relpath(path, folder),
                session.run(variables),
                tf.train.list_variables(path),
            ]


def var_list_chooses_and_renames_variables(tf):
    v1 = tf.compat.v1
    with tempfile.TemporaryDirectory() as folder, _session(tf) as session:
        a, b, c = (
            tf.Variable(value, name=name) for name, value in (("a", 1.0), ("b", 2.0), ("c", 3.0))
        )
        session.run(v1.global_variables_initializer())
        path = v1.train.Saver([a, b]).save(session, os.path.join(folder, "model"))
        session.run([v.assign(0.0) for v in (a, b, c)])
        v1.train.Saver({"a": c, "b": a}).restore(session, path)
        return [
            session.run([a, b, c]),
            tf.train.list_variables(path),
            tf.train.load_variable(path, "b"),
        ]


def a_saver_numbers_its_checkpoints_and_keeps_the_newest(tf):
    v1 = tf.compat.v1
    with tempfile.TemporaryDirectory() as folder, _session(tf) as session:
        step = v1.train.get_or_create_global_step()
        saver, advance = v1.train.Saver(max_to_keep=2), step.assign_add(5)
        session.run(v1.global_variables_initializer())
        nothing_yet, paths = tf.train.latest_checkpoint(folder), []
        for _ in range(3):
            session.run(advance)
            paths.append(saver.save(session, os.path.join(folder, "model"), global_step=step))
        saver.restore(session, paths[1])
        return {
            "names": [os.path.basename(path) for path in paths],
            "kept": [os.path.basename(path) for path in saver.last_checkpoints],
            "latest": [nothing_yet, os.path.basename(tf.train.latest_checkpoint(folder))],
            "restored": session.run(step),
            "deleted": raised(lambda: saver.restore(session, paths[0])),
        }


def resumed_adam_equals_uninterrupted_adam(tf):
    v1 = tf.compat.v1

    def run(steps, path, resume):
        with _session(tf) as session:
            loss, variables = _regression(tf)
            train, saver = v1.train.AdamOptimizer(0.1).minimize(loss), v1.train.Saver()
            if resume:
                saver.restore(session, path)
            else:
                session.run(v1.global_variables_initializer())
            values = _after_each(session, train, variables, steps)[-1]
            saver.save(session, path)
            return values

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model")
        whole, _, resumed = run(5, path, False), run(2, path, False), run(3, path, True)
        return [
            resumed,
            [np.array_equal(a, b) for a, b in zip(whole, resumed)],
            tf.train.list_variables(path),
        ]


def restoring_into_the_wrong_variables_is_refused(tf):
    v1 = tf.compat.v1

    def restore(path, value, name):
        with _session(tf) as session:
            tf.Variable(value, name=name)
            v1.train.Saver().restore(session, path)

    with tempfile.TemporaryDirectory() as folder, _session(tf) as session:
        no_variables = raised(v1.train.Saver)
        tf.Variable([1.0, 2.0], name="v")
        session.run(v1.global_variables_initializer())
        path = v1.train.Saver().save(session, os.path.join(folder, "model"))
        return {
            "no variables": no_variables,
            "same": raised(lambda: restore(path, [0.0, 0.0], "v")),
            "dtype": raised(lambda: restore(path, [0, 0], "v")),
            "missing key": raised(lambda: restore(path, [0.0, 0.0], "other")),
            "no checkpoint": raised(lambda: restore(None, [0.0, 0.0], "v")),
        }


@right(Raised(["InvalidArgumentError"]))
def restoring_another_shape_is_refused(tf):
    """TensorFlow refuses this for its legacy variables only; others silently stop matching their static shape."""
    v1 = tf.compat.v1
    with tempfile.TemporaryDirectory() as folder:
        with _session(tf) as session:
            tf.Variable([1.0, 2.0], name="v")
            session.run(v1.global_variables_initializer())
            path = v1.train.Saver().save(session, os.path.join(folder, "model"))
        with _session(tf) as session:
            tf.Variable([0.0, 0.0, 0.0], name="v")
            return raised(lambda: v1.train.Saver().restore(session, path))


# Meta graphs and graph definitions


def training_continues_in_an_imported_meta_graph(tf):
    v1 = tf.compat.v1
    with tempfile.TemporaryDirectory() as folder:
        with _session(tf) as session:
            loss, _ = _regression(tf)
            train = v1.train.AdamOptimizer(0.1).minimize(loss, v1.train.get_or_create_global_step())
            session.run(v1.global_variables_initializer())
            before = _after_each(session, train, loss, 2)
            path = v1.train.Saver().save(session, os.path.join(folder, "model"))
            uninterrupted = _after_each(session, train, loss, 2)
        with _session(tf) as session:
            v1.train.import_meta_graph(path + ".meta").restore(session, path)
            resumed = _after_each(session, v1.get_collection(v1.GraphKeys.TRAIN_OP), "loss:0", 2)
            return [before, uninterrupted, resumed, session.run(v1.train.get_global_step())]


def imported_collections_hold_working_variables(tf):
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        loss, _ = _regression(tf)
        tf.Variable([1, 2], name="frozen", trainable=False)
        for key, value in (("losses", loss), ("sizes", 3), ("sizes", 2), ("rates", 0.5)):
            v1.add_to_collection(key, value)
        meta_graph = v1.train.export_meta_graph()
    with _session(tf) as session:
        v1.train.import_meta_graph(meta_graph)
        variables, [loss] = v1.global_variables(), v1.get_collection("losses")
        train = v1.train.GradientDescentOptimizer(0.5).minimize(loss)
        session.run(v1.global_variables_initializer())
        return {
            "variables": [
                [v.name, v.trainable, v.shape.as_list(), v.dtype.name] for v in variables
            ],
            "trainable": _names(v1.trainable_variables()),
            "numbers": [v1.get_collection("sizes"), v1.get_collection("rates")],
            "assigned": session.run(variables[2].assign_add([10, 10])),
            "trained": _after_each(session, train, loss, 2),
        }


def a_meta_graph_can_be_written_as_text(tf):
    v1 = tf.compat.v1
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.meta")
        with tf.Graph().as_default():
            x = v1.placeholder(tf.float64, [None, 3], name="features")
            tf.reduce_sum(
                x[:, ::-1] * data(3, dtype=np.float64), axis=1, keepdims=True, name="score"
            )
            v1.train.export_meta_graph(path, as_text=True)
        with open(path, encoding="utf-8") as file:
            readable = "features" in file.read()
        with _session(tf) as session:
            saver = v1.train.import_meta_graph(path)
            score = session.graph.get_tensor_by_name("score:0")
            return [
                readable,
                saver,
                score.shape.as_list(),
                session.run(score, {"features:0": data(2, 3, seed=1)}),
            ]


def clear_devices_on_export_or_on_import(tf):
    v1, devices = tf.compat.v1, []
    for on_export, on_import in ((False, False), (True, False), (False, True)):
        with tf.Graph().as_default():
            with tf.device("/device:CPU:0"):
                tf.constant(1.0, name="placed")
            meta_graph = v1.train.export_meta_graph(clear_devices=on_export)
        with tf.Graph().as_default() as graph:
            v1.train.import_meta_graph(meta_graph, clear_devices=on_import)
            devices.append(graph.get_operation_by_name("placed").device)
    return devices


def import_scope_prefixes_names_but_not_checkpoint_keys(tf):
    v1 = tf.compat.v1
    with tempfile.TemporaryDirectory() as folder:
        with _session(tf) as session:
            _, (_, b) = _regression(tf)
            session.run(v1.global_variables_initializer())
            session.run(b.assign([5.0, 5.0]))
            path = v1.train.Saver().save(session, os.path.join(folder, "model"))
        with _session(tf) as session:
            tf.Variable(1.0, name="own")
            v1.train.import_meta_graph(path + ".meta", import_scope="loaded").restore(session, path)
            loaded = v1.trainable_variables("loaded")
            return [
                _names(v1.global_variables()),
                _names(loaded),
                session.run([loaded, "loaded/loss:0"]),
            ]


@right([1.0, 5.0])
def two_imports_of_one_model_have_separate_variables(tf):
    """In TensorFlow both copies keep the original's storage name, so writing to one changes the other."""
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        tf.Variable(1.0, name="v")
        meta_graph = v1.train.export_meta_graph()
    with _session(tf) as session:
        for scope in ("first", "second"):
            v1.train.import_meta_graph(meta_graph, import_scope=scope)
        first, second = v1.global_variables()
        session.run(v1.global_variables_initializer())
        session.run(second.assign(5.0))
        return [float(value) for value in session.run([first, second])]


def an_imported_while_loop_can_be_differentiated(tf):
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default():
        x, n = v1.placeholder(tf.float32, [2], name="x"), v1.placeholder(tf.int32, [], name="n")
        w = tf.Variable([0.5, -1.5], name="w")
        _, y = tf.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, tf.sin(y * w) + x), [0, x])
        tf.identity(y, name="y")
        meta_graph = v1.train.export_meta_graph()
    with _session(tf) as session:
        v1.train.import_meta_graph(meta_graph)
        x, y = session.graph.get_tensor_by_name("x:0"), session.graph.get_tensor_by_name("y:0")
        gradients = tf.gradients(y, [x] + v1.trainable_variables())
        session.run(v1.global_variables_initializer())
        return [session.run([y, gradients], {x: [1.0, 2.0], "n:0": n}) for n in (0, 1, 3)]


def an_imported_cond_can_be_differentiated(tf):
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default():
        x = v1.placeholder(tf.float32, [], name="x")
        tf.identity(tf.cond(x > 0, lambda: x * x * x, lambda: tf.exp(x)), name="y")
        meta_graph = v1.train.export_meta_graph()
    with _session(tf) as session:
        v1.train.import_meta_graph(meta_graph, import_scope="copy")
        x, y = (
            session.graph.get_tensor_by_name("copy/x:0"),
            session.graph.get_tensor_by_name("copy/y:0"),
        )
        gradients = tf.gradients(y, x)
        return [session.run([y, gradients], {x: value}) for value in (2.0, -1.0)]


def import_graph_def_splices_a_graph_in_with_input_map(tf):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [2], name="x")
        tf.add(tf.multiply(x, x, name="square"), tf.constant([1.0, 2.0], name="shift"), name="y")
    definition = graph.as_graph_def()
    with _session(tf) as session:
        start = tf.constant([0.5, 3.0])
        [once] = tf.import_graph_def(definition, input_map={"x:0": start}, return_elements=["y:0"])
        twice, square = tf.import_graph_def(
            definition, input_map={"x:0": once}, return_elements=["y:0", "square"]
        )
        return {
            "nodes": [[node.name, list(node.input)] for node in definition.node],
            "names": _names([once, twice, square]),
            "values": session.run([once, twice, tf.gradients(twice, start)]),
            "unknown input": raised(
                lambda: tf.import_graph_def(definition, input_map={"z:0": start})
            ),
            "unknown output": raised(
                lambda: tf.import_graph_def(definition, return_elements=["z:0"])
            ),
            "wrong dtype": raised(
                lambda: tf.import_graph_def(definition, input_map={"x:0": tf.constant([1, 2])})
            ),
        }


def a_graph_def_survives_serialization(tf):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 3], name="x")
        tf.argmax(tf.matmul(x, data(4, 3), transpose_b=True), axis=1, name="best")
    definition = tf.compat.v1.GraphDef()
    definition.ParseFromString(graph.as_graph_def().SerializeToString())
    with _session(tf) as session:
        return [
            tf.import_graph_def(definition, name=""),
            session.run("best:0", {"x:0": data(5, 3, seed=1)}),
        ]


# Object checkpoints


def a_checkpoint_matches_objects_by_structure_and_not_by_name(tf):
    def model(value, name):
        module = tf.Module()
        module.scale = tf.Variable(value, name=name)
        module.parts = [tf.Variable([value, 2 * value]), {"bias": tf.Variable(-value)}]
        return module

    with tempfile.TemporaryDirectory() as folder:
        saved = tf.train.Checkpoint(model=model(3.0, "one"), step=tf.Variable(7))
        paths = [saved.save(os.path.join(folder, "ckpt")) for _ in range(2)]
        loaded = tf.train.Checkpoint(step=tf.Variable(0), model=model(0.0, "other"))
        loaded.restore(tf.train.latest_checkpoint(folder)).assert_consumed()
        parts = loaded.model.parts
        values = [loaded.step, loaded.model.scale, parts[0], parts[1]["bias"], loaded.save_counter]
        return [[os.path.basename(path) for path in paths], [v.numpy() for v in values]]


def a_checkpoint_can_be_restored_in_part(tf):
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Checkpoint(a=tf.Variable(1.0), b=tf.Variable([2.0, 3.0])).save(
            os.path.join(folder, "ckpt")
        )
        fewer, more = (
            tf.train.Checkpoint(a=tf.Variable(0.0)),
            tf.train.Checkpoint(c=tf.Variable(9.0)),
        )
        fewer_status, more_status = (
            fewer.restore(path).expect_partial(),
            more.restore(path).expect_partial(),
        )
        return {
            "values": [fewer.a.numpy(), more.c.numpy()],
            "fewer": [
                raised(fewer_status.assert_existing_objects_matched),
                raised(fewer_status.assert_consumed),
            ],
            "more": raised(more_status.assert_existing_objects_matched),
            "shape": raised(lambda: tf.train.Checkpoint(b=tf.Variable([0.0])).restore(path)),
        }


def a_checkpoint_manager_keeps_the_newest_and_remembers_them(tf):
    with tempfile.TemporaryDirectory() as folder:
        names = []
        for _ in range(2):
            checkpoint = tf.train.Checkpoint(step=tf.Variable(0))
            manager = tf.train.CheckpointManager(checkpoint, folder, max_to_keep=3)
            checkpoint.restore(manager.latest_checkpoint)
            for _ in range(2):
                checkpoint.step.assign_add(10)
                names.append(os.path.basename(manager.save()))
        names.append(os.path.basename(manager.save(checkpoint_number=99)))
        checkpoint.restore(manager.checkpoints[0])
        return [
            names,
            [os.path.basename(path) for path in manager.checkpoints],
            checkpoint.step.numpy(),
        ]


# Datasets


def datasets_slice_and_batch_nested_structures(tf):
    dataset = tf.data.Dataset.from_tensor_slices(({"x": data(5, 2)}, np.arange(5)))
    return {
        "elements": [[x["x"].numpy(), y.numpy()] for x, y in dataset],
        "batches": list(dataset.batch(2).as_numpy_iterator()),
        "lengths": [
            len(dataset),
            len(dataset.batch(2)),
            len(dataset.batch(2, drop_remainder=True)),
        ],
        "specs": [
            dataset.batch(2, drop).element_spec[0]["x"].shape.as_list() for drop in (False, True)
        ],
        "uneven": raised(lambda: tf.data.Dataset.from_tensor_slices((data(3), data(4)))),
    }


def map_and_zip_unpack_tuples(tf):
    numbers = tf.data.Dataset.from_tensor_slices([1, 2, 3, 4])
    rows = tf.data.Dataset.from_tensor_slices(data(3, 2))
    pairs = tf.data.Dataset.zip((numbers.map(lambda n: n * n), rows))
    scaled = pairs.map(lambda n, row: {"row": row * tf.cast(n, tf.float32), "odd": n % 2 == 1})
    return [list(pairs.as_numpy_iterator()), list(scaled.batch(2).as_numpy_iterator())]


def the_order_of_repeat_batch_and_take_matters(tf):
    dataset = tf.data.Dataset.range(5)
    pipelines = [
        dataset.repeat(2).batch(3),
        dataset.batch(3).repeat(2),
        dataset.repeat().take(7),
        dataset.take(9),
    ]
    return [list(pipeline.as_numpy_iterator()) for pipeline in pipelines]


def iterators_are_independent_and_end_with_stop_iteration(tf):
    dataset = tf.data.Dataset.range(2)
    first, second = iter(dataset), iter(dataset)
    return [
        [next(iterator).numpy() for iterator in (first, first, second)],
        raised(lambda: next(first)),
    ]


def shuffle_permutes_within_its_buffer_anew_on_each_pass(tf):
    def order(dataset):
        return [int(n) for n in dataset]

    numbers = tf.data.Dataset.range(40)
    shuffled, fixed = numbers.shuffle(40), numbers.shuffle(40, reshuffle_each_iteration=False)
    return {
        "same set": sorted(order(shuffled)) == order(numbers),
        "new order": [order(shuffled) != order(numbers), order(shuffled) != order(shuffled)],
        "fixed order": order(fixed) == order(fixed),
        "small buffer": all(
            n < position + 3 for position, n in enumerate(order(numbers.shuffle(3)))
        ),
        "seeded": order(numbers.shuffle(40, seed=1)) == order(numbers.shuffle(40, seed=1)),
    }
