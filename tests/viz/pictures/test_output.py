import re
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from pypdf import PdfReader

import minitf as tf
from minitf import viz
from minitf.viz import picture as pictures
from minitf.viz.pictures import layout

ROOT = Path(__file__).parents[3]


def scalar(call=viz.backprop):
    return call(lambda x: x * x * 0.1, 7)


def test_a_png_is_1600_pixels_wide_on_white(tmp_path):
    scalar().save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert abs(image.width - 1600) <= 1 and image.height <= 900
        assert image.convert("RGBA").getpixel((3, 3)) == (255, 255, 255, 255)


def test_a_trace_is_a_pdf_page_with_text_for_each_step(tmp_path):
    scalar(viz.trace).save(tmp_path / "a.pdf")
    pages = PdfReader(tmp_path / "a.pdf").pages
    assert [re.search(r"Step (\d)", page.extract_text())[1] for page in pages] == list("0123")


def test_a_gif_holds_the_last_step_longer(tmp_path):
    scalar(viz.trace).save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        times = [gif.seek(i) or gif.info["duration"] for i in range(gif.n_frames)]
    assert times == [1500, 1500, 1500, 3000]


def test_an_svg_describes_itself():
    picture = scalar()
    title, description = ElementTree.fromstring(picture.svg)[:2]
    assert (title.text, description.text) == (picture.scene.title, str(picture))


@pytest.mark.parametrize(
    "name", ["a<b>&amp;", "\"q\"'r'", "\\N\\n\\", "权重é", "]]>--><!--", "{}$x"]
)
def test_names_show_as_typed(name):
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [], name=name)
        picture = viz.backprop(x * x, x, title=name)
    shown = [e.text for e in ElementTree.fromstring(picture.svg).iter() if e.tag.endswith("text")]
    assert shown.count(name) >= 2 and f"y = {name} · {name}" in shown
    assert f"y = {name} · {name}" in str(picture)


def test_the_same_program_gives_the_same_dot_in_another_process():
    code = "from minitf import viz; print(ascii(viz.backprop(lambda x: x * x * 0.1, 7).dot))"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.strip() == ascii(scalar().dot)


def test_an_unknown_format_is_refused_and_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match=r"\.svg"):
        scalar().save(tmp_path / "a.gif")
    assert not list(tmp_path.iterdir())


def test_without_graphviz_text_and_dot_still_work(monkeypatch, tmp_path):
    monkeypatch.setattr(layout.importlib.util, "find_spec", lambda name: None)
    scalar().save(tmp_path / "a.dot")
    assert (tmp_path / "a.dot").read_text(encoding="utf-8").startswith("digraph")
    assert "1.4" in scalar()._repr_mimebundle_()["text/plain"]
    with pytest.raises(ModuleNotFoundError, match="pip install"):
        scalar().save(tmp_path / "a.png")


def test_a_dot_on_the_path_is_not_used(monkeypatch, tmp_path):
    (tmp_path / "dot").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "dot").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert b"<svg" in layout.lay_out(["digraph { a -> b }\n"], "svg")[0]


def test_graphviz_is_stopped_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(layout, "SECONDS_ALLOWED", 1e-4)
    with pytest.raises(TimeoutError, match="focus="):
        _ = scalar().svg


def test_a_slow_layout_is_folded_further_and_says_so(monkeypatch, tmp_path):
    def slow_on_many_boxes(sources, format, images):
        if sources[0].count(" id=") > 20:
            raise TimeoutError
        return [sources[0].encode()]

    def chain(x):
        for _ in range(60):
            x = tf.sin(x)
        return x

    monkeypatch.setattr(pictures, "lay_out", slow_on_many_boxes)
    viz.draw(chain, 1, raw=True).save(tmp_path / "a.png")
    assert b"ran out of time" in (tmp_path / "a.png").read_bytes()


def test_a_notebook_gets_svg_with_a_png_fallback():
    assert set(scalar()._repr_mimebundle_()) == {"image/svg+xml", "image/png", "text/plain"}


def test_a_wide_picture_takes_its_size_from_the_notebooks_cell():
    svg = ElementTree.fromstring(scalar()._repr_mimebundle_()["image/svg+xml"])
    assert "viewBox" in svg.attrib and "width" not in svg.attrib


@pytest.mark.parametrize("page", ["gallery.md", "visualizer.md"])
def test_the_code_in_the_manual_makes_the_pictures_that_it_shows(page, tmp_path, monkeypatch):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    script = tmp_path / "lesson.py"
    script.write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    made = {path.name for path in tmp_path.iterdir() if path.suffix in (".png", ".gif")}
    assert made == set(re.findall(r"\(pictures/(.*?)\)", text))
