# Each name, and the file that has it.
# fmt: off
# isort: skip_file
from . import (
    autodiff as autodiff, autograph as autograph, compat as compat, config as config,
    control_flow as control_flow, data as data, debugging as debugging, distribute as distribute,
    image as image,
    initializers as initializers, io as io, keras as keras, linalg as linalg,
    losses as losses, math as math,
    metrics as metrics, nn as nn, optimizers as optimizers, random as random, raw_ops as raw_ops,
    saved_model as saved_model, strings as strings, types as types,
    summary as summary, test as test, train as train, viz as viz,
)
from .autodiff.custom import (
    RegisterGradient as RegisterGradient, custom_gradient as custom_gradient,
    define_op as define_op,
)
from .autodiff.jacobians import hessians as hessians
from .autodiff.passing import grad_pass_through as grad_pass_through, identity_n as identity_n
from .autodiff.python_ops import numpy_function as numpy_function, py_function as py_function
from .autodiff.recomputation import recompute_grad as recompute_grad
from .autodiff.reverse import (
    AggregationMethod as AggregationMethod, UnconnectedGradients as UnconnectedGradients,
    gradients as gradients,
)
from .autodiff.tape import GradientTape as GradientTape
from .control_flow import (
    Assert as Assert, TensorArray as TensorArray, case as case, cond as cond, foldl as foldl,
    foldr as foldr, map_fn as map_fn, scan as scan, switch_case as switch_case,
    while_loop as while_loop,
)
from .control_flow.assertions import (
    assert_equal as assert_equal, assert_greater as assert_greater, assert_less as assert_less,
    assert_rank as assert_rank,
)
from .core import (
    DType as DType, Graph as Graph, GraphKeys as GraphKeys, Operation as Operation,
    Tensor as Tensor, TensorShape as TensorShape, TensorSpec as TensorSpec, as_dtype as as_dtype,
    control_dependencies as control_dependencies, convert_to_tensor as convert_to_tensor,
    device as device, dtypes as dtypes, errors as errors, executing_eagerly as executing_eagerly,
    get_default_graph as get_default_graph, init_scope as init_scope, is_tensor as is_tensor,
    name_scope as name_scope, nest as nest, reset_default_graph as reset_default_graph,
)
from .core.support.dtypes import (
    float16 as float16, half as half,
    bool as bool, double as double, float32 as float32, float64 as float64, int16 as int16,
    int32 as int32, int64 as int64, int8 as int8, resource as resource, string as string,
    uint16 as uint16, uint32 as uint32, uint64 as uint64, uint8 as uint8, variant as variant,
)
from .io.graph.graph_def import import_graph_def as import_graph_def
from .math import truediv as truediv
from .ops import (
    AUTO_REUSE as AUTO_REUSE, IndexedSlices as IndexedSlices, Variable as Variable, abs as abs,
    acos as acos, acosh as acosh, add as add, add_n as add_n, argmax as argmax, argmin as argmin,
    argsort as argsort, asin as asin, asinh as asinh, atan as atan, atan2 as atan2, atanh as atanh,
    boolean_mask as boolean_mask, broadcast_to as broadcast_to, cast as cast,
    clip_by_global_norm as clip_by_global_norm, clip_by_norm as clip_by_norm,
    clip_by_value as clip_by_value, concat as concat, constant as constant, cos as cos,
    cosh as cosh, cumsum as cumsum, divide as divide, einsum as einsum,
    ensure_shape as ensure_shape, equal as equal, exp as exp, expand_dims as expand_dims,
    eye as eye, fill as fill, floor as floor, gather as gather, gather_nd as gather_nd,
    get_variable as get_variable, global_variables as global_variables,
    global_variables_initializer as global_variables_initializer, greater as greater,
    greater_equal as greater_equal, group as group, identity as identity, less as less,
    less_equal as less_equal, linspace as linspace, logical_and as logical_and,
    logical_not as logical_not, logical_or as logical_or, matmul as matmul, maximum as maximum,
    meshgrid as meshgrid, minimum as minimum, multiply as multiply, negative as negative,
    no_op as no_op, norm as norm, not_equal as not_equal, one_hot as one_hot, ones as ones,
    ones_like as ones_like, pad as pad, placeholder as placeholder,
    placeholder_with_default as placeholder_with_default, pow as pow, range as range, rank as rank,
    realdiv as realdiv, reduce_all as reduce_all, reduce_any as reduce_any,
    reduce_logsumexp as reduce_logsumexp, reduce_max as reduce_max, reduce_mean as reduce_mean,
    reduce_min as reduce_min, reduce_prod as reduce_prod, reduce_sum as reduce_sum,
    repeat as repeat, reshape as reshape, reverse as reverse, reverse_sequence as reverse_sequence,
    roll as roll, round as round, scatter_nd as scatter_nd, searchsorted as searchsorted,
    sequence_mask as sequence_mask, shape as shape, sigmoid as sigmoid, sign as sign, sin as sin,
    sinh as sinh, size as size, slice as slice, sort as sort, split as split, sqrt as sqrt,
    square as square, squeeze as squeeze, stack as stack, stop_gradient as stop_gradient,
    strided_slice as strided_slice, subtract as subtract, tan as tan, tanh as tanh,
    tensor_scatter_nd_add as tensor_scatter_nd_add, tensor_scatter_nd_sub as tensor_scatter_nd_sub,
    tensor_scatter_nd_update as tensor_scatter_nd_update, tensordot as tensordot, tile as tile,
    trainable_variables as trainable_variables, transpose as transpose, tuple as tuple,
    unique as unique, unique_with_counts as unique_with_counts, unstack as unstack,
    variable_scope as variable_scope, where as where, zeros as zeros, zeros_like as zeros_like,
)
from .ops.random.initializers import (
    constant_initializer as constant_initializer, ones_initializer as ones_initializer,
    random_normal_initializer as random_normal_initializer,
    random_uniform_initializer as random_uniform_initializer,
    zeros_initializer as zeros_initializer,
)
from .ops.rare import (
    get_static_value as get_static_value, tensor_scatter_nd_max as tensor_scatter_nd_max,
    tensor_scatter_nd_min as tensor_scatter_nd_min,
)
from .ops.strings.printing import print as print
from .runtime.session import Session as Session
from .strings import as_string as as_string
from .tracing.function import function as function
from .tracing.vectorized_map import vectorized_map as vectorized_map
from .train.module import Module as Module
__version__: str
newaxis: None
