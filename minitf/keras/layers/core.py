"""The plain layers: Dense, activations, Dropout, Embedding, masking and Lambda."""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.core import Operand, dtypes
from minitf.keras import activations
from minitf.keras.engine.layer import Layer, converted
from minitf.keras.engine.tensors import affine, as_floats
from minitf.keras.layers.base import KernelLayer, in_training, positive, weight_options


class Dense(KernelLayer):
    """`activation(x @ kernel + bias)`, along the last axis."""

    supports_masking = True

    def __init__(
        self, units: int, activation: Any = None, use_bias: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(activation, use_bias, **kwargs)
        self.units = positive("units", units)

    def build(self, input_shape: Any) -> None:
        """A row of the kernel for each input, and a column for each unit."""
        if len(input_shape) < 2:
            self._expect(input_shape, "batch", "features")
        self._add_kernel([input_shape[-1], self.units])
        self._add_bias([self.units])

    def call(self, inputs: Any) -> Any:
        """The units' outputs."""
        between = inputs.shape[1:-1] if inputs.ndim else ()
        self._expect(inputs.shape, "batch", *between, self.kernel.shape[0])
        return self.activation(affine(as_floats(inputs, self.kernel.dtype), self.kernel, self.bias))


class Activation(Layer):
    """Applies a function, which may be given by name."""

    supports_masking = True

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        """The function's result."""
        return self.activation(inputs)


class ReLU(Activation):
    """`max(x, 0)`, perhaps with a ceiling and a slope below 0."""

    def __init__(
        self, max_value: float | None = None, negative_slope: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(lambda x: activations.relu(x, negative_slope, max_value), **kwargs)


class LeakyReLU(Activation):
    """`x` above 0, and `negative_slope * x` below. `alpha` is the slope's older name."""

    def __init__(
        self, negative_slope: float = 0.3, alpha: float | None = None, **kwargs: Any
    ) -> None:
        slope = negative_slope if alpha is None else alpha
        super().__init__(lambda x: ops.leaky_relu(x, slope), **kwargs)


class Softmax(Activation):
    """Turns scores into probabilities along an axis."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(lambda x: activations.softmax(x, axis), **kwargs)


class Dropout(Layer):
    """In training, zeroes a share `rate` of its inputs, and scales up the rest to keep the mean."""

    supports_masking = True

    def __init__(
        self, rate: Any, noise_shape: Any = None, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(rate, Operand) and not 0 <= rate < 1:
            raise ValueError(f"The rate of dropout is at least 0 and below 1, not {rate}.")
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The inputs, thinned out if `training`."""
        if not isinstance(self.rate, Operand) and self.rate == 0:
            return inputs
        shape = self.noise_shape and [
            ops.shape(inputs)[i] if n is None else n for i, n in enumerate(self.noise_shape)
        ]
        return in_training(
            training, lambda: ops.dropout(as_floats(inputs), self.rate, shape, self.seed), inputs
        )


class GaussianNoise(Layer):
    """In training, adds normal noise."""

    supports_masking = True

    def __init__(self, stddev: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stddev, self.seed = stddev, seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The inputs, with noise if `training`."""

        def noisy() -> Any:
            return inputs + ops.random_normal(
                ops.shape(inputs), 0.0, self.stddev, inputs.dtype, self.seed
            )

        return in_training(training, noisy, inputs)


class Rescaling(Activation):
    """`x * scale + offset`, as floats."""

    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(lambda x: as_floats(x) * scale + offset, **kwargs)


class Embedding(Layer):
    """Looks up a learned vector for each id. With `mask_zero`, the id 0 is padding."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        input_length: int | None = None,
        **kwargs: Any,
    ) -> None:
        if input_length is not None:
            kwargs.setdefault("input_shape", (input_length,))
        super().__init__(**kwargs)
        self.input_dim = positive("input_dim", input_dim)
        self.output_dim, self.mask_zero = positive("output_dim", output_dim), mask_zero
        self._options = weight_options(
            embeddings_initializer, embeddings_regularizer, embeddings_constraint
        )

    def build(self, input_shape: Any = None) -> None:
        """A row for each id."""
        shape = [self.input_dim, self.output_dim]
        self.embeddings = self.add_weight("embeddings", shape, **self._options)

    def call(self, inputs: Any) -> Any:
        """The rows of these ids."""
        ids = inputs if inputs.dtype == dtypes.int64 else ops.cast(inputs, dtypes.int32)
        return ops.gather(self.embeddings, ids)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """Where the ids are not 0, if that is padding."""
        return ops.not_equal(inputs, 0) if self.mask_zero else None


class Masking(Layer):
    """Marks as padding the time steps whose features all equal `mask_value`."""

    def __init__(self, mask_value: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mask_value = mask_value

    def call(self, inputs: Any) -> Any:
        """The inputs, with zeros for the padding."""
        return inputs * ops.cast(ops.expand_dims(self.compute_mask(inputs), -1), inputs.dtype)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """Where some feature differs from `mask_value`."""
        return ops.reduce_any(ops.not_equal(as_floats(inputs), float(self.mask_value)), -1)


class Lambda(Layer):
    """A function as a layer. Its `output_shape` is worked out, so that argument is only a hint."""

    def __init__(
        self, function: Any, output_shape: Any = None, arguments: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.function, self.arguments = function, arguments or {}

    def call(self, inputs: Any) -> Any:
        """The function's result."""
        return converted(self.function)(inputs, **self.arguments)
