"""Paint a tile: a table of tinted numbers, or pixels. Purple is negative and gold positive."""

from __future__ import annotations

import io

import numpy as np

from minitf.viz.model.scene import Tile, width_of
from minitf.viz.pictures.palette import PURPLE

CELL_HEIGHT = 28
_SHARPNESS = 3  # Pixels of the embedded image for each point of the picture.
CELL_COLOURS = ("#8E7CC3", "#E8C547")  # Pale enough for black numbers.
_PIXEL_COLOURS = (PURPLE, "#C99700")


def cell_width(tile: Tile, font_size: float) -> int:
    """The width of each cell of a grid."""
    return round(max(2, *(width_of(cell) for row in tile.cells for cell in row)) * font_size) + 8


def size_of(tile: Tile, font_size: float) -> tuple[int, int]:
    """Its width and height in points. Pixels are square as long as that leaves a handy shape."""
    rows, columns = tile.values.shape[:2]
    if tile.style == "grid":
        return columns * cell_width(tile, font_size), rows * CELL_HEIGHT
    maps = tile.values.shape[2] if tile.style == "maps" else 1
    each = min(max(columns / rows, 0.5), 2.5 if maps == 1 else 1)
    return round(tile.height * each * maps), tile.height if rows > 1 else tile.height // 3


def colours(tile: Tile) -> np.ndarray:
    """Red, green and blue for each element. What is not finite is black."""
    if tile.style == "image":
        return np.nan_to_num(tile.values / tile.scale * 255).astype(np.uint8)
    ends = CELL_COLOURS if tile.style == "grid" else _PIXEL_COLOURS
    below, above = (np.array(list(bytes.fromhex(end[1:]))) for end in ends)
    level = np.clip(np.nan_to_num(tile.values / tile.scale), -1, 1)[..., None]
    tints = 255 + np.abs(level) * (np.where(level < 0, below, above) - 255)
    tints[~np.isfinite(tile.values)] = 0
    if tile.style == "maps":  # Side by side, with a grey line between them.
        zoom = -(-48 // len(tints))
        tints = tints.repeat(zoom, 0).repeat(zoom, 1)
        line = np.full((len(tints), 1, 3), 150)
        maps = [part for i in range(tints.shape[2]) for part in (line, tints[:, :, i])]
        tints = np.concatenate(maps[1:], axis=1)
    return tints.astype(np.uint8)


def pixels(tile: Tile) -> np.ndarray:
    """The colours of a heatmap, with what is not `marked` faded."""
    tints = colours(tile)
    if tile.marked is not None and tile.marked.shape == tints.shape[:2]:
        depth = 0.75 if tile.marked.sum() > 1 else 0.3  # A single pixel must stand out.
        tints = np.where(tile.marked[..., None], tints * depth, 255 - (255 - tints) * 0.25)
    return tints.astype(np.uint8)


def to_png(tile: Tile, font_size: float) -> bytes:
    """The pixels, enlarged here because Graphviz and browsers would blur them."""
    from PIL import Image

    width, height = size_of(tile, font_size)
    size, file = (width * _SHARPNESS, height * _SHARPNESS), io.BytesIO()
    Image.fromarray(pixels(tile)).resize(size, Image.Resampling.NEAREST).save(file, "PNG")
    return file.getvalue()


def hex_of(colour: np.ndarray) -> str:
    """As in "#ffffff"."""
    return "#" + bytes(int(part) for part in colour).hex()
