"""Attention: each query takes a mean of the values, weighted by how well their keys match it."""

import math
from typing import Any

from minitf import ops
from minitf.core import dtypes
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import affine, as_floats, mask_of, sizes_of
from minitf.keras.layers.base import KernelLayer, positive
from minitf.keras.layers.core import Dropout
from minitf.train.tracking import Stored


class _Projection(KernelLayer):
    """A dense layer from the last `rank` axes to axes of `sizes`."""

    def __init__(self, rank: int, sizes: list[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rank, self._sizes = rank, sizes

    def build(self, input_shape: Any) -> None:
        self._add_kernel([*input_shape[-self._rank :], *self._sizes])
        self._add_bias(self._sizes)

    def call(self, inputs: Any) -> Any:
        self._expect(inputs.shape, "batch", "steps", *self.kernel.shape[: self._rank])
        kernel = ops.reshape(self.kernel, [-1, math.prod(self._sizes)])
        rows = ops.reshape(as_floats(inputs, kernel.dtype), [-1, kernel.shape[0]])
        y = affine(rows, kernel, None if self.bias is None else ops.reshape(self.bias, [-1]))
        return ops.reshape(y, [*sizes_of(inputs)[:2], *self._sizes])


class MultiHeadAttention(Layer):
    """Several attentions side by side, over inputs of shape (batch, steps, features)."""

    supports_masking = True
    _query, _key, _value = Stored("_query"), Stored("_key"), Stored("_value")
    _output = Stored("_result")

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        output_shape: int | None = None,
        **kwargs: Any,
    ) -> None:
        shared = {k: kwargs.pop(k) for k in list(kwargs) if k.startswith(("kernel_", "bias_"))}
        super().__init__(**kwargs)
        self.num_heads = positive("num_heads", num_heads)
        self.key_dim = positive("key_dim", key_dim)
        self.value_dim, self._output_size = value_dim or key_dim, output_shape
        self._options = {"use_bias": use_bias, "dtype": self.dtype, **shared}
        self._dropout = Dropout(dropout, name="dropout", dtype=self.dtype)

    def build(self, query_shape: Any) -> None:
        """A projection each for the queries, the keys, the values and the result."""
        keys, values = [self.num_heads, self.key_dim], [self.num_heads, self.value_dim]
        self._query = _Projection(1, keys, name="query", **self._options)
        self._key = _Projection(1, keys, name="key", **self._options)
        self._value = _Projection(1, values, name="value", **self._options)
        size = self._output_size or query_shape[-1]
        self._output = _Projection(2, [size], name="attention_output", **self._options)
        self.trainable = self.trainable  # If it is frozen, this reaches the new layers.

    def call(
        self,
        query: Any,
        value: Any,
        key: Any = None,
        attention_mask: Any = None,
        return_attention_scores: bool = False,
        training: Any = None,
        use_causal_mask: bool = False,
    ) -> Any:
        """What each query finds. `attention_mask[b, t, s]` lets query `t` see step `s`."""
        key = value if key is None else key
        q, k, v = (
            ops.transpose(heads, [0, 2, 1, 3])  # To (batch, heads, steps, features).
            for heads in (self._query(query), self._key(key), self._value(value))
        )
        scores = ops.matmul(q / math.sqrt(self.key_dim), k, transpose_b=True)
        masks = [m[:, None, None] for m in (mask_of(value), mask_of(key)) if m is not None]
        if attention_mask is not None:
            allowed = ops.cast(attention_mask, dtypes.bool)
            masks.append(ops.expand_dims(allowed, -3) if allowed.ndim < 4 else allowed)
        if use_causal_mask:
            *_, queries, steps = sizes_of(scores)
            masks.append(ops.range(queries)[:, None] >= ops.range(steps))
        for mask in masks:
            scores = scores - 1e9 * (1.0 - ops.cast(mask, scores.dtype))
        shares = ops.softmax(scores)
        found = ops.transpose(ops.matmul(self._dropout(shares), v), [0, 2, 1, 3])
        return (self._output(found), shares) if return_attention_scores else self._output(found)
