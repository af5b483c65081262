"""`tf.compat.v1.keras` is `tf.keras`, in `import` statements too."""

import minitf.keras
from minitf.compat.aliases import importable_as

importable_as(__name__, minitf.keras)
