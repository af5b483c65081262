"""Fashion-MNIST: ten kinds of clothing, by Zalando Research."""

from minitf.keras.datasets.files import PathLike, Splits, load_idx_set

__all__ = ["load_data"]

URL = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
CHECKSUMS = (
    "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
    "md5:25c81989df183df01b3e8a0aad5dffbe",
    "md5:bef4ecab320f06d8554ea6380940ec79",
    "md5:bb300cfdad3c16e7a12a480ee83cd310",
)


def load_data(path: PathLike | None = None) -> Splits:
    """`(x_train, y_train), (x_test, y_test)` as uint8: 60,000 and 10,000 images of 28 by 28.

    `path` may be an `.npz` file or a folder of idx files, which is read in place of the cache.
    """
    return load_idx_set("fashion-mnist", URL, CHECKSUMS, path)
