"""A smoothed copy of each variable, which often predicts better than the last step's value.

>>> w, smooth = Variable(0.0), ExponentialMovingAverage(decay=0.75)
>>> smooth.apply([w])
>>> _ = w.assign(8.0)
>>> smooth.apply([w])
>>> float(smooth.average(w))
2.0
"""

from collections.abc import Iterable
from typing import Any

from minitf import ops
from minitf.core import GraphKeys, current_graph, init_scope, name_scope
from minitf.ops.state.variable import Variable


class ExponentialMovingAverage:
    """Keeps `average -= (1 - decay) * (average - value)` for variables and tensors.

    A variable's average starts at its value, and a tensor's at zero. Given the count `num_updates`,
    the decay is at most `(1 + n) / (10 + n)`, so that the start is soon forgotten.
    """

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        if zero_debias:
            raise ValueError("minitf has no zero_debias. num_updates also corrects the start.")
        self._decay, self._num_updates, self.name = decay, num_updates, name
        self._averages: dict[Any, Variable] = {}

    def apply(self, var_list: Iterable[Any] | None = None) -> Any:
        """Update the averages of `var_list`, or of the trainable variables. In a graph: an op."""
        values = ops.trainable_variables() if var_list is None else list(var_list)
        for value in values:
            if not value.dtype.is_floating:
                raise TypeError(f"Only floats can be averaged, and {value!r:.80} is not one.")
            if value.ref() not in self._averages:
                self._averages[value.ref()] = self._new_average(value)
        with name_scope(self.name) as scope:
            updates = [self._update(self._averages[value.ref()], value) for value in values]
            return None if current_graph() is None else ops.group(updates, name=scope)

    def _new_average(self, value: Any) -> Variable:
        with init_scope(), name_scope(""):
            graph = current_graph()
            if not isinstance(value, Variable):
                start = ops.zeros(value.shape, value.dtype)
            elif graph is None:
                start = value.read_value()
            else:
                start = value.initial_value
                graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, value)
            return Variable(start, trainable=False, name=self.average_name(value))

    def _update(self, average: Variable, value: Any) -> Any:
        decay = ops.cast(self._decay, average.dtype)
        if self._num_updates is not None:
            count = ops.cast(self._num_updates, average.dtype)
            decay = ops.minimum(decay, (1 + count) / (10 + count))
        return average.assign_sub((average - value) * (1 - decay), read_value=False)

    def average(self, var: Any) -> Variable | None:
        """The variable that holds the average of `var`, or None."""
        return self._averages.get(var.ref())

    def average_name(self, var: Any) -> str:
        """The name under which a `Saver` saves the average of `var`."""
        average = self.average(var)
        name = f"{var.name.partition(':')[0]}/{self.name}"
        return name if average is None else average.name.removesuffix(":0")

    def variables_to_restore(
        self, moving_avg_variables: Iterable[Variable] | None = None
    ) -> dict[str, Variable]:
        """A `var_list` for a `Saver` that loads the averages into the variables themselves."""
        averaged = (
            ops.trainable_variables() if moving_avg_variables is None else moving_avg_variables
        )
        names = {self.average_name(variable): variable for variable in averaged}
        taken = {id(variable) for variable in names.values()}
        others = {v.op.name: v for v in ops.global_variables() if id(v) not in taken}
        return {**others, **names}
