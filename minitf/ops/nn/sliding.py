"""A window that slides over an image: what convolution and pooling have in common.

Along each axis, output `i` looks at the inputs `i * stride + tap * dilation - padding`, one for
each tap of the window. "VALID" uses no padding. "SAME" uses just enough for an output at every
`stride`-th input, with the odd one at the end:

>>> slide(size=5, taps=2, stride=2, dilation=1, padding="SAME")
Axis(size=5, out_size=3, taps=2, stride=2, dilation=1, padding=0)

With the windows laid side by side, pooling is a reduction and convolution is a matrix product.
Their gradients go the other way, and add each window back to where it came from.
"""

from typing import Any, NamedTuple

import numpy as np


class Axis(NamedTuple):
    """How the window moves along one axis. `padding` is the part before the first input."""

    size: int
    out_size: Any
    taps: int
    stride: int
    dilation: int
    padding: int

    @property
    def padded_size(self) -> int:
        """The length of the axis with all the padding that a window reaches."""
        reach = (self.out_size - 1) * self.stride + (self.taps - 1) * self.dilation + 1
        return max(reach, self.padding + self.size)

    def seen_by(self, tap: int) -> slice:
        """The places on the padded axis that one tap visits."""
        start = tap * self.dilation
        return slice(start, start + self.out_size * self.stride, self.stride)


def slide(size: Any, taps: Any, stride: int, dilation: int, padding: str | tuple[int, int]) -> Axis:
    """Lay out one axis. `padding` is "SAME", "VALID" or the amounts before and after."""
    if size is None or taps is None:
        return Axis(size, None, taps, stride, dilation, 0)  # Known only once the graph runs.
    extent = (taps - 1) * dilation + 1
    if padding == "SAME":
        out_size = -(-size // stride)
        total = max((out_size - 1) * stride + extent - size, 0)
        return Axis(size, out_size, taps, stride, dilation, total // 2)
    before, after = (0, 0) if isinstance(padding, str) else padding
    if extent > before + size + after:
        raise ValueError(
            f"a window that spans {extent} does not fit an axis of {before + size + after}. "
            'Use a smaller window, a larger image or padding="SAME".'
        )
    out_size = (before + size + after - extent) // stride + 1
    return Axis(size, out_size, taps, stride, dilation, before)


class Sliding(NamedTuple):
    """How a window moves over a batch of images of shape (batch, rows, columns, channels)."""

    batch: int
    channels: int
    out_channels: int
    down: Axis
    across: Axis

    @property
    def out_shape(self) -> tuple[int, ...]:
        """The shape of the result."""
        return (self.batch, self.down.out_size, self.across.out_size, self.out_channels)

    def parameters(self) -> dict[str, Any]:
        """The same, as the native kernels read it (minitf_c/kernels/windows.pxd)."""
        return dict(self._asdict(), down=self.down._asdict(), across=self.across._asdict())

    def windows(self, images: np.ndarray, fill: Any = 0) -> np.ndarray:
        """Copy each window, to the shape (batch, row, column, tap down, tap across, channel)."""
        down, across = self.down, self.across
        padded, inside = self._canvas(fill, images.dtype)
        inside[...] = images
        shape = (self.batch, down.out_size, across.out_size, down.taps, across.taps, self.channels)
        windows = np.empty(shape, images.dtype)
        for i, j in np.ndindex(down.taps, across.taps):
            windows[:, :, :, i, j] = padded[:, down.seen_by(i), across.seen_by(j)]
        return windows

    def add_back(self, windows: np.ndarray) -> np.ndarray:
        """The reverse of `windows`: a pixel gets the sum of its copies."""
        padded, inside = self._canvas(0, windows.dtype)
        for i, j in np.ndindex(self.down.taps, self.across.taps):
            padded[:, self.down.seen_by(i), self.across.seen_by(j)] += windows[:, :, :, i, j]
        return inside

    def _canvas(self, fill: Any, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
        """Padded images full of `fill`, and a view of the part that is not padding."""
        down, across = self.down, self.across
        shape = (self.batch, down.padded_size, across.padded_size, self.channels)
        padded = np.full(shape, fill, dtype)
        rows = slice(down.padding, down.padding + down.size)
        columns = slice(across.padding, across.padding + across.size)
        return padded, padded[:, rows, columns]
