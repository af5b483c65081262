"""minitf: the TensorFlow that you can read in a weekend and watch while it runs.

`import minitf as tf` is TensorFlow 2, eager by default. It also has `Session`, `placeholder` and
`gradients`, for lessons about graphs. `docs/architecture.md` gives an order to read the source in.
"""

import importlib
from typing import Any

from minitf import math
from minitf import nn
from minitf import random
from minitf import train
from minitf.framework import DType
from minitf.framework import Graph
from minitf.framework import Operation
from minitf.framework import Tensor
from minitf.framework import TensorShape
from minitf.framework import TensorSpec
from minitf.framework import as_dtype
from minitf.framework import control_dependencies
from minitf.framework import convert_to_tensor
from minitf.framework import dtypes
from minitf.framework import errors
from minitf.framework import executing_eagerly
from minitf.framework import get_default_graph
from minitf.framework import init_scope
from minitf.framework import name_scope
from minitf.framework import nest
from minitf.framework.dtypes import bool
from minitf.framework.dtypes import float32
from minitf.framework.dtypes import float64
from minitf.framework.dtypes import float64 as double
from minitf.framework.dtypes import int8
from minitf.framework.dtypes import int16
from minitf.framework.dtypes import int32
from minitf.framework.dtypes import int64
from minitf.framework.dtypes import resource
from minitf.framework.dtypes import string
from minitf.framework.dtypes import uint8
from minitf.framework.dtypes import uint16
from minitf.framework.dtypes import uint32
from minitf.framework.dtypes import uint64
from minitf.framework.dtypes import variant
from minitf.framework.modes import device
from minitf.framework.modes import reset_default_graph
from minitf.framework.tensor import is_tensor
from minitf.framework.collections import GraphKeys
from minitf.ops import abs
from minitf.ops import add
from minitf.ops import add_n
from minitf.ops import argmax
from minitf.ops import argmin
from minitf.ops import cos
from minitf.ops import divide
from minitf.ops import equal
from minitf.ops import exp
from minitf.ops import floor
from minitf.ops import greater
from minitf.ops import greater_equal
from minitf.ops import less
from minitf.ops import less_equal
from minitf.ops import logical_and
from minitf.ops import logical_not
from minitf.ops import logical_or
from minitf.ops import maximum
from minitf.ops import minimum
from minitf.ops import multiply
from minitf.ops import negative
from minitf.ops import not_equal
from minitf.ops import pow
from minitf.ops import reduce_all
from minitf.ops import reduce_any
from minitf.ops import reduce_max
from minitf.ops import reduce_mean
from minitf.ops import reduce_min
from minitf.ops import reduce_sum
from minitf.ops import sigmoid
from minitf.ops import sign
from minitf.ops import sin
from minitf.ops import sqrt
from minitf.ops import square
from minitf.ops import subtract
from minitf.ops import tanh
from minitf.ops import AUTO_REUSE
from minitf.ops import Variable
from minitf.ops import broadcast_to
from minitf.ops import cast
from minitf.ops import concat
from minitf.ops import constant
from minitf.ops import divide as truediv
from minitf.ops import ensure_shape
from minitf.ops import expand_dims
from minitf.ops import fill
from minitf.ops import gather
from minitf.ops import get_variable
from minitf.ops import global_variables
from minitf.ops import global_variables_initializer
from minitf.ops import group
from minitf.ops import identity
from minitf.ops import matmul
from minitf.ops import no_op
from minitf.ops import ones
from minitf.ops import ones_like
from minitf.ops import placeholder
from minitf.ops import placeholder_with_default
from minitf.ops import range
from minitf.ops import rank
from minitf.ops import realdiv
from minitf.ops import reshape
from minitf.ops import shape
from minitf.ops import size
from minitf.ops import split
from minitf.ops import squeeze
from minitf.ops import stack
from minitf.ops import stop_gradient
from minitf.ops import strided_slice
from minitf.ops import trainable_variables
from minitf.ops import transpose
from minitf.ops import tuple
from minitf.ops import unstack
from minitf.ops import variable_scope
from minitf.ops import where
from minitf.ops import zeros
from minitf.ops import zeros_like
from minitf.ops.initializers import Constant as constant_initializer
from minitf.ops.initializers import Ones as ones_initializer
from minitf.ops.initializers import Zeros as zeros_initializer
from minitf.ops.initializers import RandomNormal as random_normal_initializer
from minitf.ops.initializers import RandomUniform as random_uniform_initializer
from minitf.autodiff.gradients import AggregationMethod
from minitf.autodiff.gradients import UnconnectedGradients
from minitf.autodiff.gradients import gradients
from minitf.autodiff.tape import GradientTape
from minitf.runtime.session import Session

__all__ = ['newaxis', 'AUTO_REUSE', 'AggregationMethod', 'DType', 'GradientTape', 'Graph', 'GraphKeys', 'Operation', 'Session', 'Tensor', 'TensorShape', 'TensorSpec', 'UnconnectedGradients', 'Variable', 'abs', 'add', 'add_n', 'argmax', 'argmin', 'as_dtype', 'bool', 'broadcast_to', 'cast', 'concat', 'constant', 'constant_initializer', 'control_dependencies', 'convert_to_tensor', 'cos', 'device', 'divide', 'double', 'dtypes', 'ensure_shape', 'equal', 'errors', 'executing_eagerly', 'exp', 'expand_dims', 'fill', 'float32', 'float64', 'floor', 'gather', 'get_default_graph', 'get_variable', 'global_variables', 'global_variables_initializer', 'gradients', 'greater', 'greater_equal', 'group', 'identity', 'init_scope', 'int16', 'int32', 'int64', 'int8', 'is_tensor', 'less', 'less_equal', 'logical_and', 'logical_not', 'logical_or', 'math', 'matmul', 'maximum', 'minimum', 'multiply', 'name_scope', 'negative', 'nest', 'nn', 'no_op', 'not_equal', 'ones', 'ones_initializer', 'ones_like', 'placeholder', 'placeholder_with_default', 'pow', 'random', 'random_normal_initializer', 'random_uniform_initializer', 'range', 'rank', 'realdiv', 'reduce_all', 'reduce_any', 'reduce_max', 'reduce_mean', 'reduce_min', 'reduce_sum', 'reset_default_graph', 'reshape', 'resource', 'shape', 'sigmoid', 'sign', 'sin', 'size', 'split', 'sqrt', 'square', 'squeeze', 'stack', 'stop_gradient', 'strided_slice', 'string', 'subtract', 'tanh', 'train', 'trainable_variables', 'transpose', 'truediv', 'tuple', 'uint16', 'uint32', 'uint64', 'uint8', 'unstack', 'variable_scope', 'variant', 'where', 'zeros', 'zeros_initializer', 'zeros_like']

__version__ = "0.1.0"
newaxis = None

_ON_FIRST_USE = ("compat", "data", "keras", "viz")  # So that `import minitf` stays quick.


def __getattr__(name: str) -> Any:
    if name in _ON_FIRST_USE:
        return importlib.import_module(f"minitf.{name}")
    raise AttributeError(f"module 'minitf' has no attribute {name!r}")
