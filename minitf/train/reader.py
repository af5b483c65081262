"""Look into a checkpoint, without the objects that it was saved from."""

from typing import Any

from minitf.core import DType, as_dtype
from minitf.io.files import PathLike
from minitf.train.storage import open_checkpoint


class CheckpointReader:
    """The values of one checkpoint, by their keys."""

    def __init__(self, path: PathLike) -> None:
        self._bundle = open_checkpoint(path)

    def has_tensor(self, key: str) -> bool:
        """Whether it has this key."""
        return key in self._bundle

    def get_tensor(self, key: str) -> Any:
        """One value, as a NumPy array."""
        return self._bundle.read(key)[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of each value."""
        return {key: list(self._bundle.shape(key)) for key in self._bundle.names()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        """The dtype of each value."""
        return {key: as_dtype(self._bundle.dtype(key)) for key in self._bundle.names()}


def load_checkpoint(ckpt_dir_or_file: PathLike) -> CheckpointReader:
    """A reader for a checkpoint, or for the latest one of a folder."""
    return CheckpointReader(ckpt_dir_or_file)
