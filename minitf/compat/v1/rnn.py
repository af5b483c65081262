"""Run a cell over time: in a `while_loop` (dynamic), or with ops for each step (static)."""

from typing import Any

from minitf import ops
from minitf.core import convert_to_tensor, nest
from minitf.keras.engine.tensors import sizes_of
from minitf.keras.layers.recurrent import scan_steps, swap_batch_and_time


def _first_state(cell: Any, given: Any, batch: Any, dtype: Any) -> Any:
    if given is None and dtype is None:
        raise ValueError("An RNN needs an initial_state, or a dtype for a state of zeros.")
    return cell.zero_state(batch, dtype) if given is None else given


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> Any:
    """The outputs of all steps, and the last state. Past a sequence's length, outputs are zero.

    `parallel_iterations` and `swap_memory` are only hints.
    """
    with ops.variable_scope(scope or "rnn"):
        x = convert_to_tensor(inputs)
        x = x if time_major else swap_batch_and_time(x)
        steps, batch, *_ = sizes_of(x)
        mask = None
        if sequence_length is not None:
            mask = ops.transpose(ops.sequence_mask(sequence_length, steps))
        outputs, state = scan_steps(cell, x, _first_state(cell, initial_state, batch, dtype), mask)
        return outputs if time_major else swap_batch_and_time(outputs), state


def static_rnn(
    cell: Any,
    inputs: Any,
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    """Like `dynamic_rnn`, from a list of inputs to a list of outputs."""
    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise TypeError("static_rnn takes a list with a tensor for each step. Use tf.unstack.")
    with ops.variable_scope(scope or "rnn"):
        state, outputs = _first_state(cell, initial_state, sizes_of(inputs[0])[0], dtype), []
        for t, x in enumerate(inputs):
            y, new = cell(x, state)
            if sequence_length is not None:
                real = ops.expand_dims(ops.greater(sequence_length, t), -1)
                pairs = zip(nest.flatten(new), nest.flatten(state))
                new = nest.pack_sequence_as(new, [ops.where(real, a, b) for a, b in pairs])
                y = ops.where(real, y, ops.zeros_like(y))
            outputs.append(y)
            state = new
        return outputs, state


def _reversed(x: Any, lengths: Any, time_axis: int) -> Any:
    if lengths is None:
        return ops.reverse(x, [time_axis])
    return ops.reverse_sequence(x, lengths, time_axis, 1 - time_axis)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> Any:
    """The pair of forward and backward outputs, and the pair of last states."""
    axis, shared = int(not time_major), {"dtype": dtype, "time_major": time_major}
    with ops.variable_scope(scope or "bidirectional_rnn"):
        forward, state_fw = dynamic_rnn(
            cell_fw, inputs, sequence_length, initial_state_fw, scope="fw", **shared
        )
        x = _reversed(inputs, sequence_length, axis)
        backward, state_bw = dynamic_rnn(
            cell_bw, x, sequence_length, initial_state_bw, scope="bw", **shared
        )
        return (forward, _reversed(backward, sequence_length, axis)), (state_fw, state_bw)


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    """A list of each step's two outputs side by side, and the two last states."""
    settings = sequence_length, initial_state_fw, initial_state_bw, dtype
    outputs, states = bidirectional_dynamic_rnn(
        cell_fw, cell_bw, ops.stack(inputs), *settings, time_major=True, scope=scope
    )
    return ops.unstack(ops.concat(outputs, -1), len(inputs)), *states
