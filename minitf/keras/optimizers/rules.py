"""The optimizers. Each hands its settings to a rule of `minitf/train/updates.py`."""

from typing import Any

from minitf import ops
from minitf.core import Tensor, dtypes
from minitf.keras.optimizers.base import Optimizer
from minitf.ops.state.variable import Variable
from minitf.train import updates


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

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its velocity."""
        inputs = *self._handles(variable), learning_rate, gradient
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

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its two means."""
        powers = [ops.cast(power, variable.dtype) for power in self._powers]
        settings = learning_rate, self.beta_1, self.beta_2, self.epsilon
        updates.ResourceApplyAdam(*self._handles(variable), *powers, *settings, gradient)


class AdamW(Adam):
    """Adam, with weights that also shrink a little at each step."""

    def __init__(
        self, learning_rate: Any = 0.001, weight_decay: float = 0.004, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, weight_decay=weight_decay, **kwargs)


class Adamax(Adam):
    """Adam, dividing by the largest recent gradient in place of the root mean square."""

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable, its mean and its maximum."""
        power = ops.cast(self._powers[0], variable.dtype)
        settings = power, learning_rate, self.beta_1, self.beta_2, self.epsilon
        updates.apply_adamax(variable, *self._slots_of(variable).values(), *settings, gradient)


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

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its means."""
        if "momentum" not in self.slots:
            slot = self.get_slot(variable, "mean_square")
            updates.apply_rmsprop(variable, slot, learning_rate, self.rho, self.epsilon, gradient)
            return
        rule = (
            updates.ResourceApplyCenteredRMSProp if self.centered else updates.ResourceApplyRMSProp
        )
        settings = learning_rate, self.rho, self.momentum, self.epsilon
        rule(*self._handles(variable), *settings, gradient)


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

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its sum."""
        updates.ResourceApplyAdagrad(*self._handles(variable), learning_rate, gradient)


class Adadelta(Optimizer):
    """Scale each gradient by the ratio of recent steps to recent gradients."""

    slots = {"grad_square": 0.0, "step_square": 0.0}

    def __init__(
        self, learning_rate: Any = 0.001, rho: float = 0.95, epsilon: float = 1e-7, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.epsilon = rho, epsilon

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its two means."""
        settings = learning_rate, self.rho, self.epsilon
        updates.ResourceApplyAdadelta(*self._handles(variable), *settings, gradient)
