"""Softmax, and the cross-entropy losses that take logits.

Computed apart, softmax underflows to 0 and its logarithm is -infinity. Computed together they stay
finite, and the gradient is simply `softmax - labels`. The loss ops return that difference as a
second output, so their backward pass is one multiplication.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    FLOATS,
    Native,
    Node,
    OpDef,
    Spec,
    Tensor,
    TensorLike,
    axis_from_start,
    convert_to_tensor,
    define_op,
)
from minitf.ops import batching
from minitf.ops.array.transposing import swap_with_last


def _log_softmax(x: np.ndarray) -> np.ndarray:
    shifted = x - x.max(axis=-1, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _define_softmax(type: str, kernel: str, reference: Callable[..., Any]) -> OpDef:
    return define_op(
        type,
        "x",
        infer=lambda x: Spec(x.dtype, x.shape.with_rank_at_least(1)),
        reference=reference,
        native=lambda x: Native(kernel),
        accepts=FLOATS,
        batch_rule=batching.unchanged,
    )


Softmax = _define_softmax("Softmax", "softmax", lambda x: np.exp(_log_softmax(x)))
LogSoftmax = _define_softmax("LogSoftmax", "log_softmax", _log_softmax)


def _through_softmax(g: Tensor, p: Tensor) -> Tensor:
    return (g - ops.reduce_sum(g * p, -1, keepdims=True)) * p


@Softmax.gradient("x", formula="(g - sum(g * z)) * z", reads="z")
def _(op: Node, g: Tensor) -> Tensor:
    return _through_softmax(g, op.outputs[0])


@LogSoftmax.gradient("x", formula="g - sum(g) * exp(z)", reads="z")
def _(op: Node, g: Tensor) -> Tensor:
    return g - ops.reduce_sum(g, -1, keepdims=True) * ops.exp(op.outputs[0])


@Softmax.tangent
def _(op: Node, dx: Tensor) -> Tensor:
    return _through_softmax(dx, op.outputs[0])  # Its Jacobian is symmetric.


@LogSoftmax.tangent
def _(op: Node, dx: Tensor) -> Tensor:
    return dx - ops.reduce_sum(dx * ops.exp(op.outputs[0]), -1, keepdims=True)


def softmax(logits: TensorLike, axis: int | None = None, name: str | None = None) -> Tensor:
    """exp(logits), scaled to sum to 1 along `axis`, which is the last by default."""
    axis = -1 if axis is None else axis
    return swap_with_last(Softmax(swap_with_last(logits, axis), name=name), axis)


def log_softmax(logits: TensorLike, axis: int | None = None, name: str | None = None) -> Tensor:
    """log(softmax(logits)), finite even where the softmax is too small to represent."""
    axis = -1 if axis is None else axis
    return swap_with_last(LogSoftmax(swap_with_last(logits, axis), name=name), axis)


def _infer_dense(logits: Spec, labels: Spec) -> list[Spec]:
    if not logits.shape.is_compatible_with(labels.shape):
        raise ValueError(
            f"the logits have shape {logits.shape} and the labels {labels.shape}.\n"
            "Labels must be one-hot. "
            "Class numbers go to sparse_softmax_cross_entropy_with_logits."
        )
    shape = logits.shape.merge_with(labels.shape).with_rank(2)
    return [Spec(logits.dtype, shape[:1]), Spec(logits.dtype, shape)]


def _dense_loss(logits: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    log_p = _log_softmax(logits)
    loss = -np.where(labels == 0, 0, labels * log_p).sum(axis=-1)
    return [loss, np.exp(log_p) * labels.sum(axis=-1, keepdims=True) - labels]


SoftmaxCrossEntropyWithLogits = define_op(
    "SoftmaxCrossEntropyWithLogits",
    "logits labels",
    infer=_infer_dense,
    reference=_dense_loss,
    native=lambda logits, labels: Native("cross_entropy"),
    accepts=FLOATS,
    batch_rule=batching.folding,
)


def _infer_sparse(logits: Spec, labels: Spec) -> list[Spec]:
    shape = logits.shape.with_rank(2)
    if not shape[:1].is_compatible_with(labels.shape):
        raise ValueError(_ONE_LABEL_A_ROW.format(logits.shape, labels.shape))
    rows = shape[:1].merge_with(labels.shape)
    return [Spec(logits.dtype, rows), Spec(logits.dtype, rows + shape[1:])]


_ONE_LABEL_A_ROW = (
    "logits of shape {} need one class number for each row, but the labels have shape {}.\n"
    "For one-hot labels, use softmax_cross_entropy_with_logits."
)


def _sparse_loss(logits: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    classes = logits.shape[1]
    for label in labels[(labels < 0) | (labels >= classes)][:1]:
        raise ValueError(f"there is a label {label}, but the {classes} classes are numbered from 0")
    return _dense_loss(logits, (labels[:, None] == np.arange(classes)).astype(logits.dtype))


SparseSoftmaxCrossEntropyWithLogits = define_op(
    "SparseSoftmaxCrossEntropyWithLogits",
    "logits labels:int",
    infer=_infer_sparse,
    reference=_sparse_loss,
    native=lambda logits, labels: Native("sparse_cross_entropy"),
    accepts=FLOATS,
    batch_rule=batching.folding,
)
# Only a second derivative sends a gradient to the second output.
SoftmaxCrossEntropyWithLogits.rules.takes_none = True
SparseSoftmaxCrossEntropyWithLogits.rules.takes_none = True


@SoftmaxCrossEntropyWithLogits.gradient("logits", formula="g * (softmax(logits) - labels)")
@SparseSoftmaxCrossEntropyWithLogits.gradient("logits", formula="g * (softmax(logits) - labels)")
def _(op: Node, g: list[Any]) -> Tensor:
    (logits, labels), (g_loss, g_difference) = op.inputs, g
    terms = [] if g_loss is None else [ops.expand_dims(g_loss, -1) * op.outputs[1]]
    if g_difference is not None:
        if op.op_def is SoftmaxCrossEntropyWithLogits:
            g_difference *= ops.reduce_sum(labels, -1, keepdims=True)
        terms.append(_through_softmax(g_difference, Softmax(logits)))
    return sum(terms[1:], terms[0])


@SoftmaxCrossEntropyWithLogits.gradient("labels", formula="-g * log_softmax(logits)")
def _(op: Node, g: list[Any]) -> Tensor:
    logits, (g_loss, g_difference) = op.inputs[0], g
    terms = [] if g_loss is None else [ops.expand_dims(-g_loss, -1) * LogSoftmax(logits)]
    if g_difference is not None:
        terms.append(ops.reduce_sum(g_difference * Softmax(logits), -1, True) - g_difference)
    return sum(terms[1:], terms[0])


def _as_rows(x: Tensor) -> Tensor:
    if x.dims is not None and len(x.dims) == 2:
        return x
    shape = ops.shape(x) if x.shape[-1] is None else x.dims
    return ops.reshape(x, [-1, shape[-1]])


def _one_loss_a_row(loss: Tensor, logits: Tensor) -> Tensor:
    """Undo `_as_rows`."""
    if logits.dims is not None and len(logits.dims) == 2:
        return loss
    return ops.reshape(loss, ops.shape_of(logits)[:-1])


def softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, axis: int = -1, name: str | None = None
) -> Tensor:
    """-sum(labels * log_softmax(logits)) along `axis`. The labels are probabilities, or one-hot."""
    logits = convert_to_tensor(logits)
    labels = ops.cast(labels, logits.dtype)
    if axis != -1:
        order = [*range(logits.shape.with_rank_at_least(1).rank)]
        order.append(order.pop(axis_from_start(axis, len(order))))
        logits, labels = ops.transpose(logits, order), ops.transpose(labels, order)
    rows = _as_rows(logits), labels if labels.ndim == 1 != logits.ndim else _as_rows(labels)
    return _one_loss_a_row(SoftmaxCrossEntropyWithLogits(*rows, name=name)[0], logits)


def sparse_softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, name: str | None = None
) -> Tensor:
    """-log_softmax(logits)[label] for each row of logits. The labels are class numbers."""
    logits, labels = convert_to_tensor(logits), convert_to_tensor(labels)
    if labels.dtype.is_integer and labels.dtype.size < 4:
        labels = ops.cast(labels, "int32")
    if logits.dims is None or len(logits.dims) != 2:
        if not logits.shape.with_rank_at_least(1)[:-1].is_compatible_with(labels.shape):
            raise ValueError("The " + _ONE_LABEL_A_ROW.format(logits.shape, labels.shape))
        labels = ops.reshape(labels, [-1])
    loss, _ = SparseSoftmaxCrossEntropyWithLogits(_as_rows(logits), labels, name=name)
    return _one_loss_a_row(loss, logits)
