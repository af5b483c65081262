"""Layers that shift and scale their inputs to mean 0 and variance 1, and then as they learn."""

from typing import Any

from minitf import ops
from minitf.core import Operand, axis_from_start, control_dependencies, current_graph, nest
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import as_floats
from minitf.keras.layers.base import in_training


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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale
        self._gamma_options = {"initializer": gamma_initializer, "regularizer": gamma_regularizer}
        self._beta_options = {"initializer": beta_initializer, "regularizer": beta_regularizer}

    def build(self, input_shape: Any) -> None:
        self._axes = sorted(axis_from_start(a, len(input_shape)) for a in nest.flatten(self.axis))
        self._sizes = [input_shape[axis] for axis in self._axes]
        self._pattern = [n if i in self._axes else "any" for i, n in enumerate(input_shape)]
        self.gamma = (
            self.add_weight("gamma", self._sizes, **self._gamma_options) if self.scale else None
        )
        self.beta = (
            self.add_weight("beta", self._sizes, **self._beta_options) if self.center else None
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
        self, axis: int = -1, momentum: float = 0.99, epsilon: float = 1e-3, **kwargs: Any
    ) -> None:
        super().__init__(axis, epsilon, **kwargs)
        self.momentum = momentum
        self.updates: list[Any] = []

    def build(self, input_shape: Any) -> None:
        """A scale, an offset and two averages for each channel."""
        super().build(input_shape)
        self.moving_mean = self.add_weight("moving_mean", self._sizes, "zeros", trainable=False)
        self.moving_variance = self.add_weight(
            "moving_variance", self._sizes, "ones", trainable=False
        )

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The normalised inputs. A frozen layer uses its averages even in training."""
        self._expect(inputs.shape, *self._pattern)
        x, averages = as_floats(inputs), (self.moving_mean, self.moving_variance)
        if not self.trainable or not (isinstance(training, Operand) or training):
            return self._normalized(x, *map(self._spread, averages))
        moments = ops.moments(x, [axis for axis in range(x.ndim) if axis not in self._axes])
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
