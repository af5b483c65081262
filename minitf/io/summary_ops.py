"""The ops of version 1 summaries. Each gives a string: the bytes of a Summary message."""

from __future__ import annotations

import io

import numpy as np

from minitf.core import NUMBERS, Spec, define_op, dtypes
from minitf.io import events
from minitf.io.proto import schema
from minitf.ops import batching

_RED = (255, 0, 0, 255)  # For pixels that are not finite.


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


def _pixels(image: np.ndarray) -> np.ndarray:
    """Floats are scaled to fill a byte. If some are negative, zero becomes the middle grey."""
    if image.dtype == np.uint8:
        return image
    is_good = np.isfinite(image).all(axis=-1, keepdims=True)
    image = np.where(is_good, image, 0).astype(np.float32)
    span, zero = (127, 128) if image.min() < 0 else (255, 0)
    largest = np.abs(image).max()
    scaled = image * (0 if largest < 1e-6 else span / largest) + zero
    return np.where(is_good, scaled, _RED[: image.shape[-1]]).astype(np.uint8)


def _images(tag: np.ndarray, images: np.ndarray, *, max_images: int) -> np.ndarray:
    from PIL import Image

    if images.ndim != 4 or images.shape[3] not in (1, 3, 4):
        raise ValueError(f"images have 4 axes and 1, 3 or 4 channels, not the shape {images.shape}")
    summary, (_, height, width, channels) = schema.Summary(), images.shape
    for number, image in enumerate(images[:max_images]):
        pixels, png = _pixels(image), io.BytesIO()
        Image.fromarray(pixels[..., 0] if channels == 1 else pixels).save(png, "PNG")
        summary.value.add(
            tag=f"{tag.item().decode()}/image" + (f"/{number}" if max_images > 1 else ""),
            image=dict(
                height=height, width=width, colorspace=channels, encoded_image_string=png.getvalue()
            ),
        )
    return _as_string(summary)


ImageSummary = define_op(
    "ImageSummary",
    "tag:string images",
    infer=lambda tag, images, max_images: Spec(dtypes.string, []),
    reference=_images,
    accepts=NUMBERS,
    differentiable=False,
    defined_by="files",
)
ScalarSummary = define_op(
    "ScalarSummary",
    "tag:string value",
    infer=_infer_scalar,
    reference=lambda tag, value: _as_string(events.scalar_summary(tag.item().decode(), value)),
    accepts=NUMBERS,
    differentiable=False,
    batch_rule=batching.each_example,
)
HistogramSummary = define_op(
    "HistogramSummary",
    "tag:string values",
    infer=lambda tag, values: Spec(dtypes.string, []),
    reference=lambda tag, values: _as_string(events.histogram_summary(tag.item().decode(), values)),
    accepts=NUMBERS,
    differentiable=False,
    batch_rule=batching.each_example,
)
MergeSummary = define_op(
    "MergeSummary",
    "*summaries:string",
    infer=lambda *summaries: Spec(dtypes.string, []),
    reference=_merge,
    differentiable=False,
    batch_rule=batching.each_example,
)
