"""More layers that disturb their inputs in training, or penalise them."""

from typing import Any

from minitf import ops
from minitf.keras import regularizers
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import as_floats, sizes_of
from minitf.keras.layers.base import in_training
from minitf.keras.layers.core import Dropout

_SELU_FLOOR = -1.7580993408473766  # What selu gives far below 0.


class AlphaDropout(Dropout):
    """Dropout for selu: it keeps the mean at 0 and the variance at 1."""

    def _thinned(self, x: Any, shape: Any) -> Any:
        chance = ops.random_uniform(shape or ops.shape(x), dtype=x.dtype, seed=self.seed)
        scale = ((1 - self.rate) * (1 + self.rate * _SELU_FLOOR**2)) ** -0.5
        return scale * (ops.where(chance >= self.rate, x, _SELU_FLOOR) - _SELU_FLOOR * self.rate)


class GaussianDropout(Layer):
    """In training, multiplies by normal noise with mean 1 and the variance of dropout at `rate`."""

    supports_masking = True

    def __init__(self, rate: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 <= rate < 1:
            raise ValueError(f"The rate of dropout is at least 0 and below 1, not {rate}.")
        self.rate, self.seed = rate, seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The inputs, with noise if `training`."""
        x, stddev = as_floats(inputs), (self.rate / (1 - self.rate)) ** 0.5
        return in_training(
            training,
            lambda: x * ops.random_normal(ops.shape(x), 1.0, stddev, x.dtype, self.seed),
            x,
        )


class SpatialDropout1D(Dropout):
    """Drops whole channels of sequences, since neighbouring steps would stand in for each other."""

    rank = 1
    _not_in_config = (*Layer._not_in_config, "noise_shape")

    def __init__(self, rate: float, *, seed: int | None = None, **kwargs: Any) -> None:
        kwargs.pop("noise_shape", None)  # Keras 2 notes the one that it has worked out.
        super().__init__(rate, seed=seed, **kwargs)

    def get_config(self) -> dict[str, Any]:
        """Its arguments. It has no weights to freeze, and Keras's takes no `trainable`."""
        return {key: value for key, value in super().get_config().items() if key != "trainable"}

    def _thinned(self, x: Any, shape: Any) -> Any:
        self._expect(x.shape, "batch", *["size"] * self.rank, "channels")
        batch, *_, channels = sizes_of(x)
        return super()._thinned(x, [batch, *[1] * self.rank, channels])


class SpatialDropout2D(SpatialDropout1D):
    """Drops whole channels of images."""

    rank = 2


class Identity(Layer):
    """Its inputs, as they are."""

    supports_masking = True

    def call(self, inputs: Any) -> Any:
        """The inputs."""
        return inputs


class ActivityRegularization(Identity):
    """Passes its inputs on, and adds a penalty on their size to the loss."""

    _not_in_config = (*Layer._not_in_config, "activity_regularizer")

    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Any) -> None:
        kwargs["activity_regularizer"] = regularizers.L1L2(l1, l2)
        super().__init__(**kwargs)
        self.l1, self.l2 = l1, l2
