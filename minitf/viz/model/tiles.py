"""A tensor, made ready to be looked at: a grid of numbers, a heatmap, an image or feature maps.

>>> tile = tile_of(np.arange(24.0).reshape(2, 3, 4))
>>> tile.style, tile.part, tile.cells[0]
('grid', '[0]', ['0', '1', '2', '3'])
"""

from __future__ import annotations

import numpy as np

from minitf.viz.model import notation
from minitf.viz.model.scene import Tile

MOST_SIDE, MOST_IN_A_ROW, MOST_MAPS = 6, 12, 4
_MOST_PIXELS = 128  # Along one side. A larger tensor is sampled.


def tile_of(
    value: object, layout: str | None = None, at: tuple[int, ...] | None = None
) -> Tile | None:
    """None for a scalar, or for what has no numbers.

    `layout` is "image" for [batch, height, width, channels] and "kernel" for [height, width, in,
    out]. The slice that is shown is the first, or the one that holds the element `at`.
    """
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiub":
        return None
    if value.ndim == 0 or value.size == 0:
        return None
    if (
        layout == "image"
        and at is None
        and (max(value.shape[1:3]) > MOST_SIDE or value.shape[3] > 3)
    ):
        return _images(value)
    at = at or (0,) * value.ndim
    axes = _plane(value.shape, layout)
    index = [slice(None) if axis in axes else at[axis] for axis in range(value.ndim)]
    words = [":" if axis in axes else str(at[axis]) for axis in range(value.ndim)]
    plane = np.atleast_2d(value[tuple(index)])
    part = "" if plane.size == value.size else f"[{','.join(words).rstrip(':,')}]"
    rows, columns = plane.shape
    tile = Tile("heatmap", _sampled(plane), scale_of(plane), value.shape, part, rms(value))
    if max(rows, columns) <= MOST_SIDE or (rows == 1 and columns <= MOST_IN_A_ROW):
        tile.style = "grid"
        tile.cells = [[_cell(x, tile.scale) for x in row] for row in plane.tolist()]
    tile.index = tuple(index)
    return tile


def _plane(shape: tuple[int, ...], layout: str | None) -> list[int]:
    """The axes that are shown."""
    if layout is not None and max(shape[1:3] if layout == "image" else shape[:2]) > 1:
        return [1, 2] if layout == "image" else [0, 1]
    long = [axis for axis, size in enumerate(shape) if size > 1]
    if len(shape) > 3:  # The longest two, less the batch.
        long = sorted(sorted(long, key=lambda axis: shape[axis] * (axis > 0))[-2:])
    return list(range(len(shape))) if len(shape) <= 2 else long[-2:]


def _images(batch: np.ndarray) -> Tile:
    """The first image in its own colours, or its first channels side by side."""
    image, first = batch[0].astype(float), "[0]" if len(batch) > 1 else ""
    if image.shape[2] == 3 and image.min() >= 0 and image.max() <= 255:
        top = 1 if image.max() <= 1 else 255
        if top == 1 or (image == image.round()).all():
            return Tile("image", _sampled(image), top, batch.shape, first, rms(batch))
    maps = _sampled(image[:, :, :MOST_MAPS])
    part = first if image.shape[2] <= MOST_MAPS else f"[0,:,:,:{MOST_MAPS}]"
    return Tile("maps", maps, scale_of(maps), batch.shape, part, rms(batch))


def _sampled(plane: np.ndarray) -> np.ndarray:
    down, across = (-(-size // _MOST_PIXELS) for size in plane.shape[:2])
    sample = plane[::down, ::across].astype(float)
    for row, column, *_ in np.argwhere(~np.isfinite(plane))[:1000]:  # These must not be missed.
        sample[row // down, column // across] = np.nan
    return sample


def guessed_layout(shape: tuple[int, ...]) -> str | None:
    """What a tensor with four axes is, if no convolution says so."""
    if len(shape) != 4:
        return None
    if min(shape[1:3]) > 1 and (shape[3] in (1, 3) or shape[1] == shape[2] != shape[3]):
        return "kernel" if shape[0] == shape[1] != shape[2] else "image"
    return "kernel" if 1 < shape[0] == shape[1] <= 7 and shape[2] != shape[3] else None


def _ordinary(values: np.ndarray) -> np.ndarray:
    """The finite elements, less those that a mask has put far below the rest."""
    values = values[np.isfinite(values)].astype(float)
    lowest = values.min(initial=0)
    rest = values[values > lowest / 2]
    is_mask = lowest < -5e3 and rest.size and -lowest > 100 * np.abs(rest).max()
    return rest if is_mask else values


def scale_of(values: np.ndarray) -> float:
    """The size that gets the deepest colour."""
    return float(np.abs(_ordinary(values)).max(initial=0)) or 1.0


def rms(values: np.ndarray) -> float:
    """The root mean square."""
    top = float(np.abs(values.astype(float)).max(initial=0))
    if not 0 < top < np.inf:
        return top
    return top * float(np.sqrt(np.mean(np.square(values.astype(float) / top))))


def _cell(number: float, scale: float) -> str:
    if isinstance(number, float) and not np.isfinite(number):
        return f"✗ {notation.number(number)}"
    if not isinstance(number, float) or notation.DIGITS.get() is not None:
        return notation.number(number)
    if 0.1 <= scale < 1000 and abs(number) < 1000:
        return notation.number(round(number, 2 if scale < 10 else 1 if scale < 100 else 0))
    return notation.size(number)
