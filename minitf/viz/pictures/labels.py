"""What stands inside a box, as Graphviz's HTML-like tables. The user's text stays text."""

from __future__ import annotations

import hashlib
import html
import re

import numpy as np

from minitf.viz.model import notation
from minitf.viz.model.scene import BOLD, END_BOLD, END_ITALIC, ITALIC, RULE, TILE, Box, Tile, bold
from minitf.viz.pictures import tiles
from minitf.viz.pictures.palette import GREY

FONT_SIZE = 17
Images = dict[str, bytes]  # The PNG files that a source refers to, by name.

_TAGS = str.maketrans({BOLD: "<b>", END_BOLD: "</b>", ITALIC: "<i>", END_ITALIC: "</i>"})
_COARSE = (12, 24)  # The most cells of a heatmap in a source that must stand alone.


def text(words: str) -> str:
    """Text for a label. Graphviz would read a lone backslash as an escape."""
    words = words.replace(BOLD + END_BOLD, "")
    return html.escape(words).replace("\\", "\\\\").replace("]", "&#93;").translate(_TAGS) or " "


def font(words: str, size: int = FONT_SIZE, colour: str = "black") -> str:
    """Text of a size and colour."""
    return f'<font point-size="{size}" color="{colour}">{text(words)}</font>'


def table(rows: list[str], padding: int = 4) -> str:
    """A table without lines, of rows of cells."""
    body = "".join(row if row == "<hr/>" else f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="0" cellpadding="{padding}">{body}</table>'


def label_of(box: Box, images: Images | None) -> str:
    """Its lines. One with tabs has a badge, a formula and a shape; the others are centred."""
    if box.frame is not None:
        return _row(box, images)
    lines = box.lines + [bold(box.figure)] * bool(box.figure)
    if not any("\t" in line or TILE in line or line == RULE for line in lines):
        return "<br/>".join(map(text, lines))
    rows, waiting = [], iter(box.tiles)
    for line in lines:
        cells = [text(cell) for cell in line.split("\t")]
        if line == RULE:
            rows.append("<hr/>")
        elif TILE in line:
            parts = [
                _captioned(next(waiting), images) if part == TILE else font(part, 26)
                for part in re.split(f"({TILE})", line)
                if part
            ]
            inner = table(["".join(f"<td>{part}</td>" for part in parts)], 3 * (len(parts) > 1))
            rows.append(f'<td colspan="3">{inner}</td>')
        elif len(cells) == 1:
            rows.append(f'<td colspan="3">{cells[0]}</td>')
        else:
            styles = ['align="left"', 'align="left"', 'align="right"']
            styles[1] += ' colspan="2"' * (len(cells) == 2)
            rows.append("".join(f"<td {style}>{cell}</td>" for style, cell in zip(styles, cells)))
    return table(rows, 2 if box.tiles and RULE not in lines else 4)


def _row(box: Box, images: Images | None) -> str:
    """A row of a stack: two lines of words, two of notes, and the tensor."""
    assert box.frame is not None
    words, notes = zip(*[(*line.split("\t"), "")[:2] for line in box.lines])
    tile_width = tiles.size_of(box.tiles[0], FONT_SIZE)[0] + 6 if box.tiles else 0
    left = "".join(f'{text(line)}<br align="left"/>' for line in words if line)
    right = "".join(f'{text(line + " ")}<br align="right"/>' for line in notes if line) or " "
    sides = table([f'<td align="left">{left}</td><td align="right">{right}</td>'], 2)
    cells = f'<td width="{round(box.frame.width) - tile_width - 20}">{sides}</td>'
    cells += "".join(f"<td>{_drawn(tile, images)}</td>" for tile in box.tiles)
    return table([cells], 1)


def note_on(tile: Tile) -> str:
    """What the colours alone do not tell: which slice it is, and how large its numbers are."""
    words = [f"{tile.part} of {notation.shape(tile.shape)}"] if tile.part else []
    if tile.style != "grid":
        words = words or [notation.shape(tile.shape)]
        words.append(size_in_words(tile))
    return "  ".join(words)


def size_in_words(tile: Tile) -> str:
    """As in "rms 0.25"."""
    return (
        f"rms {notation.size(tile.rms)}"
        if np.isfinite(tile.rms)
        else f"✗ {notation.number(tile.rms)}"
    )


def _captioned(tile: Tile, images: Images | None) -> str:
    """Beside a taller tile, the heading stays close to its own."""
    rows = [f'<td valign="bottom">{text(tile.heading)}</td>'] if tile.heading else []
    place = ' valign="top"' * bool(rows)
    rows.append(f"<td{place}>{_drawn(tile, images)}</td>")
    rows += [f"<td>{text(note)}</td>"] if (note := note_on(tile)) else []
    return table(rows, 1)


def _drawn(tile: Tile, images: Images | None) -> str:
    width, height = tiles.size_of(tile, FONT_SIZE)
    if tile.style == "grid":
        body, border = _grid(tile), 0
    elif images is None:
        body, border = _coarse(tile, width, height), 1
    else:
        png = tiles.to_png(tile, FONT_SIZE)
        name = f"tile-{hashlib.sha256(png).hexdigest()[:16]}.png"
        images[name], border = png, 1
        size = f'fixedsize="true" width="{width}" height="{height}"'
        body = f'<tr><td {size}><img scale="both" src="{name}"/></td></tr>'
    size = f'fixedsize="true" width="{width + 2 * border}" height="{height + 2 * border}"'
    look = f'border="{border}" cellborder="0" color="#999999" cellspacing="0" cellpadding="0"'
    return f"<table {size} {look}>{body}</table>"


def _grid(tile: Tile) -> str:
    tints, rows = tiles.colours(tile), []
    size = f'width="{tiles.cell_width(tile, FONT_SIZE)}" height="{tiles.CELL_HEIGHT}"'
    for i, row in enumerate(tile.cells):
        cells = []
        for j, cell in enumerate(row):
            fill, ink = tiles.hex_of(tints[i, j]), "black" if tints[i, j].any() else "white"
            edge = 'border="1" color="#BBBBBB"'
            if tile.marked is not None and tile.marked[i, j]:
                edge = 'border="3" color="black"'
            elif tile.marked is not None:
                fill, ink = "white", GREY
            cells.append(f'<td {size} {edge} bgcolor="{fill}">{font(cell, colour=ink)}</td>')
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return "".join(rows)


def _coarse(tile: Tile, width: int, height: int) -> str:
    tints = tiles.pixels(tile)
    down, across = (-(-size // most) for size, most in zip(tints.shape, _COARSE))
    tints = tints[::down, ::across]
    size = f'width="{width // tints.shape[1]}" height="{height // tints.shape[0]}"'
    cells = [[f'<td {size} bgcolor="{tiles.hex_of(c)}"></td>' for c in row] for row in tints]
    return "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
