"""The names in `tf.train` that `minitf.io` defines."""

from minitf.io.checkpoint.state import latest_checkpoint, read_state as get_checkpoint_state
from minitf.io.graph.exporting import write_graph

__all__ = ["get_checkpoint_state", "latest_checkpoint", "write_graph"]
