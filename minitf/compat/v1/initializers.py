"""`tf.compat.v1.initializers`: Keras's, with the wider defaults of version 1."""

from __future__ import annotations

from typing import Any

from minitf.framework.missing import explain_missing
from minitf.keras import initializers as _keras
from minitf.keras.initializers import *  # noqa: F403
from minitf.ops import global_variables_initializer as global_variables

__all__ = [
    "global_variables",
    "random_normal",
    "random_uniform",
    "truncated_normal",
    "variance_scaling",
]
__all__ += [name for name in _keras.__all__ if name not in __all__]
__getattr__ = explain_missing(__name__)


def _with_unit_defaults(kind: Any, **defaults: float) -> Any:
    """Version 1's initializers were 20 times as wide as Keras's, and had a dtype of their own."""

    def make(*args: Any, **given: Any) -> Any:
        settings = {**defaults, **dict(zip([*defaults, "seed", "dtype"], args)), **given}
        own = settings.pop("dtype", None)
        initializer = kind(**settings)
        if own is None:
            return initializer
        return lambda shape, dtype=None: initializer(shape, dtype or own)

    return make


random_normal = _with_unit_defaults(_keras.RandomNormal, mean=0.0, stddev=1.0)
truncated_normal = _with_unit_defaults(_keras.TruncatedNormal, mean=0.0, stddev=1.0)  # type: ignore[misc]
random_uniform = _with_unit_defaults(_keras.RandomUniform, minval=0.0, maxval=1.0)
variance_scaling = _keras.VarianceScaling
