"""`keras.preprocessing`: the older home of `sequence.pad_sequences`."""

import sys

from minitf.core import on_first_use
from minitf.keras.utils import pad_sequences

__all__ = ["pad_sequences", "sequence"]
__getattr__ = on_first_use(
    __name__,
    {
        "minitf.keras.loaders": "image_dataset_from_directory text_dataset_from_directory"
        " timeseries_dataset_from_array"
    },
)

sequence = sys.modules[f"{__name__}.sequence"] = sys.modules[__name__]
