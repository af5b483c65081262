"""Resizing, cropping and flipping one image (height, width, channels) or a batch of them."""

from typing import Any

from minitf import ops
from minitf.core import Tensor, TensorLike, convert_to_tensor, dtypes
from minitf.ops.composite import composite


class ResizeMethod:
    """The ways to resize that minitf has."""

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"


def as_images(images: TensorLike) -> Tensor:
    """`images` as a tensor, which must be one image or a batch."""
    images = convert_to_tensor(images)
    if images.ndim not in (3, 4, None):
        raise ValueError(
            f"An image has the axes (height, width, channels), and a batch one more, but this has "
            f"the shape {images.shape}. image[..., None] gives a grey image its channel axis."
        )
    return images


def resize_with(
    images: TensorLike,
    size: TensorLike,
    method: str,
    preserve_aspect_ratio: bool,
    **convention: bool,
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
    images: TensorLike,
    size: TensorLike,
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


def _height_and_width(images: Tensor) -> tuple[Any, Any]:
    return ops.shape_of(images)[-3], ops.shape_of(images)[-2]


def _for_each_axis(images: Tensor, rows: Any, columns: Any, others: Any) -> Tensor:
    """A list of `rows` for the height, `columns` for the width and `others` for each other axis."""
    return ops.stack([others, rows, columns, others])[4 - ops.rank(images) :]


def crop_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """The part of that height and width whose top left corner is at the offsets."""
    image = as_images(image)
    begin = _for_each_axis(image, offset_height, offset_width, 0)
    return ops.slice(image, begin, _for_each_axis(image, target_height, target_width, -1))


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Zeros of that height and width, with the image's top left corner at the offsets."""
    image = as_images(image)
    height, width = _height_and_width(image)
    rows = [offset_height, target_height - offset_height - height]
    columns = [offset_width, target_width - offset_width - width]
    padded = ops.pad(image, _for_each_axis(image, rows, columns, [0, 0]))
    sizes = [size if isinstance(size, int) else None for size in (target_height, target_width)]
    padded.set_shape(image.shape[:-3] + sizes + image.shape[-1:])
    return padded


def resize_with_crop_or_pad(
    image: TensorLike, target_height: TensorLike, target_width: TensorLike
) -> Tensor:
    """Reach a size by cutting off, or adding zeros, evenly on both sides."""
    image = as_images(image)
    pairs = list(zip(_height_and_width(image), (target_height, target_width)))
    cut, added = ([ops.maximum(way * (old - new), 0) // 2 for old, new in pairs] for way in (1, -1))
    height, width = (ops.minimum(old, new) for old, new in pairs)
    middle = crop_to_bounding_box(image, cut[0], cut[1], height, width)
    return pad_to_bounding_box(middle, added[0], added[1], target_height, target_width)


def central_crop(image: TensorLike, central_fraction: float) -> Tensor:
    """The middle of the image: that share of its height and of its width."""
    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be above 0 and at most 1, not {central_fraction}.")
    image = as_images(image)
    height, width = _height_and_width(image)
    sizes = [ops.cast(size, dtypes.float64) for size in (height, width)]
    top, left = (ops.cast((size - size * central_fraction) / 2, dtypes.int32) for size in sizes)
    return crop_to_bounding_box(image, top, left, height - 2 * top, width - 2 * left)


@composite
def random_crop(
    value: TensorLike, size: TensorLike, seed: int | None = None, name: str | None = None
) -> Tensor:
    """A box of `size`, which has a number for every axis, from a random place."""
    size = convert_to_tensor(size, dtypes.int32)
    places = ops.maximum(ops.shape(value) - size, 0) + 1
    chance = ops.random_uniform(ops.shape(size), 0, dtypes.int32.max, dtypes.int32, seed)
    return ops.slice(value, chance % places, size)


def flip_left_right(image: TensorLike) -> Tensor:
    """The mirror image."""
    return ops.reverse(as_images(image), [-2])


def flip_up_down(image: TensorLike) -> Tensor:
    """The image with its rows in the opposite order."""
    return ops.reverse(as_images(image), [-3])


def _flip_half(image: Any, axis: int, seed: int | None) -> Tensor:
    image = as_images(image)
    heads = ops.random_uniform(ops.shape(image)[:-3], seed=seed) < 0.5
    return ops.where(heads[..., None, None, None], ops.reverse(image, [axis]), image)


def random_flip_left_right(image: TensorLike, seed: int | None = None) -> Tensor:
    """Mirror each image with a chance of one half."""
    return _flip_half(image, -2, seed)


def random_flip_up_down(image: TensorLike, seed: int | None = None) -> Tensor:
    """Turn each image upside down with a chance of one half."""
    return _flip_half(image, -3, seed)


@composite
def transpose(image: TensorLike, name: str | None = None) -> Tensor:
    """The image with its rows as columns."""
    image = as_images(image)
    return ops.transpose(image, ops.range(ops.rank(image)) + _for_each_axis(image, 1, -1, 0))


@composite
def rot90(image: TensorLike, k: TensorLike = 1, name: str | None = None) -> Tensor:
    """The image after `k` quarter turns against the clock."""
    image, k = as_images(image), ops.cast(k, dtypes.int32) % 4
    rows, columns = (1 - 2 * (turns % 4 // 2) for turns in (k, k + 1))  # Steps of 1 or -1.
    flipped = image[..., ::rows, ::columns, :]
    swap = k % 2 * _for_each_axis(image, 1, -1, 0)
    return ops.transpose(flipped, ops.range(ops.rank(image)) + swap)
