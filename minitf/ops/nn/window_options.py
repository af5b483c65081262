"""The options of convolution and pooling: from the user's arguments to attributes to a `Sliding`.

Users may give a stride as one number, as one for each spatial axis, or as one for every axis. The
ops always take the last form, for images of shape (batch, rows, columns, channels):

>>> per_axis([2, 3], "strides", spatial_axes=2, channels_first=False)
(1, 2, 3, 1)

A sequence is an image with one row, and a channels-first tensor is transposed there and back.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf.core import Dims, Spec, Tensor, TensorShape, known_ints
from minitf.ops.array.shapes import expand_dims, squeeze
from minitf.ops.array.transposing import transpose
from minitf.ops.nn.sliding import Sliding, slide

_CHANNELS_LAST = {1: ("NWC", "NHWC"), 2: ("NHWC",)}
_CHANNELS_FIRST = {1: ("NCW", "NCHW"), 2: ("NCHW",)}


def is_channels_first(data_format: str | None, spatial_axes: int) -> bool:
    """Read a `data_format` such as "NHWC"."""
    last, first = _CHANNELS_LAST[spatial_axes], _CHANNELS_FIRST[spatial_axes]
    if data_format not in (None, *last, *first):
        raise ValueError(f"`data_format` must be {last[0]!r} or {first[0]!r}, not {data_format!r}.")
    return data_format in first


def rank_of(x: Any) -> int | None:
    """The number of axes of a tensor, a variable or plain data, if it is known."""
    return TensorShape(x.shape if hasattr(x, "shape") else np.shape(x)).rank


def count_spatial_axes(rank: int | None, data_format: str | None) -> int:
    """1 for sequences and 2 for images. A tensor of unknown rank goes by its `data_format`."""
    rank = len(data_format or "NHWC") if rank is None else rank
    if rank not in (3, 4):
        raise ValueError(
            "The input must have the shape (batch, length, channels) or "
            f"(batch, rows, columns, channels), but it has {rank} axes."
        )
    return rank - 2


def per_axis(value: Any, name: str, spatial_axes: int, channels_first: bool) -> tuple[int, ...]:
    """A window size, stride or dilation as four numbers, in the order of the ops' axes."""
    given = value if np.iterable(value) else [1 if value is None else value]
    numbers = [operator.index(number) for number in given]
    if len(numbers) == spatial_axes + 2:
        if channels_first:
            numbers.append(numbers.pop(1))
    elif len(numbers) in (1, spatial_axes):
        numbers = [1, *numbers * (spatial_axes // len(numbers)), 1]
    else:
        raise ValueError(
            f"`{name}` must be one number, one for each of the {spatial_axes} spatial axes, "
            f"or one for each of all {spatial_axes + 2} axes. It is {value!r}."
        )
    if spatial_axes == 1:
        numbers.insert(1, 1)
    return tuple(numbers)


def padding_attributes(padding: Any, spatial_axes: int, channels_first: bool) -> dict[str, Any]:
    """The attributes for "SAME", "VALID", or a pair of amounts for each axis."""
    if isinstance(padding, str) and padding in ("SAME", "VALID"):
        return {"padding": padding}
    if np.shape(padding) != (spatial_axes + 2, 2):
        raise ValueError(
            f'`padding` must be "SAME", "VALID" or a pair for each of the {spatial_axes + 2} axes, '
            f"not {padding!r}."
        )
    before, after = [
        per_axis(amounts, "padding", spatial_axes, channels_first) for amounts in zip(*padding)
    ]
    pairs = list(zip(before, after))
    if spatial_axes == 1:
        pairs[1] = (0, 0)
    return {"padding": "EXPLICIT", "explicit_paddings": sum(pairs, ())}


def on_images(
    function: Callable[[Any], Tensor], x: Any, spatial_axes: int, channels_first: bool
) -> Tensor:
    """Apply `function`, which takes and gives channels-last images, to `x` in another layout."""
    if spatial_axes == 1:
        row_axis = 2 if channels_first else 1
        y = on_images(function, expand_dims(x, row_axis), 2, channels_first)
        return squeeze(y, [row_axis])
    if channels_first:
        return transpose(function(transpose(x, [0, 2, 3, 1])), [0, 3, 1, 2])
    return function(x)


def four_sizes(x: Spec, role: str) -> Dims:
    """The shape of an input that must have four axes."""
    if x.shape.rank not in (None, 4):
        axes = "rows, columns, in, out" if role == "filter" else "batch, rows, columns, channels"
        raise ValueError(
            f"the {role} must have the shape ({axes}), not {x.shape}.\n"
            "tf.expand_dims can add an axis of size 1."
        )
    return tuple(x.shape.with_rank(4))


def given_sizes(sizes: Spec) -> Dims:
    """The shape that an input holds as its value, as far as it is known."""
    if not sizes.shape.is_compatible_with([4]):
        raise ValueError(f"a vector of four sizes is needed, not a tensor of shape {sizes.shape}")
    return tuple(TensorShape(known_ints(sizes)).with_rank(4))


def check_result_shape(y: Spec, sliding: Sliding) -> None:
    """For a gradient op: `y` must have the shape that the forward op gives."""
    if not y.shape.is_compatible_with(sliding.out_shape):
        raise ValueError(
            f"the forward op gives the shape {sliding.out_shape} with these sizes, strides and "
            f"padding, but the tensor that stands for its result has the shape {y.shape}"
        )


def lay_out(
    images: Dims,
    window: Dims,
    out_channels: Any,
    *,
    strides: Sequence[int],
    padding: str,
    dilations: Sequence[int] = (1, 1, 1, 1),
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    use_cudnn_on_gpu: bool = True,
) -> Sliding:
    """Check an op's attributes, and slide `window` over `images`. Unknown sizes stay None."""
    if data_format != "NHWC":
        raise ValueError(f"it takes images as NHWC, not as {data_format}")
    steps = zip(spatial_part(strides, "strides"), spatial_part(dilations, "dilations"))
    paddings = _paddings(padding, explicit_paddings)
    if 0 in window:
        raise ValueError(f"a window of size {window} is empty")
    down, across = [
        slide(size, taps, *step, amounts)
        for size, taps, step, amounts in zip(images[1:3], window, steps, paddings)
    ]
    return Sliding(images[0], images[3], out_channels, down, across)


def spatial_part(numbers: Sequence[int], name: str) -> tuple[int, int]:
    """The two numbers for rows and columns, of an attribute that has one for each axis."""
    if len(numbers) != 4 or numbers[0] != 1 or numbers[3] != 1:
        raise ValueError(f"`{name}` must be 1 for the batch and the channels: {list(numbers)}")
    if not all(1 <= number < 2**31 for number in numbers):
        raise ValueError(f"`{name}` must be positive and fit in 32 bits: {list(numbers)}")
    return numbers[1], numbers[2]


def _paddings(padding: str, amounts: Sequence[int]) -> list[Any]:
    if padding in ("SAME", "VALID"):
        return [padding, padding]
    if padding != "EXPLICIT" or len(amounts) != 8:
        raise ValueError(f'`padding` must be "SAME", "VALID" or eight amounts, not {padding!r}')
    if any(amounts[:2]) or any(amounts[6:]):
        raise ValueError("the batch and the channels cannot be padded")
    if not all(0 <= amount < 2**31 for amount in amounts):
        raise ValueError(
            f"`padding` must not be negative, and must fit in 32 bits: {list(amounts)}"
        )
    return [tuple(amounts[2:4]), tuple(amounts[4:6])]
