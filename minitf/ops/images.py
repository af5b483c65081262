"""Resizing, cropping and flipping one image (height, width, channels) or a batch of them."""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.framework import Tensor, convert_to_tensor, dtypes
from minitf.ops.composite import composite


class ResizeMethod:
    """The ways to resize that minitf has."""

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"


def as_images(images: Any) -> Tensor:
    """`images` as a tensor, which must be one image or a batch."""
    images = convert_to_tensor(images)
    if images.ndim not in (3, 4, None):
        raise ValueError(
            f"An image has the axes (height, width, channels), and a batch one more, but this has "
            f"the shape {images.shape}. image[..., None] gives a grey image its channel axis."
        )
    return images


def resize_with(
    images: Any, size: Any, method: str, preserve_aspect_ratio: bool, **convention: bool
) -> Tensor:
    """`resize`, with a choice of where the new pixels lie."""
    methods = {"bilinear": ops.resize_bilinear, "nearest": ops.resize_nearest_neighbor}
    if method not in methods:
        raise ValueError(f"minitf resizes with 'bilinear' or 'nearest', not with {method!r}.")
    images = as_images(images)
    if preserve_aspect_ratio:
        old = ops.cast(ops.shape(images)[-3:-1], dtypes.float32)
        scale = ops.reduce_min(ops.cast(size, dtypes.float32) / old)
        size = ops.cast(ops.maximum(ops.round(old * scale), 1), dtypes.int32)
    if images.ndim == 4:
        return methods[method](images, size, **convention)  # type: ignore[arg-type]
    shape = ops.shape(images)
    batch = ops.reshape(images, ops.concat([[ops.reduce_prod(shape[:-3])], shape[-3:]], 0))
    resized = methods[method](batch, size, **convention)  # type: ignore[arg-type]
    return ops.reshape(resized, ops.concat([shape[:-3], ops.shape(resized)[1:]], 0))


@composite
def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Images of `size = [height, width]`, or the largest of their own proportions that fit in it.

    "bilinear" gives float32, and "nearest" keeps the dtype.
    """
    if antialias and method != ResizeMethod.NEAREST_NEIGHBOR:
        raise ValueError("minitf cannot resize with antialias=True. Shrink with avg_pool2d first.")
    return resize_with(images, size, method, preserve_aspect_ratio, half_pixel_centers=True)
