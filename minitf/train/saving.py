"""The names in `tf.train` that read or write files."""

from minitf.io.checkpoint.state import latest_checkpoint, read_state as get_checkpoint_state
from minitf.io.graph.exporting import write_graph
from minitf.train.checkpoint import Checkpoint, CheckpointManager
from minitf.train.saver import Saver, export_meta_graph, import_meta_graph
from minitf.train.storage import list_variables, load_variable

__all__ = [
    "Checkpoint",
    "CheckpointManager",
    "Saver",
    "export_meta_graph",
    "get_checkpoint_state",
    "import_meta_graph",
    "latest_checkpoint",
    "list_variables",
    "load_variable",
    "write_graph",
]
