"""`tf.nn`: the building blocks of neural networks."""

from minitf.ops import bias_add
from minitf.ops import log_softmax
from minitf.ops import relu
from minitf.ops import sigmoid
from minitf.ops import softmax
from minitf.ops import softmax_cross_entropy_with_logits
from minitf.ops import sparse_softmax_cross_entropy_with_logits
from minitf.ops import tanh

__all__ = ['bias_add', 'log_softmax', 'relu', 'sigmoid', 'softmax', 'softmax_cross_entropy_with_logits', 'sparse_softmax_cross_entropy_with_logits', 'tanh']
