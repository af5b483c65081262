"""`tf.saved_model`: objects with their variables and traces, in a folder that needs no code.

A checkpoint holds the values of a graph of objects. A SavedModel adds the traces of the objects'
`tf.function`s, so whoever loads it can call them, and differentiate them, without the program.
"""

from minitf.saved_model.folder import (
    DEFAULT_SERVING_SIGNATURE_DEF_KEY,
    SERVING,
    LoadOptions,
    SaveOptions,
    contains_saved_model,
)
from minitf.saved_model.loading import load
from minitf.saved_model.saving import save

__all__ = [
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY",
    "SERVING",
    "LoadOptions",
    "SaveOptions",
    "contains_saved_model",
    "load",
    "save",
]
