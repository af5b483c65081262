"""Attention: each query takes a mean of the values, weighted by how well their keys match it."""

import functools
import math
from typing import Any

from minitf import ops
from minitf.core import dtypes, nest
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import affine, as_floats, sizes_of
from minitf.keras.layers.activations import masked_softmax
from minitf.keras.layers.base import KernelLayer, in_training, keep_options, options_of, positive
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


def _shares(scores: Any, masks: list[Any]) -> Any:
    """How much each query takes from each step that all of the masks allow."""
    if not masks:
        return ops.softmax(scores)
    return masked_softmax(scores, functools.reduce(ops.logical_and, masks))


def _causal_mask(scores: Any) -> Any:
    *_, queries, steps = sizes_of(scores)
    return ops.range(queries)[:, None] >= ops.range(steps)


class Attention(Layer):
    """One attention with no projections, called on `[query, value]` or `[query, value, key]`.

    A score is the dot product of a query and a key, or for "concat" the sum of `tanh(query + key)`.
    """

    def __init__(
        self,
        use_scale: bool = False,
        score_mode: str = "dot",
        dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        if score_mode not in ("dot", "concat"):
            raise ValueError(f"score_mode is 'dot' or 'concat', not {score_mode!r}.")
        super().__init__(**kwargs)
        self.use_scale, self.score_mode = use_scale, score_mode
        self.dropout, self.seed = dropout, seed

    def build(self, input_shape: Any) -> None:
        """A factor for the scores, if one is wanted."""
        self.scale = self.add_weight("scale", (), "ones") if self.use_scale else 1.0
        if self.score_mode == "concat":
            self.concat_score_weight = self.add_weight("concat_score_weight", (), "ones")

    def _scores(self, query: Any, key: Any) -> Any:
        if self.score_mode == "dot":
            return ops.matmul(query, key, transpose_b=True) * self.scale
        sums = query[..., None, :] + key[..., None, :, :]
        return self.concat_score_weight * ops.reduce_sum(ops.tanh(self.scale * sums), -1)

    def call(
        self,
        inputs: Any,
        mask: Any = None,
        training: Any = False,
        return_attention_scores: bool = False,
        use_causal_mask: bool = False,
    ) -> Any:
        """What each query finds. One that is padding finds zeros."""
        if not isinstance(inputs, (list, tuple)) or len(inputs) not in (2, 3):
            raise ValueError(
                f"The layer '{self.name}' takes [query, value] or [query, value, key]."
            )
        scores = self._scores(inputs[0], inputs[-1])
        query_mask, value_mask = mask[:2] if mask else (None, None)
        masks = [] if value_mask is None else [ops.cast(value_mask, bool)[..., None, :]]
        shares = kept = _shares(
            scores, masks + [_causal_mask(scores)] if use_causal_mask else masks
        )
        if self.dropout:
            shares = in_training(
                training, lambda: ops.dropout(kept, self.dropout, seed=self.seed), kept
            )
        found = ops.matmul(shares, inputs[1])
        if query_mask is not None:
            found *= ops.cast(query_mask, found.dtype)[..., None]
        return (found, shares) if return_attention_scores else found

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """That of the queries."""
        return mask[0] if mask else None


class AdditiveAttention(Attention):
    """Bahdanau's attention: a score is a weighted sum of `tanh(query + key)`."""

    _not_in_config = (*Layer._not_in_config, "score_mode", "seed")

    def __init__(self, use_scale: bool = True, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(use_scale, dropout=dropout, **kwargs)

    def build(self, input_shape: Any) -> None:
        """A weight for each feature."""
        self.scale = self.add_weight("scale", input_shape[0][-1:]) if self.use_scale else 1.0

    def _scores(self, query: Any, key: Any) -> Any:
        return ops.reduce_sum(self.scale * ops.tanh(query[..., None, :] + key[..., None, :, :]), -1)


class MultiHeadAttention(Layer):
    """Several attentions side by side, over inputs of shape (batch, steps, features)."""

    supports_masking = True
    _query, _key, _value = Stored("_query"), Stored("_key"), Stored("_value")
    _output = Stored("_result")
    _saved_as = {
        **{"_query": "_query_dense", "_key": "_key_dense", "_value": "_value_dense"},
        "_result": "_output_dense",
    }

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        output_shape: Any = None,
        attention_axes: Any = None,
        *,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if nest.flatten(attention_axes) not in ([None], [1]):
            raise NotImplementedError("minitf's MultiHeadAttention attends along axis 1 only.")
        self.num_heads = positive("num_heads", num_heads)
        self.key_dim = positive("key_dim", key_dim)
        self.value_dim, self._output_size = value_dim or key_dim, output_shape
        self.dropout, self.use_bias, self.seed = dropout, use_bias, seed
        keep_options(self, "kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        keep_options(self, "bias", bias_initializer, bias_regularizer, bias_constraint)
        self._dropout = Dropout(dropout, seed=seed, name="dropout", dtype=self.dtype)

    def build(self, query_shape: Any, value_shape: Any = None, key_shape: Any = None) -> None:
        """A projection each for the queries, the keys, the values and the result."""
        keys, values = [self.num_heads, self.key_dim], [self.num_heads, self.value_dim]
        value_shape = query_shape if value_shape is None else value_shape
        self._query = self._projection("query", query_shape[-1:], keys)
        self._key = self._projection("key", (key_shape or value_shape)[-1:], keys)
        self._value = self._projection("value", value_shape[-1:], values)
        sizes = nest.flatten(self._output_size or query_shape[-1])
        self._output = self._projection("attention_output", values, sizes)

    def _projection(self, name: str, taken: Any, sizes: list[int]) -> _Projection:
        options = {
            f"{weight}_{kind}": option
            for weight in ("kernel", "bias")
            for kind, option in options_of(self, weight).items()
        }
        options |= {"use_bias": self.use_bias, "dtype": self.dtype, "trainable": self.trainable}
        projection = _Projection(len(taken), sizes, name=name, **options)
        projection.build(list(taken))
        return projection

    def call(
        self,
        query: Any,
        value: Any,
        key: Any = None,
        attention_mask: Any = None,
        return_attention_scores: bool = False,
        training: Any = None,
        use_causal_mask: bool = False,
        *,
        query_mask: Any = None,
        value_mask: Any = None,
        key_mask: Any = None,
    ) -> Any:
        """What each query finds. `attention_mask[b, t, s]` lets query `t` see step `s`."""
        key = value if key is None else key
        q, k, v = (
            ops.transpose(heads, [0, 2, 1, 3])  # To (batch, heads, steps, features).
            for heads in (self._query(query), self._key(key), self._value(value))
        )
        scores = ops.matmul(q / math.sqrt(self.key_dim), k, transpose_b=True)
        masks = [ops.cast(m, bool)[:, None, None] for m in (value_mask, key_mask) if m is not None]
        if query_mask is not None:
            masks.append(ops.cast(query_mask, bool)[:, None, :, None])
        if attention_mask is not None:
            allowed = ops.cast(attention_mask, dtypes.bool)
            masks.append(ops.expand_dims(allowed, -3) if allowed.ndim < 4 else allowed)
        if use_causal_mask:
            masks.append(_causal_mask(scores))
        shares = _shares(scores, masks)
        if query_mask is not None and not self.dropout and not return_attention_scores:
            # Here Keras gives padding the mean of all values, and a later pooling may see that.
            even = 1.0 / ops.cast(sizes_of(scores)[-1], scores.dtype)
            shares = ops.where(ops.cast(query_mask, bool)[:, None, :, None], shares, even)
        found = ops.transpose(ops.matmul(self._dropout(shares), v), [0, 2, 1, 3])
        return (self._output(found), shares) if return_attention_scores else self._output(found)
