"""Plots with matplotlib. Each takes `ax=`, and returns the axes that it drew on.

Every series has a line style or a marker of its own, so a plot reads in greyscale too.
"""

from minitf.viz.plot.functions import boundary, derivative, descent
from minitf.viz.plot.learning import gradients, gradients_over_time, history
from minitf.viz.plot.live_bytes import memory
from minitf.viz.plot.slopes import jacobian

__all__ = [
    "boundary",
    "derivative",
    "descent",
    "gradients",
    "gradients_over_time",
    "history",
    "jacobian",
    "memory",
]
