"""Graphviz's SVG, made fit to stand in a page or a notebook."""

import html
import re
from collections.abc import Sequence

from minitf.viz.model.scene import Scene
from minitf.viz.pictures.dot import to_dot
from minitf.viz.pictures.layout import lay_out
from minitf.viz.pictures.text import to_text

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
