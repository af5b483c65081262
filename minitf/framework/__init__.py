"""Tensors, operations and graphs, and the way that an op is defined and applied."""

from minitf.framework import dtypes, errors, nest
from minitf.framework.conversion import convert_to_tensor
from minitf.framework.dtypes import FLOATS, INTEGERS, NUMBERS, DType, as_dtype
from minitf.framework.graph import Graph
from minitf.framework.modes import (
    control_dependencies,
    executing_eagerly,
    get_default_graph,
    init_scope,
    name_scope,
)
from minitf.framework.op_def import OpDef, define_op
from minitf.framework.operand import Operand
from minitf.framework.operation import Operation
from minitf.framework.routine import Native
from minitf.framework.shapes import TensorShape, as_shape, axis_from_start, broadcast_shapes
from minitf.framework.spec import Spec, TensorSpec, known_ints, known_value
from minitf.framework.tensor import EagerTensor, GraphTensor, Tensor
from minitf_c.node import Node

__all__ = [
    "FLOATS",
    "INTEGERS",
    "NUMBERS",
    "DType",
    "EagerTensor",
    "Graph",
    "GraphTensor",
    "Native",
    "Node",
    "OpDef",
    "Operand",
    "Operation",
    "Spec",
    "Tensor",
    "TensorShape",
    "TensorSpec",
    "as_dtype",
    "as_shape",
    "axis_from_start",
    "broadcast_shapes",
    "control_dependencies",
    "convert_to_tensor",
    "define_op",
    "dtypes",
    "errors",
    "executing_eagerly",
    "get_default_graph",
    "init_scope",
    "known_ints",
    "known_value",
    "name_scope",
    "nest",
]
