"""Optimizers, and saving what they have learned."""

from minitf.io.checkpoint_state import latest_checkpoint
from minitf.io.checkpoint_state import read_state as get_checkpoint_state
from minitf.io.exporting import write_graph
from minitf.train.averages import ExponentialMovingAverage
from minitf.train.checkpoint import Checkpoint, CheckpointManager
from minitf.train.optimizer import Optimizer
from minitf.train.optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from minitf.train.saver import Saver, export_meta_graph, import_meta_graph
from minitf.train.schedules import (
    cosine_decay,
    exponential_decay,
    inverse_time_decay,
    natural_exp_decay,
    piecewise_constant,
    polynomial_decay,
)
from minitf.train.steps import (
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)
from minitf.train.storage import list_variables, load_variable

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
