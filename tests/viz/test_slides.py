"""Whole programs on one slide: measured on the SVG, with the font that draws it."""

import functools
import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from course_programs import PICTURES, deep, gpt, layers, normal, tokens
from matplotlib import font_manager
from PIL import ImageFont

import minitf as tf
from minitf import viz
from minitf.viz.model.scene import plain


@functools.cache
def made(name):
    return PICTURES[name]()


@functools.cache
def font(weight):
    properties = font_manager.FontProperties(family="DejaVu Sans", weight=weight)
    return ImageFont.truetype(font_manager.findfont(properties), 100)


def extent(text):
    """Left, top, right and bottom of the letters."""
    size, face = float(text.get("font-size")), font(text.get("font-weight", "normal"))
    whole, start, end = (
        face.getlength(part) * size / 100
        for part in (text.text, text.text[: -len(text.text.lstrip())], text.text.rstrip())
    )
    x = float(text.get("x")) - whole * {"middle": 0.5, "end": 1}.get(text.get("text-anchor"), 0)
    return x + start, float(text.get("y")) - 0.72 * size, x + end, float(text.get("y"))


def assert_readable(picture, size=(1600, 900)):
    svg = ElementTree.fromstring(picture.svg)
    width, height = map(float, svg.get("viewBox").split()[2:])
    texts = [e for e in svg.iter() if e.tag.endswith("text") and (e.text or "").strip()]
    scale = min(size[0] / width, size[1] / height)
    assert min(float(text.get("font-size")) for text in texts) * scale >= 14
    for (a, first), (b, second) in itertools.combinations([(extent(e), e.text) for e in texts], 2):
        shared = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
        assert min(shared) < 3, (first, second)  # Fonts are hinted, so widths differ a little.


def headings(picture, kind="op"):
    boxes = [box for box in picture.scene.boxes if box.kind == kind]
    return [plain(box.lines[0].partition("\t")[0]) for box in boxes]


@pytest.mark.parametrize("name", PICTURES)
def test_no_text_is_under_14_pixels_and_none_overlaps(name):
    assert_readable(made(name))


def chain(x):
    for _ in range(9):
        x = tf.sin(x) * x
    return x


@pytest.mark.parametrize("gradient", [True, False])
def test_the_steps_of_a_long_trace_fit_and_stay_the_same_steps(gradient):
    fitted, wide = (viz.trace(chain, 0.5, gradient=gradient, direction=d) for d in (None, "right"))
    assert len(fitted) == len(wide) and len(fitted[3].scene.boxes) < len(wide[3].scene.boxes)
    assert_readable(fitted[3])


def test_a_step_over_small_matrices_keeps_their_numbers_in_its_sentence():
    def layer(x, w):
        return tf.reduce_mean(tf.nn.softmax(x @ w + 1) ** 2)

    step = viz.trace(layer, normal(2, 3), normal(3, 3))[3]
    assert_readable(step)
    assert "[[" in step.scene.sentence and "⊞" not in str(step)


def test_a_trace_takes_a_direction_and_digits():
    step = viz.trace(lambda x: tf.sin(x) * x, 0.5, direction="down", digits=2)[1]
    assert "rankdir=TB" in step.dot and "0.48" in str(step) and "0.4794" not in step.dot


def test_a_smaller_size_is_folded_for():
    assert_readable(viz.backprop(gpt(2), tokens(), size=(1200, 600)), (1200, 600))


def test_equal_blocks_are_one_row_that_lists_their_sublayers():
    assert headings(made("gpt_12")) == ["⊞ embedding", "⊞ block × 12", "⊞ head"]
    assert "norm, attention, mlp" in str(made("gpt_12"))


def test_a_block_in_focus_shows_its_causal_attention():
    boxes = made("gpt_block").scene.boxes
    (box,) = [box for box in boxes if box.kind == "op" and "softmax" in box.lines[0]]
    weights = box.tiles[0].values
    assert np.allclose(weights.sum(1), 1) and not np.triu(weights, 1).any()


def test_a_focus_on_a_repeat_takes_it_apart():
    titles = headings(viz.draw(deep(30, "tanh"), normal(8, 32), focus="#1-#90"))
    assert len(titles) > 6 and "⊞ dense × 30" not in titles


def test_a_focus_opens_an_attention_layer():
    assert "⊞ block_2/attention/query" in headings(made("gpt_attention"))


def test_a_tape_folds_along_functions_and_modules():
    assert any(
        title.startswith("⊞ block/attention") for title in headings(made("functions_on_a_tape"))
    )
    assert headings(made("modules_on_a_tape"))[:2] == ["⊞ Net/Dense", "⊞ Net/Dense_1"]


def test_a_tape_folds_along_keras_layers():
    model = gpt(5)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(tokens()))
    picture = viz.backprop(loss, model.trainable_variables, tape=tape)
    assert {"⊞ gpt/block_2", "⊞ gpt/head"} <= set(headings(picture))


def test_a_layer_that_passes_its_input_on_has_a_box():
    assert any("dropout" in title for title in headings(made("convnet")))


def test_each_input_of_a_dict_has_a_box_of_its_own():
    assert {title.split()[0] for title in headings(made("two_towers"), "input")} >= {"user", "item"}


def test_a_model_may_take_two_arguments():
    class Pair(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.mix = layers.Dense(2, name="mix")

        def call(self, a, b):
            return self.mix(a * b)

    text = str(viz.backprop(Pair(), normal(2, 3), normal(2, 3)))
    assert "a · b" in text and "∂kernel" in text and "captured" not in text


def test_names_come_from_one_line_tuples_and_attributes():
    class Holder:
        pass

    def f(x):
        q = x * 2; k = x * 3  # fmt: skip  # noqa: E702
        left, right = tf.split(q + k, 2)
        Holder.out = left * right
        return Holder.out

    text = str(viz.draw(f, [1, 2], direction="right"))
    assert "q = x · 2" in text and "k = x · 3" in text and "out = left · right" in text


def test_a_small_tensor_is_a_grid_of_its_numbers():
    text = str(made("softmax_classifier"))
    assert "[[0.67, 0.24, 0.09], [0.57, 0.16, 0.27]]" in text
    assert "[[0.67, −0.76, 0.09], [1.76, −1.67, −0.09], [−0.43, 0.16, 0.27]]" in text


def test_class_indices_are_made_one_hot():
    assert "softmax(z) − onehot(a)" in str(made("sparse_cross_entropy"))


def test_values_and_gradients_of_a_loop_both_run_first_to_last():
    text = str(made("loop_over_vectors"))
    assert "[[2, 6], [4, 18], [8, 54]]" in text and "[[8, 27], [4, 9], [2, 3]]" in text


def test_a_mask_does_not_flatten_a_tensor_and_nan_is_marked():
    mask, image, big, bad, _ = [(box.tiles or [0])[0] for box in made("shown_tensors").scene.boxes]
    assert mask.scale < 5 and (image.style, big.style) == ("image", "heatmap")
    assert bad.cells == [["1", "✗ NaN"]]


def test_an_svg_holds_its_heatmaps():
    links = [e for e in ElementTree.fromstring(made("lstm").svg).iter() if e.tag.endswith("image")]
    assert links and all(list(e.attrib.values())[0].startswith("data:image/png") for e in links)


def test_a_seed_weights_the_gradient_and_digits_round_it():
    text = str(viz.backprop(lambda x: x * x, [1, 2], seed=[1 / 3, 0], digits=6))
    assert "[0.666667, 0]" in text
    with pytest.raises(ValueError, match="its shape"):
        viz.backprop(lambda x: x * x, [1, 2], seed=[1, 2, 3])


def test_colour_deepens_with_the_gradient_and_counts_bytes():
    heats = [box.heat for box in made("thirty_layers").scene.boxes if box.heat is not None]
    assert len(heats) > 5 and heats == sorted(heats)
    assert "4 kB" in str(viz.draw(tf.tanh, normal(10, 100), colour="memory"))
    with pytest.raises(ValueError, match="from a run"):
        viz.draw(tf.tanh, tf.TensorSpec([3]), colour="time")


def test_a_long_plan_counts_every_instruction():
    lines = [plain(line) for box in made("long_plan").scene.boxes for line in box.lines]
    (total,) = [int(line.split()[2]) for line in lines if line.startswith("The plan:")]
    assert sum(int(line.split()[0]) for line in lines if line.split()[1:2] == ["×"]) == total


def test_plot_model_honours_its_switches():
    model = deep(1, "relu")
    model.build((None, 4))
    plot = functools.partial(tf.keras.utils.plot_model, model, None)
    assert "[?,32]" in str(plot()) and "[?,32]" not in str(plot(show_shapes=False))
    assert "float32" in str(plot(show_dtype=True)) and "float32" not in str(plot())
    assert "out" not in str(plot(show_layer_names=False)).replace("output", "")
    assert plot(rankdir="TB").scene.is_placed and not plot(rankdir="LR").scene.is_placed
    assert plot(dpi=50).scene.dpi == 50
    with pytest.raises(ValueError, match="rankdir"):
        plot(rankdir="BT")


def test_a_result_is_not_named_after_the_variable_that_takes_the_picture():
    slide = viz.tangents(lambda x: tf.sin(x) * x, 0.5)
    assert "slide" not in str(slide)
