"""Layers that make one tensor from a list of them."""

from __future__ import annotations

import functools
from typing import Any

from minitf import ops
from minitf.core import axis_from_start
from minitf.keras.engine.layer import Layer


class _Merge(Layer):
    combine: Any

    def call(self, inputs: Any) -> Any:
        if not isinstance(inputs, (list, tuple)) or not inputs:
            raise ValueError(
                f"The layer '{self.name}' takes a list of tensors, as in layer([a, b])."
            )
        return self._merge(list(inputs))

    def _merge(self, inputs: list[Any]) -> Any:
        rank = max(x.ndim or 0 for x in inputs)
        for i, x in enumerate(inputs):
            for _ in range(rank - x.ndim if x.ndim else 0):
                inputs[i] = ops.expand_dims(inputs[i], 1)  # The batch axes must stay lined up.
        return functools.reduce(self.combine, inputs)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None or any(m is None for m in mask):
            return None
        return functools.reduce(ops.logical_or, mask)


class Add(_Merge):
    """The sum."""

    combine = staticmethod(ops.add)


class Subtract(_Merge):
    """The first of two, minus the second."""

    def _merge(self, inputs: list[Any]) -> Any:
        first, second = inputs
        return first - second


class Multiply(_Merge):
    """The product, element by element."""

    combine = staticmethod(ops.multiply)


class Maximum(_Merge):
    """The largest, element by element."""

    combine = staticmethod(ops.maximum)


class Minimum(_Merge):
    """The smallest, element by element."""

    combine = staticmethod(ops.minimum)


class Average(Add):
    """The mean, element by element."""

    def _merge(self, inputs: list[Any]) -> Any:
        return super()._merge(inputs) / float(len(inputs))


class Concatenate(_Merge):
    """Joins its inputs along an axis."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def _merge(self, inputs: list[Any]) -> Any:
        return ops.concat(inputs, self.axis)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """Joined in time, each step keeps its mask. Joined otherwise, any input's step counts."""
        if mask is None or axis_from_start(self.axis, inputs[0].ndim) != 1:
            return super().compute_mask(inputs, mask)
        whole = [ops.ones(ops.shape(x)[:2], bool) if m is None else m for x, m in zip(inputs, mask)]
        return ops.concat(whole, 1)


class Dot(Layer):
    """Each example's dot product of two tensors along `axes`; with `normalize`, the cosine."""

    def __init__(self, axes: Any, normalize: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axes, self.normalize = (axes, axes) if isinstance(axes, int) else axes, normalize

    def call(self, inputs: Any) -> Any:
        """The products."""
        operands, terms = [], []
        for x, axis, letters in zip(inputs, self.axes, ("acdefg", "ahijkl"), strict=True):
            operands.append(ops.l2_normalize(x, axis) if self.normalize else x)
            terms.append(letters[: x.ndim].replace(letters[axis_from_start(axis, x.ndim)], "z"))
        kept = (terms[0] + terms[1][1:]).replace("z", "")
        product = ops.einsum(f"{terms[0]},{terms[1]}->{kept}", *operands)
        return ops.expand_dims(product, 1) if len(kept) == 1 else product


def _as_function(kind: type) -> Any:
    def merge(inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return kind(*args, **kwargs)(inputs)

    merge.__name__, merge.__doc__ = kind.__name__.lower(), f"Call a new `{kind.__name__}` layer."
    return merge


add, subtract, multiply, average = map(_as_function, (Add, Subtract, Multiply, Average))
maximum, minimum, concatenate, dot = map(_as_function, (Maximum, Minimum, Concatenate, Dot))
