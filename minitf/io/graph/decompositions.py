"""TensorFlow's ops that minitf does not have, built from those that it has.

A decomposition takes the node's inputs, and as keywords the attributes that matter to its result.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.control_flow import lists
from minitf.core import DType, Tensor, dtypes, get_default_graph
from minitf.io.graph.attributes import SOME_LIST
from minitf.io.graph.rearrangements import REARRANGEMENTS
from minitf.io.graph.tf1.variables import VARIABLE_DECOMPOSITIONS
from minitf.ops.strings.printing import print as print_op

# Ops that differ from one of minitf's in name only.
RENAMED = {
    "Add": "AddV2",
    "BatchMatMul": "BatchMatMulV2",
    "Inv": "Reciprocal",
    "Rint": "Round",
    "Snapshot": "Identity",
    "Variable": "VarHandleOp",
    "VariableV2": "VarHandleOp",
    "IsVariableInitialized": "VarIsInitializedOp",
    **{f"Ref{op}": op for op in ("Switch", "Merge", "Enter", "Exit", "NextIteration", "Identity")},
}

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

DECOMPOSITIONS: dict[str, Callable[..., Any]] = {
    **VARIABLE_DECOMPOSITIONS,
    **REARRANGEMENTS,
    "BiasAddV1": lambda x, bias: ops.bias_add(x, bias),
    "ClipByValue": lambda x, low, high: ops.clip_by_value(x, low, high),
    "Concat": lambda axis, *values: ops.concat(list(values), axis),
    "Einsum": lambda *inputs, equation: ops.einsum(equation, *inputs),
    "Erfc": lambda x: ops.cast(1 - ops.erf(ops.cast(x, dtypes.float64)), x.dtype),
    "Gather": lambda values, indices: ops.gather(values, indices),
    "InTopKV2": lambda predictions, targets, k: ops.in_top_k(targets, predictions, k),
    "InvertPermutation": lambda order: ops.cast(ops.argsort(order), order.dtype),
    "IsFinite": lambda x: ops.is_finite(x),
    "IsInf": lambda x: ops.is_inf(x),
    "IsNan": lambda x: ops.is_nan(x),
    "L2Loss": lambda x: ops.l2_loss(x),
    "LeakyRelu": lambda x, *, alpha=0.2: ops.leaky_relu(x, alpha),
    "LinSpace": lambda start, stop, num: ops.linspace(start, stop, num),
    "MatrixBandPart": lambda x, lower, upper: ops.band_part(x, lower, upper),
    "PreventGradient": lambda x: x,  # minitf has the second derivatives that TensorFlow lacks.
    "Relu6": lambda x: ops.relu6(x),
    "SegmentMax": lambda x, ids: ops.segment_max(x, ids),
    "SegmentMean": lambda x, ids: ops.segment_mean(x, ids),
    "SegmentMin": lambda x, ids: ops.segment_min(x, ids),
    "SegmentSum": lambda x, ids: ops.segment_sum(x, ids),
    "Selu": lambda x: ops.selu(x),
    "ShapeN": lambda *xs, out_type=dtypes.int32: [ops.shape(x, out_type=out_type) for x in xs],
    "Softsign": lambda x: ops.softsign(x),
    "TensorScatterAdd": lambda x, at, values: ops.tensor_scatter_nd_add(x, at, values),
    "Xlogy": lambda x, y: ops.xlogy(x, y),
    # The gradients that have ops of their own.
    "EluGrad": lambda g, y: ops.where(y < 0, g * (y + 1), g),
    "LeakyReluGrad": lambda g, x, *, alpha=0.2: ops.where(x > 0, g, g * alpha),
    "ReciprocalGrad": lambda y, g: -g * y * y,
    "Relu6Grad": lambda g, x: ops.where((x > 0) & (x < 6), g, 0),
    "RsqrtGrad": lambda y, g: -0.5 * g * y * y * y,
    "SeluGrad": lambda g, y: g * ops.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE),
    "SoftplusGrad": lambda g, x: g * ops.sigmoid(x),
    "SoftsignGrad": lambda g, x: g / ops.square(1 + ops.abs(x)),
    # minitf's lists do not keep the shape of their elements. -1 says that it is unknown.
    "TensorListElementShape": lambda items, *, shape_type: ops.constant(-1, shape_type),
    # An optional value is a list of one, or of none.
    "OptionalNone": lambda: _any_list(lists.EmptyTensorList(-1, -1, element_dtype=dtypes.float32)),
    "OptionalFromValue": lambda x: _any_list(
        lists.TensorListPushBack(lists.EmptyTensorList(-1, -1, element_dtype=x.dtype), x)
    ),
    "OptionalGetValue": lambda items, *, output_types: lists.TensorListGetItem(
        items, 0, -1, element_dtype=output_types[0]
    ),
}


def _any_list(items: Any) -> Tensor:
    items.dtype = SOME_LIST  # So that it can be merged with a list of another dtype.
    return items


def _decomposes(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(decomposition: Callable[..., Any]) -> Callable[..., Any]:
        DECOMPOSITIONS.update(dict.fromkeys(names, decomposition))
        return decomposition

    return register


def _channels_last(data_format: str) -> None:
    if data_format != "NHWC":
        raise ValueError(f"minitf has it only with data_format NHWC, not {data_format}")


def _all_but_last_axis(x: Tensor) -> Any:
    return ops.range(ops.rank(x) - 1) if x.shape.rank is None else list(range(x.shape.rank - 1))


@_decomposes("Div")
def _divide(x: Tensor, y: Tensor) -> Tensor:
    return x / y if x.dtype.is_floating else ops.sign(x) * ops.sign(y) * (ops.abs(x) // ops.abs(y))


@_decomposes("Print")
def _print(
    x: Tensor, *data: Tensor, message: str = "", first_n: int = -1, summarize: int = 3
) -> Tensor:
    if first_n >= 0:
        warnings.warn(f"An imported Print prints in every run, not {first_n} times.", stacklevel=1)
    with get_default_graph().control_dependencies(
        [print_op(message, *data, summarize=summarize, sep="")]
    ):
        return ops.identity(x)


@_decomposes("BiasAddGrad")
def _bias_gradient(g: Tensor, *, data_format: str = "NHWC") -> Tensor:
    _channels_last(data_format)
    return ops.reduce_sum(g, _all_but_last_axis(g))


@_decomposes("ConcatOffset")
def _concat_offsets(axis: Tensor, *shapes: Tensor) -> list[Tensor]:
    rank = ops.size(shapes[0])
    along = ops.one_hot(axis % rank, rank, dtype=shapes[0].dtype)
    offsets = [ops.zeros_like(shapes[0])]
    for shape in shapes[:-1]:
        offsets.append(offsets[-1] + shape * along)
    return offsets


@_decomposes("ListDiff")
def _difference(x: Tensor, y: Tensor, *, out_idx: DType = dtypes.int32) -> list[Tensor]:
    places = ops.where(ops.reduce_all(ops.not_equal(x[:, None], y), axis=1))[:, 0]
    return [ops.gather(x, places), ops.cast(places, out_idx)]


@_decomposes("DynamicStitch", "ParallelDynamicStitch")
def _stitch(*inputs: Tensor) -> Tensor:
    """Rows of data, each with its place in the result. Of two for one place, the later wins."""
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    rows = [
        ops.reshape(part, ops.concat([[ops.size(at)], ops.shape(part)[ops.rank(at) :]], 0))
        for at, part in zip(indices, data)
    ]
    places = ops.concat([ops.reshape(at, [-1]) for at in indices], 0)
    count = ops.maximum(ops.reduce_max(places), -1) + 1
    winners = ops.unsorted_segment_max(ops.range(ops.size(places)), places, count)
    return ops.gather(ops.concat(rows, 0), ops.maximum(winners, 0))


@_decomposes("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _batch_norm(
    *inputs: Tensor,
    epsilon: float = 0.0001,
    exponential_avg_factor: float = 1.0,
    is_training: bool = True,
    data_format: str = "NHWC",
) -> list[Tensor]:
    _channels_last(data_format)
    x, scale, offset, mean, variance = inputs
    running = [mean, variance]
    if is_training:
        mean, variance = ops.moments(x, _all_but_last_axis(x))
        count = ops.cast(ops.size(x) // ops.size(scale), x.dtype)
        latest = [mean, variance * count / ops.maximum(count - 1, 1)]
        weight = exponential_avg_factor
        running = [
            new if weight == 1 else (1 - weight) * old + weight * new
            for old, new in zip(running, latest)
        ]
    y = ops.batch_normalization(x, mean, variance, offset, scale, epsilon)
    return [y, *running, mean, variance, variance]


@_decomposes("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def _batch_norm_gradient(
    *inputs: Tensor, epsilon: float = 0.0001, is_training: bool = True, data_format: str = "NHWC"
) -> list[Tensor]:
    _channels_last(data_format)
    g, x, scale, mean, variance = inputs[:5]
    axes, inverse = _all_but_last_axis(x), ops.rsqrt(variance + epsilon)
    normal = (x - mean) * inverse
    for_scale, for_offset = ops.reduce_sum(g * normal, axes), ops.reduce_sum(g, axes)
    if is_training:
        g = g - ops.reduce_mean(g, axes) - normal * ops.reduce_mean(g * normal, axes)
    return [g * scale * inverse, for_scale, for_offset, mean, variance]
