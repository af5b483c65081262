"""`tf.compat.v1.initializers`: Keras's, with a dtype of their own and version 1's wider spread."""

from __future__ import annotations

import inspect
from typing import Any

from minitf.core import dtypes, explain_missing
from minitf.keras import initializers as _keras
from minitf.keras.initializers import *  # noqa: F403
from minitf.ops import global_variables_initializer as global_variables

__all__ = ["global_variables", "variance_scaling"]
__all__ += _keras.__all__
__getattr__ = explain_missing(__name__)


def _old(kind: Any, **defaults: float) -> Any:
    """A class that makes a `kind` with these defaults, and takes a dtype as its last argument."""
    names = [*inspect.signature(kind).parameters, "dtype"]

    def make(cls: type, *args: Any, **given: Any) -> Any:
        if len(args) > len(names):
            raise TypeError(f"{kind.__name__} takes {names}, not {len(args)} arguments.")
        settings = {**defaults, **dict(zip(names, args)), **given}
        own = settings.pop("dtype", dtypes.float32)
        initializer = kind(**settings)
        if own == dtypes.float32:
            return initializer
        return lambda shape, dtype=None: initializer(shape, dtype or own)

    return type(kind.__name__, (), {"__new__": make, "__doc__": kind.__doc__, "old_order": names})


# These replace what `*` has brought.
globals().update(
    constant=_old(_keras.Constant),
    glorot_normal=_old(_keras.GlorotNormal),
    glorot_uniform=_old(_keras.GlorotUniform),
    ones=_old(_keras.Ones),
    orthogonal=_old(_keras.Orthogonal),
    random_normal=_old(_keras.RandomNormal, stddev=1.0),
    random_uniform=_old(_keras.RandomUniform, minval=0.0, maxval=1.0),
    truncated_normal=_old(_keras.TruncatedNormal, stddev=1.0),
    zeros=_old(_keras.Zeros),
)
variance_scaling = _old(_keras.VarianceScaling)
