"""`keras.preprocessing`: the older home of `sequence.pad_sequences`."""

import sys

from minitf.core import explain_missing
from minitf.keras.utils import pad_sequences

__all__ = ["pad_sequences", "sequence"]
__getattr__ = explain_missing(__name__)

sequence = sys.modules[f"{__name__}.sequence"] = sys.modules[__name__]
