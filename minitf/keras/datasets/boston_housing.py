"""Boston house prices of the 1970s, by Harrison and Rubinfeld.

One of its 13 features assumes that the share of Black residents affects prices. Textbooks use the
set; it should not be used to learn anything about housing.
"""

import numpy as np

from minitf.keras.datasets.files import PathLike, Splits
from minitf.keras.datasets.published import KERAS_SITE, arrays_in, shuffled, split

__all__ = ["load_data"]

URL = KERAS_SITE
CHECKSUM = "sha256:f553886a1f8d56431e820c5b82552d9d95cfcb96d1e678153f8839538947dff5"


def load_data(
    path: PathLike = "boston_housing.npz", test_split: float = 0.2, seed: int = 113
) -> Splits:
    """`(x_train, y_train), (x_test, y_test)`: 506 districts and their median prices."""
    arrays = arrays_in(path, f"{URL}boston_housing.npz", CHECKSUM)
    return split(*shuffled(arrays["x"], arrays["y"], np.random.RandomState(seed)), test_split)
