"""`tf.keras`: layers, models and a training loop, on the same ops as everything else.

>>> from minitf.keras import Input, Sequential, layers
>>> model = Sequential([Input((3,)), layers.Dense(4, activation="relu"), layers.Dense(1)])
>>> model.count_params(), model.output_shape
(21, (None, 1))

Read `engine/layer.py` first, then `layers/core.py`, `engine/learner.py` and `engine/training.py`.
"""

from minitf import __version__ as __version__
from minitf.core import lazy_namespace
from minitf.keras import models as models  # Loads the engine, and with it every layer.

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
