"""`tf.contrib`: the few parts of it that lessons use."""

from typing import Any

from minitf import ops
from minitf.compat.aliases import namespace
from minitf.compat.v1 import layers as _layers, rnn_cell
from minitf.compat.v1.rnn import static_bidirectional_rnn, static_rnn
from minitf.core import explain_missing
from minitf.keras import initializers, regularizers

__all__ = ["layers", "rnn", "seq2seq"]
__getattr__ = explain_missing(__name__)


def xavier_initializer(uniform: bool = True, seed: int | None = None) -> Any:
    """Glorot's initializer, by his first name."""
    return (initializers.GlorotUniform if uniform else initializers.GlorotNormal)(seed)


def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = ops.relu,
    *,
    weights_initializer: Any = "glorot_uniform",
    weights_regularizer: Any = None,
    biases_initializer: Any = "zeros",
    reuse: Any = None,
    scope: Any = None,
) -> Any:
    """`layers.dense`, with a relu unless it is told otherwise."""
    return _layers.dense(
        inputs,
        num_outputs,
        activation_fn,
        biases_initializer is not None,
        kernel_initializer=weights_initializer,
        kernel_regularizer=weights_regularizer,
        bias_initializer=biases_initializer,
        reuse=reuse,
        name=scope,
    )


def sequence_loss(logits: Any, targets: Any, weights: Any) -> Any:
    """The weighted mean of the cross-entropies of all steps."""
    losses = ops.sparse_softmax_cross_entropy_with_logits(targets, logits) * weights
    return ops.divide_no_nan(ops.reduce_sum(losses), ops.reduce_sum(weights))


layers = namespace(
    "contrib.layers",
    flatten=_layers.flatten,
    fully_connected=fully_connected,
    l1_regularizer=lambda scale: regularizers.L1(scale),
    l2_regularizer=lambda scale: regularizers.L2(scale / 2),
    xavier_initializer=xavier_initializer,
    xavier_initializer_conv2d=xavier_initializer,
)
rnn = namespace(
    "contrib.rnn",
    rnn_cell,
    static_rnn=static_rnn,
    static_bidirectional_rnn=static_bidirectional_rnn,
)
seq2seq = namespace("contrib.seq2seq", sequence_loss=sequence_loss)
