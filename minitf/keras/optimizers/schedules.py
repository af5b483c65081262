"""`keras.optimizers.schedules`: the formulas of `minitf/train/schedules.py`, as objects."""

import functools
from typing import Any

from minitf.core import explain_missing
from minitf.keras.engine.config import Configurable
from minitf.train import schedules

__all__ = [
    "CosineDecay",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LearningRateSchedule",
    "PiecewiseConstantDecay",
    "PolynomialDecay",
]
__getattr__ = explain_missing(__name__)


class LearningRateSchedule(Configurable):
    """The base of schedules. A subclass's `__call__` gives the rate for a step."""

    _formula: Any

    def __call__(self, step: Any) -> Any:
        """The rate at `step`."""
        rate = self._formula(step)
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
    ) -> None:
        settings = decay_steps, decay_rate, staircase
        self._formula = lambda step: self._rule(initial_learning_rate, step, *settings)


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
    ) -> None:
        settings = decay_steps, end_learning_rate, power, cycle
        self._formula = lambda step: schedules.polynomial_decay(
            initial_learning_rate, step, *settings
        )


class CosineDecay(LearningRateSchedule):
    """Follows half a cosine down to `alpha` times the first rate."""

    def __init__(self, initial_learning_rate: float, decay_steps: int, alpha: float = 0.0) -> None:
        self._formula = functools.partial(
            schedules.cosine_decay, initial_learning_rate, decay_steps=decay_steps, alpha=alpha
        )


class PiecewiseConstantDecay(LearningRateSchedule):
    """Goes on to the next of `values` after each of the steps in `boundaries`."""

    def __init__(self, boundaries: list[int], values: list[float]) -> None:
        self._formula = lambda step: schedules.piecewise_constant(step, boundaries, values)
