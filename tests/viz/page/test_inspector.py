"""The inspector's numbers, against the engine's and NumPy's."""

import re

import numpy as np
import pytest
from explored import diamond, powers
from selenium.webdriver import Keys

import minitf as tf
from minitf import viz


def numbers(text):
    return [float(word) for word in re.findall(r"= (\S+)", text.replace("−", "-"))]


def table(browser, kind):
    rows = browser.ask(f"all('.{kind} tr').map((row) => [...row.cells].map((c) => c.textContent))")
    return {name: [cell.replace("−", "-") for cell in cells] for name, *cells in rows[1:]}


def test_a_convolutions_gradient_box_shows_the_engines_gradients(visit):
    random = np.random.default_rng(0)
    image = tf.constant(random.normal(size=(2, 8, 6, 1)), tf.float32)
    kernel = tf.Variable(random.normal(size=(3, 3, 1, 4)).astype(np.float32), name="kernel")
    with tf.GradientTape(persistent=True) as tape:
        maps = tf.nn.conv2d(image, kernel, 1, "SAME")
        loss = tf.reduce_sum(tf.sin(maps))
    browser = visit(viz.backprop(loss, kernel, tape=tape), size=(1400, 1000))
    browser.click("[data-box^=gradient]", "∂#1 Conv2D")
    assert re.search(r"(?s)^∂#1 Conv2D.*tf.nn.conv2d\(image.*∂kernel = ", browser.text(".details"))

    browser.click("[aria-label='axis 0, next']")
    for _ in range(2):
        browser.click("[aria-label='axis 3, next']")
    area = browser.place(".gradient .map")
    browser.point((area["x"] + area["width"] * 4.5 / 6, area["y"] + area["height"] * 5.5 / 8))
    expected = [maps.numpy(), tape.gradient(loss, maps).numpy()]
    assert browser.text(".readout b") == "[1,5,4,2]"
    assert list(np.float32(numbers(browser.text(".readout")))) == [x[1, 5, 4, 2] for x in expected]
    shown = table(browser, "statistics")
    for name, measure in {
        "least": np.min,
        "most": np.max,
        "rms": lambda x: np.mean(x**2) ** 0.5,
    }.items():
        assert [*map(float, shown[name])] == pytest.approx([*map(measure, expected)], rel=1e-3)

    browser.click("[data-box^=gradient]", "∂kernel")
    browser.ask("all('.map')[0].focus()")
    browser.press(Keys.DOWN, Keys.RIGHT)
    index = tuple(map(int, browser.text(".readout b").strip("[]").split(",")))
    assert sum(index) == 2
    assert (
        np.float32(numbers(browser.text(".readout"))[1])
        == tape.gradient(loss, kernel).numpy()[index]
    )


def test_every_box_answers_a_click_with_details_of_its_own(visit):
    browser, answers = visit(viz.backprop(diamond, 3)), {}
    for key in browser.ask("all('[data-box]').map((box) => box.dataset.box)"):
        browser.click(f"[data-box={key}]")
        answers[browser.text(".details .heading").split(" float32")[0].strip()] = browser.text(
            ".details"
        )
    assert len(answers) == len(browser.texts("[data-box]")) == 15
    assert "∂y = 1" in answers["The seed ∂y"]
    assert re.search(r"(?s)∂a is a sum of 2.*5 from ∂#2.*3 from ∂#3", answers["∂#1 Mul"])
    assert "Keeps x for the backward pass: 4 B." in answers["Kept for ∂#1 Mul"]


def test_each_trip_of_a_loop_has_its_own_value_and_gradient(visit):
    browser = visit(viz.backprop(powers, 2))
    browser.press("/", "Mul", Keys.ENTER)
    # Trip i makes 2 ** (i + 1), which the 7 - i trips after it double.
    assert table(browser, "trips") == {
        f"{i}": [f"{2 ** (i + 1)}", f"{2 ** (7 - i)}"] for i in range(8)
    }
    browser.click("[aria-label='trip, next']")
    assert numbers(browser.text(".readout")) == [4, 64]


def test_the_trace_of_a_run_shows_the_value_of_the_present_trip(visit):
    steps = viz.trace(powers, 2, gradient=False)
    products = [step.index for step in steps if step.op and step.op.type == "Mul" and not step.dead]
    browser = visit(steps, f"#step={products[2]}")
    assert "= 8 " in browser.texts(".now title")[0] and numbers(browser.text(".readout")) == [8]


def test_past_the_budget_a_tensor_is_sampled_and_says_so(visit, tmp_path):
    x = np.arange(2000 * 1500, dtype=np.float32).reshape(2000, 1500)
    x[1, 1] = np.nan
    browser = visit(viz.draw(lambda x: -x, x))
    assert (tmp_path / "page.html").stat().st_size < 7_000_000
    browser.click(".value", "#1 Neg")
    browser.point(browser.middle(".map"))
    row, column = map(int, browser.text(".readout b").strip("[]").split(","))
    assert row > 900 and numbers(browser.text(".readout")) == [-x[row, column]]
    assert "Sampled" in browser.text(".details") and table(browser, "statistics")["NaN, Inf"] == [
        "1, 0"
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.array([2**62 + 1, 0]), f"{2**62 + 1}"),
        (np.array([True, False]), "true"),
        (np.array([0.1, np.inf]), "0.1"),
        (np.float16([2.25, 0]), "2.25"),
        (np.array([b"<b>", b""]), "<b>"),
    ],
)
def test_elements_of_every_type_are_exact(visit, value, text):
    browser = visit(viz.draw(lambda x: tf.reshape(x, [2, 1]), value))
    browser.click(".value", "#1")
    assert browser.text(".readout").endswith(f"= {text}")


@pytest.mark.parametrize("small", [-0.058, -0.00012])
def test_numbers_stay_inside_their_cells(visit, small):
    browser = visit(viz.backprop(tf.sin, np.float32([[small, 1, 2]])), size=(1000, 800))
    browser.click(".value", "#1 Sin")
    widths = browser.ask("all('.cells span').map((e) => e.getBoundingClientRect().width)")
    assert len(widths) >= 3 and max(widths) <= browser.place(".map")["width"] / 3


def test_the_trees_bars_show_each_scopes_gradient_on_a_log_scale(visit):
    def shrinking(x):
        for name in "abc":
            with tf.name_scope(name):
                x = -x / 100
        return x

    browser = visit(viz.backprop(shrinking, 1, depth=1))
    bars = browser.ask("all('.tree .size').map((bar) => [bar.title, parseFloat(bar.style.width)])")
    sizes = [float(title.split()[1].replace("−", "-")) for title, _ in bars]
    steps = np.diff([width for _, width in bars])
    assert sizes == [1e-6, 1e-4, 1e-2, 1] and steps.min() == pytest.approx(steps.max(), abs=0.01)
    assert steps.min() > 10
