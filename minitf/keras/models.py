"""`keras.models`: the kinds of model, and loading them."""

from minitf.core import explain_missing
from minitf.keras.engine.model import Model
from minitf.keras.engine.sequential import Sequential
from minitf.keras.saving import load_model, save_model

__all__ = ["Model", "Sequential", "load_model", "save_model"]
__getattr__ = explain_missing(__name__)
