"""`tf.io`, whose names `__init__.pyi` lists; and the files of graphs, checkpoints and events.

Programs reach those through `tf.train`, `tf.summary` and `import_graph_def`.
"""

from minitf.core import lazy_namespace

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
