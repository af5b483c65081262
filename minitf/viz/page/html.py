"""One HTML page that needs no server and no network.

A browser cannot lay a graph out, so every step, and every scope that can be opened, is drawn ahead.
Most of a drawing is the same from step to step: it is cut into pieces, and each is stored once.
"""

import base64
import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from minitf.viz.model.scene import Scene, plain
from minitf.viz.pictures.dot import to_dot
from minitf.viz.pictures.layout import lay_out
from minitf.viz.pictures.text import to_text

_FOLDER = Path(__file__).parent
_NARROWEST_CELL = 500  # In points.


def to_svgs(scenes: Sequence[Scene], described: bool = True) -> list[str]:
    """An `<svg>` element for each scene. If `described`, it holds the text version too."""
    images: dict[str, bytes] = {}
    drawings = lay_out([to_dot(scene, images) for scene in scenes], "svg", images)
    return [_tidy(svg.decode(), scene, described) for svg, scene in zip(drawings, scenes)]


def _tidy(svg: str, scene: Scene, described: bool) -> str:
    svg = re.sub(r"(?s)<!--.*?-->\n?|<title>.*?</title>\n?", "", svg[svg.index("<svg") :])
    svg = re.sub(r'<g id="(\w+)" class="node"', r'<g data-box="\1" class="node"', svg)
    svg = re.sub(r'<g id="\w+"', "<g", svg)  # Two pictures may share a page.
    svg = re.sub(r"<text [^>]*>", lambda tag: _lean(tag[0]), svg)
    opening, _, rest = svg.partition(">")
    fonts = 'font-family="DejaVu Sans,Verdana,sans-serif"'
    style = 'style="max-width:100%;height:auto;white-space:pre"'
    about = f"<title>{html.escape(scene.title)}</title>"
    if described:
        about += f"<desc>{html.escape(to_text(scene))}</desc>"
    return f'{opening} role="img" {fonts} {style}>{about}{rest}'


def _lean(tag: str) -> str:
    return re.sub(r' font-family="[^"]*"| text-anchor="start"', "", tag)


def fitted(svg: str) -> str:
    """`svg` for a notebook. JupyterLab never shrinks one that states its size: it cuts it off."""
    size = re.search(r'width="([\d.]+)pt" height="[\d.]+pt"', svg)
    return svg.replace(size[0], "", 1) if size and float(size[1]) > _NARROWEST_CELL else svg


def to_widget(views: Mapping[str, Sequence[Scene]]) -> str:
    """HTML to put in a page or a notebook.

    `views` has the steps of the picture as it opens, under "", and with each named scope open.
    """
    drawings = iter(to_svgs([scene for steps in views.values() for scene in steps], False))
    pieces: dict[str, int] = {}
    stored, still = {}, ""
    for scope, scenes in views.items():
        svgs = [next(drawings) for _ in scenes]
        still = still or svgs[-1]
        cuts = [re.split(r"(?=<g )", svg) for svg in svgs]
        stored[scope] = {
            "steps": [[pieces.setdefault(piece, len(pieces)) for piece in cut] for cut in cuts],
            "details": {box.id: box.details for box in scenes[-1].boxes if box.details},
            "opens": {box.id: box.opens for box in scenes[-1].boxes if box.opens},
        }
    sentences = [plain(f"{scene.title}. {scene.sentence}") for scene in views[""]]
    data = {"views": stored, "pieces": list(pieces), "sentences": sentences}
    # Inside a script element, only these two could end it or change how it is read.
    safe = json.dumps(data, ensure_ascii=False).replace("</", "<\\/").replace("<!", "\\u003c!")
    return Template(_read("widget.html")).substitute(
        css=_read("widget.css"),
        script=_read("widget.js"),
        data=safe,
        # As an image, since a notebook that is not trusted yet loses the tags of an inline SVG.
        still=base64.b64encode(still.encode()).decode(),
        sentences="".join(f"<li>{html.escape(sentence)}</li>" for sentence in sentences),
    )


def to_page(title: str, body: str) -> str:
    """A whole document around `body`, which is HTML."""
    return Template(_read("page.html")).substitute(title=html.escape(title), body=body)


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
