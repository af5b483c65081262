"""The interface of Keras's optimizers: a rate that can be set, weight decay and a config."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.core import Tensor, convert_to_tensor, dtypes, executing_eagerly, init_scope, name_scope
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.naming import snake_case
from minitf.keras.engine.serialization import deserialize, serialize
from minitf.keras.engine.weights import assign_all
from minitf.keras.optimizers.schedules import LearningRateSchedule
from minitf.tracing.function_graph import inline
from minitf.train.base_optimizer import BaseOptimizer, Pair, as_gradient, with_gradients
from minitf.train.object_graph import OWNERS


class Optimizer(BaseOptimizer, Configurable):
    """The base of optimizers. A subclass names its `slots`, and defines `update_step`.

    `learning_rate` is a number, a schedule or a function. `lr` is its older name, and the older
    `decay` divides it by `1 + decay * iterations`.
    """

    _not_in_config = ("lr",)
    _lists: dict[str, str] = {}  # What Keras calls the list of each slot, in its order.
    _together = 0  # Keras makes this many slots variable by variable, and the rest slot by slot.

    def __init__(
        self,
        learning_rate: Any = 0.001,
        *,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        name: str | None = None,
        lr: Any = None,
        decay: float = 0.0,
        **unused: Any,
    ) -> None:
        check_unused(self, unused)
        if [clipnorm, clipvalue, global_clipnorm].count(None) < 2:
            raise ValueError("Give only one of clipnorm, clipvalue and global_clipnorm.")
        super().__init__()
        self.name = name or snake_case(type(self).__name__)
        self.weight_decay, self.decay = weight_decay, decay
        self.clipnorm, self.clipvalue, self.global_clipnorm = clipnorm, clipvalue, global_clipnorm
        rate = deserialize(learning_rate if lr is None else lr)
        with init_scope():
            self.iterations = ops.Variable(0, False, name="iteration", dtype=dtypes.int64)
            if not callable(rate) and not isinstance(rate, ops.Variable):
                rate = ops.Variable(ops.cast(rate, dtypes.float32), False, name="learning_rate")
        self._learning_rate: Any = rate

    @property
    def learning_rate(self) -> Any:
        """The rate for the next step. It can be set, unless it is a schedule."""
        rate = self._learning_rate
        if isinstance(rate, LearningRateSchedule):
            return rate(self.iterations)
        return rate() if callable(rate) else rate

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        if callable(self._learning_rate):
            raise TypeError("The learning rate follows a schedule, so it cannot be set.")
        self._learning_rate.assign(ops.cast(value, self._learning_rate.dtype))

    lr = learning_rate

    @property
    def variables(self) -> list[Any]:
        """The count of steps, the rate if it is a variable, and every slot, in Keras's order."""
        return self._variables_for(self._trained())

    def _variables_for(self, trained: Sequence[ops.Variable]) -> list[ops.Variable]:
        rate = [] if callable(self._learning_rate) else [self._learning_rate]
        names = list(self._slot_lists())
        groups = [names[: self._together], *([name] for name in names[self._together :])]
        slots = [self.get_slot(v, name) for group in groups for v in trained for name in group]
        return [self.iterations, *rate, *slots, *self._shared().values()]

    def _shared(self) -> dict[str, ops.Variable]:
        """More state that belongs to no one variable, by its name in checkpoints."""
        return {}

    def _slot_lists(self) -> dict[str, str]:
        known = {name: key for name, key in self._lists.items() if name in self.slots}
        return known | {name: f"_{name}_slots" for name in self.slots if name not in known}

    def get_weights(self) -> list[np.ndarray]:
        """Copies of the values of `variables`."""
        return [np.asarray(variable.numpy()) for variable in self.variables]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Give `variables` new values. It must have been built, or have taken a step."""
        assign_all(self.name, self.variables, weights)

    def get_slot(self, variable: ops.Variable, name: str) -> ops.Variable:
        """A piece of the state that is kept for `variable`."""
        return self._slots_of(variable)[name]

    def update_step(self, gradient: Tensor, variable: ops.Variable, learning_rate: Tensor) -> None:
        """Change one variable and its slots."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update_step` method.")

    def apply_gradients(self, grads_and_vars: Iterable[Pair]) -> Any:
        """Take one step. In a graph for a session, return the op that takes it."""
        given = list(grads_and_vars)
        pairs = [(as_gradient(g, v), v) for g, v in with_gradients(given)]
        if missing := [getattr(v, "path", v.name) for g, v in given if g is None]:
            warnings.warn(f"These variables have no gradient, and stay: {missing}.", stacklevel=2)
        self.build(variable for _, variable in given)
        with name_scope(self.name):
            return self._apply(pairs) if executing_eagerly() else inline(lambda: self._apply(pairs))

    def apply(self, grads: Iterable[Any], trainable_variables: Iterable[Any]) -> Any:
        """`apply_gradients`, with two lists."""
        return self.apply_gradients(zip(grads, trainable_variables, strict=True))

    def minimize(self, loss: Any, var_list: Any, tape: Any = None) -> Any:
        """Take one step down `loss`: a function, or a tensor that `tape` has recorded."""
        if tape is None:
            with GradientTape() as tape:
                loss = loss()
        variables = list(var_list() if callable(var_list) else var_list)
        return self.apply(tape.gradient(loss, variables), variables)

    def _apply(self, pairs: list[Pair]) -> None:
        rate = convert_to_tensor(self.learning_rate)
        if self.decay:
            rate = rate / (1.0 + self.decay * ops.cast(self.iterations, rate.dtype))
        self.iterations.assign_add(1, read_value=False)
        self._begin_step()
        self._apply_all(pairs, [rate])

    def _apply_rule(self, g: Tensor, variable: ops.Variable, settings: list[Tensor]) -> None:
        (rate,) = settings
        if self.weight_decay:
            variable.assign_sub(variable * (self.weight_decay * rate), read_value=False)
        self.update_step(g, variable, rate)

    def _begin_step(self) -> None:
        """Work out what the updates of all variables share. `iterations` counts this step."""

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make it again, with today's learning rate."""
        config, rate = super().get_config(), self._learning_rate
        if not self.decay:  # Keras 3 has dropped it.
            config.pop("decay", None)
        return {**config, "learning_rate": serialize(rate) if callable(rate) else float(rate)}

    def __getstate__(self) -> dict[str, Any]:
        """What `_begin_step` has worked out belongs to one step, perhaps of a trace."""
        return {k: v for k, v in super().__getstate__().items() if k != "_powers"}

    def _tracked_children(self) -> dict[str, Any]:
        own = {"_iterations": self.iterations, "_learning_rate": self._learning_rate}
        return own | self._shared()

    def _saved_children(self) -> dict[str, Any]:
        trained, own = self._trained(), self._tracked_children()
        lists = {
            key: [self.get_slot(variable, name) for variable in trained]
            for name, key in self._slot_lists().items()
        }
        return {"_variables": self.variables, OWNERS: trained, **own, **lists}

    def _restored_children(self) -> dict[str, Any]:
        """A slot is not restored by its place in a list, but with the variable that it serves."""
        return self._tracked_children()
