"""The ops of version 1 summaries. Each gives a string: the bytes of a Summary message."""

from __future__ import annotations

import numpy as np

from minitf.core import NUMBERS, Spec, define_op, dtypes
from minitf.io import events
from minitf.io.proto import schema


def _as_string(summary: schema.Summary) -> np.ndarray:
    return np.array(summary.SerializeToString(), object)


def _infer_scalar(tag: Spec, value: Spec) -> Spec:
    if value.shape.rank not in (0, None):
        raise ValueError(
            f"a scalar summary shows one number, and this has shape {value.shape}.\n"
            "Use tf.reduce_mean, or a histogram."
        )
    return Spec(dtypes.string, [])


def _merge(*summaries: np.ndarray) -> np.ndarray:
    # Messages that are written one after another read as one, with their lists joined.
    merged = schema.Summary.FromString(b"".join(x for array in summaries for x in array.flat))
    tags = [value.tag for value in merged.value]
    if len(set(tags)) < len(tags):
        raise ValueError(f"a tag is used twice among {tags}")
    return _as_string(merged)


ScalarSummary = define_op(
    "ScalarSummary",
    "tag:string value",
    infer=_infer_scalar,
    reference=lambda tag, value: _as_string(events.scalar_summary(tag.item().decode(), value)),
    accepts=NUMBERS,
    differentiable=False,
)
HistogramSummary = define_op(
    "HistogramSummary",
    "tag:string values",
    infer=lambda tag, values: Spec(dtypes.string, []),
    reference=lambda tag, values: _as_string(events.histogram_summary(tag.item().decode(), values)),
    accepts=NUMBERS,
    differentiable=False,
)
MergeSummary = define_op(
    "MergeSummary",
    "*summaries:string",
    infer=lambda *summaries: Spec(dtypes.string, []),
    reference=_merge,
    differentiable=False,
)
