"""Getting about in the explorer, in real browsers."""

import base64
import functools
import io
import re

import pytest
from explored import diamond, transformer
from PIL import Image
from selenium.webdriver import Keys

import minitf as tf
from minitf import viz

PHONE = (390, 800)
LEAST_TEXT = """Math.min(...all(".minitf-viz *")
    .filter((e) => e.getClientRects().length && [...e.childNodes].some((n) => n.data?.trim()))
    .map((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))"""


@functools.cache
def drawn(call, blocks):
    return call(*transformer(blocks))


def position(browser):
    return [int(text.split()[1]) for text in browser.texts(".position")]


def is_inside(box, room):
    starts = all(box[side] >= room[side] - 1 for side in ("left", "top"))
    return starts and all(box[side] <= room[side] + 1 for side in ("right", "bottom"))


def open_scopes(browser):
    return [text[2:] for text in browser.texts(".header text")]


@pytest.mark.parametrize("size", [(1280, 800), PHONE])
def test_it_fills_the_window_with_legible_text_and_every_control_in_sight(visit, size):
    browser = visit(drawn(viz.backprop, 2), size=size)
    window = browser.place(".explorer")
    assert (window["width"], window["height"]) == size
    assert browser.ask(LEAST_TEXT) >= 14
    controls = browser.ask("all('[data-do], input').map((e) => e.getBoundingClientRect())")
    assert sum(box["width"] > 0 for box in controls) >= 11
    assert all(is_inside(box, window) for box in controls)


def test_a_fold_opens_in_the_middle_and_back_and_breadcrumbs_return(visit):
    browser = visit(drawn(viz.backprop, 2))
    before = browser.place(".value", "⊞ block_2")
    browser.click(".value", "⊞ block_2")
    browser.click(".gradient", "⊞ ∂ norm_2")
    assert open_scopes(browser) == ["model", "block_2", "norm_2"]
    assert is_inside(browser.place(".header", "⊟ norm_2"), browser.place(".stage"))
    browser.click(".crumbs button", "block_2")
    assert open_scopes(browser) == ["model", "block_2"]
    frame, stage = (
        browser.ask("all('.outline')[1].getBoundingClientRect()"),
        browser.place(".stage"),
    )
    assert frame["top"] + frame["bottom"] == pytest.approx(stage["top"] + stage["bottom"], abs=4)
    assert browser.ask(LEAST_TEXT) >= 14
    browser.click("[data-do=close]")
    browser.press(Keys.ESCAPE, Keys.ESCAPE)
    assert browser.place(".value", "⊞ block_2") == before


@pytest.mark.parametrize("call", [viz.backprop, viz.trace])
def test_the_deepest_fold_of_twelve_blocks_opens(visit, call):
    browser = visit(drawn(call, 12))
    browser.press("/", "block_12", Keys.ENTER)
    browser.click(".value", "⊞ attention")
    browser.click(".value", "⊞ query")
    assert open_scopes(browser) == ["model", "block_12", "attention", "query"]
    assert any("kernel" in text for text in browser.texts(".value.input"))


def test_a_long_trace_goes_op_by_op_through_an_open_scope(visit):
    steps = drawn(viz.trace, 12)
    browser = visit(steps)
    assert browser.text(".position") == f"Step 0 of {len(steps) - 1}."
    browser.press("/", "head", Keys.ENTER)
    popped = []
    for _ in range(6):
        browser.press(Keys.RIGHT)
        popped += browser.texts(".now .heading")
    assert any("MatMul" in heading for heading in popped)


def test_a_long_fold_lists_its_ops_to_the_last(visit):
    def chain(x):
        with tf.name_scope("chain"):
            for _ in range(61):
                x = tf.sin(x)
        return x * 2

    browser = visit(viz.draw(chain, 1, depth=1))
    browser.click(".value", "⊞ chain")
    assert browser.texts(".contents button") == [f"#{i} Sin" for i in range(1, 62)]


@pytest.mark.parametrize("pointer", ["mouse", "touch"])
def test_a_drag_from_a_fold_pans_both_ways_and_opens_nothing(visit, pointer):
    browser = visit(drawn(viz.backprop, 2), size=PHONE)
    width = browser.place(".value", "⊞ embedding")["width"]
    browser.press("+")
    x, y = browser.middle(".value", "⊞ embedding")
    browser.drag((x + 60, y), -40, 50, pointer)
    assert browser.middle(".value", "⊞ embedding") == pytest.approx((x - 40, y + 50), abs=2)
    assert browser.place(".value", "⊞ embedding")["width"] == pytest.approx(1.25 * width, abs=2)
    assert open_scopes(browser) == ["model"]


def test_with_keys_alone_the_view_follows_the_focus(visit):
    browser = visit(drawn(viz.backprop, 2))
    browser.press("++g")
    stage, seen = browser.place(".stage"), set()
    for key in [Keys.DOWN] * 3 + [Keys.ENTER] + [Keys.TAB] * 9 + [Keys.ESCAPE, Keys.LEFT, Keys.UP]:
        browser.press(key)
        seen.add(browser.ask("document.activeElement.dataset.box"))
        assert is_inside(browser.ask("document.activeElement.getBoundingClientRect()"), stage)
    assert len(seen) > 10 and None not in seen
    x, y = browser.middle(".world")
    browser.press(Keys.DOWN, Keys.RIGHT, holding=Keys.SHIFT)
    assert browser.middle(".world") == pytest.approx((x - 80, y - 80), abs=1)
    browser.press("0")
    assert is_inside(browser.place(".world"), stage)


@pytest.mark.parametrize(
    ("query", "crumbs"),
    [
        ("block_2 softmax", r"block_2 › attention › #\d+ Softmax"),
        ("norm_2", "block_1 › norm_2"),
        ("tokens", "Input tokens"),
        ("reduce_mean(errors)", r"loss › #\d+ Mean"),
    ],
)
def test_search_finds_an_op_a_layer_a_tensor_and_a_line(visit, query, crumbs):
    browser = visit(drawn(viz.backprop, 2))
    browser.press("/", query, Keys.ENTER)
    assert re.search(f"{crumbs}$", browser.texts(".crumbs")[0])
    assert is_inside(browser.place(".graph .chosen"), browser.place(".stage"))


def engine_states():
    """The queue and the counts before each pop, and at the end, from the traversal itself."""
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [], name="x")
        y = diamond(x)
    names = {"x": "x", "mul": "a", "mul_1": "b", "mul_2": "c", "add": "y"}
    states, engine = [], []

    def note(front):
        counts = {names[op.name]: count for op, count in engine[0].pending.items()}
        states.append(([names[op.name] for op in [*front, *engine[0].queue]], counts))

    def observe(event, *details):
        engine.extend(details if event == "mark" else [])
        if event == "pop":
            note(details)

    tf.gradients(y, x, observer=observe)
    note([])
    return states


def shown_state(browser):
    queue, counts = {}, {}
    for text in browser.texts("[data-box^=gradient] title"):
        name, count = re.search(r"∂(\w)\s=", text)[1], re.search(r"pending (\d)", text)
        counts[name] = int(count[1]) if count else 0
        if place := re.search(r"queued, no. (\d)", text):
            queue[place[1]] = name
    return [queue[place] for place in sorted(queue)], counts


def test_the_queue_and_counts_shown_are_the_engines_both_ways(visit):
    browser, states = visit(viz.trace(diamond, 3)), engine_states()
    for key, expected in [(Keys.RIGHT, states), (Keys.LEFT, states[::-1])]:
        for state in expected:
            assert shown_state(browser) == state
            browser.press(key)


def test_keys_buttons_the_slider_and_links_all_step(visit):
    steps = viz.trace(diamond, 3)
    browser = visit(steps, "#step=3")
    assert position(browser) == [3]
    for key, expected in [(Keys.END, 5), (Keys.HOME, 0), (" ", 1)]:
        browser.press(key)
        assert position(browser) == [expected]
    browser.click("[data-do=next]")
    assert browser.text(".sentence") == steps[2].text
    slider = browser.place(".stepper input")
    browser.point((slider["right"] - 3, slider["y"] + slider["height"] / 2), press=True)
    assert position(browser) == [5] and browser.ask("location.hash") == "#step=5"


def test_two_in_one_page_do_not_interfere(visit):
    browser = visit("<p>Two</p>" + 2 * viz.trace(diamond, 3).html, size=(1280, 1400))
    assert browser.place(".explorer")["height"] == 600
    browser.ask("all('.minitf-viz')[1].focus()")
    browser.press(Keys.RIGHT, Keys.RIGHT)
    browser.click("[data-do=next]")
    assert position(browser) == [1, 2] and browser.ask("location.hash") == ""


def test_markup_in_a_name_stays_text(visit):
    title = '</script><!--<script><img src="x">&amp;$data'
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [], name="<i>&lt;")
        browser = visit(viz.trace(x * x, x, title=title))
    browser.press("/", "<i>", Keys.ENTER)
    assert browser.texts(".title") == [title]
    assert browser.text(".details").startswith("Input <i>&lt;")
    assert not browser.texts("img, i")


def test_without_scripts_it_shows_the_last_step_and_every_sentence(visit):
    steps = viz.trace(diamond, 3)
    browser = visit(re.sub(r"(?s)<script.*?</script>", "", steps.html))
    source, width = browser.ask("all('.still img').flatMap((e) => [e.src, e.naturalWidth])")
    assert width > 0 and b"Step 5 of 5" in base64.b64decode(source.partition(",")[2])
    assert [step.text in text for step, text in zip(steps, browser.texts("li"))] == [True] * 6


def test_a_plan_keeps_its_own_picture_whose_boxes_answer(visit):
    browser = visit(viz.plan(lambda x: tf.sin(x) * 2, 3))
    assert browser.ask(LEAST_TEXT) >= 13.99
    browser.press("g", Keys.DOWN, Keys.ENTER)
    assert "Click a box" not in browser.text(".details") and browser.text(".details")
    browser.click("[data-do=explore]")
    assert browser.texts(".value .heading") == ["Input", "#1 Sin", "#2 Mul"]


def test_a_fold_of_a_diagnosis_opens_in_the_explorer_and_back_returns(visit):
    browser = visit(viz.why(*transformer(2), depth=1))
    picture = browser.texts(".world")
    browser.ask("all('[data-box]').find((box) => box.textContent.includes('⊞')).focus()")
    browser.press(Keys.ENTER)
    assert open_scopes(browser) and browser.texts(".contents button")
    browser.press(Keys.ESCAPE)
    assert browser.texts(".world") == picture


def test_forward_mode_steps_through_its_pictures(visit):
    steps = viz.trace(diamond, 3, along=1)
    browser = visit(steps)
    browser.press(Keys.RIGHT)
    assert browser.text(".sentence") == steps[1].text and "Step 1 of" in browser.texts(".world")[0]


def test_save_svg_gives_the_graph_with_its_colours(visit):
    browser = visit(viz.backprop(diamond, 3))
    browser.ask("URL.createObjectURL = (file) => { window.saved = file; return '#' }")
    browser.ask("HTMLAnchorElement.prototype.click = () => {}")
    browser.click("[data-do=save]")
    assert "= 57" in (svg := browser.ask("saved.text()")) and "rgb(168, 67, 0)" in svg


def test_it_follows_a_dark_theme(launch, browser, tmp_path):
    viz.trace(diamond, 3).save(path := tmp_path / "page.html")

    def brightness(browser):
        browser.open(path.as_uri())
        picture = Image.open(io.BytesIO(browser.screenshot())).convert("L")
        return picture.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))

    with launch(dark=True) as dark:
        assert brightness(dark) < 60 and brightness(browser) > 200
        assert dark.ask("getComputedStyle(all('.graph text')[0]).fill") == "rgb(236, 238, 241)"


def test_an_upright_tablet_shows_a_value_beside_its_gradient(visit):
    browser = visit(drawn(viz.backprop, 2), size=(820, 1100))
    for selector, start in [(".value", "⊞ block_1"), (".gradient", "⊞ ∂ block_1")]:
        assert is_inside(browser.place(selector, start), browser.place(".stage"))


def test_a_fold_with_two_results_never_shows_ones_equation_over_the_others_numbers(visit):
    def masked(x):
        with tf.name_scope("both"):
            h, keep = tf.sin(x), x > 1
        return tf.where(keep, h, x)

    browser = visit(viz.backprop(masked, 2, depth=1))
    (fold,) = [text for text in browser.texts(".value title") if "⊞ both" in text]
    assert "0.909" in fold and "keep" not in fold


def test_on_a_phone_the_tree_makes_way_for_what_a_search_finds(visit):
    browser = visit(drawn(viz.backprop, 2), size=PHONE)
    browser.click("[data-do=scopes]")
    browser.click(".tree button", "▸ block_1")
    assert browser.place(".tree")["width"] > 0
    browser.press("/", "head", Keys.ENTER)
    assert browser.place(".tree")["width"] == 0
