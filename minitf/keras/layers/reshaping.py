"""Layers that only move numbers about. None of them touches the batch axis."""

import math
from typing import Any

from minitf import ops
from minitf.image import resize
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import sizes_of
from minitf.keras.layers.convolution import per_axis

_IMAGES = ("batch", "height", "width", "channels")


class Flatten(Layer):
    """Makes each example one row."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(data_format=data_format, **kwargs)

    def call(self, inputs: Any) -> Any:
        """The rows."""
        batch, *sizes = sizes_of(inputs)
        return ops.reshape(inputs, [batch, math.prod(sizes)])


class Reshape(Layer):
    """Gives each example `target_shape`, in which one size may be -1."""

    def __init__(self, target_shape: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(target_shape)

    def call(self, inputs: Any) -> Any:
        """The same numbers in the new shape."""
        batch, *sizes = sizes_of(inputs)
        count, target = math.prod(sizes), list(self.target_shape)
        if -1 in target:
            target[target.index(-1)] = count // -math.prod(target)
        if isinstance(count, int) and count != math.prod(target):
            raise ValueError(
                f"The layer '{self.name}' cannot give examples of shape {tuple(sizes)} the shape"
                f" {self.target_shape}."
            )
        return ops.reshape(inputs, [batch, *target])


class Permute(Layer):
    """Reorders the axes. `dims` counts from 1."""

    def __init__(self, dims: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dims = tuple(dims)

    def call(self, inputs: Any) -> Any:
        """The transposed inputs."""
        return ops.transpose(inputs, [0, *self.dims])


class RepeatVector(Layer):
    """Turns each row into a sequence of `n` copies."""

    def __init__(self, n: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n = n

    def call(self, inputs: Any) -> Any:
        """The sequences."""
        self._expect(inputs.shape, "batch", "features")
        return ops.tile(ops.expand_dims(inputs, 1), [1, self.n, 1])


def _margins(value: Any) -> list[Any]:
    """((top, bottom), (left, right)), from that, from a pair or from one number."""
    pair = (value, value) if isinstance(value, int) else value
    margins = [(n, n) if isinstance(n, int) else tuple(n) for n in pair]
    if [len(sides) for sides in margins] != [2, 2] or min(map(min, margins)) < 0:
        raise ValueError(f"Margins are a number, a pair or two pairs, none below 0; not {value!r}.")
    return margins


class ZeroPadding2D(Layer):
    """Puts a margin of zeros around images."""

    def __init__(self, padding: Any = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.padding = tuple(_margins(padding))

    def call(self, inputs: Any) -> Any:
        """The larger images."""
        self._expect(inputs.shape, *_IMAGES)
        return ops.pad(inputs, [(0, 0), *self.padding, (0, 0)])


class Cropping2D(Layer):
    """Cuts a margin off images."""

    def __init__(self, cropping: Any = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cropping = tuple(_margins(cropping))

    def call(self, inputs: Any) -> Any:
        """The smaller images."""
        self._expect(inputs.shape, *_IMAGES)
        if any(n is not None and n <= sum(cut) for n, cut in zip(inputs.shape[1:], self.cropping)):
            raise ValueError(f"Cropping by {self.cropping} leaves nothing.")
        (top, bottom), (left, right) = self.cropping
        return inputs[:, top : -bottom or None, left : -right or None]


class UpSampling2D(Layer):
    """Makes images `size` times larger, by repeating pixels or by "bilinear" interpolation."""

    def __init__(self, size: Any = 2, *, interpolation: str = "nearest", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if interpolation not in ("nearest", "bilinear"):
            raise ValueError(f"interpolation is 'nearest' or 'bilinear', not {interpolation!r}.")
        self.size, self.interpolation = per_axis("size", size, 2), interpolation

    def call(self, inputs: Any) -> Any:
        """The larger images."""
        self._expect(inputs.shape, *_IMAGES)
        batch, height, width, channels = sizes_of(inputs)
        rows, columns = self.size
        if self.interpolation == "bilinear":
            return resize(inputs, [height * rows, width * columns])
        pixels = ops.reshape(inputs, [-1, 1, width, 1, channels])
        blocks = ops.tile(pixels, [1, rows, 1, columns, 1])
        return ops.reshape(blocks, [batch, height * rows, width * columns, channels])


class ZeroPadding1D(Layer):
    """Puts steps of zeros before and after sequences."""

    def __init__(self, padding: Any = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.padding = _margins([padding, 0])[0]

    def call(self, inputs: Any) -> Any:
        """The longer sequences."""
        self._expect(inputs.shape, "batch", "steps", "features")
        return ops.pad(inputs, [(0, 0), self.padding, (0, 0)])


class Cropping1D(Layer):
    """Cuts steps off both ends of sequences."""

    def __init__(self, cropping: Any = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cropping = _margins([cropping, 0])[0]

    def call(self, inputs: Any) -> Any:
        """The shorter sequences."""
        self._expect(inputs.shape, "batch", "steps", "features")
        if inputs.shape[1] is not None and inputs.shape[1] <= sum(self.cropping):
            raise ValueError(f"Cropping by {self.cropping} leaves nothing.")
        return inputs[:, self.cropping[0] : -self.cropping[1] or None]


class UpSampling1D(Layer):
    """Repeats each step `size` times."""

    def __init__(self, size: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        (self.size,) = per_axis("size", size, 1)

    def call(self, inputs: Any) -> Any:
        """The longer sequences."""
        self._expect(inputs.shape, "batch", "steps", "features")
        batch, steps, features = sizes_of(inputs)
        return ops.reshape(
            ops.tile(inputs, [1, 1, self.size]), [batch, steps * self.size, features]
        )
