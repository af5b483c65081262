"""`keras.optimizers.schedules`: the formulas of `minitf/train/schedules.py`, as objects."""

from typing import Any

from minitf import ops
from minitf.core import explain_missing, name_scope
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.serialization import deserialize_keras_object as deserialize, serialize
from minitf.train import schedules

__all__ = [
    "CosineDecay",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LearningRateSchedule",
    "PiecewiseConstantDecay",
    "PolynomialDecay",
    "deserialize",
    "serialize",
]
__getattr__ = explain_missing(__name__)


class LearningRateSchedule(Configurable):
    """The base of schedules. A subclass's `__call__` gives the rate for a step."""

    name = "LearningRateSchedule"

    def __call__(self, step: Any) -> Any:
        """The rate at `step`."""
        with name_scope(self.name):
            return self._formula(step)

    def _formula(self, step: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a `__call__` method.")


def _now(rate: Any) -> Any:
    return rate() if callable(rate) else rate  # In eager mode, a formula puts itself off.


class ExponentialDecay(LearningRateSchedule):
    """Multiplies the rate by `decay_rate` every `decay_steps`."""

    _rule = staticmethod(schedules.exponential_decay)

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        decay_rate: float,
        staircase: bool = False,
        name: str | None = None,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.decay_rate, self.staircase = decay_rate, staircase
        self.name = name or type(self).__name__

    def _formula(self, step: Any) -> Any:
        settings = self.decay_steps, self.decay_rate, self.staircase
        return _now(self._rule(self.initial_learning_rate, step, *settings))


class InverseTimeDecay(ExponentialDecay):
    """Divides the rate by `1 + decay_rate * step / decay_steps`."""

    _rule = staticmethod(schedules.inverse_time_decay)


class PolynomialDecay(LearningRateSchedule):
    """Goes to `end_learning_rate` in `decay_steps`; in a straight line unless `power` is given."""

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        end_learning_rate: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        name: str | None = None,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.end_learning_rate, self.power, self.cycle = end_learning_rate, power, cycle
        self.name = name or type(self).__name__

    def _formula(self, step: Any) -> Any:
        settings = self.decay_steps, self.end_learning_rate, self.power, self.cycle
        return _now(schedules.polynomial_decay(self.initial_learning_rate, step, *settings))


class CosineDecay(LearningRateSchedule):
    """Follows half a cosine down to `alpha` times its top.

    The top is the first rate, or a `warmup_target` to which it first climbs in `warmup_steps`.
    """

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        alpha: float = 0.0,
        name: str | None = None,
        warmup_target: float | None = None,
        warmup_steps: int = 0,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.alpha, self.name = alpha, name or type(self).__name__
        self.warmup_target, self.warmup_steps = warmup_target, warmup_steps

    def _formula(self, step: Any) -> Any:
        first, top, warmup = self.initial_learning_rate, self.warmup_target, self.warmup_steps
        if top is None:  # As in Keras, the warm-up's steps then count for nothing.
            return _now(schedules.cosine_decay(first, step, self.decay_steps, self.alpha))
        step = ops.cast(step, "float32")
        falling = _now(schedules.cosine_decay(top, step - warmup, self.decay_steps, self.alpha))
        return ops.where(step < warmup, first + (top - first) * step / max(warmup, 1), falling)


class PiecewiseConstantDecay(LearningRateSchedule):
    """Goes on to the next of `values` after each of the steps in `boundaries`."""

    def __init__(self, boundaries: list[int], values: list[float], name: str | None = None) -> None:
        self.boundaries, self.values, self.name = boundaries, values, name or "PiecewiseConstant"

    def _formula(self, step: Any) -> Any:
        return _now(schedules.piecewise_constant(step, self.boundaries, self.values))
