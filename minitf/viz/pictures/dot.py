"""Write a scene in Graphviz's DOT language.

The layout runs from left to right. An arrow that points left is written from its target to its
source with `dir=back`, so the backward row is laid out as a mirror image of the forward one.
"""

import html
import itertools
import textwrap

from minitf.viz.model.scene import BOLD, END_BOLD, END_ITALIC, ITALIC, RULE, Arrow, Box, Scene
from minitf.viz.pictures.palette import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_ORANGE,
)

FONT_SIZE = 17
HEADER_WIDTH = 800
LETTERS_IN_A_LINE = 100

_BACKWARD = f'color="{ORANGE}", fillcolor="{PALE_ORANGE}", style="rounded,filled"'
_BOXES = {
    "op": "shape=box",
    "input": 'shape=ellipse, fillcolor=white, margin="0.04,0.05"',
    "stub": 'shape=plaintext, style="", margin=0.02, width=0, height=0',
    "gradient": f"{_BACKWARD}, penwidth=2.8",
    "seed": f'{_BACKWARD}, penwidth=2.8, shape=ellipse, margin="0.04,0.05"',
    "sum": f"{_BACKWARD}, penwidth=2, peripheries=2",
    "saved": f'shape=cylinder, color="{GREEN}", fillcolor="{PALE_GREEN}", penwidth=1.8, '
    'margin="0.14,0.12"',
    "dead": f'style="dashed,filled", color="{GREY}", fontcolor="{GREY}", fillcolor=white',
    "dead gradient": f'style="dashed,rounded", color="{GREY}", fontcolor="{GREY}", penwidth=2',
    "fault": "shape=octagon, color=black, fillcolor=black, fontcolor=white, margin=0.02",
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
    "value": (BLUE, "penwidth=1.3"),
    "gradient": (ORANGE, "penwidth=2.8"),
    "new": (ORANGE, "penwidth=5"),
    "saved": (GREEN, "penwidth=1.8, style=dashed, arrowhead=empty, arrowtail=empty"),
    "after": (GREY, "penwidth=1.8, style=dotted, arrowhead=odot"),
    "dead": (GREY, "style=dashed"),
    "fault": ("black", "penwidth=3.5"),
    "unseen": ("white", "style=invis"),
}
_LEGEND = {
    "value": "─▸ forward: value",
    "gradient": f"{BOLD}◀━ backward: gradient{END_BOLD}",
    "saved": "╌▷ saved for backward",
    "after": "┈○ runs after",
    "dead": "╌▸ dead or not needed",
    "fault": f"{BOLD}━━ path of the fault{END_BOLD}",
}
_TAGS = str.maketrans({BOLD: "<b>", END_BOLD: "</b>", ITALIC: "<i>", END_ITALIC: "</i>"})


def to_dot(scene: Scene) -> str:
    """The DOT source of `scene`."""
    step = 0.25 if any(arrow.label or arrow.room for arrow in scene.arrows) else 0.5
    gap = 0.16 if any(RULE in box.lines and not box.room for box in scene.boxes) else 0.25
    lines = [
        "digraph minitf {",
        f"graph [rankdir=LR, newrank=true, nodesep={gap}, ranksep={step}, pad=0.25, bgcolor=white,",
        f'  fontname="DejaVu Sans", labelloc=t, label=<{_header(scene)}>]',
        f'node [fontname="DejaVu Sans", fontsize={FONT_SIZE}, shape=box, style=filled,',
        f'  color="{BLUE}", fillcolor="{PALE_BLUE}", penwidth=1.3, margin="0.12,0.07"]',
        f'edge [fontname="DejaVu Sans", fontsize={FONT_SIZE}]',
        *_boxes_in(scene, None),
    ]
    framed = {box.id for box in scene.boxes if box.outline}
    upright = [
        pair
        for column in scene.columns
        for above, below in itertools.pairwise(column)
        for pair in itertools.product(above, below)
        if framed.isdisjoint(pair)  # An upright edge between two outlines can swap them.
    ]
    lines += [_arrow(arrow, (arrow.source, arrow.target) in upright) for arrow in scene.arrows]
    joined = {(arrow.source, arrow.target) for arrow in scene.arrows}
    lines += [f"{a} -> {b} [style=invis]" for a, b in upright if (a, b) not in joined]
    lines += [f"{{rank=same; {'; '.join(itertools.chain(*tiers))}}}" for tiers in scene.columns]
    return "\n  ".join(lines) + "\n}\n"


def wrap(sentence: str, letters: int = LETTERS_IN_A_LINE) -> list[str]:
    """A sentence, broken into the lines that the header shows."""
    return textwrap.wrap(sentence, letters)


def _text(text: str) -> str:
    """Text for an HTML-like label. Graphviz would read a lone backslash as an escape."""
    text = text.replace(BOLD + END_BOLD, "")
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;").translate(_TAGS) or " "


def _font(text: str, size: int = FONT_SIZE, colour: str = "black") -> str:
    return f'<font point-size="{size}" color="{colour}">{_text(text)}</font>'


def _header(scene: Scene) -> str:
    sentence = wrap(
        scene.sentence, 120 if scene.outlines and not scene.chips else LETTERS_IN_A_LINE
    )
    sentence += [" "] * (scene.sentence_lines - len(sentence))
    rows = [_font(BOLD + line + END_BOLD, 26) for line in textwrap.wrap(scene.title, 64)]
    rows += [_font(line) for line in sentence]
    if scene.chips:
        cells = "".join(_chip(*chip) for chip in scene.chips)
        rows.append(f'<table border="0" cellspacing="6" cellpadding="6"><tr>{cells}</tr></table>')
    rows.append("      ".join(_legend(scene)) or " ")
    rows += [_font(line, 14, GREY) for line in textwrap.wrap(scene.caption, 125)]
    width = max(HEADER_WIDTH, round(scene.room * FONT_SIZE))
    body = "".join(f'\n    <tr><td width="{width}">{row}</td></tr>' for row in rows)
    return f'<table border="0" cellpadding="2">{body}<tr><td height="10"></td></tr></table>'


def _chip(heading: str, state: str, text: str) -> str:
    border, _, fill, ink = _STATES[state]
    before = f"<td>{_font('  ' + heading)}</td>" if heading else ""
    style = f'width="50" border="2" color="{border}" bgcolor="{fill}"'
    return f"{before}<td {style}>{_font(text, colour=ink)}</td>"


def _legend(scene: Scene) -> list[str]:
    """Only the marks that the scene uses, unless it brings a legend of its own."""
    used = {arrow.kind for arrow in scene.arrows} | {box.kind for box in scene.boxes}
    marks = dict(scene.legend) or {kind: _LEGEND[kind] for kind in _LEGEND if kind in used}
    if any("⊞" in line for box in scene.boxes for line in box.lines):
        marks["folded"] = "⊞ folded ops"
    return [_font(text, 15, _ARROWS.get(kind, ("black",))[0]) for kind, text in marks.items()]


def _boxes_in(scene: Scene, outer: str | None) -> list[str]:
    lines = [_box(box) for box in scene.boxes if box.outline == outer]
    for outline in scene.outlines:
        if outline.outer == outer:
            colour = ORANGE if outline.backward else BLUE
            place = "labeljust=r, labelloc=b, style=rounded"
            lines += [
                f"subgraph cluster_{outline.id} {{",
                f'graph [label=<{_font(outline.label, colour=colour)}>, color="{colour}", '
                f"penwidth=1.3, margin=12, {place if outline.backward else 'labeljust=l'}]",
                *_boxes_in(scene, outline.id),
                "}",
            ]
    return lines


def _box(box: Box) -> str:
    if box.kind in _STATES:
        return f'{box.id} [id={box.id}, shape=plain, style="", label=<{_card(box)}>]'
    if any("\t" in line or line == RULE for line in box.lines):
        label = _table(box.lines)
    else:
        label = "<br/>".join(map(_text, box.lines))
    return f"{box.id} [id={box.id}, {_BOXES[box.kind]}, label=<{label}>]"


def _table(lines: list[str]) -> str:
    """Rows of badge, formula and shape. A line without tabs is centred across them."""
    rows = []
    for line in lines:
        cells = [_text(cell) for cell in line.split("\t")]
        if line == RULE:
            rows.append("<hr/>")
        elif len(cells) == 1:
            rows.append(f'<tr><td colspan="3">{cells[0]}</td></tr>')
        else:
            styles = ['align="left"', 'align="left"', 'align="right"']
            if len(cells) == 2:
                styles[1] += ' colspan="2"'
            row = "".join(f"<td {style}>{cell}</td>" for style, cell in zip(styles, cells))
            rows.append(f"<tr>{row}</tr>")
    return f'<table border="0" cellspacing="0" cellpadding="4">{"".join(rows)}</table>'


def _card(box: Box) -> str:
    """A box of a step: its state on top, and in its last line the gradient that has arrived."""
    border, body, header, ink = _STATES[box.kind]
    width = round(box.room * FONT_SIZE) + 10
    heading = _font(box.lines[0], colour=ink)
    rows = [f'<tr><td width="{width}" height="30" bgcolor="{header}">{heading}</td></tr>']
    for line in box.lines[1:]:
        arrived = line.startswith("∂") and BOLD in line and box.kind != "done"
        fill = f' bgcolor="{PALE_ORANGE}"' if arrived else ""
        rows.append(
            "<hr/>" if line == RULE else f'<tr><td height="28"{fill}>{_text(line)}</td></tr>'
        )
    dashes = ' style="dashed"' if box.kind == "skipped" else ""
    return (
        f'<table border="2" color="{border}" bgcolor="{body}" cellborder="0" cellspacing="0" '
        f'cellpadding="2"{dashes}>{"".join(rows)}</table>'
    )


def _arrow(arrow: Arrow, upright: bool) -> str:
    colour, style = _ARROWS[arrow.kind]
    settings = [f'color="{colour}"', f'fontcolor="{colour}"', style]
    label = "<br/>".join(
        _text(f" {line}  " if arrow.kind == "value" else f"  {line} ")
        for line in arrow.label.split("\n")
    )
    if arrow.room:
        width = round(arrow.room * FONT_SIZE) + 12
        cell = f'<td width="{width}" height="26">{_text(arrow.label)}</td>'
        settings.append(f'label=<<table border="0" cellspacing="0"><tr>{cell}</tr></table>>')
    elif arrow.label:
        settings.append(f"label=<{label}>")
    if upright:
        settings.append("minlen=2")
    elif arrow.kind != "saved":
        settings.append("weight=10")
    if arrow.leftward:
        return f"{arrow.target} -> {arrow.source} [dir=back, {', '.join(settings)}]"
    return f"{arrow.source} -> {arrow.target} [{', '.join(settings)}]"
