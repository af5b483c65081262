"""`keras.utils`: one-hot labels, padding, seeds and pictures."""

import importlib
import random
import sys
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import on_first_use
from minitf.keras.engine.batches import Sequence, unpack_x_y_sample_weight
from minitf.keras.saving import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    register_keras_serializable,
    serialize_keras_object,
)

__all__ = [
    "PyDataset",
    "Sequence",
    "custom_object_scope",
    "deserialize_keras_object",
    "get_custom_objects",
    "normalize",
    "np_utils",
    "pad_sequences",
    "plot_model",
    "register_keras_serializable",
    "serialize_keras_object",
    "set_random_seed",
    "to_categorical",
    "unpack_x_y_sample_weight",
]
__getattr__ = on_first_use(
    __name__,
    {
        "minitf.keras.downloads": "get_file",
        "minitf.keras.pictures": "array_to_img img_to_array load_img save_img",
        "minitf.keras.loaders": "image_dataset_from_directory text_dataset_from_directory"
        " timeseries_dataset_from_array",
    },
)

PyDataset = Sequence
np_utils = sys.modules[f"{__name__}.np_utils"] = sys.modules[__name__]  # Its older name.


def to_categorical(
    x: Any = None, num_classes: int | None = None, dtype: Any = "float32", *, y: Any = None
) -> np.ndarray:
    """Class numbers as one-hot rows. `y` is the older name of `x`.

    >>> to_categorical([2, 0]).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    labels = np.asarray(x if y is None else y).astype(np.int64)
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    count = num_classes or int(labels.max()) + 1
    if labels.size and not 0 <= labels.min() <= labels.max() < count:
        raise ValueError(
            f"Labels from {labels.min()} to {labels.max()} do not fit {count} classes."
        )
    return (labels[..., None] == np.arange(count)).astype(dtype)


def normalize(x: Any, axis: int = -1, order: int = 2) -> np.ndarray:
    """`x` with length 1 along `axis`. Rows of zeros stay as they are."""
    lengths = np.linalg.norm(x, order, axis, keepdims=True)
    return x / np.where(lengths == 0, 1, lengths)


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: float = 0.0,
) -> np.ndarray:
    """One array from sequences of any lengths, padded and cut at the start ("pre") or the end."""
    if not {padding, truncating} <= {"pre", "post"}:
        raise ValueError(f"padding and truncating are 'pre' or 'post', not {padding, truncating}.")
    length = max(map(len, sequences), default=0) if maxlen is None else maxlen
    item_shape = next((np.shape(items)[1:] for items in sequences if len(items)), ())
    padded = np.full((len(sequences), length, *item_shape), value, dtype)
    for row, items in zip(padded, sequences):
        kept = items[max(len(items) - length, 0) :] if truncating == "pre" else items[:length]
        if len(kept):
            start = length - len(kept) if padding == "pre" else 0
            row[start : start + len(kept)] = kept
    return padded


def set_random_seed(seed: int) -> None:
    """Seed Python, NumPy and minitf."""
    random.seed(seed)
    np.random.seed(seed)
    ops.set_seed(seed)


def plot_model(
    model: Any,
    to_file: Any = "model.png",
    show_shapes: bool = True,
    *,
    expand_nested: bool = False,
    backward: bool = False,
    show_dtype: bool = False,
    show_layer_names: bool = True,
    rankdir: str | None = None,
    dpi: int | None = None,
) -> Any:
    """Draw a built model with a box for each layer, save the picture, and return it.

    With `backward`, the way of the gradients is drawn too. `rankdir` is "TB" or "LR"; by default
    it is whichever fits a slide. Without a `dpi`, a PNG is 1600 pixels wide.
    """
    if rankdir not in (None, "TB", "LR"):
        raise ValueError(f"plot_model draws with rankdir 'TB' or 'LR', not {rankdir!r}.")
    if dpi is not None and not 10 <= dpi <= 600:
        raise ValueError(f"plot_model takes a dpi from 10 to 600, not {dpi!r}.")
    models = importlib.import_module("minitf.viz.questions.models")  # It lies above Keras.
    picture = models.model_picture(
        model,
        depth=1 + _nesting(model) if expand_nested else 2,  # The model is the first level.
        backward=backward,
        direction={"TB": "down", "LR": "right", None: None}[rankdir],
        look=models.Look(show_shapes, show_dtype, show_layer_names, dpi),
    )
    if to_file is not None:
        picture.save(to_file)
    return picture


def _nesting(layer: Any) -> int:
    """How many models deep the layers in `layer` lie."""
    return 1 + max(map(_nesting, layer.layers), default=0) if hasattr(layer, "summary") else 0
