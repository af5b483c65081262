"""Files that TensorFlow, TensorBoard and Netron open: graphs, checkpoints and events.

Nothing here is public. Programs reach it through `tf.train`, `tf.summary` and `import_graph_def`.
"""

from minitf.core import explain_missing

__all__: list[str] = []
__getattr__ = explain_missing(__name__)
