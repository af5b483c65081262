"""Optimizers, and saving what they have learned."""

# ruff: noqa: F405
import importlib
from typing import TYPE_CHECKING, Any

from minitf.core import missing_name
from minitf.train.averages import ExponentialMovingAverage
from minitf.train.optimizer import Optimizer
from minitf.train.optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from minitf.train.schedules import (
    cosine_decay,
    exponential_decay,
    inverse_time_decay,
    natural_exp_decay,
    piecewise_constant,
    polynomial_decay,
)
from minitf.train.step_counter import (
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)

if TYPE_CHECKING:
    from minitf.train.saving import *  # noqa: F403

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "Checkpoint",
    "CheckpointManager",
    "ExponentialMovingAverage",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "Optimizer",
    "RMSPropOptimizer",
    "Saver",
    "cosine_decay",
    "create_global_step",
    "exponential_decay",
    "export_meta_graph",
    "get_checkpoint_state",
    "get_global_step",
    "get_or_create_global_step",
    "global_step",
    "import_meta_graph",
    "inverse_time_decay",
    "latest_checkpoint",
    "list_variables",
    "load_variable",
    "natural_exp_decay",
    "piecewise_constant",
    "polynomial_decay",
    "write_graph",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise missing_name(__name__, name)
    # The file formats would add a quarter to the time of `import minitf`, so they wait until here.
    return getattr(importlib.import_module("minitf.train.saving"), name)
