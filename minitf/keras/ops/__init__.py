"""`keras.ops`: minitf's ops under NumPy's names and rules. They take symbolic tensors too.

>>> mean(array([[1, 2], [3, 5]]), axis=0).numpy()
array([2. , 3.5], dtype=float32)

Unlike `tf`'s, they mix dtypes. The files are named as the families in Keras's saved models are.
"""

from minitf.core import explain_missing
from minitf.keras.ops import core, math, nn, numpy
from minitf.keras.ops.core import *  # noqa: F403
from minitf.keras.ops.math import *  # noqa: F403
from minitf.keras.ops.nn import *  # noqa: F403
from minitf.keras.ops.numpy import *  # noqa: F403

__all__ = [*core.__all__, *math.__all__, *nn.__all__, *numpy.__all__]
__getattr__ = explain_missing(__name__)
