"""Tensors, operations and graphs, and the way that an op is defined and applied."""

from minitf.core import hooks
from minitf.core.apply import beside, common_dtype, graph_of
from minitf.core.context import Context, encloses, reach, trapped, uncaptured
from minitf.core.conversion import convert, convert_to_tensor, first_tensor, to_eager
from minitf.core.graph import Graph
from minitf.core.hooks import OPS
from minitf.core.modes import (
    control_dependencies,
    device,
    disable_eager_execution,
    eager_scope,
    eagerly,
    enable_eager_execution,
    executing_eagerly,
    get_default_graph,
    init_scope,
    name_scope,
    off_the_record,
    require_graph,
    reset_default_graph,
)
from minitf.core.op import OpDef, define_op
from minitf.core.operand import Concrete, Operand, Reference, is_tensor
from minitf.core.operation import Operation
from minitf.core.routine import Native, make_binding
from minitf.core.support import dtypes, errors, messages, nest
from minitf.core.support.collections import GraphKeys
from minitf.core.support.collector import collector_paused, without_collections
from minitf.core.support.dtypes import FLOATS, INTEGERS, NUMBERS, DType, as_dtype
from minitf.core.support.memory import require_room
from minitf.core.support.namespaces import explain_missing, lazy_namespace, missing_name, nearest
from minitf.core.support.shapes import (
    Dims,
    TensorShape,
    as_shape,
    axis_from_start,
    broadcast_shapes,
)
from minitf.core.support.spec import Spec, TensorSpec, known_ints, known_value
from minitf.core.support.types import Axis, DTypeLike, Nest, Shape, TensorLike
from minitf.core.tensor import EagerTensor, GraphTensor, Tensor, show
from minitf_c.dispatch import current_graph
from minitf_c.node import Node
