import numpy as np
import pytest

import minitf as tf
from minitf import viz
from minitf.viz.model.scene import plain


def texts(picture, kind=None):
    boxes = [box for box in picture.scene.boxes if kind in (None, box.kind)]
    return [" | ".join(map(plain, box.lines)) for box in boxes]


def labels(picture, kind):
    return sorted(arrow.label for arrow in picture.scene.arrows if arrow.kind == kind)


def scalar_from_function():
    return viz.backprop(lambda x: x * x * 0.1, 7)


def scalar_from_tf_function():
    return viz.backprop(tf.function(lambda x: x * x * 0.1), 7)


def scalar_from_graph():
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [])
        y = x * x * 0.1
    return viz.backprop(y, x, feed={x: 7})


def scalar_from_tape():
    x = tf.Variable(7.0)
    with tf.GradientTape() as tape:
        y = x * x * 0.1
    return viz.backprop(y, x, tape=tape)


@pytest.mark.parametrize(
    "make", [scalar_from_function, scalar_from_tf_function, scalar_from_graph, scalar_from_tape]
)
def test_every_kind_of_program_gives_the_same_scalar_picture(make):
    picture = make()
    assert texts(picture, "op") == ["#1 Mul | a = x · x = 49", "#2 Mul | y = a · 0.1 = 4.9"]
    assert texts(picture, "sum") == ["AddN | ∂x = 0.7 + 0.7 | = 1.4"]
    assert texts(picture, "saved") == ["x = 7", "0.1"]
    assert labels(picture, "gradient") == ["0.1", "0.7", "0.7", "1"]


def power(trips):
    def f(x, w):
        return tf.while_loop(lambda i, h: i < trips, lambda i, h: (i + 1, h * w), (0, x))[1]

    return f


def test_a_loop_shows_both_frames_its_stack_and_its_gradients():
    picture = viz.backprop(power(3), 5, 2)
    assert len(picture.scene.boxes) <= 25
    assert [outline.backward for outline in picture.scene.outlines] == [False, True]
    assert texts(picture, "saved") == ["Stack of h | push 5, 10, 20 | pop 20, 10, 5"]
    assert {"∂x = 8", "∂w = 60"} <= set(texts(picture, "seed"))


def test_a_thousand_iterations_have_the_boxes_of_three():
    short, long = viz.backprop(power(3), 5, 1), viz.backprop(power(1000), 5, 1)
    assert long.scene.columns == short.scene.columns
    assert texts(long, "saved") == ["Stack of h | push 5, 5, …, 5 | pop 5, 5, …, 5"]
    assert "∂w = 5000" in texts(long, "seed")


def test_raw_shows_the_loops_bookkeeping():
    assert "Push" in str(viz.backprop(power(3), 5, 2, raw=True))


def test_the_branch_not_taken_is_dead_in_both_rows():
    picture = viz.backprop(lambda x: tf.cond(x > 0, lambda: x * x, lambda: -x), 3)
    assert ["Neg" in text for text in texts(picture, "dead")] == [True]
    assert ["Neg" in text for text in texts(picture, "dead gradient")] == [True]


def layers(count, name="layer"):
    with tf.Graph().as_default():
        h = tf.placeholder(tf.float32, [32, 4], name="x")
        for _ in range(count):
            with tf.name_scope(name):
                h = tf.nn.relu(h @ tf.Variable(tf.ones([4, 4]), name="W") + tf.Variable([0.0] * 4))
        return tf.reduce_mean(h), tf.trainable_variables()


def test_a_broadcast_and_its_sum_name_their_axis():
    text = str(viz.backprop(lambda a, b: tf.reduce_sum(a + b), [[1], [2], [3]], [1, 2, 3, 4]))
    assert "broadcast a, axis 1" in text and "broadcast b, axis 0" in text
    assert "= [[4], [4], [4]]   sum over axis 1" in text


def test_a_gradient_that_nobody_asks_for_is_absent():
    text = str(viz.backprop(*layers(2)))
    assert "= xᵀ @" in text and "∂x" not in text


def test_the_formula_of_a_product_follows_its_transposes():
    a = np.ones([3, 4], np.float32)
    text = str(viz.backprop(lambda a, b: tf.matmul(a, b, transpose_b=True), a, a))
    assert "∂a = ∂y @ b" in text and "∂b = ∂yᵀ @ a" in text


def test_repeated_scopes_fold_into_one_box():
    picture = viz.backprop(*layers(100, "cell"))
    assert len(picture.scene.boxes) <= 40
    assert "⊞ cell × 100" in str(picture) and "focus=" in picture.scene.caption


def test_focus_opens_a_scope_and_says_what_it_leaves_out():
    picture = viz.draw(layers(30)[0], focus="layer_7")
    assert [text.split()[1] for text in texts(picture, "op")] == [
        "Relu",
        "MatMul",
        "Add",
        "Relu",
        "MatMul",
    ]
    assert "not shown" in picture.scene.caption


def test_an_unknown_focus_lists_the_scopes():
    with pytest.raises(ValueError, match="layer and layer_1"):
        viz.draw(layers(2)[0], focus="lair")


def test_a_long_chain_needs_no_recursion():
    def chain(x):
        for _ in range(3000):
            x = tf.sin(x)
        return x

    assert "⊞ (Sin) × 3,000" in str(viz.backprop(chain, 1))


def test_too_many_boxes_are_refused_with_a_way_out():
    with pytest.raises(ValueError, match="focus="):
        viz.draw(layers(100)[0], raw=True)


def test_a_tensor_with_many_consumers_becomes_stubs():
    picture = viz.draw(lambda w: tf.add_n([w * float(n) for n in range(5)]), 2)
    assert texts(picture, "stub") == ["w"] * 5


def test_order_devices_and_unneeded_ops_are_drawn():
    with tf.Graph().as_default() as graph:
        v = tf.Variable(1.0)
        with tf.device("/gpu:0"):
            update = v.assign_add(2.0, read_value=False)
        with tf.control_dependencies([update]):
            y = v * 10
        z = v + 5
    picture = viz.draw(graph, fetch=y)
    assert labels(picture, "after") == ["after"]
    assert "on GPU:0" in str(picture) and "y = 30" in texts(picture, "input")
    assert texts(picture, "dead") == [f"#4 {z.op.type[:3]} | z = v + 5 | not needed"]


def test_drawing_moves_no_op_variable_or_random_state():
    def first_draw(look):
        with tf.Graph().as_default() as graph, tf.Session() as session:
            v = tf.Variable(1.0)
            y = v.assign_add(1.0) * tf.random.normal([], seed=1)
            session.run(v.initializer)
            size = graph.version
            if look:
                viz.draw(y), viz.backprop(y, v), viz.trace(y), viz.plan(y), viz.why(y, v)
            assert graph.version == size and session.run(v) == 1
            return session.run(y)

    assert first_draw(look=True) == first_draw(look=False)


def test_drawing_a_function_leaves_its_eager_variables_alone():
    v = tf.Variable(1.0)
    assert "y = 6" in texts(viz.draw(lambda x: v.assign_add(1.0) * x, 3))
    assert v.numpy() == 1


def test_a_function_that_must_run_eagerly_moves_nothing_either():
    v = tf.Variable(1.0)

    def noisy(x):
        noise = tf.random.normal([])
        return v.assign_add(noise) * x if x > 0 else x

    def numbers(look):
        tf.random.set_seed(1)
        first = tf.random.normal([])
        if look:
            viz.backprop(noisy, 3)
        later = tf.random.normal([]), tf.function(lambda: tf.random.normal([]))()
        return [float(x) for x in (v, first, *later)]

    assert numbers(look=False) == numbers(look=True)


def test_drawing_does_not_use_a_tape_up():
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = x * x
    viz.backprop(y, x, tape=tape), viz.trace(y, x, tape=tape), viz.draw(tape)
    assert tape.gradient(y, x).numpy() == 6


def test_values_come_from_the_session():
    with tf.Graph().as_default(), tf.Session() as session:
        v = tf.Variable(1.0)
        y = v * v
        session.run(v.assign(5.0))
        assert texts(viz.backprop(y, v), "sum") == ["AddN | ∂v = 5 + 5 | = 10"]


def test_python_control_flow_on_values_falls_back_to_a_tape():
    assert "∂x = −1" in texts(viz.backprop(lambda x: x * x if x > 0 else -x, -3))


def test_a_concrete_function_draws_its_graph():
    concrete = tf.function(lambda x: tf.tanh(x)).get_concrete_function(tf.TensorSpec([None, 3]))
    assert "x | [?,3]" in texts(viz.draw(concrete))


def test_an_eager_tensor_without_a_tape_says_what_to_pass():
    with pytest.raises(TypeError, match="tape="):
        viz.draw(tf.constant(1.0) * 2)


def test_the_plan_shows_what_was_fused_and_what_went():
    picture = viz.plan(lambda x: tf.tanh(x * (tf.constant(2.0) * 3)), np.ones(100, np.float32))
    assert "#2 Mul | + #3 Tanh (fused)" in texts(picture)[-1]
    assert ["optimised away" in text for text in texts(picture, "dead")] == [True]


def test_a_plan_of_six_ops_on_one_line_still_marks_each_op():
    x = np.ones(10000, np.float32)
    picture = viz.plan(lambda x: tf.tanh(x * (tf.constant(2.0) * 3)) + tf.tanh(x * 6), x)
    assert ["optimised away" in text for text in texts(picture, "dead")] == [True] * 3


def test_a_keras_model_is_drawn_layer_by_layer():
    dense = tf.keras.layers.Dense
    model = tf.keras.Sequential(
        [dense(16, "relu", name="hidden"), dense(3, name="out")], name="net"
    )

    def loss(x, t):
        p = model(x)
        with tf.name_scope("loss"):
            return tf.reduce_mean(tf.square(p - t))

    picture = viz.backprop(loss, np.ones([32, 4], np.float32), np.ones([32, 3], np.float32))
    titles = [text.split(" | ")[0] for text in texts(picture, "gradient")]
    assert titles == ["⊞ ∂ net/hidden", "⊞ ∂ net/out", "⊞ ∂ loss"]
    assert str(picture).count("sum over axis 0") == 2 and "∂x" not in str(picture)


def test_values_false_runs_nothing_even_with_a_fetch(session):
    y = tf.constant(7.0, name="x") * 11
    assert "77" in str(tf.viz.draw(y, fetch=y))
    assert "77" not in str(tf.viz.draw(y, fetch=y, values=False))
