"""The interface of Keras's optimizers: a rate that can be set, weight decay and a config."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.core import Tensor, convert_to_tensor, dtypes, executing_eagerly, init_scope, name_scope
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.naming import snake_case
from minitf.keras.optimizers.schedules import LearningRateSchedule
from minitf.tracing.function_graph import inline
from minitf.train.base_optimizer import BaseOptimizer, Pair, with_gradients


class Optimizer(BaseOptimizer, Configurable):
    """The base of optimizers. A subclass names its `slots`, and defines `update_step`.

    `learning_rate` is a number, a schedule or a function. `lr` is its older name, and the older
    `decay` divides it by `1 + decay * iterations`.
    """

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
    ) -> None:
        if [clipnorm, clipvalue, global_clipnorm].count(None) < 2:
            raise ValueError("Give only one of clipnorm, clipvalue and global_clipnorm.")
        super().__init__()
        self.name = name or snake_case(type(self).__name__)
        self.weight_decay, self.decay = weight_decay, decay
        self.clipnorm, self.clipvalue, self.global_clipnorm = clipnorm, clipvalue, global_clipnorm
        rate = learning_rate if lr is None else lr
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
        """The count of steps, the rate if it is a variable, and every slot."""
        rate = [] if callable(self._learning_rate) else [self._learning_rate]
        return [self.iterations, *rate, *[slot for _, _, slot in self._tracked_slots()]]

    def get_slot(self, variable: ops.Variable, name: str) -> ops.Variable:
        """A piece of the state that is kept for `variable`."""
        return self._slots_of(variable)[name]

    def update_step(self, gradient: Tensor, variable: ops.Variable, learning_rate: Tensor) -> None:
        """Change one variable and its slots."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update_step` method.")

    def apply_gradients(self, grads_and_vars: Iterable[Pair]) -> Any:
        """Take one step. In a graph for a session, return the op that takes it."""
        given = list(grads_and_vars)
        pairs = [(convert_to_tensor(g, v.dtype), v) for g, v in with_gradients(given)]
        if missing := [getattr(v, "path", v.name) for g, v in given if g is None]:
            warnings.warn(f"These variables have no gradient, and stay: {missing}.", stacklevel=2)
        self.build(variable for _, variable in pairs)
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
        config.pop("lr", None)
        return {**config, "learning_rate": rate if callable(rate) else float(rate)}

    def _tracked_children(self) -> dict[str, Any]:
        return {"_iterations": self.iterations, "_learning_rate": self._learning_rate}

    def _state_for(self, variables: list[ops.Variable]) -> dict[str, Any]:
        slots = [{k: np.asarray(slot) for k, slot in self._slots_of(v).items()} for v in variables]
        return {"iterations": int(self.iterations), "slots": slots}

    def _restore_state(self, variables: list[ops.Variable], state: dict[str, Any]) -> None:
        self.iterations.assign(state["iterations"])
        for variable, slots in zip(variables, state["slots"]):
            for name, value in slots.items():
                self.build([variable])
                self.get_slot(variable, name).assign(value)
