"""`keras.initializers`: recipes for a weight's first value."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Tensor, explain_missing
from minitf.keras.engine.naming import custom_object_scope
from minitf.keras.engine.serialization import look_up, serialize
from minitf.ops.random.initializers import (
    Constant,
    GlorotUniform,
    Initializer,
    Ones,
    RandomNormal,
    RandomUniform,
    TruncatedNormal,
    VarianceScaling,
    Zeros,
)

__all__ = [
    "Constant",
    "GlorotNormal",
    "GlorotUniform",
    "HeNormal",
    "HeUniform",
    "Identity",
    "Initializer",
    "LecunNormal",
    "LecunUniform",
    "Ones",
    "Orthogonal",
    "RandomNormal",
    "RandomUniform",
    "TruncatedNormal",
    "VarianceScaling",
    "Zeros",
    "constant",
    "deserialize",
    "get",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "lecun_normal",
    "normal",
    "ones",
    "orthogonal",
    "random_normal",
    "random_uniform",
    "serialize",
    "truncated_normal",
    "uniform",
    "zeros",
]
__getattr__ = explain_missing(__name__)


class _Preset(VarianceScaling):
    """`VarianceScaling` with the settings that a paper chose."""

    settings: tuple[float, str, str]

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(*self.settings, seed)

    def get_config(self) -> dict[str, Any]:
        return {"seed": self.seed}


class GlorotNormal(_Preset):
    """Normal, with variance 2 / (inputs + outputs)."""

    settings = 1.0, "fan_avg", "truncated_normal"


class HeNormal(_Preset):
    """Normal, with variance 2 / inputs: it makes up for the half that a relu drops."""

    settings = 2.0, "fan_in", "truncated_normal"


class HeUniform(_Preset):
    """Uniform, with variance 2 / inputs."""

    settings = 2.0, "fan_in", "uniform"


class LecunNormal(_Preset):
    """Normal, with variance 1 / inputs."""

    settings = 1.0, "fan_in", "truncated_normal"


class LecunUniform(_Preset):
    """Uniform, with variance 1 / inputs."""

    settings = 1.0, "fan_in", "uniform"


class Orthogonal(Initializer):
    """A random rotation, which neither grows nor shrinks a state however often it is applied."""

    def __init__(self, gain: float = 1.0, seed: int | None = None) -> None:
        self.gain, self.seed = gain, seed

    def make(self, shape: list[int], dtype: Any) -> Tensor:
        """The Q of a random matrix's QR decomposition."""
        rows, columns = int(np.prod(shape[:-1])), shape[-1]
        tall = [max(rows, columns), min(rows, columns)]
        q, r = ops.qr(ops.random_normal(tall, dtype=dtype, seed=self.seed))
        q = q * ops.sign(ops.diag_part(r))  # Makes every rotation equally likely.
        return self.gain * ops.reshape(ops.transpose(q) if rows < columns else q, shape)


class Identity(Initializer):
    """The identity matrix, times `gain`."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def make(self, shape: list[int], dtype: Any) -> Tensor:
        """The matrix."""
        rows, columns = shape
        return self.gain * ops.eye(rows, columns, dtype=dtype)


constant, ones, zeros, orthogonal = Constant, Ones, Zeros, Orthogonal
glorot_normal, glorot_uniform = GlorotNormal, GlorotUniform
he_normal, he_uniform, lecun_normal = HeNormal, HeUniform, LecunNormal
normal = random_normal = RandomNormal
uniform = random_uniform = RandomUniform
truncated_normal = TruncatedNormal


def get(identifier: Any) -> Any:
    """The initializer for a name, a class or a function of shape and dtype."""
    return look_up("initializer", identifier, globals())


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The initializer that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
