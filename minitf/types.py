"""`tf.types`: the classes that annotations name."""

import sys

from minitf.core import TensorLike as TensorLike, explain_missing
from minitf.tracing.concrete import ConcreteFunction
from minitf.tracing.function import Function

__all__ = [
    "ConcreteFunction",
    "GenericFunction",
    "PolymorphicFunction",
    "TraceType",
    "experimental",
]
__getattr__ = explain_missing(__name__)

experimental = sys.modules[f"{__name__}.experimental"] = sys.modules[__name__]
GenericFunction = PolymorphicFunction = Function


class TraceType:
    """What an argument's `__tf_tracing_type__(context)` returns. Equal ones share a trace."""
