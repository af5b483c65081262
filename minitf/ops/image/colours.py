"""Changing the values of an image's pixels.

A float image runs from 0 to 1, and an integer one from 0 to its dtype's maximum. The adjustments
work on floats, and give back the dtype that they were given.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.core import DTypeLike, Tensor, TensorLike, as_dtype, convert_to_tensor, dtypes
from minitf.ops.composite import composite
from minitf.ops.image.geometry import as_images

_PIXELS, _WHOLE_IMAGE = [-3, -2], [-3, -2, -1]
_BRIGHTNESS_OF_RGB = [0.2989, 0.5870, 0.1140]


@composite
def convert_image_dtype(
    image: TensorLike, dtype: DTypeLike, saturate: bool = False, name: str | None = None
) -> Tensor:
    """Cast, and rescale to the new dtype's range. Values beyond it are always clipped."""
    image, dtype = convert_to_tensor(image), as_dtype(dtype)
    old = image.dtype
    if old is dtype or (old.is_floating and dtype.is_floating):
        return ops.cast(image, dtype)
    if dtype.is_floating:
        return ops.cast(image, dtype) / old.max
    if old.is_floating:
        scaled = ops.cast(image, dtypes.float64) * (dtype.max + 0.5)
        return ops.where(
            scaled >= dtype.max, dtype.max, ops.cast(ops.maximum(scaled, dtype.min), dtype)
        )
    if old.max > dtype.max:
        narrowed = image // ((old.max + 1) // (dtype.max + 1))
        return ops.cast(ops.maximum(narrowed, max(old.min, dtype.min)), dtype)
    widened = ops.cast(ops.maximum(image, max(old.min, dtype.min)), dtype)
    return widened * ((dtype.max + 1) // (old.max + 1))


def _as_floats(image: Any, change: Callable[[Tensor], Tensor]) -> Tensor:
    image = convert_to_tensor(image)
    floats = image if image.dtype.is_floating else convert_image_dtype(image, dtypes.float32)
    return convert_image_dtype(change(floats), image.dtype)


def _with_channels(image: Any, count: int) -> Tensor:
    image = convert_to_tensor(image)
    if image.shape.with_rank_at_least(1)[-1] not in (None, count):
        raise ValueError(
            f"The last axis must hold {count} channels, but the shape is {image.shape}."
        )
    return image


@composite
def rgb_to_grayscale(images: TensorLike, name: str | None = None) -> Tensor:
    """One channel: how bright the colour looks."""
    rgb = _with_channels(images, 3)
    return _as_floats(rgb, lambda x: ops.reduce_sum(x * _BRIGHTNESS_OF_RGB, -1, keepdims=True))


@composite
def grayscale_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """The one channel, three times."""
    return ops.concat([_with_channels(images, 1)] * 3, -1)


@composite
def rgb_to_hsv(images: TensorLike, name: str | None = None) -> Tensor:
    """Hue (the place on the colour wheel), saturation and value, each from 0 to 1."""
    rgb = _with_channels(images, 3)
    red, green, blue = ops.unstack(rgb, 3, axis=-1)
    value = ops.reduce_max(rgb, -1)
    spread = value - ops.reduce_min(rgb, -1)
    not_red = ops.where(ops.equal(value, green), blue - red + 2 * spread, red - green + 4 * spread)
    hue = ops.divide_no_nan(ops.where(ops.equal(value, red), green - blue, not_red), 6 * spread)
    return ops.stack([hue % 1, ops.divide_no_nan(spread, value), value], -1)


@composite
def hsv_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    hue, saturation, value = ops.split(_with_channels(images, 3), 3, axis=-1)
    sixths = (6 * hue + [5, 3, 1]) % 6
    return value * (1 - saturation * ops.clip_by_value(ops.minimum(sixths, 4 - sixths), 0, 1))


def adjust_brightness(image: TensorLike, delta: TensorLike) -> Tensor:
    """Add `delta` to every channel."""
    return _as_floats(image, lambda x: x + ops.cast(delta, x.dtype))


def adjust_contrast(images: TensorLike, contrast_factor: Any) -> Tensor:
    """Multiply each pixel's distance from its channel's mean."""

    def stretched(x: Tensor) -> Tensor:
        mean = ops.reduce_mean(x, _PIXELS, keepdims=True)
        return mean + (x - mean) * ops.cast(contrast_factor, x.dtype)

    return _as_floats(as_images(images), stretched)


def _adjust_hsv(image: Any, turn: Any, factor: Any) -> Tensor:
    def adjusted(x: Tensor) -> Tensor:
        hue, saturation, value = ops.unstack(rgb_to_hsv(x), 3, axis=-1)
        saturation = ops.clip_by_value(saturation * ops.cast(factor, x.dtype), 0, 1)
        return hsv_to_rgb(ops.stack([hue + ops.cast(turn, x.dtype), saturation, value], -1))

    return _as_floats(image, adjusted)


@composite
def adjust_hue(image: TensorLike, delta: TensorLike, name: str | None = None) -> Tensor:
    """Turn the colours round the wheel, by the share `delta` of a full turn."""
    return _adjust_hsv(image, delta, 1.0)


@composite
def adjust_saturation(image: TensorLike, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Multiply the saturation: 0 gives grey."""
    return _adjust_hsv(image, 0.0, saturation_factor)


def _between(lower: float, upper: float, seed: int | None) -> Tensor:
    if lower > upper:
        raise ValueError(f"There is no number from {lower} up to {upper}.")
    return ops.random_uniform([], lower, upper, seed=seed)


def random_brightness(image: TensorLike, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by a random amount, of either sign."""
    return adjust_brightness(image, _between(-max_delta, max_delta, seed))


def random_contrast(
    image: TensorLike, lower: float, upper: float, seed: int | None = None
) -> Tensor:
    """`adjust_contrast` by a random factor."""
    return adjust_contrast(image, _between(lower, upper, seed))


def random_hue(image: TensorLike, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue` by a random amount, of either sign."""
    return adjust_hue(image, _between(-max_delta, max_delta, seed))


def random_saturation(
    image: TensorLike, lower: float, upper: float, seed: int | None = None
) -> Tensor:
    """`adjust_saturation` by a random factor."""
    return adjust_saturation(image, _between(lower, upper, seed))


def per_image_standardization(image: TensorLike) -> Tensor:
    """Float32 images of mean 0 and variance 1 each. One of a single colour becomes zeros."""
    x = ops.cast(as_images(image), dtypes.float32)
    mean, variance = ops.moments(x, _WHOLE_IMAGE, keepdims=True)
    size = ops.cast(ops.reduce_prod(ops.shape(x)[-3:]), x.dtype)
    return (x - mean) * ops.rsqrt(ops.maximum(variance, 1 / size))


@composite
def total_variation(images: TensorLike, name: str | None = None) -> Tensor:
    """For each image, the sum of the differences between neighbouring pixels: its noisiness."""
    x = as_images(images)
    down, across = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
    return ops.reduce_sum(ops.abs(down), _WHOLE_IMAGE) + ops.reduce_sum(
        ops.abs(across), _WHOLE_IMAGE
    )
