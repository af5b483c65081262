"""The HTML page, in a real browser."""

import base64
import json
import os
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

import minitf as tf
from minitf import viz
from minitf.viz.page.html import to_page

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(
    not (BROWSER and DRIVER), reason="the page's tests need chromium and chromium-driver"
)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1400,1000"):
        options.add_argument(f"--{flag}")
    options.add_argument("--disable-background-networking")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    environment = {**os.environ, "LD_PRELOAD": ""}  # The sanitizers are not for the browser.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER, env=environment)) as driver:
        yield driver


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it logged nothing and asked for nothing."""
    path = tmp_path / "page.html"

    def open_page(content, fragment=""):
        if isinstance(content, str):
            path.write_text(to_page("Two", content), encoding="utf-8")
        else:
            content.save(path)
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(path.as_uri() + fragment)
        return browser

    yield open_page
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    urls = {params["request"]["url"] for params in sent}
    assert {url for url in urls if not url.startswith("data:")} == {path.as_uri()}
    assert browser.get_log("browser") == []


def find(within, selector):
    return within.find_elements("css selector", selector)


def boxes(within):
    found = find(within, "[data-box]")
    return {" ".join(box.get_attribute("textContent").split()): box for box in found}


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def position(within):
    return int(find(within, ".position")[0].text.split()[0])


def diamond(x):
    a = x * x
    b = a * 5
    c = a * x
    return b + c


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
    for text in boxes(browser):
        name = re.search(r"(\w) =", text)[1]
        counts[name] = int(re.search(r"pending (?:\d → )?(\d)", text)[1])
        if place := re.match(r"queued, (\d)", text):
            queue[place[1]] = name
    return [queue[place] for place in sorted(queue)], counts


def test_the_queue_and_counts_shown_are_the_engines_both_ways(visit):
    browser, states = visit(viz.trace(diamond, 3)), engine_states()
    for key, expected in [(Keys.RIGHT, states), (Keys.LEFT, states[::-1])]:
        for state in expected:
            assert shown_state(browser) == state
            press(browser, key)


def test_keys_buttons_the_slider_and_links_all_step(visit):
    steps = viz.trace(diamond, 3)
    browser = visit(steps, "#step=3")
    assert position(browser) == 3
    for key, expected in [(Keys.END, 5), (Keys.HOME, 0), (Keys.SPACE, 1)]:
        press(browser, key)
        assert position(browser) == expected
    find(browser, '[data-do="next"]')[0].click()
    assert steps[2].text in find(browser, "[aria-live]")[0].get_attribute("textContent")
    slider = find(browser, "input")[0]
    ActionChains(browser).move_to_element_with_offset(
        slider, slider.size["width"] / 2 - 3, 0
    ).click().perform()
    assert position(browser) == 5 and browser.current_url.endswith("#step=5")


def test_a_scope_opens_and_closes_and_a_click_gives_details(visit):
    def layered(x):
        with tf.name_scope("first"):
            h = tf.sin(x) * 2
        with tf.name_scope("second"):
            return tf.cos(h) * 3

    def box(words):
        return next(box for text, box in boxes(browser).items() if text.startswith(words))

    browser = visit(viz.backprop(layered, 1, depth=1))
    folded = set(boxes(browser))
    box("⊞ first").click()
    box("#1 Sin").click()
    assert "h = tf.sin(x) * 2" in find(browser, ".details")[0].text
    press(browser, Keys.ESCAPE)
    assert set(boxes(browser)) == folded


def test_it_pans_and_zooms(visit):
    browser = visit(viz.draw(diamond, 3))
    before = find(browser, "[data-box]")[0].rect
    ActionChains(browser).drag_and_drop_by_offset(find(browser, ".stage")[0], 60, 20).perform()
    assert find(browser, "[data-box]")[0].rect["x"] == pytest.approx(before["x"] + 60, abs=2)
    press(browser, "+")
    zoomed = find(browser, "[data-box]")[0].rect
    assert zoomed["width"] == pytest.approx(1.25 * before["width"], abs=2)


def test_two_in_one_page_do_not_interfere(visit):
    browser = visit("<h1>Two</h1>" + 2 * viz.trace(diamond, 3).html)
    first, second = find(browser, ".minitf-viz")
    second.send_keys(Keys.RIGHT, Keys.RIGHT)
    find(first, '[data-do="next"]')[0].click()
    assert (position(first), position(second)) == (1, 2)


def test_markup_in_a_name_stays_text(visit):
    title = '</script><!--<script><img src="x">&amp;'
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [], name="<b>&lt;")
        browser = visit(viz.trace(x * x, x, title=title))
    assert title in find(browser, ".stage")[0].get_attribute("textContent")
    assert any("Input <b>&lt;" in text for text in boxes(browser))
    assert not find(browser, "img, b")


def test_without_scripts_it_shows_the_last_step_and_every_sentence(visit):
    steps = viz.trace(diamond, 3)
    browser = visit(re.sub(r"(?s)<script>.*?</script>", "", steps.html))
    (still,) = find(browser, ".stage img")
    assert still.get_property("naturalWidth") > 0
    assert b"Step 5 of 5" in base64.b64decode(still.get_attribute("src").partition(",")[2])
    assert [steps[i].text in item.text for i, item in enumerate(find(browser, "li"))] == [True] * 6
