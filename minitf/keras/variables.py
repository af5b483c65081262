"""The classes at the top of `keras` that the engine defines."""

from minitf.keras.engine.symbolic import KerasTensor as KerasTensor
from minitf.keras.engine.weights import KerasVariable

Variable = KerasVariable
