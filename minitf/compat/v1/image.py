"""`tf.compat.v1.image`: resizing that by default places pixels as TensorFlow 1 did."""

# ruff: noqa: F403
from typing import Any

import minitf.image
from minitf.core import Tensor, explain_missing
from minitf.image import *
from minitf.ops import resize_bilinear, resize_nearest_neighbor
from minitf.ops.composite import composite
from minitf.ops.image.geometry import resize_with

__all__ = ["resize_bilinear", "resize_images", "resize_nearest_neighbor"]
__all__ += minitf.image.__all__
__getattr__ = explain_missing(__name__)

_NUMBERED_METHODS: dict[Any, str] = {0: "bilinear", 1: "nearest"}


@composite
def resize_images(
    images: Any,
    size: Any,
    method: Any = "bilinear",
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Images of `size = [height, width]`, whose first pixels lie on the old first pixels."""
    method = _NUMBERED_METHODS.get(method, method)
    return resize_with(images, size, method, preserve_aspect_ratio, align_corners=align_corners)


resize = resize_images  # type: ignore[assignment]
