"""Between image files, Pillow's images and arrays."""

from typing import Any

import numpy as np
from PIL import Image

from minitf.core import DTypeLike, TensorLike, as_dtype
from minitf.io.files import PathLike

_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}


def load_img(
    path: PathLike,
    color_mode: str = "rgb",
    target_size: tuple[int, int] | None = None,
    interpolation: str = "nearest",
) -> Image.Image:
    """The image in a file. `target_size` is (height, width)."""
    methods = {method.name.lower(): method for method in Image.Resampling}
    if color_mode not in _MODES or interpolation not in methods:
        raise ValueError(f"color_mode is one of {[*_MODES]}, and interpolation of {[*methods]}.")
    with Image.open(path) as file:
        keeps_depth = color_mode == "grayscale" and file.mode.startswith("I")
        picture = file.copy() if keeps_depth else file.convert(_MODES[color_mode])
    if target_size is None:
        return picture
    return picture.resize((target_size[1], target_size[0]), methods[interpolation])


def img_to_array(img: Any, *, dtype: DTypeLike | None = None) -> np.ndarray:
    """An image's pixels, as (height, width, channels)."""
    return np.atleast_3d(np.array(img, as_dtype(dtype or "float32").numpy))


def array_to_img(x: TensorLike, *, scale: bool = True) -> Image.Image:
    """An image of these pixels. `scale` stretches them to run from 0 to 255."""
    pixels = np.asarray(x, np.float32)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise ValueError(f"An image has 3 axes and 1, 3 or 4 channels, not shape {pixels.shape}.")
    if scale:
        pixels = (pixels - pixels.min()) / (np.ptp(pixels) or 1) * 255
    levels = np.clip(pixels, 0, 255).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)


def save_img(path: PathLike, x: TensorLike, *, scale: bool = True) -> None:
    """Write pixels to a file, in the format that its name ends with."""
    array_to_img(x, scale=scale).save(path)
