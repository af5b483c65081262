"""MNIST: handwritten digits, by Yann LeCun, Corinna Cortes and Christopher Burges."""

from minitf.keras.datasets.files import PathLike, Splits, load_idx_set

__all__ = ["load_data"]

URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
CHECKSUMS = (
    "md5:f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "md5:d53e105ee54ea40749a09fcbcd1e9432",
    "md5:9fb629c4189551a2d022fa330f9573f3",
    "md5:ec29112dd5afa0611ce80d1b7f02629c",
)


def load_data(path: PathLike | None = None) -> Splits:
    """`(x_train, y_train), (x_test, y_test)` as uint8: 60,000 and 10,000 images of 28 by 28.

    `path` may be an `.npz` file or a folder of idx files, which is read in place of the cache.
    """
    return load_idx_set("mnist", URL, CHECKSUMS, path)
