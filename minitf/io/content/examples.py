"""`Example` messages, which hold named lists of numbers or strings, and their parsers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minitf import ops
from minitf.core import (
    DTypeLike,
    Tensor,
    TensorLike,
    TensorSpec,
    as_dtype,
    as_shape,
    dtypes,
    to_eager,
)
from minitf.io.content.in_python import as_text, in_python
from minitf.io.proto.schema import messages_in

_MESSAGES = messages_in("examples")
BytesList, FloatList, Int64List = (_MESSAGES[f"{kind}List"] for kind in ("Bytes", "Float", "Int64"))
Feature, Features, Example = _MESSAGES["Feature"], _MESSAGES["Features"], _MESSAGES["Example"]
FeatureList, FeatureLists = _MESSAGES["FeatureList"], _MESSAGES["FeatureLists"]
SequenceExample = _MESSAGES["SequenceExample"]

_LISTS = {dtypes.string: "bytes_list", dtypes.float32: "float_list", dtypes.int64: "int64_list"}


class FixedLenFeature(NamedTuple):
    """A feature with one shape. Without a `default_value`, every example must have it."""

    shape: Sequence[int]
    dtype: DTypeLike
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of items of one shape. In a batch, `default_value` pads the shorter ones."""

    shape: Sequence[int]
    dtype: DTypeLike
    allow_missing: bool = False
    default_value: Any = None


Wanted = Mapping[str, FixedLenFeature | FixedLenSequenceFeature]


def _specs(features: Wanted, batch: Any) -> dict[str, TensorSpec]:
    specs = {}
    for key, wanted in features.items():
        if not isinstance(wanted, (FixedLenFeature, FixedLenSequenceFeature)):
            raise ValueError(f"The feature '{key}' needs a FixedLenFeature, not {wanted!r:.60}.")
        if as_dtype(wanted.dtype) not in _LISTS:
            raise ValueError(f"The feature '{key}' must be tf.string, tf.float32 or tf.int64.")
        steps = [None] * isinstance(wanted, FixedLenSequenceFeature)
        specs[key] = TensorSpec(as_shape(batch) + steps + as_shape(wanted.shape), wanted.dtype)
    return specs


def _parsed(kind: Any, text: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return kind.FromString(text)
    except DecodeError:
        raise ValueError(f"{text!r:.40} is not a serialized {kind.__name__}.") from None


def _values(key: str, feature: Any, wanted: Any) -> np.ndarray:
    """One example's feature, in the shape that is wanted. `feature` is None if it is missing."""
    dtype, shape = as_dtype(wanted.dtype), as_shape(wanted.shape).as_list()
    is_sequence = isinstance(wanted, FixedLenSequenceFeature)
    if (kind := feature and feature.WhichOneof("kind")) is None:
        if is_sequence and wanted.allow_missing:
            return np.empty([0, *shape], dtype.numpy)
        if is_sequence or wanted.default_value is None:
            raise ValueError(f"the feature '{key}' is missing, and has no default_value.")
        values = np.asarray(to_eager(wanted.default_value, dtype))
    elif kind != _LISTS[dtype]:
        raise ValueError(f"the feature '{key}' is a {kind}, and {dtype.name} was asked for.")
    else:
        listed = getattr(feature, kind).value
        values = np.fromiter(listed, dtype.numpy, len(listed))
    if values.size % math.prod(shape) if is_sequence else values.size != math.prod(shape):
        raise ValueError(f"the feature '{key}' has {values.size} values, unlike the shape {shape}.")
    return values.reshape([-1] * is_sequence + shape)


def _column(key: str, rows: list[Any], wanted: Any) -> np.ndarray:
    """One feature of each of the `rows`, which are Features messages."""
    found = [_values(key, row.feature.get(key), wanted) for row in rows]
    dtype, shape = as_dtype(wanted.dtype), as_shape(wanted.shape).as_list()
    if isinstance(wanted, FixedLenFeature):
        return np.stack(found) if found else np.empty([0, *shape], dtype.numpy)
    padding = wanted.default_value or ("" if dtype is dtypes.string else 0)
    batch = np.empty([len(found), max(map(len, found), default=0), *shape], dtype.numpy)
    batch[...] = np.asarray(to_eager(padding, dtype))
    for row, values in zip(batch, found):
        row[: len(values)] = values
    return batch


def parse_example(
    serialized: TensorLike, features: Wanted, example_names: Any = None, name: str | None = None
) -> dict[str, Tensor]:
    """A tensor for each of `features`, from one serialized `Example` or a batch of them.

    `example_names` only serves TensorFlow's error messages.
    """
    x, features = as_text(serialized), dict(features)

    def parse(texts: np.ndarray) -> dict[str, np.ndarray]:
        rows = [_parsed(Example, text).features for text in texts.flat]
        columns = {key: _column(key, rows, wanted) for key, wanted in features.items()}
        return {key: y.reshape(texts.shape + y.shape[1:]) for key, y in columns.items()}

    return in_python("parse_example", parse, [x], _specs(features, x.shape), name)


def parse_single_example(
    serialized: TensorLike, features: Wanted, example_names: Any = None, name: str | None = None
) -> dict[str, Tensor]:
    """`parse_example` for just one."""
    return parse_example(ops.ensure_shape(as_text(serialized), []), features, example_names, name)


def parse_single_sequence_example(
    serialized: TensorLike,
    context_features: Wanted | None = None,
    sequence_features: Mapping[str, FixedLenSequenceFeature] | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The context of one serialized `SequenceExample`, and its lists with a row for each step."""
    context, lists = dict(context_features or {}), dict(sequence_features or {})

    def steps(key: str, message: Any) -> np.ndarray:
        found, wanted = message.feature_lists.feature_list, lists[key]
        if key not in found and not wanted.allow_missing:
            raise ValueError(f"the feature list '{key}' is missing.")
        rows = [Features(feature={key: step}) for step in found[key].feature]
        return _column(key, rows, FixedLenFeature(wanted.shape, wanted.dtype))

    def parse(text: np.ndarray) -> Any:
        message = _parsed(SequenceExample, text.item())
        own = {key: _column(key, [message.context], context[key])[0, ...] for key in context}
        return own, {key: steps(key, message) for key in lists}

    specs = _specs(context, []), _specs(lists, [])
    return in_python("parse_single_sequence_example", parse, [as_text(serialized)], specs, name)
