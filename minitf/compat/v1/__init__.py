"""`tf.compat.v1`: the names and keywords of TensorFlow 1."""

# ruff: noqa: F403, F401
import importlib
import sys as _sys
import unittest as _unittest
from types import SimpleNamespace as _Settings
from typing import Any

import minitf as _v2
from minitf import *
from minitf import __version__, keras
from minitf import ops as _ops
from minitf.compat import aliases as _aliases
from minitf.compat.v1 import contrib, layers, losses
from minitf.compat.v1 import input_data as _input_data
from minitf.compat.v1 import sessions as _sessions
from minitf.compat.v1.sessions import ConfigProto, InteractiveSession
from minitf.framework.missing import explain_missing as _explain_missing
from minitf.framework.modes import disable_eager_execution, enable_eager_execution
from minitf.framework.modes import get_default_graph as _graph
from minitf.io import freezing as graph_util
from minitf.io import schema as _schema
from minitf.linalg import band_part as matrix_band_part
from minitf.linalg import (
    cholesky,
    matrix_transpose,
    svd,
    trace,
)
from minitf.linalg import det as matrix_determinant
from minitf.linalg import diag as matrix_diag
from minitf.linalg import inv as matrix_inverse
from minitf.linalg import solve as matrix_solve
from minitf.math import *
from minitf.ops import (
    assign,
    assign_add,
    assign_sub,
    get_variable_scope,
    global_norm,
    is_variable_initialized,
    random_normal,
    random_shuffle,
    random_uniform,
    truncated_normal,
    variables_initializer,
)
from minitf.ops import categorical as multinomial
from minitf.ops import global_variables_initializer as initialize_all_variables
from minitf.ops import select as where  # type: ignore[assignment]
from minitf.ops import set_seed as set_random_seed
from minitf.ops import where as where_v2
from minitf.runtime.session import get_default_session

image = importlib.import_module("minitf.compat.v1.image")  # In place of the one that `*` brought.
data = importlib.import_module("minitf.compat.v1.data")
nn = importlib.import_module("minitf.compat.v1.nn")
summary = importlib.import_module("minitf.compat.v1.summary")


def disable_control_flow_v2() -> None:
    """Build loops and branches from Switch and Merge, as minitf always does."""


def add_to_collection(name: str, value: Any) -> None:
    """Append `value` to a collection of the default graph."""
    _graph().add_to_collection(name, value)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """A copy of a collection of the default graph, perhaps filtered by name."""
    return _graph().get_collection(key, scope)


def get_collection_ref(key: str) -> list[Any]:
    """A collection of the default graph itself, not a copy."""
    return _graph().get_collection_ref(key)


def local_variables_initializer() -> Any:
    """An op that gives the variables that are not saved their initial values."""
    return variables_initializer(get_collection("local_variables"))


def div(x: Any, y: Any, name: str | None = None) -> Any:
    """Division as in Python 2: it rounds down for integers."""
    is_integer = all(_v2.convert_to_tensor(value).dtype.is_integer for value in (x, y))
    return (_ops.floordiv if is_integer else _ops.divide)(x, y, name)


def to_float(x: Any, name: str | None = None) -> Any:
    """`x` as float32."""
    return _ops.cast(x, "float32", name)


def to_int32(x: Any, name: str | None = None) -> Any:
    """`x` as int32."""
    return _ops.cast(x, "int32", name)


def to_int64(x: Any, name: str | None = None) -> Any:
    """`x` as int64."""
    return _ops.cast(x, "int64", name)


def argmax(  # type: ignore[no-redef]
    input: Any,
    axis: Any = None,
    name: str | None = None,
    dimension: Any = None,
    output_type: Any = "int64",
) -> Any:
    """`tf.argmax`. `dimension` is the older name of `axis`."""
    return _ops.argmax(input, axis if dimension is None else dimension, output_type, name)


def argmin(  # type: ignore[no-redef]
    input: Any,
    axis: Any = None,
    name: str | None = None,
    dimension: Any = None,
    output_type: Any = "int64",
) -> Any:
    """`tf.argmin`. `dimension` is the older name of `axis`."""
    return _ops.argmin(input, axis if dimension is None else dimension, output_type, name)


# Old names and keywords

arg_max, arg_min = argmax, argmin
disable_v2_behavior, GPUOptions = disable_eager_execution, _Settings
for _kind in ("all", "any", "logsumexp", "max", "mean", "min", "prod", "sum"):
    globals()[f"reduce_{_kind}"] = _aliases.with_old_keywords(
        getattr(_ops, f"reduce_{_kind}"), reduction_indices="axis", keep_dims="keepdims"
    )
expand_dims = _aliases.with_old_keywords(_ops.expand_dims, dim="axis")
squeeze = _aliases.with_old_keywords(_ops.squeeze, squeeze_dims="axis")
norm = _aliases.with_old_keywords(_ops.norm, keep_dims="keepdims")


def _with_unit_defaults(kind: Any, **defaults: float) -> Any:
    """Version 1's initializers were 20 times as wide as Keras's, and took a dtype as a hint."""
    return lambda *args, dtype=None, **given: kind(
        **{**defaults, **dict(zip([*defaults, "seed"], args)), **given}
    )


_makers = keras.initializers
random_normal_initializer = _with_unit_defaults(_makers.RandomNormal, mean=0.0, stddev=1.0)  # type: ignore[misc]
truncated_normal_initializer = _with_unit_defaults(_makers.TruncatedNormal, mean=0.0, stddev=1.0)
random_uniform_initializer = _with_unit_defaults(_makers.RandomUniform, minval=0.0, maxval=1.0)  # type: ignore[misc]
glorot_uniform_initializer, glorot_normal_initializer = _makers.GlorotUniform, _makers.GlorotNormal
orthogonal_initializer, variance_scaling_initializer = _makers.Orthogonal, _makers.VarianceScaling

# Old namespaces

_space = _aliases.namespace
app = _space("app", run=_sessions.run_main)
compat = _space("compat", v1=_sys.modules[__name__])
examples = _space(
    "examples",
    tutorials=_space(
        "examples.tutorials", mnist=_space("examples.tutorials.mnist", input_data=_input_data)
    ),
)
initializers = _space(
    "initializers",
    _makers,
    global_variables=_ops.global_variables_initializer,
    random_normal=random_normal_initializer,
    random_uniform=random_uniform_initializer,
    truncated_normal=truncated_normal_initializer,
    variance_scaling=variance_scaling_initializer,
)
# minitf logs nothing, so there is nothing to silence.
logging = _space("logging", set_verbosity=lambda level: None, DEBUG=10, INFO=20, WARN=30, ERROR=40)
random = _space("random", _v2.random, set_random_seed=set_random_seed)
test = _space(
    "test",
    _v2.test,
    TestCase=_sessions.TestCase,
    main=_unittest.main,
    is_gpu_available=lambda: False,
)

__all__ = [name for name in dir() if name[0] != "_" and name not in ("Any", "importlib")]


def __getattr__(name: str) -> Any:
    if name in ("GraphDef", "MetaGraphDef", "Summary"):  # On first use: protobuf is slow to import.
        return getattr(_schema, name)
    return _explain_missing(__name__)(name)


_aliases.importable_as(__name__, _sys.modules[__name__])
