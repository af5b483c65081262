"""The optimizers of `tf.train`. Their formulas are in `updates.py`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf.framework import Tensor
from minitf.ops.variables import Variable
from minitf.train import updates
from minitf.train.optimizer import Optimizer


class GradientDescentOptimizer(Optimizer):
    """Step against the gradient: `w -= learning_rate * g`."""

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _settings(self) -> Sequence[Any]:
        return [self._learning_rate]

    def _update(self, variable: Variable, g: Any, *settings: Tensor) -> Any:
        return updates.ResourceApplyGradientDescent(variable.handle, *settings, g)


class AdamOptimizer(Optimizer):
    """Step along a running mean of the gradient, divided by its running root mean square."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._betas, self._epsilon = learning_rate, (beta1, beta2), epsilon

    def _create_slots(self, variables: Sequence[Variable]) -> None:
        # The powers belong to one graph. An optimizer that moves on to another starts afresh.
        if not self._shared or getattr(self._shared[0], "graph", None) is not getattr(
            variables[0], "graph", None
        ):
            self._shared = [
                Variable(beta, trainable=False, name=f"beta{i}_power")
                for i, beta in enumerate(self._betas, 1)
            ]
        for variable in variables:
            self._add_slot(variable, "m")
            self._add_slot(variable, "v")

    def _settings(self) -> Sequence[Any]:
        return [*self._shared, self._learning_rate, *self._betas, self._epsilon]

    def _update(self, variable: Variable, g: Any, *settings: Tensor) -> Any:
        m, v = self._slot_handle(variable, "m"), self._slot_handle(variable, "v")
        return updates.ResourceApplyAdam(variable.handle, m, v, *settings, g)

    def _finish(self) -> list[Any]:
        return [
            power.assign(power * self._setting(beta, power.dtype), read_value=False)
            for power, beta in zip(self._shared, self._betas)
        ]
