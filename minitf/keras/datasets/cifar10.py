"""CIFAR-10: small photographs of ten kinds of thing, by Krizhevsky, Nair and Hinton.

It comes from the binary edition, in which a record is a label and then a plane for each colour.
"""

import io
import tarfile

import numpy as np

from minitf.keras.datasets.files import Splits
from minitf.keras.datasets.published import checked_bytes

__all__ = ["load_data"]

URL = "https://www.cs.toronto.edu/~kriz/"
CHECKSUM = "md5:c32a1d4ab5d03f1284b67883e8d87530"
_NAME = "cifar-10-binary.tar.gz"


def load_data() -> Splits:
    """`(x_train, y_train), (x_test, y_test)` as uint8: 50,000 and 10,000 of 32 by 32 by 3."""
    with tarfile.open(fileobj=io.BytesIO(checked_bytes(_NAME, URL + _NAME, CHECKSUM))) as tar:
        files = {item.name: tar.extractfile(item).read() for item in tar if item.isfile()}  # type: ignore[union-attr]

    def batches(word: str) -> tuple[np.ndarray, np.ndarray]:
        content = b"".join(files[name] for name in sorted(files) if word in name)
        records = np.frombuffer(content, np.uint8).reshape(-1, 1 + 3 * 32 * 32)
        return records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy(), records[
            :, :1
        ].copy()

    return batches("data_batch"), batches("test_batch")
