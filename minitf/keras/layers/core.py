"""The plain layers: Dense, Dropout, Embedding, masking and Lambda."""

from __future__ import annotations

import inspect
from typing import Any

from minitf import ops
from minitf.core import Operand, dtypes
from minitf.keras.engine.arguments import also_in_order
from minitf.keras.engine.layer import Layer, converted
from minitf.keras.engine.tensors import affine, as_floats
from minitf.keras.layers.base import KernelLayer, in_training, keep_options, options_of, positive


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
        return in_training(training, lambda: self._thinned(as_floats(inputs), shape), inputs)

    def _thinned(self, x: Any, shape: Any) -> Any:
        return ops.dropout(x, self.rate, shape, self.seed)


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


class Embedding(Layer):
    """Looks up a learned vector for each id. With `mask_zero`, the id 0 is padding."""

    _saved_as = {"embeddings": "_embeddings"}
    _not_in_config = (*Layer._not_in_config, "input_length")

    @also_in_order(
        "input_dim output_dim embeddings_initializer embeddings_regularizer embeddings_constraint"
        " mask_zero weights",
        when=lambda *given: given[6] is not None and not isinstance(given[6], int),
    )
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
        if hasattr(kwargs.get("weights"), "shape"):
            kwargs["weights"] = [kwargs["weights"]]
        if input_length is not None:
            kwargs.setdefault("input_shape", (input_length,))
        super().__init__(**kwargs)
        self.input_dim = positive("input_dim", input_dim)
        self.output_dim, self.mask_zero = positive("output_dim", output_dim), mask_zero
        keep_options(
            self,
            "embeddings",
            embeddings_initializer,
            embeddings_regularizer,
            embeddings_constraint,
        )

    def build(self, input_shape: Any = None) -> None:
        """A row for each id."""
        shape = [self.input_dim, self.output_dim]
        self.embeddings = self.add_weight("embeddings", shape, **options_of(self, "embeddings"))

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
    """A function as a layer. It gets `training` and `mask` if it has parameters of those names.

    The layer's own `mask` is that of its output, or a function of the inputs and their mask.
    Its `output_shape` is worked out, so that argument is only a hint.
    """

    @also_in_order(
        "function output_shape arguments", when=lambda *given: isinstance(given[2], dict)
    )
    def __init__(
        self,
        function: Any,
        output_shape: Any = None,
        mask: Any = None,
        arguments: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.function, self.mask, self.arguments = function, mask, arguments or {}

    def call(self, inputs: Any, mask: Any = None, training: Any = False) -> Any:
        """The function's result."""
        try:
            taken: Any = inspect.signature(self.function).parameters
        except ValueError:  # Some compiled functions do not tell.
            taken = ()
        passed = {k: v for k, v in (("mask", mask), ("training", training)) if k in list(taken)[1:]}
        return converted(self.function)(inputs, **passed | self.arguments)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """What its `mask` says."""
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def get_config(self) -> dict[str, Any]:
        """Its arguments. The shape is the one that was found, which Keras cannot always find."""
        config = super().get_config()
        output = self._first_call and self._first_call[1]
        config["output_shape"] = output.shape.sizes[1:] if getattr(output, "shape", None) else None
        return config
