"""Recurrent layers: a cell inside a `while_loop` over the time steps."""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from typing import Any

from minitf import ops
from minitf.control_flow import TensorArray, scan, while_loop
from minitf.core import TensorShape, TensorSpec, as_dtype, dtypes, nest
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.naming import snake_case
from minitf.keras.engine.symbolic import dry_run
from minitf.keras.engine.tensors import as_floats, sizes_of
from minitf.keras.layers.cells import Cell, GRUCell, LSTMCell, SimpleRNNCell


def scan_steps(step: Any, inputs: Any, states: Any, mask: Any = None, unroll: bool = False) -> Any:
    """Apply `step(x, states) -> (output, states)` along the first axis of `inputs`.

    Return all outputs, stacked, and the last states. Where `mask[t]` is false, the output is zero
    and the states stay as they were. A `step` whose output is None saves the stacking.
    """
    count = sizes_of(inputs)[0]
    rows = TensorArray(inputs.dtype, count).unstack(inputs)
    output_shape = None  # Of one step. It stays None if there are no outputs.

    def body(t: Any, states: Any, outputs: Any) -> Any:
        nonlocal output_shape
        y, new = step(rows.read(t), states)
        new = nest.pack_sequence_as(states, nest.flatten(new))
        if mask is not None:
            real = ops.expand_dims(ops.gather(mask, t), -1)
            new = nest.map_structure(lambda a, b: ops.where(real, a, b), new, states)
            y = y if y is None else ops.where(real, y, ops.zeros_like(y))
        new = nest.map_structure(_shaped_like, new, states)
        output_shape = None if y is None else y.shape
        return t + 1, new, outputs if y is None else outputs.write(t, y)

    loop: Any = 0, states, TensorArray(inputs.dtype, count)
    if unroll:
        for _ in range(len(inputs)):
            loop = body(*loop)
    else:
        loop = while_loop(lambda t, *_: t < count, body, loop)
    _, states, outputs = loop
    if output_shape is None:
        return None, states
    return _with_shape(outputs.stack(), inputs.shape[:1].concatenate(output_shape)), states


def _with_shape(x: Any, shape: TensorShape) -> Any:
    return x if x.shape.is_subtype_of(shape) else ops.ensure_shape(x, shape)


def _shaped_like(new: Any, old: Any) -> Any:
    return _with_shape(new, old.shape)


def swap_batch_and_time(x: Any) -> Any:
    """From (batch, steps, ...) to (steps, batch, ...), or back."""
    return ops.transpose(x, [1, 0, *range(2, x.ndim)])


class StackedRNNCells(Layer):
    """Several cells as one: each takes the output of the one before."""

    def __init__(self, cells: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cells = list(cells)
        self.state_size = [nest.flatten(cell.state_size) for cell in self.cells]

    def call(self, inputs: Any, states: Any) -> Any:
        """The last cell's output, and the states of all."""
        new_states = []
        for cell, own in zip(self.cells, states):
            inputs, own = cell(inputs, own)
            new_states.append(own)
        return inputs, new_states


class RNN(Layer):
    """Runs a cell over inputs of shape (batch, steps, features).

    A cell is a layer with a `state_size`, whose `call(x, states)` gives `(output, new_states)`.
    A `stateful` layer starts each batch with the states in which the last one ended.
    """

    def __init__(
        self,
        cell: Any,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        zero_output_for_mask: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.cell: Any = StackedRNNCells(cell) if isinstance(cell, (list, tuple)) else cell
        self.return_sequences, self.return_state = return_sequences, return_state
        self.go_backwards, self.stateful, self.unroll = go_backwards, stateful, unroll
        self.zero_output_for_mask = zero_output_for_mask
        self._kept = SimpleNamespace(states=[])  # Apart, so that they do not count as weights.
        if not self.trainable:
            self.trainable = False  # The setter reaches the cell.

    def _zero_states(self, batch: Any, make: Any) -> Any:
        sizes = self.cell.state_size
        sizes = list(sizes) if nest.is_nested(sizes) else [sizes]
        return nest.map_structure(
            lambda size: make([batch, *nest.flatten(size)], self.dtype), sizes
        )

    def build(self, input_shape: Any) -> None:
        """Build the cell, outside the loop."""
        self._expect(TensorShape(input_shape), "batch", "steps", "features")
        self._features = input_shape[-1]
        if not isinstance(self.cell, Cell):
            x = TensorSpec([None, self._features], self.dtype)
            dry_run(self.cell, [x, self._zero_states(None, TensorSpec)], {})
        elif not self.cell.built:
            self.cell.build(input_shape)
            for weight in self.cell.weights:
                weight.path = f"{self.name}/{weight.path}"
        if self.stateful:
            if input_shape[0] is None:
                raise ValueError(
                    "A stateful layer needs a fixed batch: Input(shape, batch_size=n)."
                )
            zeros = self._zero_states(input_shape[0], ops.zeros)
            self._kept.states = nest.map_structure(lambda x: ops.Variable(x, False), zeros)

    def reset_states(self) -> None:
        """Make a stateful layer start from zeros again."""
        for state in nest.flatten(self._kept.states):
            state.assign(ops.zeros_like(state))

    reset_state = reset_states

    def call(
        self, sequences: Any, initial_state: Any = None, mask: Any = None, training: Any = False
    ) -> Any:
        """The last output or all of them; with `return_state`, followed by the last states."""
        self._expect(sequences.shape, "batch", "steps", self._features)
        batch = sizes_of(sequences)[0]
        states = self._kept.states or self._zero_states(batch, ops.zeros)
        given = nest.flatten(states if initial_state is None else initial_state)
        states = nest.pack_sequence_as(states, [as_floats(x, as_dtype(self.dtype)) for x in given])
        x = self._in_loop_order(as_floats(sequences, as_dtype(self.dtype)))
        mask = (
            None
            if mask is None
            else self._in_loop_order(ops.cast(nest.flatten(mask)[0], dtypes.bool))
        )
        outputs, last, states = self._loop(x, states, mask, batch, training)
        for kept, state in zip(nest.flatten(self._kept.states), nest.flatten(states)):
            kept.assign(state)
        y = swap_batch_and_time(outputs) if self.return_sequences else last
        return [y, *states] if self.return_state else y

    def _in_loop_order(self, x: Any) -> Any:
        x = swap_batch_and_time(x)
        return ops.reverse(x, [0]) if self.go_backwards else x

    def _loop(self, x: Any, states: Any, mask: Any, batch: Any, training: Any) -> Any:
        """All outputs if they are wanted, the last output, and the last states."""
        if type(self.cell).call is not Cell.call:
            outputs, states = scan_steps(self.cell, x, states, mask, self.unroll)
            if mask is not None and not self.zero_output_for_mask:
                outputs = _repeat_over_padding(outputs, mask)
            return outputs, outputs[-1], states
        stepper = self.cell.stepper(batch, training)

        def step(projected: Any, states: Any) -> Any:
            y, states = stepper(projected, states)
            return y if self.return_sequences else None, states

        outputs, states = scan_steps(
            step, self.cell.project(x, training), states, mask, self.unroll
        )
        if mask is not None and self.zero_output_for_mask:
            return outputs, states[0] * ops.cast(mask[-1], x.dtype)[:, None], states
        if outputs is not None and mask is not None:
            outputs = _repeat_over_padding(outputs, mask)
        return outputs, states[0], states

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """A sequence of outputs has the padding of the inputs."""
        if mask is None or not self.return_sequences:
            return None
        return ops.reverse(mask, [1]) if self.go_backwards else mask


def _repeat_over_padding(outputs: Any, mask: Any) -> Any:
    """Put the last real output in place of the zeros that `scan_steps` gives for padding."""
    padding = ops.expand_dims(1.0 - ops.cast(mask, outputs.dtype), -1)
    return scan(
        lambda last, row: row[0] + row[1] * last, (outputs, padding), ops.zeros_like(outputs[0])
    )


class _BuiltInRNN(RNN):
    """An `RNN` that makes its own cell, which gets the keywords that the layer does not know."""

    cell_class: type[Cell]
    _not_in_config = (*RNN._not_in_config, "cell", "input_length")

    def __init__(self, units: int, activation: Any = "tanh", **kwargs: Any) -> None:
        own = {
            *inspect.signature(RNN.__init__).parameters,
            *inspect.signature(Layer.__init__).parameters,
        }
        for_cell = {key: kwargs.pop(key) for key in list(kwargs) if key not in own}
        if "input_dim" in kwargs:
            kwargs["input_shape"] = for_cell.pop("input_length", None), kwargs.pop("input_dim")
        name = snake_case(self.cell_class.__name__)
        cell = self.cell_class(units, activation, name=name, dtype=kwargs.get("dtype"), **for_cell)
        super().__init__(cell, **kwargs)
        self.units = units

    def get_config(self) -> dict[str, Any]:
        """The layer's arguments, and its cell's."""
        config, of_cell = super().get_config(), self.cell.get_config()
        if type(self).__init__ is not _BuiltInRNN.__init__:  # A subclass may supply some itself.
            return config
        return {**config, **{k: v for k, v in of_cell.items() if k not in _OF_EVERY_LAYER}}


_OF_EVERY_LAYER = "name", "trainable", "dtype", "activity_regularizer"


class SimpleRNN(_BuiltInRNN):
    """An `RNN` of a `SimpleRNNCell`."""

    cell_class = SimpleRNNCell


class LSTM(_BuiltInRNN):
    """An `RNN` of an `LSTMCell`. Its states are `h` and `c`."""

    cell_class = LSTMCell


class GRU(_BuiltInRNN):
    """An `RNN` of a `GRUCell`."""

    cell_class = GRUCell
