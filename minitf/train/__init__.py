"""Optimizers, and saving what they have learned."""

from minitf.train.optimizer import Optimizer
from minitf.train.optimizers import AdamOptimizer, GradientDescentOptimizer

__all__ = ["AdamOptimizer", "GradientDescentOptimizer", "Optimizer"]
