"""The ops, a folder for each family. Each op stands with its shape rule, reference and gradient.

Gradient rules are written with the functions that users call, so families need one another: the
gradient of a sum is a broadcast, and that of a broadcast is a sum. A rule says `ops.reduce_sum`,
which is looked up when the rule runs, in the table `__init__.pyi`.
"""

from minitf.core import lazy_namespace

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
