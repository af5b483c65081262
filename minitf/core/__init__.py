"""The core: tensors, graphs, and the way that an op is defined and applied.

It names no op, and knows nothing of Keras, files or pictures. All else comes in by three ways: the
`registry` of ops, the `recorders` and the `observer`.
"""

from minitf.core.apply import beside, convert, convert_to_tensor, graph_of
from minitf.core.context import Context, encloses, reach, trapped, uncaptured
from minitf.core.graph import Graph, Operation, get_default_graph, require_graph
from minitf.core.modes import (
    control_dependencies,
    device,
    disable_eager_execution,
    eager_scope,
    eagerly,
    enable_eager_execution,
    executing_eagerly,
    name_scope,
    reset_default_graph,
)
from minitf.core.observer import Observer, joined, observing
from minitf.core.op import OpDef, define_op
from minitf.core.operand import Concrete, Operand, Reference, is_tensor
from minitf.core.recorders import listening, paused, recording, start_recording, stop_recording
from minitf.core.registry import NAMED_GRADIENTS, OPS, method_of
from minitf.core.scopes import init_scope
from minitf.core.support import dtypes, errors, messages, nest
from minitf.core.support.collections import GraphKeys
from minitf.core.support.collector import collector_paused, without_collections
from minitf.core.support.dtypes import FLOATS, INTEGERS, NUMBERS, DType, as_dtype
from minitf.core.support.literals import common_dtype, first_tensor, to_eager, uncut
from minitf.core.support.memory import require_room
from minitf.core.support.namespaces import (
    explain_missing,
    lazy_namespace,
    missing_name,
    nearest,
    on_first_use,
)
from minitf.core.support.routine import Native, make_binding
from minitf.core.support.shapes import (
    Dims,
    TensorShape,
    as_shape,
    axis_from_start,
    broadcast_shapes,
)
from minitf.core.support.spec import (
    Spec,
    TensorSpec,
    known_int,
    known_ints,
    known_value,
    shape_from,
)
from minitf.core.support.types import Axis, DTypeLike, Nest, Shape, TensorLike
from minitf.core.tensor import EagerTensor, GraphTensor, Tensor, show
from minitf.core.walk import walk
from minitf_c.callers import users_line
from minitf_c.node import Node, Rules
from minitf_c.recorder import Recorder
from minitf_c.thread_state import current_graph, thread_state
