"""Drawing classes at random, and the losses that only look at a sample of the classes.

A softmax over 100,000 words touches every word's weights in each step. `nce_loss` and
`sampled_softmax_loss` compare the true word with a few random ones instead. Common words are drawn
more often, and subtracting the logarithm of each one's expected count makes up for that.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minitf import ops
from minitf.core import (
    FLOATS,
    DType,
    DTypeLike,
    EagerTensor,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    dtypes,
    known_int,
)
from minitf.ops import batching
from minitf.ops.composite import composite
from minitf.ops.random.streams import define_random, draw, next_bits


def _uniform(stream: EagerTensor, count: int) -> np.ndarray:
    return (next_bits(stream, count) >> 11) / 2**53


@composite
def random_shuffle(value: TensorLike, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows in a random order."""
    x = convert_to_tensor(value)
    if x.dims == ():
        return x
    keys = ops.random_uniform(ops.shape(x)[:1], dtype=dtypes.float64, seed=seed)
    return ops.gather(x, ops.argsort(keys))


def _infer_classes(
    logits: Spec, count: Spec, *stream: Spec, output_dtype: DType, **seeds: int
) -> Spec:
    if output_dtype not in (dtypes.int32, dtypes.int64):
        raise TypeError(f"it draws int32 or int64, not {output_dtype.name}")
    return Spec(output_dtype, [logits.shape.with_rank(2)[0], known_int(count)])


def _classes(logits: np.ndarray, count: np.ndarray, stream: EagerTensor, **attrs: Any) -> Any:
    """Lay the probabilities end to end, and see in whose stretch a uniform number falls."""
    top = logits.max(axis=1, keepdims=True, initial=-np.inf).astype(np.float64)
    for row in np.flatnonzero(~np.isfinite(top))[:1]:
        raise ValueError(f"row {row} is no distribution: its largest logit is {top[row, 0]}")
    ends = np.cumsum(np.exp(logits - top), axis=1)
    points = _uniform(stream, len(ends) * count.item()).reshape(len(ends), count.item())
    picks = [np.searchsorted(row, own * row[-1], "right") for row, own in zip(ends, points)]
    return np.reshape(picks, points.shape)


Multinomial = define_random(
    "Multinomial",
    "logits num_samples:int32",
    infer=_infer_classes,
    reference=_classes,
    accepts=FLOATS,
    static="num_samples",
    batch_rule=batching.folding,
)


def categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """For each row of `logits`, `num_samples` class numbers with the chances softmax(row)."""
    dtype = as_dtype(dtype or dtypes.int64)
    return draw(Multinomial, logits, num_samples, output_dtype=dtype, seed=seed, name=name)


class Candidates(NamedTuple):
    """Sampled classes, and how often the true and the sampled ones turn up in such a sample."""

    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


def _infer_candidates(
    true_classes: Spec,
    *stream: Spec,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    **seeds: int,
) -> list[Spec]:
    if num_sampled < 1 or range_max < (num_sampled if unique else 1):
        raise ValueError(f"{num_sampled} classes cannot be drawn from {range_max}")
    return [
        Spec(dtypes.int64, [num_sampled]),
        Spec(dtypes.float32, true_classes.shape.merge_with([None, num_true])),
        Spec(dtypes.float32, [num_sampled]),
    ]


def _candidates(
    true_classes: np.ndarray,
    stream: EagerTensor,
    *,
    num_sampled: int,
    unique: bool,
    range_max: int,
    **attrs: int,
) -> list[np.ndarray]:
    for label in true_classes[(true_classes < 0) | (true_classes >= range_max)][:1]:
        raise IndexError(f"there is a class {label}, but the {range_max} are numbered from 0")
    drawn = places = np.zeros(0, np.int64)
    while len(places) < num_sampled:
        more = np.expm1(_uniform(stream, len(drawn) + num_sampled) * np.log1p(range_max))
        drawn = np.concatenate([drawn, more.astype(np.int64) % range_max])
        places = (
            np.sort(np.unique(drawn, return_index=True)[1]) if unique else np.arange(len(drawn))
        )
    sampled, tries = drawn[places[:num_sampled]], places[num_sampled - 1] + 1

    def expected_count(classes: np.ndarray) -> np.ndarray:
        chance = np.log1p(1 / (classes + 1)) / np.log1p(range_max)
        return chance * tries if tries == num_sampled else -np.expm1(tries * np.log1p(-chance))

    return [sampled, expected_count(true_classes), expected_count(sampled)]


LogUniformCandidateSampler = define_random(
    "LogUniformCandidateSampler",
    "true_classes:int64",
    infer=_infer_candidates,
    reference=_candidates,
    batch_rule=batching.each_example,
)


def log_uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    """Draw classes by Zipf's law, which suits words that are numbered from the most common."""
    sizes = {
        "num_true": int(num_true),
        "num_sampled": int(num_sampled),
        "range_max": int(range_max),
    }
    op = LogUniformCandidateSampler
    return Candidates(*draw(op, true_classes, unique=bool(unique), seed=seed, name=name, **sizes))


def _sampled_logits(
    weights: Any, biases: Any, labels: Tensor, inputs: Any, candidates: Any, remove_hits: bool
) -> tuple[Tensor, Tensor]:
    """The targets and the logits of each example's true classes, and then of the sampled ones."""
    inputs = convert_to_tensor(inputs)
    sampled, *counts = (ops.stop_gradient(x) for x in candidates)
    true_bias, sampled_bias = (
        ops.embedding_lookup(biases, classes) - ops.log(ops.cast(count, inputs.dtype))
        for classes, count in zip((labels, sampled), counts)
    )
    true = ops.reduce_sum(ops.embedding_lookup(weights, labels) * inputs[:, None], -1) + true_bias
    noise = ops.matmul(inputs, ops.embedding_lookup(weights, sampled), transpose_b=True)
    noise += sampled_bias
    if remove_hits:
        hits = ops.equal(labels[..., None], ops.cast(sampled, labels.dtype))
        noise = ops.where(ops.reduce_any(hits, 1), dtypes.float32.min.item(), noise)
    shares = ops.ones_like(true) / ops.cast(ops.shape(true)[1], true.dtype)
    return ops.concat([shares, ops.zeros_like(noise)], 1), ops.concat([true, noise], 1)


def _as_labels(labels: Any, num_true: int) -> Tensor:
    return ops.ensure_shape(ops.cast(labels, dtypes.int64), [None, num_true])


@composite
def nce_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    name: str | None = None,
) -> Tensor:
    """Noise-contrastive estimation: for each example, the loss of telling its class from noise.

    `weights` has a row for each class, and `labels` the shape (batch, num_true).
    """
    labels = _as_labels(labels, num_true)
    noise = sampled_values or log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes
    )
    pair = _sampled_logits(weights, biases, labels, inputs, noise, remove_accidental_hits)
    return ops.reduce_sum(ops.sigmoid_cross_entropy_with_logits(*pair), 1)


@composite
def sampled_softmax_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The softmax cross-entropy among the true and some sampled classes. See `nce_loss`."""
    labels = _as_labels(labels, num_true)
    noise = sampled_values or log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes, seed
    )
    pair = _sampled_logits(weights, biases, labels, inputs, noise, remove_accidental_hits)
    return ops.softmax_cross_entropy_with_logits(*pair)
