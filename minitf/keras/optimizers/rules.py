"""The optimizers. Most hand their settings to an update op of `minitf/train/updates.py`."""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.core import dtypes
from minitf.keras.optimizers.base import Optimizer
from minitf.train import updates


def _handles(optimizer: Optimizer, variable: Any) -> list[Any]:
    return [
        variable.handle,
        *[optimizer.get_slot(variable, name).handle for name in optimizer.slots],
    ]


class SGD(Optimizer):
    """Step against the gradient; with `momentum`, keep that share of the last step too."""

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.momentum, self.nesterov = float(momentum), nesterov
        self.slots = {"momentum": 0.0} if momentum else {}

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Change one variable and its velocity."""
        inputs = *_handles(self, variable), learning_rate, gradient
        if self.slots:
            updates.ResourceApplyKerasMomentum(*inputs, self.momentum, use_nesterov=self.nesterov)
        else:
            updates.ResourceApplyGradientDescent(*inputs)


class Adam(Optimizer):
    """Step along the mean gradient, divided by the root of the mean squared gradient."""

    slots = {"momentum": 0.0, "velocity": 0.0}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float | None = 1e-7,
        amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        if amsgrad:
            raise NotImplementedError("minitf's Adam has no amsgrad.")
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = float(beta_1), float(beta_2)
        self.epsilon = 1e-7 if epsilon is None else epsilon

    def _begin_step(self) -> None:
        step = ops.cast(self.iterations, dtypes.float32)
        self._powers = ops.pow(self.beta_1, step), ops.pow(self.beta_2, step)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Change one variable and its two means."""
        powers = [ops.cast(power, variable.dtype) for power in self._powers]
        settings = learning_rate, self.beta_1, self.beta_2, self.epsilon
        updates.ResourceApplyAdam(*_handles(self, variable), *powers, *settings, gradient)


class AdamW(Adam):
    """Adam, with weights that also shrink a little at each step."""

    def __init__(
        self, learning_rate: Any = 0.001, weight_decay: float = 0.004, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, weight_decay=weight_decay, **kwargs)


class Adamax(Adam):
    """Adam, dividing by the largest recent gradient in place of the root mean square."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Change one variable, its mean and its maximum."""
        mean, largest = (self.get_slot(variable, name) for name in self.slots)
        mean.assign_add((gradient - mean) * (1 - self.beta_1))
        largest.assign(ops.maximum(self.beta_2 * largest, ops.abs(gradient)))
        rate = learning_rate / (1 - ops.cast(self._powers[0], variable.dtype))
        variable.assign_sub(rate * mean / (largest + self.epsilon))


class RMSprop(Optimizer):
    """Divide each gradient by the root of its recent mean square."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float | None = 1e-7,
        centered: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.momentum, self.centered = float(rho), float(momentum), centered
        self.epsilon = 1e-7 if epsilon is None else epsilon
        self.slots = {"mean": 0.0, "mean_square": 0.0} if centered else {"mean_square": 0.0}
        if momentum or centered:
            self.slots["momentum"] = 0.0

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Change one variable and its means."""
        if "momentum" in self.slots:
            rule = (
                updates.ResourceApplyCenteredRMSProp
                if self.centered
                else updates.ResourceApplyRMSProp
            )
            settings = learning_rate, self.rho, self.momentum, self.epsilon
            rule(*_handles(self, variable), *settings, gradient)
            return
        # The usual case needs no velocity, and as plain ops it fuses into native loops.
        slot = self.get_slot(variable, "mean_square")
        mean_square = self.rho * slot + (1 - self.rho) * gradient * gradient
        slot.assign(mean_square)
        variable.assign_sub(learning_rate * gradient / ops.sqrt(mean_square + self.epsilon))


class Adagrad(Optimizer):
    """Divide each gradient by the root of the sum of all its squares so far."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.slots = {"accumulator": initial_accumulator_value + epsilon}

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Change one variable and its sum."""
        updates.ResourceApplyAdagrad(*_handles(self, variable), learning_rate, gradient)


class Adadelta(Optimizer):
    """Scale each gradient by the ratio of recent steps to recent gradients."""

    slots = {"grad_square": 0.0, "step_square": 0.0}

    def __init__(
        self, learning_rate: Any = 0.001, rho: float = 0.95, epsilon: float = 1e-7, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.epsilon = rho, epsilon

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Change one variable and its two means."""
        settings = learning_rate, self.rho, self.epsilon
        updates.ResourceApplyAdadelta(*_handles(self, variable), *settings, gradient)
