"""The names in `tf.train` that `minitf.io` defines."""

from typing import Any

from minitf.io.checkpoint.state import latest_checkpoint, read_state
from minitf.io.graph.exporting import write_graph

__all__ = ["get_checkpoint_state", "latest_checkpoint", "write_graph"]


def get_checkpoint_state(
    checkpoint_dir: Any = None, latest_filename: str | None = None, **older: Any
) -> Any:
    """A folder's list of checkpoints, or None. The arguments were once `folder` and `filename`."""
    if checkpoint_dir is not None:
        older["folder"] = checkpoint_dir
    return read_state(**{"filename": latest_filename, **older})
