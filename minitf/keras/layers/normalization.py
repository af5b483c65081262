"""Layers that shift and scale their inputs to mean 0 and variance 1, and then as they learn."""

from typing import Any

from minitf import ops
from minitf.core import Operand, axis_from_start, control_dependencies, current_graph, nest
from minitf.keras import initializers
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import as_floats, with_rank
from minitf.keras.layers.base import in_training, keep_options, options_of


class _Normalization(Layer):
    supports_masking = True

    def __init__(
        self,
        axis: Any = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale
        keep_options(self, "gamma", gamma_initializer, gamma_regularizer, gamma_constraint)
        keep_options(self, "beta", beta_initializer, beta_regularizer, beta_constraint)

    def build(self, input_shape: Any) -> None:
        self._axes = sorted(axis_from_start(a, len(input_shape)) for a in nest.flatten(self.axis))
        self._sizes = [input_shape[axis] for axis in self._axes]
        self._pattern = [n if i in self._axes else "any" for i, n in enumerate(input_shape)]
        self.gamma = (
            self.add_weight("gamma", self._sizes, **options_of(self, "gamma"))
            if self.scale
            else None
        )
        self.beta = (
            self.add_weight("beta", self._sizes, **options_of(self, "beta"))
            if self.center
            else None
        )

    def _spread(self, weight: Any) -> Any:
        """A weight in a shape that broadcasts against the inputs."""
        shape = [1 if n == "any" else n for n in self._pattern[self._axes[0] :]]
        return weight if shape == self._sizes else ops.reshape(weight, shape)

    def _normalized(self, x: Any, mean: Any, variance: Any) -> Any:
        factor = ops.rsqrt(variance + self.epsilon)
        y = (x - mean) * (factor if self.gamma is None else factor * self._spread(self.gamma))
        return y if self.beta is None else y + self._spread(self.beta)


class LayerNormalization(_Normalization):
    """Normalises each example by itself, over `axis`."""

    def call(self, inputs: Any) -> Any:
        """The normalised inputs."""
        self._expect(inputs.shape, *self._pattern)
        x = as_floats(inputs)
        return self._normalized(x, *ops.moments(x, self._axes, keepdims=True))


class BatchNormalization(_Normalization):
    """Normalises each channel: by the batch in training, and by moving averages otherwise."""

    moves_by_itself = True  # In a graph for a session: whether the output waits for `updates`.

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        *,
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        **kwargs: Any,
    ) -> None:
        super().__init__(axis, epsilon, **kwargs)
        self.momentum = momentum
        self.moving_mean_initializer = initializers.get(moving_mean_initializer)
        self.moving_variance_initializer = initializers.get(moving_variance_initializer)
        self.updates: list[Any] = []

    def build(self, input_shape: Any) -> None:
        """A scale, an offset and two averages for each channel."""
        super().build(input_shape)
        self.moving_mean = self.add_weight(
            "moving_mean", self._sizes, self.moving_mean_initializer, trainable=False
        )
        self.moving_variance = self.add_weight(
            "moving_variance", self._sizes, self.moving_variance_initializer, trainable=False
        )

    def call(self, inputs: Any, training: Any = False, mask: Any = None) -> Any:
        """The normalised inputs. A frozen layer uses its averages even in training."""
        self._expect(inputs.shape, *self._pattern)
        x, averages = as_floats(inputs), (self.moving_mean, self.moving_variance)
        if not self.trainable or not (isinstance(training, Operand) or training):
            return self._normalized(x, *map(self._spread, averages))
        moments = self._moments(x, mask)
        used = [
            in_training(training, lambda batch=moment: batch, average)
            for moment, average in zip(moments, averages)
        ]
        updates = [
            average.assign_sub((average - value) * (1 - self.momentum), read_value=False)
            for average, value in zip(averages, used)
        ]
        y = self._normalized(x, *map(self._spread, used))
        if current_graph() is None or current_graph().building_function:
            return y
        self.updates += updates
        with control_dependencies(updates if self.moves_by_itself else []):
            return ops.identity(y)

    def _moments(self, x: Any, mask: Any) -> Any:
        """The mean and variance of each channel, over all that is not padding."""
        axes = [axis for axis in range(x.ndim) if axis not in self._axes]
        if mask is None:
            return ops.moments(x, axes)
        weight = with_rank(ops.cast(mask, x.dtype), x.ndim) * ops.ones_like(x)
        shares = ops.divide_no_nan(weight, ops.reduce_sum(weight, axes, keepdims=True))
        mean = ops.reduce_sum(shares * x, axes)
        return mean, ops.reduce_sum(shares * ops.square(x - self._spread(mean)), axes)
