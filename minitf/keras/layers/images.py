"""Layers that resize and crop images, or change each at random to make more training data.

All take one image (height, width, channels) or a batch. The random ones rest outside training.
"""

import math
from typing import Any

from minitf import image, ops
from minitf.control_flow import cond
from minitf.core import Tensor, dtypes
from minitf.keras.engine.tensors import as_floats, sizes_of
from minitf.keras.layers.base import Layer, in_training, positive

Factor = float | tuple[float, float] | list[float]


class _ImageLayer(Layer):
    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if data_format not in (None, "channels_last"):
            raise ValueError(f"minitf's image layers take channels_last, not {data_format!r}.")

    def _change(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def _at_rest(self, images: Tensor) -> Tensor:
        return self._change(images)

    def call(self, inputs: Any, training: Any = True) -> Tensor:
        """The changed images, as floats."""
        x = as_floats(inputs, self.dtype)
        if x.shape.rank not in (3, 4):
            raise ValueError(f"'{self.name}' takes an image or a batch of them, not {x.shape}.")
        batch = x if x.shape.rank == 4 else x[None]
        if isinstance(training, Tensor):
            y = in_training(training, lambda: self._change(batch), self._at_rest(batch))
        else:
            y = self._change(batch) if training else self._at_rest(batch)
        return y if x.shape.rank == 4 else y[0]


def _middle(images: Tensor, height: Any, width: Any) -> Tensor:
    _, rows, columns, _ = sizes_of(images)
    top, left = (rows - height) // 2, (columns - width) // 2
    return images[:, top : top + height, left : left + width]


def in_proportion(images: Tensor, height: int, width: int) -> Tensor:
    """The largest middle part with the proportions of `height` and `width`."""
    _, rows, columns, _ = sizes_of(images)
    return _middle(
        images,
        ops.clip_by_value(columns * height // width, 1, rows),
        ops.clip_by_value(rows * width // height, 1, columns),
    )


class Resizing(_ImageLayer):
    """Images of a new size. `crop_to_aspect_ratio` cuts their edges off, and does not stretch."""

    def __init__(
        self,
        height: int,
        width: int,
        interpolation: str = "bilinear",
        crop_to_aspect_ratio: bool = False,
        pad_to_aspect_ratio: bool = False,
        fill_mode: str = "constant",
        fill_value: float = 0.0,
        antialias: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if pad_to_aspect_ratio or fill_mode != "constant" or fill_value or antialias:
            raise ValueError("minitf's Resizing neither pads nor antialiases.")
        self.height, self.width = positive("height", height), positive("width", width)
        self.interpolation, self.crop_to_aspect_ratio = interpolation, crop_to_aspect_ratio

    def _change(self, images: Tensor) -> Tensor:
        if self.crop_to_aspect_ratio:
            images = in_proportion(images, self.height, self.width)
        return ops.cast(
            image.resize(images, [self.height, self.width], self.interpolation), self.dtype
        )


class CenterCrop(_ImageLayer):
    """The middle of each image. One that is too small is enlarged."""

    def __init__(
        self, height: int, width: int, data_format: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(data_format, **kwargs)
        self.height, self.width = positive("height", height), positive("width", width)

    def _change(self, images: Tensor) -> Tensor:
        return self._at_rest(images)

    def _at_rest(self, images: Tensor) -> Tensor:
        _, rows, columns, _ = sizes_of(images)
        size = [self.height, self.width]

        def enlarged() -> Tensor:
            return ops.cast(image.resize(in_proportion(images, *size), size), self.dtype)

        fits = (rows >= self.height) & (columns >= self.width)
        if isinstance(fits, Tensor):
            middle = cond(fits, lambda: _middle(images, *size), enlarged)
        else:
            middle = _middle(images, *size) if fits else enlarged()
        return ops.ensure_shape(middle, [images.shape[0], *size, images.shape[3]])


class RandomCrop(CenterCrop):
    """A part of each image at a random place; outside training, its middle."""

    def __init__(self, height: int, width: int, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(height, width, **kwargs)
        self.seed = seed

    def _change(self, images: Tensor) -> Tensor:
        count, *sizes, _ = sizes_of(images)
        shares = ops.random_uniform([2, count, 1], seed=self.seed)
        for axis, (size, wanted) in enumerate(zip(sizes, (self.height, self.width))):
            room = ops.cast(size - wanted + 1, dtypes.float32)
            places = ops.cast(shares[axis] * room, dtypes.int32) + ops.range(wanted)
            images = ops.gather(images, places, axis=axis + 1, batch_dims=1)
        return images


class _RandomLayer(_ImageLayer):
    def __init__(self, seed: int | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seed = seed

    def _at_rest(self, images: Tensor) -> Tensor:
        return images

    def _draw(self, images: Tensor, *factors: Factor) -> list[Tensor]:
        """For each factor, a number for each image: between its two ends, or within ±factor."""
        shares = ops.random_uniform(
            [len(factors), sizes_of(images)[0], 1, 1, 1], dtype=self.dtype, seed=self.seed
        )
        ends = [x if isinstance(x, (tuple, list)) else (-x, x) for x in factors]
        return [low + shares[i] * (high - low) for i, (low, high) in enumerate(ends)]


class RandomFlip(_RandomLayer):
    """Mirrors half of the images: "horizontal", "vertical" or "horizontal_and_vertical"."""

    def __init__(
        self, mode: str = "horizontal_and_vertical", seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(seed, **kwargs)
        if mode not in ("horizontal", "vertical", "horizontal_and_vertical"):
            raise ValueError(
                f"mode is horizontal, vertical or horizontal_and_vertical, not {mode!r}."
            )
        self.mode = mode

    def _change(self, images: Tensor) -> Tensor:
        for axis, word, coin in zip((1, 2), ("vertical", "horizontal"), self._draw(images, 1, 1)):
            if word in self.mode:
                images = ops.where(coin < 0, ops.reverse(images, [axis]), images)
        return images


class RandomBrightness(_RandomLayer):
    """Adds a random share of `value_range` to each image."""

    def __init__(
        self, factor: Factor, value_range: Any = (0, 255), seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(seed, **kwargs)
        self.factor, self.value_range = factor, value_range

    def _change(self, images: Tensor) -> Tensor:
        (low, high), (share,) = self.value_range, self._draw(images, self.factor)
        return ops.clip_by_value(images + share * (high - low), low, high)


class RandomContrast(RandomBrightness):
    """Scales each channel's distance from its mean by a number within `1 ± factor`."""

    def _change(self, images: Tensor) -> Tensor:
        less, more = self.factor if isinstance(self.factor, (tuple, list)) else [self.factor] * 2
        mean = ops.reduce_mean(images, [1, 2], keepdims=True)
        (scale,) = self._draw(images, (1 - less, 1 + more))
        return ops.clip_by_value((images - mean) * scale + mean, *self.value_range)


class _Warp(_RandomLayer):
    """Takes each new pixel from another place in the old image. Places count from the centre."""

    def __init__(
        self, fill_mode: str, interpolation: str, seed: int | None, fill_value: float, **kwargs: Any
    ) -> None:
        super().__init__(seed, **kwargs)
        if fill_mode not in ("constant", "reflect", "wrap", "nearest"):
            raise ValueError(f"fill_mode is constant, reflect, wrap or nearest, not {fill_mode!r}.")
        if interpolation not in ("bilinear", "nearest"):
            raise ValueError(f"interpolation is bilinear or nearest, not {interpolation!r}.")
        self.fill_mode, self.interpolation, self.fill_value = fill_mode, interpolation, fill_value

    def _source(self, images: Tensor, y: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def _change(self, images: Tensor) -> Tensor:
        _, height, width, _ = sizes_of(images)
        top, left = (ops.cast(size - 1, self.dtype) / 2 for size in (height, width))
        rows, columns = (ops.cast(ops.range(size), self.dtype) for size in (height, width))
        y, x = self._source(images, rows[:, None, None] - top, columns[:, None] - left)
        result: Any = 0
        for row, row_share in self._neighbours(y + top):
            for column, share in self._neighbours(x + left):
                result += self._pixels(images, row, column) * (row_share * share)
        result.set_shape(images.shape)
        return result

    def _neighbours(self, place: Tensor) -> list[tuple[Tensor, Any]]:
        """The whole places around `place`, each with its weight."""
        if self.interpolation == "nearest":
            return [(ops.cast(ops.floor(place + 0.5), dtypes.int32), 1.0)]
        below = ops.floor(place)
        whole = ops.cast(below, dtypes.int32)
        return [(whole, 1 - (place - below)), (whole + 1, place - below)]

    def _pixels(self, images: Tensor, row: Tensor, column: Tensor) -> Tensor:
        count, height, width, channels = sizes_of(images)
        inner_row, inner_column = self._inside(row, height), self._inside(column, width)
        numbers = (
            ops.range(count)[:, None, None, None] * height + inner_row
        ) * width + inner_column
        pixels = ops.gather(ops.reshape(images, [-1, channels]), numbers[..., 0])
        if self.fill_mode != "constant":
            return pixels
        return ops.where(
            ops.equal(inner_row, row) & ops.equal(inner_column, column), pixels, self.fill_value
        )

    def _inside(self, place: Tensor, size: Any) -> Tensor:
        if self.fill_mode == "reflect":
            return ops.minimum(place % (2 * size), 2 * size - 1 - place % (2 * size))
        return place % size if self.fill_mode == "wrap" else ops.clip_by_value(place, 0, size - 1)


class RandomRotation(_Warp):
    """Turns each image counter-clockwise by a random share of a whole turn, within ±`factor`."""

    def __init__(
        self,
        factor: Factor,
        fill_mode: str = "reflect",
        interpolation: str = "bilinear",
        seed: int | None = None,
        fill_value: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(fill_mode, interpolation, seed, fill_value, **kwargs)
        self.factor = factor

    def _source(self, images: Tensor, y: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        angle = self._draw(images, self.factor)[0] * (2 * math.pi)
        return ops.sin(angle) * x + ops.cos(angle) * y, ops.cos(angle) * x - ops.sin(angle) * y


class RandomTranslation(_Warp):
    """Moves each image down and to the right by random shares of its height and width."""

    def __init__(
        self,
        height_factor: Factor,
        width_factor: Factor | None,
        fill_mode: str = "reflect",
        interpolation: str = "bilinear",
        seed: int | None = None,
        fill_value: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(fill_mode, interpolation, seed, fill_value, **kwargs)
        self.height_factor, self.width_factor = height_factor, width_factor

    def _source(self, images: Tensor, y: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        down, right = self._draw(images, self.height_factor, self.width_factor or 0)
        height, width = (ops.cast(size, self.dtype) for size in sizes_of(images)[1:3])
        return y - down * height, x - right * width


class RandomZoom(RandomTranslation):
    """Zooms out by a random share, or in if it is negative. Without `width_factor`, evenly."""

    def __init__(
        self, height_factor: Factor, width_factor: Factor | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(height_factor, width_factor, *args, **kwargs)

    def _source(self, images: Tensor, y: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        tall, wide = self._draw(images, self.height_factor, self.width_factor or 0)
        return y * (1 + tall), x * (1 + (tall if self.width_factor is None else wide))
