"""The optimizers of `tf.train`. Their formulas are in `updates.py`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf.core import Tensor
from minitf.ops.state.variable import Variable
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

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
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

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
        m, v = self._slot_handle(variable, "m"), self._slot_handle(variable, "v")
        return updates.ResourceApplyAdam(variable.handle, m, v, *settings, g)

    def _finish(self) -> list[Any]:
        return [
            power.assign(power * self._setting(beta, power.dtype), read_value=False)
            for power, beta in zip(self._shared, self._betas)
        ]


class MomentumOptimizer(Optimizer):
    """Step along a decaying sum of past gradients. With `use_nesterov`, look one step ahead."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum = learning_rate, momentum
        self._use_nesterov = bool(use_nesterov)

    def _create_slots(self, variables: Sequence[Variable]) -> None:
        for variable in variables:
            self._add_slot(variable, "momentum")

    def _settings(self) -> Sequence[Any]:
        return [self._learning_rate, self._momentum]

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
        rate, momentum = settings
        velocity = self._slot_handle(variable, "momentum")
        return updates.ResourceApplyMomentum(
            variable.handle, velocity, rate, g, momentum, use_nesterov=self._use_nesterov
        )


class AdagradOptimizer(Optimizer):
    """Divide each step by the root of the sum of all squared gradients so far."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive, not {initial_accumulator_value}: "
                "the first step divides by its root."
            )
        super().__init__(use_locking, name)
        self._learning_rate, self._start = learning_rate, initial_accumulator_value

    def _create_slots(self, variables: Sequence[Variable]) -> None:
        for variable in variables:
            self._add_slot(variable, "accumulator", self._start)

    def _settings(self) -> Sequence[Any]:
        return [self._learning_rate]

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
        squares = self._slot_handle(variable, "accumulator")
        return updates.ResourceApplyAdagrad(variable.handle, squares, *settings, g)


class AdadeltaOptimizer(Optimizer):
    """Scale the gradient by the size of recent steps over the size of recent gradients."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._rho, self._epsilon = learning_rate, rho, epsilon

    def _create_slots(self, variables: Sequence[Variable]) -> None:
        for variable in variables:
            self._add_slot(variable, "accum")
            self._add_slot(variable, "accum_update")

    def _settings(self) -> Sequence[Any]:
        return [self._learning_rate, self._rho, self._epsilon]

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
        slots = [self._slot_handle(variable, name) for name in ("accum", "accum_update")]
        return updates.ResourceApplyAdadelta(variable.handle, *slots, *settings, g)


class RMSPropOptimizer(Optimizer):
    """Divide the gradient by its running root mean square, or if `centered` by its deviation."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum = learning_rate, decay, momentum
        self._epsilon, self._centered = epsilon, centered

    def _create_slots(self, variables: Sequence[Variable]) -> None:
        for variable in variables:
            self._add_slot(variable, "rms", 1.0)
            if self._centered:
                self._add_slot(variable, "mg")
            self._add_slot(variable, "momentum")

    def _settings(self) -> Sequence[Any]:
        return [self._learning_rate, self._decay, self._momentum, self._epsilon]

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
        slots = [self._slot_handle(variable, name) for name in ("rms", "momentum")]
        if not self._centered:
            return updates.ResourceApplyRMSProp(variable.handle, *slots, *settings, g)
        mean = self._slot_handle(variable, "mg")
        return updates.ResourceApplyCenteredRMSProp(variable.handle, mean, *slots, *settings, g)
