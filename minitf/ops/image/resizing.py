"""Resizing images of shape (batch, height, width, channels).

Each new pixel is a weighted sum of old ones: of one for nearest-neighbour, and of two along each
axis for bilinear. The gradient sends `g` back to those pixels with the same weights. That is linear
too, and its own gradient is the resize again.

Three conventions say where new pixel `i` lies among the old ones, for `scale = old / new`:

    half_pixel_centers   (i + 0.5) * scale - 0.5      the images cover the same area
    align_corners        i * (old - 1) / (new - 1)    the corner pixels coincide
    neither              i * scale                    TensorFlow 1's default, which shifts the image
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    FLOATS,
    NUMBERS,
    DType,
    Node,
    Spec,
    Tensor,
    TensorLike,
    define_op,
    dtypes,
    shape_from,
)
from minitf.ops import batching

Taps = list[tuple[np.ndarray, np.ndarray]]  # For each new pixel, an old one and its weight.


def _places(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> np.ndarray:
    """In float32, as in TensorFlow, so that a place on a boundary picks the same pixel."""
    scale = (old - 1) / (new - 1) if align_corners and new > 1 else old / new
    return (np.arange(new, dtype=np.float32) + 0.5 * half_pixel_centers) * np.float32(scale)


def _nearest_pixels(old: int, new: int, **how: bool) -> np.ndarray:
    return np.minimum((_places(old, new, **how) + 0.5 * how["align_corners"]).astype(int), old - 1)


def _nearest_taps(old: int, new: int, **how: bool) -> Taps:
    return [(_nearest_pixels(old, new, **how), np.ones(new, np.float32))]


def _linear_taps(old: int, new: int, **how: bool) -> Taps:
    places = np.clip(_places(old, new, **how) - 0.5 * how["half_pixel_centers"], 0, old - 1)
    below, above = np.floor(places), np.ceil(places)
    share = np.where(above > below, places - below, np.float32(0.5))  # Never 0 * infinity.
    return [(below.astype(int), 1 - share), (above.astype(int), share)]


def _nearest(images: np.ndarray, size: np.ndarray, **how: bool) -> np.ndarray:
    for axis, new in zip((1, 2), size.tolist()):
        images = images.take(_nearest_pixels(images.shape[axis], new, **how), axis)
    return images


def _bilinear(images: np.ndarray, size: np.ndarray, **how: bool) -> np.ndarray:
    for axis, new in zip((1, 2), size.tolist()):
        first, second = (
            images.take(pixels, axis) * weights.reshape(-1, *[1] * (3 - axis))
            for pixels, weights in _linear_taps(images.shape[axis], new, **how)
        )
        images = first + second
    return images


def _send_back(g: np.ndarray, size: Any, taps: Callable[..., Taps], **how: bool) -> np.ndarray:
    for axis, old in zip((1, 2), size):
        lines = np.moveaxis(g, axis, 0)
        total = np.zeros((old, *lines.shape[1:]), g.dtype)
        for pixels, weights in taps(old, len(lines), **how):
            for line, pixel, weight in zip(lines, pixels, weights):
                total[pixel] += weight * line
        g = np.moveaxis(total, 0, axis)
    return g


def _resized(images: Spec, size: Any, dtype: DType, **how: bool) -> Spec:
    if how["align_corners"] and how["half_pixel_centers"]:
        raise ValueError("align_corners and half_pixel_centers exclude each other")
    batch, *old, channels = images.shape.with_rank(4)
    if not size.is_compatible_with([None, None]):
        raise ValueError(f"the size must be [height, width], not {size}")
    if 0 in (*old, *size.with_rank(2)):
        raise ValueError(f"an image needs pixels, so {tuple(old)} cannot be resized to {size}")
    return Spec(dtype, [batch, *size.with_rank(2), channels])


def _infer_nearest(images: Spec, size: Spec, **how: bool) -> Spec:
    return _resized(images, shape_from(size), images.dtype, **how)


ResizeNearestNeighbor = define_op(
    "ResizeNearestNeighbor",
    "images size:int32",
    infer=_infer_nearest,
    reference=_nearest,
    accepts=NUMBERS,
    static="size",
    linear_in="images",
    batch_rule=batching.folding,
)
ResizeNearestNeighborGrad = define_op(
    "ResizeNearestNeighborGrad",
    "grads size:int32",
    infer=_infer_nearest,
    reference=lambda g, size, **how: _send_back(g, size.tolist(), _nearest_taps, **how),
    accepts=FLOATS,
    static="size",
    linear_in="grads",
    batch_rule=batching.folding,
)


def _size_of(images: Tensor) -> Any:
    return ops.shape_of(images)[1:3]


@ResizeNearestNeighbor.gradient("images", formula="g, added up for each old pixel")
def _(op: Node, g: Tensor) -> Tensor:
    return ResizeNearestNeighborGrad(g, _size_of(op.inputs[0]), **op.attrs)


@ResizeNearestNeighborGrad.gradient("grads", formula="resize(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return ResizeNearestNeighbor(g, _size_of(op.inputs[0]), **op.attrs)


def resize_nearest_neighbor(
    images: TensorLike,
    size: TensorLike,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """Images of `size = [height, width]`, in which each pixel copies the nearest old one."""
    how = {"align_corners": bool(align_corners), "half_pixel_centers": bool(half_pixel_centers)}
    return ResizeNearestNeighbor(images, size, name=name, **how)


ResizeBilinear = define_op(
    "ResizeBilinear",
    "images size:int32",
    infer=lambda images, size, **how: _resized(images, shape_from(size), dtypes.float32, **how),
    reference=_bilinear,
    accepts=NUMBERS,
    static="size",
    linear_in="images",
    batch_rule=batching.folding,
)
ResizeBilinearGrad = define_op(
    "ResizeBilinearGrad",
    "grads:float32 original_image",
    infer=lambda g, x, **how: _resized(g, x.shape.with_rank(4)[1:3], x.dtype, **how),
    reference=lambda g, x, **how: _send_back(g, x.shape[1:3], _linear_taps, **how),
    accepts=FLOATS,
    linear_in="grads",
    batch_rule=batching.folding,
)


@ResizeBilinear.gradient("images", formula="g, shared among the four old pixels")
def _(op: Node, g: Tensor) -> Tensor:
    return ResizeBilinearGrad(g, ops.zeros_like(op.inputs[0]), **op.attrs)


@ResizeBilinearGrad.gradients(formula="resize(g)")
def _(op: Node, g: Tensor) -> list[Tensor | None]:
    return [ResizeBilinear(g, _size_of(op.inputs[0]), **op.attrs), None]


def resize_bilinear(
    images: TensorLike,
    size: TensorLike,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """Float32 images of `size = [height, width]`, in which each pixel blends four old ones."""
    how = {"align_corners": bool(align_corners), "half_pixel_centers": bool(half_pixel_centers)}
    return ResizeBilinear(images, size, name=name, **how)
