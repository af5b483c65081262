"""Differentiation: `gradients` for graphs, `GradientTape` for eager code, and more on top."""

from minitf.autodiff import jacobians as jacobians
from minitf.autodiff.forward import ForwardAccumulator
from minitf.autodiff.tape import GradientTape

__all__ = ["ForwardAccumulator", "GradientTape"]
