"""Recipes for a variable's first value. Each is called with a shape and a dtype."""

import math
from typing import Any

from minitf import ops
from minitf.core import DTypeLike, Tensor, dtypes


class Initializer:
    """Makes a tensor of a given shape. `get_config` gives the arguments that it was made with."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        """A first value of this shape; float32 unless another dtype is given."""
        return self.make(list(shape), dtype or dtypes.float32)

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """What a subclass defines."""
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make this initializer again."""
        return dict(vars(self))


class Zeros(Initializer):
    """All zeros."""

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """Zeros."""
        return ops.zeros(shape, dtype)


class Ones(Initializer):
    """All ones."""

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """Ones."""
        return ops.ones(shape, dtype)


class Constant(Initializer):
    """One number everywhere, or the given numbers in order."""

    def __init__(self, value: Any = 0) -> None:
        self.value = value

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """The value, in this shape."""
        return ops.constant(self.value, dtype, shape)


class RandomUniform(Initializer):
    """Uniform between two bounds."""

    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None
    ) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """A fresh sample."""
        return ops.random_uniform(shape, self.minval, self.maxval, dtype, self.seed)


class RandomNormal(Initializer):
    """Normal, with a mean and a standard deviation."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """A fresh sample."""
        return ops.random_normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(RandomNormal):
    """Normal, without the values that lie over two standard deviations out."""

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """A fresh sample."""
        return ops.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class VarianceScaling(Initializer):
    """Random, with variance `scale / fan`, so that signals keep their size from layer to layer.

    The fan is the number of a layer's inputs ("fan_in"), its outputs ("fan_out") or the mean of the
    two ("fan_avg").
    """

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
    ) -> None:
        distributions = ("uniform", "normal", "truncated_normal", "untruncated_normal")
        if (
            scale <= 0
            or mode not in ("fan_in", "fan_out", "fan_avg")
            or distribution not in distributions
        ):
            raise ValueError(
                "VarianceScaling takes a positive scale, the mode fan_in, fan_out or fan_avg, and"
                f" one of {distributions}; not {scale!r}, {mode!r} and {distribution!r}."
            )
        self.scale, self.mode, self.distribution, self.seed = scale, mode, distribution, seed

    def make(self, shape: list[int], dtype: DTypeLike) -> Tensor:
        """A fresh sample."""
        *field, inputs, outputs = shape if len(shape) > 1 else (shape or [1]) * 2
        fan = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}[self.mode]
        stddev = math.sqrt(self.scale / max(1, fan * math.prod(field)))
        if self.distribution == "uniform":
            limit = math.sqrt(3) * stddev
            return ops.random_uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return ops.random_normal(shape, 0.0, stddev, dtype, self.seed)
        # Cutting a normal distribution off at 2 shrinks its standard deviation to this share.
        return ops.truncated_normal(shape, 0.0, stddev / 0.87962566103423978, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    """Glorot and Bengio's choice, also called Xavier's: the default for weights."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed)

    def get_config(self) -> dict[str, Any]:
        """The seed."""
        return {"seed": self.seed}


constant_initializer, ones_initializer, zeros_initializer = Constant, Ones, Zeros
random_normal_initializer, random_uniform_initializer = RandomNormal, RandomUniform
