"""`tf.compat.v1.nn.rnn_cell`: cells with one kernel for the input and the state together."""

from typing import Any, NamedTuple

from minitf import ops
from minitf.core import explain_missing, nest
from minitf.keras import activations
from minitf.keras.engine.naming import snake_case
from minitf.ops.random.initializers import Constant

__all__ = [
    "BasicLSTMCell",
    "BasicRNNCell",
    "DropoutWrapper",
    "GRUCell",
    "LSTMCell",
    "LSTMStateTuple",
    "MultiRNNCell",
    "RNNCell",
]
__getattr__ = explain_missing(__name__)


class LSTMStateTuple(NamedTuple):
    """An LSTM's memory and its output."""

    c: Any
    h: Any


class RNNCell:
    """`cell(inputs, state)` gives `(output, new_state)`. A subclass defines `call`."""

    state_size: Any
    output_size: Any
    _scope_name: str | None = None
    _reuse: Any = None

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        """One step, in the cell's variable scope."""
        name = scope or self._scope_name or snake_case(type(self).__name__)
        with ops.variable_scope(name, reuse=self._reuse):
            return self.call(inputs, state)

    def call(self, inputs: Any, state: Any) -> Any:
        """The output and the new state."""
        raise NotImplementedError

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        """A state of zeros."""
        return nest.map_structure(
            lambda size: ops.zeros([batch_size, size], dtype), self.state_size
        )


class BasicRNNCell(RNNCell):
    """`h = activation([x, h] @ kernel + bias)`."""

    _initializer: Any = None

    def __init__(
        self, num_units: int, activation: Any = None, reuse: Any = None, name: str | None = None
    ) -> None:
        self.state_size = self.output_size = num_units
        self._activation = activations.get(activation or "tanh")
        self._reuse, self._scope_name = reuse, name
        self._made: dict[str, tuple[Any, Any]] = {}

    @property
    def variables(self) -> list[Any]:
        """Its kernels and biases, which it makes on its first call."""
        return [variable for pair in self._made.values() for variable in pair]

    weights = trainable_variables = variables

    def _linear(self, x: Any, h: Any, gates: int, prefix: str = "", bias: float = 0.0) -> Any:
        both, width = ops.concat([x, h], 1), gates * self.output_size
        if prefix not in self._made:
            self._made[prefix] = (
                ops.get_variable(
                    f"{prefix}kernel", [both.shape[1], width], h.dtype, self._initializer
                ),
                ops.get_variable(f"{prefix}bias", [width], h.dtype, Constant(bias)),
            )
        return both @ self._made[prefix][0] + self._made[prefix][1]

    def call(self, inputs: Any, state: Any) -> Any:
        """The new `h`, as output and as state."""
        h = self._activation(self._linear(inputs, state, 1))
        return h, h


class GRUCell(BasicRNNCell):
    """Blends its state with a candidate."""

    def call(self, inputs: Any, state: Any) -> Any:
        """The new `h`, as output and as state."""
        reset, keep = ops.split(ops.sigmoid(self._linear(inputs, state, 2, "gates/", 1.0)), 2, 1)
        candidate = self._activation(self._linear(inputs, reset * state, 1, "candidate/"))
        h = keep * state + (1.0 - keep) * candidate
        return h, h


class BasicLSTMCell(BasicRNNCell):
    """An LSTM. Its state is an `LSTMStateTuple`, or else `c` and `h` side by side."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name)
        self._forget_bias, self._is_tuple = forget_bias, state_is_tuple
        self.state_size = LSTMStateTuple(num_units, num_units) if state_is_tuple else 2 * num_units

    def call(self, inputs: Any, state: Any) -> Any:
        """The new `h`, and the new state."""
        c, h = state if self._is_tuple else ops.split(state, 2, 1)
        write, candidate, keep, show = ops.split(self._linear(inputs, h, 4), 4, 1)
        c = c * ops.sigmoid(keep + self._forget_bias)
        c += ops.sigmoid(write) * self._activation(candidate)
        h = self._activation(c) * ops.sigmoid(show)
        return h, LSTMStateTuple(c, h) if self._is_tuple else ops.concat([c, h], 1)


class LSTMCell(BasicLSTMCell):
    """A `BasicLSTMCell` with an `initializer`. It has no peepholes and no projection."""

    def __init__(self, num_units: int, *, initializer: Any = None, **options: Any) -> None:
        super().__init__(num_units, **options)
        self._initializer = initializer


class MultiRNNCell(RNNCell):
    """Cells on top of each other. Its state is a tuple of theirs."""

    def __init__(self, cells: Any, state_is_tuple: bool = True) -> None:
        if not state_is_tuple:
            raise NotImplementedError("The state of minitf's MultiRNNCell is always a tuple.")
        self._cells = list(cells)
        self.state_size = tuple(cell.state_size for cell in self._cells)
        self.output_size = self._cells[-1].output_size

    def call(self, inputs: Any, state: Any) -> Any:
        """The top cell's output, and the states of all."""
        states = []
        for i, (cell, own) in enumerate(zip(self._cells, state, strict=True)):
            with ops.variable_scope(f"cell_{i}"):
                inputs, own = cell(inputs, own)
            states.append(own)
        return inputs, tuple(states)


class DropoutWrapper(RNNCell):
    """A cell with dropout on its input and its output."""

    def __init__(self, cell: Any, input_keep_prob: Any = 1.0, output_keep_prob: Any = 1.0) -> None:
        self._cell, self._keep_in, self._keep_out = cell, input_keep_prob, output_keep_prob
        self.state_size, self.output_size = cell.state_size, cell.output_size

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        """One step of the inner cell, in that cell's own scope."""
        output, state = self._cell(ops.dropout(inputs, 1.0 - self._keep_in), state, scope)
        return ops.dropout(output, 1.0 - self._keep_out), state
