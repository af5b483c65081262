"""Build a scene in Graphviz's DOT language, with the `graphviz` package.

The layout runs from left to right. An arrow that points left is written from its target to its
source with `dir=back`, so the backward row is laid out as a mirror image of the forward one. A
scene that is placed already is only painted.
"""

import itertools
import textwrap

import graphviz
import numpy as np

from minitf.viz.model.scene import BOLD, RULE, Arrow, Box, Scene, bold
from minitf.viz.pictures.labels import FONT_SIZE, Images, font, label_of, text
from minitf.viz.pictures.palette import (
    BLUE,
    GOLD,
    GREEN,
    GREY,
    ORANGE,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_ORANGE,
    PALE_TEAL,
    PURPLE,
    RED,
    TEAL,
)
from minitf.viz.pictures.tiles import hex_of

HEADER_WIDTH = 800
LETTERS_IN_A_LINE = 100
_FONT = {"fontname": "DejaVu Sans", "fontsize": str(FONT_SIZE)}
_HOTTEST = np.array([240, 140, 125])  # Black text can still be read on it.

_BACKWARD = {"color": ORANGE, "fillcolor": PALE_ORANGE, "style": "rounded,filled"}
_ELLIPSE = {"shape": "ellipse", "margin": "0.04,0.05"}
_DEAD = {"color": GREY, "fontcolor": GREY}
_BOXES = {
    "op": {},
    "unseen": {"style": "invis"},
    "input": {**_ELLIPSE, "fillcolor": "white"},
    "stub": {"shape": "plaintext", "style": "", "margin": "0.02", "width": "0", "height": "0"},
    "gradient": {**_BACKWARD, "penwidth": "2.8"},
    "seed": {**_BACKWARD, **_ELLIPSE, "penwidth": "2.8"},
    "sum": {**_BACKWARD, "penwidth": "2", "peripheries": "2"},
    "tangent": {"color": TEAL, "fillcolor": PALE_TEAL, "style": "rounded,filled", "penwidth": "2"},
    "saved": {
        "shape": "cylinder",
        "color": GREEN,
        "fillcolor": PALE_GREEN,
        "penwidth": "1.8",
        "margin": "0.14,0.12",
    },
    "dead": {**_DEAD, "style": "dashed,filled", "fillcolor": "white"},
    "dead gradient": {**_DEAD, "style": "dashed,rounded", "penwidth": "2"},
    "fault": {
        "shape": "octagon",
        "color": "black",
        "fillcolor": "black",
        "fontcolor": "white",
        "margin": "0.02",
    },
}
# For each state of a step: the colours of the border, the body, the header and the header's text.
_STATES = {
    "waiting": (BLUE, PALE_BLUE, PALE_BLUE, "black"),
    "queued": (ORANGE, PALE_BLUE, PALE_ORANGE, "black"),
    "now": (ORANGE, PALE_BLUE, ORANGE, "white"),
    "done": (GREY, PALE_GREY, PALE_GREY, "black"),
    "skipped": (GREY, "white", "white", GREY),
}
_ARROWS = {
    "value": {"color": BLUE, "penwidth": "1.3"},
    "gradient": {"color": ORANGE, "penwidth": "2.8"},
    "tangent": {"color": TEAL, "penwidth": "2.2", "arrowhead": "vee"},
    "new": {"color": ORANGE, "penwidth": "5"},
    "saved": {
        "color": GREEN,
        "penwidth": "1.8",
        "style": "dashed",
        "arrowhead": "empty",
        "arrowtail": "empty",
    },
    "after": {"color": GREY, "penwidth": "1.8", "style": "dotted", "arrowhead": "odot"},
    "dead": {"color": GREY, "style": "dashed"},
    "fault": {"color": "black", "penwidth": "3.5"},
    "unseen": {"color": "white", "style": "invis"},
}
_LEGEND = {
    "value": "─▸ forward: value",
    "gradient": bold("◀━ backward: gradient"),
    "tangent": bold("━▸ forward: tangent"),
    "saved": "╌▷ saved for backward",
    "after": "┈○ runs after",
    "dead": "╌▸ dead or not needed",
    "fault": bold("━━ path of the fault"),
}


def to_dot(scene: Scene, images: Images | None = None, in_pixels: bool = False) -> str:
    """The DOT source of `scene`. `in_pixels` adds the size of a PNG."""
    graph = to_graph(scene, images)
    if in_pixels and scene.dpi:
        graph.attr(dpi=str(scene.dpi))
    elif in_pixels:
        width, height = scene.size or (1600, 1600)
        graph.attr(size=f"{width / 100},{height / 100}!", dpi="100")
    return str(graph.source)


def to_graph(scene: Scene, images: Images | None = None) -> graphviz.Digraph:
    """Heatmaps are put in `images`. Without that they are coarse tables, and need no file."""
    graph = graphviz.Digraph("minitf")
    graph.attr(pad="0.25", bgcolor="white", labelloc="t", label=f"<{_header(scene)}>", **_FONT)
    box = {"shape": "box", "style": "filled", "penwidth": "1.3", "margin": "0.12,0.07"}
    graph.attr("node", color=BLUE, fillcolor=PALE_BLUE, **box, **_FONT)
    graph.attr("edge", **_FONT)
    _add_boxes(graph, scene, None, images)
    if scene.is_placed:
        graph.attr(layout="nop2")
        for arrow in scene.arrows:
            *curve, tip = (f"{x:.1f},{y:.1f}" for x, y in arrow.route)
            route = f"e,{tip} {' '.join(curve)}"
            graph.edge(arrow.source, arrow.target, pos=route, **_ARROWS[arrow.kind])
    else:
        _add_columns(graph, scene)
    return graph


def _add_columns(graph: graphviz.Digraph, scene: Scene) -> None:
    step = 0.25 if any(arrow.label or arrow.room for arrow in scene.arrows) else 0.5
    gap = 0.16 if any(RULE in box.lines and not box.room for box in scene.boxes) else 0.25
    graph.attr(
        rankdir="TB" if scene.runs_down else "LR",
        newrank="true",
        nodesep=str(gap),
        ranksep=str(step),
    )
    framed = {box.id for box in scene.boxes if box.outline}
    upright = [
        pair
        for column in scene.columns
        for above, below in itertools.pairwise(column)
        for pair in itertools.product(above, below)
        if framed.isdisjoint(pair)  # An upright edge between two outlines can swap them.
    ]
    for arrow in scene.arrows:
        _add_arrow(graph, arrow, (arrow.source, arrow.target) in upright)
    joined = {(arrow.source, arrow.target) for arrow in scene.arrows}
    for pair in [pair for pair in upright if pair not in joined]:
        graph.edge(*pair, style="invis")
    for tiers in scene.columns:
        with graph.subgraph() as column:
            column.attr(rank="same")
            for box in itertools.chain(*tiers):
                column.node(box)


def wrap(sentence: str, letters: int = LETTERS_IN_A_LINE) -> list[str]:
    """A sentence, broken into the lines that the header shows."""
    return textwrap.wrap(sentence, letters)


def header_height(scene: Scene) -> float:
    """A little more than the header takes, in points."""
    return 27 * len(_header_rows(scene)) + 12 * len(_title(scene)) + 30 * bool(scene.chips) + 24


def _title(scene: Scene) -> list[str]:
    return wrap(scene.title, min(64, _letters(scene) * 6 // 10))


def _letters(scene: Scene) -> int:
    """How long a line of the header may be."""
    is_wide = scene.is_placed or (scene.outlines and not scene.chips)
    most = scene.size[0] // 9 if scene.size else 999
    return min(most, 120 if is_wide else LETTERS_IN_A_LINE)


def _header_rows(scene: Scene) -> list[str]:
    sentence = wrap(scene.sentence, _letters(scene))
    sentence += [" "] * (scene.sentence_lines - len(sentence))
    rows = [font(bold(line), 26) for line in _title(scene)] + [font(line) for line in sentence]
    if scene.chips:
        cells = "".join(_chip(*chip) for chip in scene.chips)
        rows.append(f'<table border="0" cellspacing="6" cellpadding="6"><tr>{cells}</tr></table>')
    marks, tints = _legend(scene), _tints(scene)
    is_one_line = len(marks) <= 3 and _letters(scene) >= 120
    legend = ["      ".join(marks + tints)] if is_one_line else ["      ".join(marks), *tints]
    rows += [row for row in legend if row] or [" "]
    return rows + [font(line, colour=GREY) for line in wrap(scene.caption, _letters(scene))]


def _header(scene: Scene) -> str:
    width = max(min(HEADER_WIDTH, (scene.size or [9999])[0]), round(scene.room * FONT_SIZE))
    body = "".join(f'\n    <tr><td width="{width}">{row}</td></tr>' for row in _header_rows(scene))
    return f'<table border="0" cellpadding="2">{body}<tr><td height="10"></td></tr></table>'


def _chip(heading: str, state: str, words: str) -> str:
    border, _, fill, ink = _STATES[state]
    before = f"<td>{font('  ' + heading)}</td>" if heading else ""
    style = f'width="50" border="2" color="{border}" bgcolor="{fill}"'
    return f"{before}<td {style}>{font(words, colour=ink)}</td>"


def _legend(scene: Scene) -> list[str]:
    """Only the marks that the scene uses, unless it brings a legend of its own."""
    used = {arrow.kind for arrow in scene.arrows} | {box.kind for box in scene.boxes}
    marks = dict(scene.legend) or {kind: _LEGEND[kind] for kind in _LEGEND if kind in used}
    if any("⊞" in line for box in scene.boxes for line in box.lines):
        marks["folded"] = "⊞ folded ops"
    inks = {"heat": RED, **{kind: style["color"] for kind, style in _ARROWS.items()}}
    marks.update(scene.marks)
    return [font(words, colour=inks.get(kind, "black")) for kind, words in marks.items()]


def _tints(scene: Scene) -> list[str]:
    if not any(box.tiles for box in scene.boxes):
        return []
    signs = font("■ negative", colour=PURPLE) + font("  □ zero  ") + font("■ positive", colour=GOLD)
    return [signs + font(", each tensor on its own scale")]


def _add_boxes(
    graph: graphviz.Digraph, scene: Scene, outer: str | None, images: Images | None
) -> None:
    for box in [box for box in scene.boxes if box.outline == outer]:
        if box.kind in _STATES:
            graph.node(box.id, f"<{_card(box)}>", id=box.id, shape="plain", style="")
        else:
            graph.node(box.id, f"<{label_of(box, images)}>", id=box.id, **_look_of(box))
    for outline in [outline for outline in scene.outlines if outline.outer == outer]:
        colour = ORANGE if outline.backward else BLUE
        back = {"labeljust": "r", "labelloc": "b", "style": "rounded"}
        with graph.subgraph(name=f"cluster_{outline.id}") as cluster:
            cluster.attr(label=f"<{font(outline.label, colour=colour)}>", color=colour, margin="12")
            cluster.attr(penwidth="1.3", **(back if outline.backward else {"labeljust": "l"}))
            _add_boxes(cluster, scene, outline.id, images)


def _look_of(box: Box) -> dict[str, str]:
    look = dict(_BOXES[box.kind])
    if box.tiles or box.frame:
        look.update(shape="box", margin="0.08,0.05")
    if box.frame:
        x, y, width, height = box.frame
        look.update(pos=f"{x:.1f},{y:.1f}", width=f"{width / 72:.3f}", height=f"{height / 72:.3f}")
        look.update(margin="0")
    if box.heat is not None:
        look["fillcolor"] = hex_of(255 + box.heat * (_HOTTEST - 255))
    return look


def _card(box: Box) -> str:
    """A box of a step: its state on top, and in its last line the gradient that has arrived."""
    border, body, header, ink = _STATES[box.kind]
    width = round(box.room * FONT_SIZE) + 10
    heading = font(box.lines[0], colour=ink)
    rows = [f'<tr><td width="{width}" height="30" bgcolor="{header}">{heading}</td></tr>']
    for line in box.lines[1:]:
        arrived = line.startswith("∂") and BOLD in line and box.kind != "done"
        fill = f' bgcolor="{PALE_ORANGE}"' if arrived else ""
        rows.append(
            "<hr/>" if line == RULE else f'<tr><td height="28"{fill}>{text(line)}</td></tr>'
        )
    dashes = ' style="dashed"' if box.kind == "skipped" else ""
    return (
        f'<table border="2" color="{border}" bgcolor="{body}" cellborder="0" cellspacing="0" '
        f'cellpadding="2"{dashes}>{"".join(rows)}</table>'
    )


def _add_arrow(graph: graphviz.Digraph, arrow: Arrow, upright: bool) -> None:
    look = {**_ARROWS[arrow.kind], "fontcolor": _ARROWS[arrow.kind]["color"]}
    if arrow.room:
        width = round(arrow.room * FONT_SIZE) + 12
        cell = f'<td width="{width}" height="26">{text(arrow.label)}</td>'
        look["label"] = f'<<table border="0" cellspacing="0"><tr>{cell}</tr></table>>'
    elif arrow.label:
        margins = " {}  " if arrow.kind == "value" else "  {} "
        lines = [text(margins.format(line)) for line in arrow.label.split("\n")]
        look["label"] = f"<{'<br/>'.join(lines)}>"
    if upright:
        look["minlen"] = "2"
    elif arrow.kind != "saved":
        look["weight"] = "10"
    if arrow.leftward:
        graph.edge(arrow.target, arrow.source, dir="back", **look)
    else:
        graph.edge(arrow.source, arrow.target, **look)
