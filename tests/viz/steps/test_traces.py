import random
import re

import numpy as np
import pytest

import minitf as tf
from minitf import viz


def diamond(x):
    a = x * x
    b = a * 5
    c = a * x
    return b + c


def power(x, w):
    return tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, h * w), (0, x))[1]


def test_a_step_has_the_queue_the_counts_and_the_partials():
    steps = viz.trace(diamond, 3)
    assert [step.op for step in steps] == [None, "y", "b", "c", "a", "x"]
    assert steps[0].pending == {"x": 3, "a": 2, "b": 1, "c": 1, "y": 0}
    assert (steps[2].queue, steps[2].partials) == (["c"], {"a": [5], "c": [1]})
    assert steps[4].partials == {"x": [9, 24, 24]}
    assert steps.gradients == {"x": 57}


def test_loop_state_hooks_get_steps_of_their_own():
    hooks = [step.text for step in viz.trace(power, 5, 2)[1:] if step.op is None]
    assert len(hooks) == 2 and "second loop" in hooks[0] and "pushes 5, 10, 20" in hooks[1]


def random_program(seed):
    """Fan-out, scopes, conds and loops, in any mixture."""

    def build(values, choose, size, levels):
        values = list(values)
        for _ in range(size):
            a, b, kind = choose.choice(values), choose.choice(values), choose.randrange(8)

            def inner(*more, around=tuple(values)):
                return build([*around, *more], choose, 2, levels - 1)

            if kind == 0 and levels:
                values.append(tf.cond(a > b, inner, inner))
            elif kind == 1 and levels:
                values.append(
                    tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, h * inner(h)), (0, a))[1]
                )
            elif kind == 2 and levels:
                with tf.name_scope("part"):
                    values.append(inner())
            else:
                values.append(tf.sin(a) if kind < 5 else a * b if kind < 7 else a - b)
        return values[-1] + choose.choice(values)

    with tf.Graph().as_default():
        xs = [tf.placeholder(tf.float64, [], name=name) for name in "uv"]
        return build(xs, random.Random(seed), 3 + seed % 7, 2), xs, dict(zip(xs, (0.7, -0.4)))


@pytest.mark.parametrize("seed", range(25))
def test_the_steps_are_those_of_the_engine(seed):
    y, xs, feed = random_program(seed)
    steps = viz.trace(y, xs, feed=feed)
    states, engine = [], []

    def observe(event, *details):
        engine.extend(details if event == "mark" else [])
        if event == "pop":
            states.append((len(engine[0].queue) + 1, sorted(engine[0].pending.values())))

    gradients = tf.gradients(y, xs, observer=observe)
    before_pops = [before for before, step in zip(steps, steps[1:]) if step.op is not None]
    assert [(len(s.queue), sorted(s.pending.values())) for s in before_pops] == states
    with tf.Session(graph=y.graph) as session:
        expected = [None if g is None else session.run(g, feed) for g in gradients]
    assert list(steps.gradients.values()) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(25))
def test_every_arrow_of_every_view_joins_two_of_its_boxes(seed):
    y, xs, feed = random_program(seed)
    pictures = [viz.draw(y), viz.backprop(y, xs), viz.backprop(y, xs, feed=feed, depth=1)]
    pictures += [viz.why(y, xs, feed=feed), viz.plan(y, feed=feed)]
    pictures += [viz.trace(y, xs)[-1], viz.trace(y, feed=feed)[-1]]
    for scene in [picture.scene for picture in pictures]:
        ids = [box.id for box in scene.boxes]
        assert len(ids) == len(set(ids))
        assert {end for arrow in scene.arrows for end in (arrow.source, arrow.target)} <= set(ids)
    assert len(pictures[1].scene.boxes) <= 40


@pytest.mark.parametrize(
    "make",
    [
        lambda: viz.trace(diamond, 3),
        lambda: viz.trace(power, 5, 2),
        lambda: viz.trace(lambda w: tf.add_n([power(w, 2.0), *(w * n for n in range(4))]), 2),
        lambda: viz.trace(lambda x: tf.cond(x > 0, lambda: x * x, lambda: -x), 3, gradient=False),
    ],
)
def test_no_box_moves_between_steps(make, tmp_path):
    steps = make()
    steps.save(tmp_path / "{}.svg")
    layouts = set()
    for step in steps:
        svg = (tmp_path / f"{step.index}.svg").read_text(encoding="utf-8")
        corners = re.findall(r'data-box="(n\d+)"[^>]*>\s*<polygon[^>]* points="([^"]*)"', svg)
        assert len(corners) == sum(box.kind != "stub" for box in step.scene.boxes)
        layouts.add((re.search('viewBox="[^"]*"', svg)[0], *sorted(corners)))
    assert len(layouts) == 1


def test_a_long_traversal_moves_fold_by_fold():
    def chain(x):
        for _ in range(500):
            x = x * 1.0
        return x

    steps = viz.trace(chain, 2)
    assert len(steps) < 10 and "500 pops in one step" in str(steps)


def test_a_long_traversal_with_scopes_moves_scope_by_scope():
    def cells(x):
        for _ in range(100):
            with tf.name_scope("cell"):
                x = tf.sin(x * 1.0 + 0.0)
        return x

    assert sum("3 pops in one step" in step.text for step in viz.trace(cells, 2)) == 100


def test_a_run_shows_frames_iterations_and_dead_values():
    steps = viz.trace(power, 5, 2, gradient=False)[1:]
    products = [(s.frame, s.iteration, s.dead, s.values[0]) for s in steps if s.op.type == "Mul"]
    live = [("while", trip, False, 10 * 2**trip) for trip in range(3)]
    assert products == [*live, ("while", 3, True, None)]


def test_an_exit_is_ready_only_on_the_last_trip():
    steps = viz.trace(power, 5, 2, gradient=False)
    assert {s.iteration for s in steps if any(op.type == "Exit" for op in s.ready)} == {3}


def test_an_op_is_ready_only_after_its_control_input():
    with tf.Graph().as_default():
        x = tf.constant(2.0)
        first = tf.sin(x)
        with tf.control_dependencies([first]):
            y = tf.cos(x)
    assert [step.ready for step in viz.trace(y)] == [[first.op], [y.op], []]


def test_a_run_of_a_gradient_shows_what_the_backward_loop_pops():
    with tf.Graph().as_default():
        w = tf.constant(2.0)
        (slope,) = tf.gradients(power(tf.constant(5.0), w), w)
    steps = viz.trace(slope, depth=9)[1:]
    popped = [s.values[1] for s in steps if s.op.type == "TensorListPopBack" and not s.dead]
    np.testing.assert_array_equal(popped, [20, 10, 5])


def test_a_write_is_shown_when_only_a_constant_waits_for_it():
    with tf.Graph().as_default():
        v = tf.Variable(1.0, name="v")
        value = v.read_value()
        with tf.control_dependencies([v.assign_add(2.0, read_value=False)]):
            y = value * 10
    assert "had to wait for #2 AssignAdd" in viz.trace(y)[-1].text
    assert "AssignAdd" in str(viz.draw(y))
