# Each name, and the file that has it.
# fmt: off
# isort: skip_file
from .again import apply_like as apply_like
from .array.creation import (
    constant as constant, fill as fill, ones as ones, ones_like as ones_like,
    placeholder as placeholder, zeros as zeros, zeros_like as zeros_like,
)
from .array.gathering import (
    embedding_lookup as embedding_lookup, gather as gather,
    unsorted_segment_sum as unsorted_segment_sum,
)
from .array.identity import (
    identity as identity, placeholder_with_default as placeholder_with_default,
    stop_gradient as stop_gradient,
)
from .array.indexed_slices import IndexedSlices as IndexedSlices
from .array.joins import concat as concat, split as split, stack as stack, unstack as unstack
from .array.masking import (
    boolean_mask as boolean_mask, one_hot as one_hot, select as select,
    sequence_mask as sequence_mask,
)
from .array.padding import pad as pad, slice as slice
from .array.ranges import linspace as linspace, meshgrid as meshgrid, range as range
from .array.repeating import repeat as repeat, roll as roll, tile as tile
from .array.scattering import (
    gather_nd as gather_nd, scatter_nd as scatter_nd,
    tensor_scatter_nd_add as tensor_scatter_nd_add, tensor_scatter_nd_sub as tensor_scatter_nd_sub,
    tensor_scatter_nd_update as tensor_scatter_nd_update,
)
from .array.shapes import (
    broadcast_to as broadcast_to, ensure_shape as ensure_shape, expand_dims as expand_dims,
    rank as rank, reshape as reshape, shape as shape, shape_of as shape_of, size as size,
    squeeze as squeeze, with_shape as with_shape,
)
from .array.slicing import get_item as get_item, strided_slice as strided_slice
from .array.transposing import (
    matrix_transpose as matrix_transpose, reverse as reverse, reverse_sequence as reverse_sequence,
    transpose as transpose,
)
from .image.resizing import (
    resize_bilinear as resize_bilinear, resize_nearest_neighbor as resize_nearest_neighbor,
)
from .linalg.decompositions import (
    eigh as eigh, eigvalsh as eigvalsh, lstsq as lstsq, pinv as pinv, qr as qr, svd as svd,
)
from .linalg.diagonals import (
    band_part as band_part, diag as diag, diag_part as diag_part, eye as eye, set_diag as set_diag,
    trace as trace,
)
from .linalg.einsum import einsum as einsum, matvec as matvec, tensordot as tensordot
from .linalg.matmul import matmul as matmul
from .linalg.solving import (
    cholesky as cholesky, cholesky_solve as cholesky_solve, det as det, inv as inv,
    logdet as logdet, slogdet as slogdet, solve as solve, triangular_solve as triangular_solve,
)
from .math.arithmetic import (
    add as add, add_n as add_n, divide as divide, multiply as multiply, negative as negative,
    realdiv as realdiv, subtract as subtract,
)
from .math.cast import cast as cast
from .math.clipping import (
    clip_by_global_norm as clip_by_global_norm, clip_by_norm as clip_by_norm,
    clip_by_value as clip_by_value, global_norm as global_norm, l2_normalize as l2_normalize,
    norm as norm,
)
from .math.comparisons import (
    equal as equal, greater as greater, greater_equal as greater_equal, less as less,
    less_equal as less_equal, logical_and as logical_and, logical_not as logical_not,
    logical_or as logical_or, logical_xor as logical_xor, not_equal as not_equal,
)
from .math.cumulative import cumprod as cumprod, cumsum as cumsum, reduce_prod as reduce_prod
from .math.division import (
    divide_no_nan as divide_no_nan, floordiv as floordiv, floormod as floormod,
    multiply_no_nan as multiply_no_nan,
)
from .math.exponentials import erf as erf, exp as exp, expm1 as expm1, log as log, log1p as log1p
from .math.numerics import (
    check_numerics as check_numerics, is_finite as is_finite, is_inf as is_inf, is_nan as is_nan,
    xlogy as xlogy,
)
from .math.powers import (
    pow as pow, reciprocal as reciprocal, rsqrt as rsqrt, sqrt as sqrt, square as square,
    squared_difference as squared_difference,
)
from .math.reductions import (
    argmax as argmax, argmin as argmin, reduce_all as reduce_all, reduce_any as reduce_any,
    reduce_max as reduce_max, reduce_mean as reduce_mean, reduce_min as reduce_min,
    reduce_sum as reduce_sum,
)
from .math.rounding import abs as abs, ceil as ceil, floor as floor, round as round, sign as sign
from .math.segments import (
    bincount as bincount, confusion_matrix as confusion_matrix, segment_max as segment_max,
    segment_mean as segment_mean, segment_min as segment_min, segment_sum as segment_sum,
    unsorted_segment_max as unsorted_segment_max, unsorted_segment_mean as unsorted_segment_mean,
    unsorted_segment_min as unsorted_segment_min,
)
from .math.selection import maximum as maximum, minimum as minimum, where as where
from .math.sorting import (
    argsort as argsort, in_top_k as in_top_k, searchsorted as searchsorted, sort as sort,
    top_k as top_k, unique as unique, unique_with_counts as unique_with_counts,
)
from .math.statistics import (
    count_nonzero as count_nonzero, moments as moments, reduce_logsumexp as reduce_logsumexp,
    reduce_std as reduce_std, reduce_variance as reduce_variance, zero_fraction as zero_fraction,
)
from .math.trigonometry import (
    acos as acos, acosh as acosh, asin as asin, asinh as asinh, atan as atan, atan2 as atan2,
    atanh as atanh, cos as cos, cosh as cosh, sin as sin, sinh as sinh, tan as tan,
)
from .nn.activations import bias_add as bias_add, relu as relu, sigmoid as sigmoid, tanh as tanh
from .nn.convolutions import (
    conv1d as conv1d, conv2d as conv2d, conv2d_transpose as conv2d_transpose,
    convolution as convolution, depthwise_conv2d as depthwise_conv2d,
    separable_conv2d as separable_conv2d,
)
from .nn.cross_entropy import (
    log_softmax as log_softmax, softmax as softmax,
    softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits,
)
from .nn.dropout import dropout as dropout
from .nn.losses import (
    l2_loss as l2_loss, sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits,
)
from .nn.normalization import (
    batch_normalization as batch_normalization,
    local_response_normalization as local_response_normalization,
)
from .nn.pooling import (
    avg_pool as avg_pool, avg_pool1d as avg_pool1d, avg_pool2d as avg_pool2d, max_pool as max_pool,
    max_pool1d as max_pool1d, max_pool2d as max_pool2d,
)
from .nn.rectifiers import (
    elu as elu, gelu as gelu, leaky_relu as leaky_relu, log_sigmoid as log_sigmoid, relu6 as relu6,
    selu as selu, silu as silu, softplus as softplus, softsign as softsign,
)
from .random.distributions import (
    random_normal as random_normal, random_uniform as random_uniform,
    truncated_normal as truncated_normal,
)
from .random.sampling import (
    categorical as categorical, log_uniform_candidate_sampler as log_uniform_candidate_sampler,
    nce_loss as nce_loss, random_shuffle as random_shuffle,
    sampled_softmax_loss as sampled_softmax_loss,
)
from .random.stateless import (
    fold_in as fold_in, split_seed as split_seed, stateless_categorical as stateless_categorical,
    stateless_normal as stateless_normal, stateless_truncated_normal as stateless_truncated_normal,
    stateless_uniform as stateless_uniform,
)
from .random.streams import set_seed as set_seed
from .state.ordering import group as group, no_op as no_op, tuple as tuple
from .state.scatter_updates import add_rows as add_rows
from .state.variable import (
    Variable as Variable, global_variables as global_variables,
    global_variables_initializer as global_variables_initializer,
    variables_initializer as variables_initializer,
)
from .state.variable_functions import (
    assign as assign, assign_add as assign_add, assign_sub as assign_sub,
    is_variable_initialized as is_variable_initialized, trainable_variables as trainable_variables,
)
from .state.variable_scope import (
    AUTO_REUSE as AUTO_REUSE, VariableScope as VariableScope, get_variable as get_variable,
    get_variable_scope as get_variable_scope, variable_scope as variable_scope,
)
