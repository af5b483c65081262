"""`tf.compat.v1`: the names and keywords of TensorFlow 1."""

# ruff: noqa: F403, F401
import importlib
import sys as _sys
from types import SimpleNamespace as _Settings
from typing import Any

import minitf as _v2
from minitf import *
from minitf import __version__, ops as _ops
from minitf.compat import aliases as _aliases
from minitf.compat.arguments import as_in_v1 as _as_in_v1
from minitf.compat.v1 import reordered as _reordered, sessions as _sessions
from minitf.compat.v1.changed import Variable, cond, constant, name_scope, while_loop  # type: ignore[assignment]
from minitf.compat.v1.dropped import Print, py_func, scatter_update
from minitf.compat.v1.sessions import ConfigProto, InteractiveSession
from minitf.core import (
    disable_eager_execution,
    enable_eager_execution,
    explain_missing as _explain_missing,
    get_default_graph as _graph,
)
from minitf.linalg import (
    band_part as matrix_band_part,
    cholesky,
    det as matrix_determinant,
    diag as matrix_diag,
    inv as matrix_inverse,
    matrix_transpose,
    solve as matrix_solve,
    svd,
    tensor_diag as diag,
    trace,
)
from minitf.math import *
from minitf.ops import (
    assign,
    assign_add,
    assign_sub,
    get_variable_scope,
    global_norm,
    global_variables_initializer as initialize_all_variables,
    is_variable_initialized,
    random_normal,
    random_shuffle,
    random_uniform,
    select as where,  # type: ignore[assignment]
    set_seed as set_random_seed,
    truncated_normal,
    variables_initializer,
    where as where_v2,
)
from minitf.runtime.default_session import get_default_session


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

arg_max = _as_in_v1(argmax, "input dimension output_type name")
arg_min = _as_in_v1(argmin, "input dimension output_type name")
disable_v2_behavior, GPUOptions = disable_eager_execution, _Settings
globals().update(_reordered.TOP | _reordered.DEBUGGING)
globals().update({name: f for name, f in _reordered.MATH.items() if not name.startswith("arg")})

# Old namespaces

app = _aliases.namespace("app", run=_sessions.run_main)
compat = _aliases.namespace("compat", v1=_sys.modules[__name__], v2=_v2)
debugging = _aliases.namespace("debugging", _v2.debugging, **_reordered.DEBUGGING)
linalg = _aliases.namespace(
    "linalg", _v2.linalg, norm=_reordered.TOP["norm"], l2_normalize=_reordered.MATH["l2_normalize"]
)
math = _aliases.namespace("math", _v2.math, **_reordered.MATH)
random = _aliases.namespace(
    "random", _v2.random, set_random_seed=set_random_seed, multinomial=_reordered.TOP["multinomial"]
)
# minitf logs nothing, so there is nothing to silence.
logging = _aliases.namespace(
    "logging", set_verbosity=lambda level: None, DEBUG=10, INFO=20, WARN=30, ERROR=40
)

# These need Keras, protobuf or unittest, which are slow to import, so they wait until first used.
_MODULES = [
    "contrib",
    "data",
    "examples",
    "graph_util",
    "image",
    "initializers",
    "io",
    "keras",
    "layers",
    "losses",
    "nn",
    "strings",
    "summary",
    "test",
]
_MESSAGES = ["GraphDef", "MetaGraphDef", "Summary"]
_FROM_IO = [
    "FixedLenFeature",
    "decode_csv",
    "decode_raw",
    "gfile",
    "read_file",
    "parse_example",
    "parse_single_example",
]
_INITIALIZERS = [
    "constant_initializer",
    "glorot_normal_initializer",
    "glorot_uniform_initializer",
    "ones_initializer",
    "orthogonal_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "truncated_normal_initializer",
    "variance_scaling_initializer",
    "zeros_initializer",
]
for _name in [*_MODULES, *_INITIALIZERS]:
    globals().pop(_name, None)  # Version 2's, which came with `*`.

__all__ = [
    name
    for name in dir()
    if name[0] != "_"
    and name not in ("Any", "changed", "dropped", "importlib", "reordered", "sessions")
]
__all__ += [*_MODULES, *_INITIALIZERS]
_aliases.importable_as(__name__, _sys.modules[__name__])


def __dir__() -> list[str]:
    return __all__ + _MESSAGES + _FROM_IO


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _INITIALIZERS:
        return getattr(__getattr__("initializers"), name.removesuffix("_initializer"))
    if name == "python_io":
        return __getattr__("io")
    if name in _FROM_IO:
        return getattr(__getattr__("io"), name)
    if name in _MESSAGES:
        return getattr(importlib.import_module("minitf.io.proto.schema"), name)
    return _explain_missing(__name__)(name)
