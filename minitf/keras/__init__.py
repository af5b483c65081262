"""`tf.keras`: layers, models and a training loop, on the same ops as everything else.

>>> model = Sequential([Input((3,)), layers.Dense(4, activation="relu"), layers.Dense(1)])
>>> model.count_params(), model.output_shape
(21, (None, 1))

Read `engine/layer.py` first, then `layers/core.py`, `engine/model.py` and `engine/training.py`.
"""

from minitf import __version__ as __version__
from minitf.core import explain_missing
from minitf.keras import (
    activations,
    backend,
    callbacks,
    constraints,
    datasets,
    initializers,
    layers,
    losses,
    metrics,
    models,
    optimizers,
    preprocessing,
    regularizers,
    saving,
    utils,
)
from minitf.keras.layers import Input, Layer
from minitf.keras.models import Model, Sequential

__all__ = [
    "Input",
    "Layer",
    "Model",
    "Sequential",
    "activations",
    "backend",
    "callbacks",
    "constraints",
    "datasets",
    "initializers",
    "layers",
    "losses",
    "metrics",
    "models",
    "optimizers",
    "preprocessing",
    "regularizers",
    "saving",
    "utils",
]
__getattr__ = explain_missing(__name__)
