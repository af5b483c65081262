"""Layers that turn features into what a network takes: scaled numbers, bins and one-hot rows.

Some learn from the data before training starts, in `adapt`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minitf import ops, strings
from minitf.core import Axis, Tensor, TensorLike, axis_from_start, convert_to_tensor, dtypes
from minitf.data import Dataset
from minitf.keras.engine.tensors import as_floats
from minitf.keras.layers.base import Layer, positive

COUNTING_MODES = ("one_hot", "multi_hot", "count")


def batches_of(data: Any, steps: int | None = None) -> Iterator[np.ndarray]:
    """What `adapt` was given, as arrays."""
    if not isinstance(data, Dataset):
        yield np.asarray(convert_to_tensor(data))
        return
    for batch in data.take(-1 if steps is None else steps):
        if not isinstance(batch, Tensor):
            raise ValueError("adapt takes the features alone. Use dataset.map(lambda x, y: x).")
        yield np.asarray(batch)


def checked_mode(output_mode: str, allowed: Sequence[str], sparse: bool = False) -> str:
    """`output_mode`, which must be one of those `allowed`."""
    if sparse:
        raise ValueError("minitf leaves out sparse and ragged tensors. Use dense ones.")
    mode = {"binary": "multi_hot", "tf-idf": "tf_idf"}.get(output_mode, output_mode)
    if mode not in allowed:
        raise ValueError(f"output_mode is one of {list(allowed)}, not {output_mode!r}.")
    return mode


def encode(indices: Tensor, mode: str, depth: int, dtype: Any, weights: Any = None) -> Tensor:
    """Indices as one-hot rows, or as one row of counts for each last axis. -1 counts nowhere."""
    if mode == "int":
        return indices
    indices = (
        ops.reshape(indices, [1]) if indices.shape.rank == 0 and mode != "one_hot" else indices
    )
    if mode == "one_hot":
        is_column = (indices.shape.rank or 0) > 1 and indices.shape[-1] == 1
        return ops.one_hot(indices[..., 0] if is_column else indices, depth, dtype=dtype)
    # Summing one-hot rows would take `depth` times the memory. So each row gets its own segments.
    outer = ops.shape(indices, dtypes.int64)[:-1]
    count, indices = ops.reduce_prod(outer), ops.cast(indices, dtypes.int64)
    starts = ops.expand_dims(ops.reshape(ops.range(count) * depth, outer), -1)
    ones = ops.ones_like(indices, dtype) if weights is None else ops.cast(weights, dtype)
    totals = ops.unsorted_segment_sum(
        ones, ops.where(indices < 0, -1, starts + indices), count * depth
    )
    counts = ops.reshape(totals, ops.concat([outer, [depth]], 0))
    counts.set_shape(indices.shape[:-1] + [depth])
    return ops.minimum(counts, 1) if mode == "multi_hot" else counts


class IndexLayer(Layer):
    """A layer that gives numbers of bins or tokens. It has no weights, and a dtype of its own."""

    def get_config(self) -> dict[str, Any]:
        """Its arguments, less those that Keras refuses for such a layer."""
        refused = ("activity_regularizer", "dtype", "trainable")
        return {key: value for key, value in super().get_config().items() if key not in refused}


class Normalization(Layer):
    """Gives each feature along `axis` the mean 0 and the variance 1; with `invert`, the reverse."""

    supports_masking = True

    def __init__(
        self,
        axis: Axis | None = -1,
        mean: TensorLike | None = None,
        variance: TensorLike | None = None,
        invert: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if (mean is None) != (variance is None):
            raise ValueError("Give both a mean and a variance, or neither and call adapt.")
        self.axis: tuple[int, ...] = (
            () if axis is None else tuple(np.asarray(axis).ravel().tolist())
        )
        self.input_mean, self.input_variance, self.invert = mean, variance, invert

    def build(self, input_shape: Any) -> None:
        """Make room for a mean and a variance for each feature."""
        sizes = tuple(input_shape)
        kept = sorted(axis_from_start(axis, len(sizes)) for axis in self.axis)
        self._others = tuple(i for i in range(len(sizes)) if i not in kept)
        self._spread = [size if i in kept else 1 for i, size in enumerate(sizes)]
        if self.input_mean is None:
            shape = [sizes[i] for i in kept]
            self.adapt_mean = self.add_weight(
                name="mean", shape=shape, initializer="zeros", trainable=False
            )
            self.adapt_variance = self.add_weight(
                name="variance", shape=shape, initializer="ones", trainable=False
            )
            self.count = self.add_weight(
                name="count", shape=(), initializer="zeros", dtype="int32", trainable=False
            )

    def adapt(self, data: Any) -> None:
        """Take the mean and the variance from an array, or from a dataset of batches."""
        if self.input_mean is not None:
            raise ValueError(f"'{self.name}' was given its mean and variance, so it cannot adapt.")
        total, mean, squares = 0, 0.0, 0.0
        for batch in batches_of(data):
            if not self.built:
                self.build(batch.shape)
            if not batch.size:
                continue
            own = batch.mean(self._others, np.float64)
            count = batch.size // own.size
            # Chan's update, which stays exact where the mean is large and the spread small.
            squares += batch.var(self._others, np.float64) * count + (
                own - mean
            ) ** 2 * total * count / (total + count)
            mean += (own - mean) * count / (total := total + count)
        if not total:
            raise ValueError(f"'{self.name}' cannot adapt to no data.")
        self.adapt_mean.assign(np.reshape(mean, self.adapt_mean.shape))
        self.adapt_variance.assign(np.reshape(squares / total, self.adapt_mean.shape))

    def _statistic(self, given: Any, learned: str) -> Tensor:
        if given is None:
            return ops.reshape(getattr(self, learned), self._spread)
        value = as_floats(given, self.dtype)
        return (
            ops.reshape(value, self._spread)
            if value.shape.num_elements() > 1
            else ops.reshape(value, [])
        )

    @property
    def mean(self) -> Tensor:
        """The mean, in a shape that broadcasts against the inputs."""
        return self._statistic(self.input_mean, "adapt_mean")

    @property
    def variance(self) -> Tensor:
        """The variance, in the same shape."""
        return self._statistic(self.input_variance, "adapt_variance")

    def call(self, inputs: Any) -> Tensor:
        """`(inputs - mean) / sqrt(variance)`."""
        x, spread = as_floats(inputs, self.dtype), ops.maximum(ops.sqrt(self.variance), 1e-7)
        return self.mean + x * spread if self.invert else (x - self.mean) / spread


class CategoryEncoding(Layer):
    """Integers below `num_tokens` as one-hot rows, as multi-hot rows or as counts."""

    def __init__(
        self,
        num_tokens: int | None = None,
        output_mode: str = "multi_hot",
        sparse: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_tokens, self.sparse = positive("num_tokens", num_tokens), sparse
        self.output_mode = checked_mode(output_mode, COUNTING_MODES, sparse)

    def call(self, inputs: Any, count_weights: Any = None) -> Tensor:
        """The encoding. A number out of range is an error."""
        if count_weights is not None and self.output_mode != "count":
            raise ValueError('count_weights need output_mode="count".')
        indices = ops.gather(ops.range(self.num_tokens), ops.cast(inputs, dtypes.int64))
        return encode(indices, self.output_mode, self.num_tokens, self.dtype, count_weights)


class Discretization(IndexLayer):
    """The bin that each number falls into. `adapt` finds `num_bins` that are equally full."""

    def __init__(
        self,
        bin_boundaries: Sequence[float] | None = None,
        num_bins: int | None = None,
        epsilon: float = 0.01,
        output_mode: str = "int",
        sparse: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if bin_boundaries is None and num_bins is None:
            raise ValueError("Discretization needs bin_boundaries, or num_bins and adapt.")
        self.bin_boundaries = None if bin_boundaries is None else [float(x) for x in bin_boundaries]
        if (given := self.bin_boundaries) and (
            given != sorted(given) or num_bins not in (None, len(given) + 1)
        ):
            raise ValueError(f"bin_boundaries must rise, and be one fewer than num_bins: {given}.")
        self.num_bins, self.sparse = num_bins, sparse
        self.epsilon = epsilon  # The error that is allowed. minitf's quantiles are exact.
        self.output_mode = checked_mode(output_mode, ("int", *COUNTING_MODES), sparse)

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Put the boundaries at the quantiles of an array, or of a dataset."""
        if self.num_bins is None:
            raise ValueError(f"'{self.name}' was given its bin_boundaries, so it cannot adapt.")
        values = np.concatenate([batch.ravel() for batch in batches_of(data, steps)])
        shares = np.arange(1, self.num_bins) / self.num_bins
        found = np.nanquantile(
            values.astype(np.float32), shares, method="interpolated_inverted_cdf"
        )
        self.bin_boundaries = found.astype(np.float32).tolist()

    def call(self, inputs: Any) -> Tensor:
        """For each number, how many boundaries it has reached."""
        if self.bin_boundaries is None:
            raise ValueError(f"'{self.name}' has no boundaries yet. Call adapt(data) first.")
        has_reached = ops.expand_dims(as_floats(inputs), -1) >= self.bin_boundaries
        bins = ops.count_nonzero(has_reached, -1, dtype=dtypes.int32)
        return encode(bins, self.output_mode, len(self.bin_boundaries) + 1, dtypes.float32)

    def get_config(self) -> dict[str, Any]:
        """Its arguments, with the boundaries that it has now."""
        return {**super().get_config(), "bin_boundaries": self.bin_boundaries}


class Hashing(IndexLayer):
    """One of `num_bins` for each string or integer, with no vocabulary. `mask_value` gets bin 0."""

    def __init__(
        self,
        num_bins: int,
        mask_value: Any = None,
        salt: Any = None,
        output_mode: str = "int",
        sparse: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if salt is not None:
            raise ValueError("minitf's Hashing takes no salt. Add a prefix to the strings instead.")
        self.num_bins, self.mask_value = positive("num_bins", num_bins), mask_value
        self.salt, self.sparse = salt, sparse
        self.output_mode = checked_mode(output_mode, ("int", *COUNTING_MODES), sparse)

    def call(self, inputs: Any) -> Tensor:
        """The bins, which are the same as in Keras."""
        x = convert_to_tensor(inputs)
        x = ops.cast(x, dtypes.int64) if x.dtype.is_floating else x
        has_mask = self.mask_value is not None and self.num_bins > 1
        bins = strings.to_hash_bucket_fast(strings.as_string(x), self.num_bins - has_mask)
        if has_mask:
            bins = ops.where(ops.equal(x, self.mask_value), 0, bins + 1)
        return encode(bins, self.output_mode, self.num_bins, dtypes.float32)
