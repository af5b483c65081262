"""Activations as layers."""

from typing import Any

from minitf import ops
from minitf.core import dtypes, nest
from minitf.keras import activations
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import as_floats, mask_of, with_rank
from minitf.keras.layers.base import keep_options, options_of


class Activation(Layer):
    """Applies a function, which may be given by name."""

    supports_masking = True

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        """The function's result."""
        return self.activation(inputs)


class _Elementwise(Layer):
    supports_masking = True

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        raise NotImplementedError


class ReLU(_Elementwise):
    """`x` above `threshold` and else 0, perhaps with a ceiling and a slope below it."""

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.max_value, self.negative_slope, self.threshold = max_value, negative_slope, threshold

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        return activations.relu(x, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(_Elementwise):
    """`x` above 0, and `negative_slope * x` below. `alpha` is the slope's older name."""

    _not_in_config = (*Layer._not_in_config, "alpha")

    def __init__(
        self, negative_slope: float = 0.3, alpha: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.negative_slope = negative_slope if alpha is None else alpha

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        return ops.leaky_relu(x, self.negative_slope)


class ELU(_Elementwise):
    """`x` above 0, and `alpha * (exp(x) - 1)` below."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha = alpha

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        return activations.elu(x, self.alpha)


class PReLU(_Elementwise):
    """A leaky relu that learns its slopes: one for each unit, except along `shared_axes`."""

    def __init__(
        self,
        alpha_initializer: Any = "Zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        keep_options(self, "alpha", alpha_initializer, alpha_regularizer, alpha_constraint)
        self.shared_axes = shared_axes

    def build(self, input_shape: Any) -> None:
        """The slopes."""
        shared = [axis % len(input_shape) for axis in nest.flatten(self.shared_axes or [])]
        shape = [1 if axis in shared else size for axis, size in enumerate(input_shape)]
        self.alpha = self.add_weight("alpha", shape[1:], **options_of(self, "alpha"))

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        return ops.relu(x) - self.alpha * ops.relu(-x)


class Softmax(_Elementwise):
    """Turns scores into probabilities along an axis. Where a `mask` is false, they are 0."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        (axis,) = nest.flatten(self.axis)
        return activations.softmax(x, axis)

    def call(self, inputs: Any, mask: Any = None) -> Any:
        """The probabilities."""
        if mask is not None and mask is mask_of(inputs) and mask.ndim < inputs.ndim:
            # It marks the steps that are padding, which matters only to a softmax over the steps.
            over_steps = nest.flatten(self.axis)[0] % inputs.ndim < mask.ndim
            mask = with_rank(mask, inputs.ndim) if over_steps else None
        if mask is None:
            return self.activation(inputs)
        return masked_softmax(inputs, ops.cast(mask, dtypes.bool), nest.flatten(self.axis)[0])

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """That of the inputs, whatever mask the call was given."""
        return mask_of(inputs)


def masked_softmax(scores: Any, allowed: Any, axis: int = -1) -> Any:
    """A softmax over the `allowed` scores, with 0 for the others, even if none is allowed."""
    lowest = -3e4 if scores.dtype.size < 4 else -1e9
    shares = ops.softmax(ops.where(allowed, scores, lowest), axis)
    return shares * ops.cast(allowed, scores.dtype)


class Rescaling(_Elementwise):
    """`x * scale + offset`, as floats."""

    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def activation(self, x: Any) -> Any:
        """The function that it applies."""
        return as_floats(x) * self.scale + self.offset
