"""The optimizers. Each hands its settings to a rule of `minitf/train/updates.py`."""

from typing import Any

from minitf import ops
from minitf.core import Tensor, dtypes, init_scope
from minitf.keras.optimizers.base import Optimizer
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.state.variable import Variable
from minitf.train import sparse_updates, updates


class SGD(Optimizer):
    """Step against the gradient; with `momentum`, keep that share of the last step too."""

    _lists = {"momentum": "momentums"}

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
        if type(gradient) is IndexedSlices and not self.slots:
            sparse_updates.descend(variable, learning_rate, gradient)
            return
        inputs = *self._handles(variable), learning_rate, gradient
        if self.slots:
            updates.ResourceApplyKerasMomentum(*inputs, self.momentum, use_nesterov=self.nesterov)
        else:
            updates.ResourceApplyGradientDescent(*inputs)


class Adam(Optimizer):
    """Step along the mean gradient, divided by the root of the mean squared gradient."""

    slots = {"momentum": 0.0, "velocity": 0.0}
    _lists = {"momentum": "_momentums", "velocity": "_velocities", "largest": "_velocity_hats"}
    _together = 2

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float | None = 1e-7,
        amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.amsgrad = amsgrad
        if amsgrad:
            self.slots = {**self.slots, "largest": 0.0}
        self.beta_1, self.beta_2 = float(beta_1), float(beta_2)
        self.epsilon = 1e-7 if epsilon is None else epsilon

    def _begin_step(self) -> None:
        step = ops.cast(self.iterations, dtypes.float32)
        self._powers = ops.pow(self.beta_1, step), ops.pow(self.beta_2, step)

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its two means."""
        powers = [ops.cast(power, variable.dtype) for power in self._powers]
        settings = learning_rate, self.beta_1, self.beta_2, self.epsilon
        if self.amsgrad:
            slots = self._slots_of(variable).values()
            updates.apply_amsgrad(variable, *slots, *powers, *settings, gradient)
            return
        updates.ResourceApplyAdam(*self._handles(variable), *powers, *settings, gradient)


class AdamW(Adam):
    """Adam, with weights that also shrink a little at each step."""

    def __init__(
        self, learning_rate: Any = 0.001, weight_decay: float = 0.004, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, weight_decay=weight_decay, **kwargs)


class _AdamVariant(Adam):
    _not_in_config = "lr", "amsgrad"  # type: ignore[assignment]

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float | None = 1e-7,
        weight_decay: float | None = None,
        **kwargs: Any,
    ) -> None:
        if kwargs.pop("amsgrad", False):
            raise TypeError(f"{type(self).__name__} has no amsgrad.")
        super().__init__(
            learning_rate, beta_1, beta_2, epsilon, weight_decay=weight_decay, **kwargs
        )


class Nadam(_AdamVariant):
    """Adam that looks one step ahead, as Nesterov's momentum does, with a momentum that grows."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float | None = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, beta_1, beta_2, epsilon, **kwargs)
        with init_scope():
            self._product = Variable(1.0, False, name="u_product")  # Of all momenta so far.

    def _shared(self) -> dict[str, Variable]:
        return {"_u_product": self._product}

    def _begin_step(self) -> None:
        step = ops.cast(self.iterations, dtypes.float32)
        now, then = (self.beta_1 * (1.0 - 0.5 * ops.pow(0.96, t)) for t in (step, step + 1.0))
        product = self._product * now
        self._product.assign(product, read_value=False)
        # The shares of this gradient and of the mean in a step, and the correction of the square.
        shares = (1.0 - now) / (1.0 - product), then / (1.0 - product * then)
        self._powers = *shares, 1.0 - ops.pow(self.beta_2, step)  # type: ignore[assignment]

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its two means."""
        factors = [ops.cast(factor, variable.dtype) for factor in self._powers]
        settings = learning_rate, self.beta_1, self.beta_2, self.epsilon
        slots = self._slots_of(variable).values()
        updates.apply_nadam(variable, *slots, *factors, *settings, gradient)


class Adamax(_AdamVariant):
    """Adam, dividing by the largest recent gradient in place of the root mean square."""

    _lists = {"momentum": "_m", "velocity": "_u"}

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable, its mean and its maximum."""
        power = ops.cast(self._powers[0], variable.dtype)
        settings = power, learning_rate, self.beta_1, self.beta_2, self.epsilon
        updates.apply_adamax(variable, *self._slots_of(variable).values(), *settings, gradient)


class RMSprop(Optimizer):
    """Divide each gradient by the root of its recent mean square."""

    _lists = {"mean_square": "_velocities", "momentum": "_momentums", "mean": "_average_gradients"}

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

    def _slot_lists(self) -> dict[str, str]:
        """Without momentum, that slot is only room for the last step, and Keras has none."""
        return {k: v for k, v in super()._slot_lists().items() if k != "momentum" or self.momentum}

    def _tracked_slots(self) -> list[tuple[Variable, str, Variable]]:
        return [slot for slot in super()._tracked_slots() if slot[1] in self._slot_lists()]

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

    _lists = {"accumulator": "_accumulators"}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.initial_accumulator_value, self.epsilon = initial_accumulator_value, epsilon
        self.slots = {"accumulator": initial_accumulator_value + epsilon}

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its sum."""
        if type(gradient) is IndexedSlices:
            squares = self.get_slot(variable, "accumulator")
            sparse_updates.adagrad(variable, squares, learning_rate, gradient)
        else:
            updates.ResourceApplyAdagrad(*self._handles(variable), learning_rate, gradient)


class Adadelta(Optimizer):
    """Scale each gradient by the ratio of recent steps to recent gradients."""

    slots = {"grad_square": 0.0, "step_square": 0.0}
    _lists = {"grad_square": "_accumulated_grads", "step_square": "_accumulated_delta_vars"}
    _together = 2

    def __init__(
        self, learning_rate: Any = 0.001, rho: float = 0.95, epsilon: float = 1e-7, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.epsilon = rho, epsilon

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Change one variable and its two means."""
        settings = learning_rate, self.rho, self.epsilon
        updates.ResourceApplyAdadelta(*self._handles(variable), *settings, gradient)
