"""Random changes to an image that depend only on a `seed` of two integers."""

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor, dtypes
from minitf.ops.image import colours
from minitf.ops.image.geometry import as_images


def _between(lower: float, upper: float, seed: TensorLike) -> Tensor:
    if lower > upper:
        raise ValueError(f"There is no number from {lower} up to {upper}.")
    return ops.stateless_uniform([], seed, lower, upper)


def _flip_half(image: TensorLike, axis: int, seed: TensorLike) -> Tensor:
    images = as_images(image)
    heads = ops.stateless_uniform(ops.shape(images)[:-3], seed) < 0.5
    return ops.where(heads[..., None, None, None], ops.reverse(images, [axis]), images)


def stateless_random_flip_left_right(image: TensorLike, seed: TensorLike) -> Tensor:
    """Mirror each image with a chance of one half."""
    return _flip_half(image, -2, seed)


def stateless_random_flip_up_down(image: TensorLike, seed: TensorLike) -> Tensor:
    """Turn each image upside down with a chance of one half."""
    return _flip_half(image, -3, seed)


def stateless_random_brightness(image: TensorLike, max_delta: float, seed: TensorLike) -> Tensor:
    """`adjust_brightness` by a random amount, of either sign."""
    return colours.adjust_brightness(image, _between(-max_delta, max_delta, seed))


def stateless_random_contrast(
    image: TensorLike, lower: float, upper: float, seed: TensorLike
) -> Tensor:
    """`adjust_contrast` by a random factor."""
    return colours.adjust_contrast(image, _between(lower, upper, seed))


def stateless_random_crop(
    value: TensorLike, size: TensorLike, seed: TensorLike, name: str | None = None
) -> Tensor:
    """A box of `size`, which has a number for every axis, from a random place."""
    size = convert_to_tensor(size, dtypes.int32)
    places = ops.maximum(ops.shape(value) - size, 0) + 1
    chance = ops.stateless_uniform(ops.shape(size), seed, 0, dtypes.int32.max, dtypes.int32)
    return ops.slice(value, chance % places, size, name)
