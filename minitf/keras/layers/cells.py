"""One time step of each recurrent layer.

A step has two halves. `project` multiplies the input by the kernel; it needs no state, so a layer
does it for all steps at once. `step` is what is left for the loop.
"""

from typing import Any

from minitf import ops
from minitf.core import nest
from minitf.keras import activations, initializers
from minitf.keras.engine.tensors import affine, as_floats, sizes_of
from minitf.keras.layers.base import KernelLayer, in_training, keep_options, options_of, positive


class Cell(KernelLayer):
    """The base of the built-in cells. The weights of its `gates` lie side by side."""

    gates = 1
    _saved_as = {}

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        *,
        recurrent_initializer: Any = "orthogonal",
        recurrent_regularizer: Any = None,
        recurrent_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(activation, **kwargs)
        self.units = self.output_size = positive("units", units)
        self.state_size: Any = self.units
        self.dropout, self.recurrent_dropout = dropout, recurrent_dropout
        self.seed = seed
        keep_options(
            self, "recurrent", recurrent_initializer, recurrent_regularizer, recurrent_constraint
        )

    def build(self, input_shape: Any) -> None:
        """A kernel for the input, another for the state, and a bias."""
        width = self.gates * self.units
        self._add_kernel([input_shape[-1], width])
        self.recurrent_kernel = self.add_weight(
            "recurrent_kernel", [self.units, width], **options_of(self, "recurrent")
        )
        self._add_bias(self._bias_shape())

    def _bias_shape(self) -> list[int]:
        return [self.gates * self.units]

    def _input_bias(self) -> Any:
        return self.bias

    def _variational_dropout(
        self, rate: float, shape: list[Any], training: Any, number: int
    ) -> Any:
        """A function that drops the same features at every step."""
        if not rate or training is None or training is False:
            return lambda x: x
        ones, seed = ops.ones(shape, self.dtype), None if self.seed is None else self.seed + number
        kept = in_training(training, lambda: ops.dropout(ones, rate, seed=seed), ones)
        return lambda x: x * kept

    def project(self, inputs: Any, training: Any) -> Any:
        """The inputs' share of the gates. The last two axes are the batch and the features."""
        drop = self._variational_dropout(self.dropout, sizes_of(inputs)[-2:], training, 0)
        return affine(drop(as_floats(inputs, self.kernel.dtype)), self.kernel, self._input_bias())

    def stepper(self, batch: Any, training: Any) -> Any:
        """The function from (projected input, states) to (output, new states)."""
        drop = self._variational_dropout(self.recurrent_dropout, [batch, self.units], training, 1)
        kernel = self.recurrent_kernel.read_value()  # Once, outside the loop.
        return lambda projected, states: self.step(projected, drop(states[0]), kernel, states)

    def step(self, projected: Any, h: Any, kernel: Any, states: list[Any]) -> Any:
        """The output and the new states. `h` is the last output, after any dropout."""
        raise NotImplementedError

    def call(self, inputs: Any, states: Any, training: Any = False) -> Any:
        """One whole step: the output, and the list of new states."""
        states = list(states) if isinstance(states, (list, tuple)) else [states]
        return self.stepper(sizes_of(inputs)[0], training)(self.project(inputs, training), states)

    def get_initial_state(self, batch_size: Any = None) -> list[Any]:
        """Zeros."""
        return [ops.zeros([batch_size, size], self.dtype) for size in nest.flatten(self.state_size)]


class SimpleRNNCell(Cell):
    """`h = activation(x @ kernel + h @ recurrent_kernel + bias)`."""

    def step(self, projected: Any, h: Any, kernel: Any, states: list[Any]) -> Any:
        """The new `h`, as output and as state."""
        h = self.activation(projected + h @ kernel)
        return h, [h]


class LSTMCell(Cell):
    """Keeps a memory `c` beside its output `h`. Gates choose what to write, keep and show."""

    gates = 4

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        *,
        unit_forget_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, activation, **kwargs)
        self.recurrent_activation = activations.get(recurrent_activation)
        self.state_size = [self.units, self.units]
        self.unit_forget_bias = unit_forget_bias

    def _add_bias(self, shape: Any) -> None:
        options, units = options_of(self, "bias"), self.units
        make = initializers.get(options["initializer"])
        if (
            self.unit_forget_bias
        ):  # A cell that starts by remembering lets gradients reach far back.
            options["initializer"] = lambda shape, dtype: ops.concat(
                [make([units], dtype), ops.ones([units], dtype), make([2 * units], dtype)], 0
            )
        self.bias = self.add_weight("bias", shape, **options) if self.use_bias else None

    def step(self, projected: Any, h: Any, kernel: Any, states: list[Any]) -> Any:
        """The new `h`, and the states `[h, c]`."""
        gate = self.recurrent_activation
        write, keep, candidate, show = ops.split(projected + h @ kernel, 4, axis=1)
        c = gate(keep) * states[1] + gate(write) * self.activation(candidate)
        h = gate(show) * self.activation(c)
        return h, [h, c]


class GRUCell(Cell):
    """Blends its state with a candidate. With `reset_after`, the state has a bias of its own."""

    gates = 3

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        *,
        reset_after: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, activation, **kwargs)
        self.recurrent_activation = activations.get(recurrent_activation)
        self.reset_after = reset_after

    def _bias_shape(self) -> list[int]:
        return [2, 3 * self.units] if self.reset_after else [3 * self.units]

    def _input_bias(self) -> Any:
        return self.bias[0] if self.reset_after and self.use_bias else self.bias

    def step(self, projected: Any, h: Any, kernel: Any, states: list[Any]) -> Any:
        """The new `h`, as output and as state."""
        gate = self.recurrent_activation
        x_keep, x_reset, x_new = ops.split(projected, 3, axis=1)
        if self.reset_after:
            recurrent = affine(h, kernel, self.bias[1] if self.use_bias else None)
            h_keep, h_reset, h_new = ops.split(recurrent, 3, axis=1)
            h_new = gate(x_reset + h_reset) * h_new
        else:
            h_keep, h_reset = ops.split(h @ kernel[:, : 2 * self.units], 2, axis=1)
            h_new = (gate(x_reset + h_reset) * h) @ kernel[:, 2 * self.units :]
        keep = gate(x_keep + h_keep)
        h = keep * states[0] + (1.0 - keep) * self.activation(x_new + h_new)
        return h, [h]
