"""minitf: the TensorFlow that you can read in a weekend and watch while it runs.

`import minitf as tf` is TensorFlow 2, eager by default. It also has `Session`, `placeholder` and
`gradients`, for lessons about graphs. `docs/architecture.md` gives an order to read the source in,
and `__init__.pyi` lists the public names.
"""

import importlib
import sys

from minitf import ops as _ops
from minitf.core import dtypes, errors, lazy_namespace, nearest, nest
from minitf.ops import operators as _operators  # noqa: F401  It gives tensors `+` and `*`.
from minitf.train import updates as _updates  # noqa: F401  Its ops belong in the registry.

__version__ = "0.1.0"
newaxis = None

# These are imported when they are first used, so that `import minitf` stays quick.
_ON_FIRST_USE = (
    "autograph compat data initializers keras losses metrics optimizers saved_model summary viz"
)
_RARE = (
    "as_string get_static_value grad_pass_through identity_n strings tensor_scatter_nd_max"
    " tensor_scatter_nd_min types"
)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext minitf`: from now on, `import tensorflow` and `import keras` mean minitf."""
    importlib.import_module("minitf.cli.aliasing").stand_in_for_tensorflow(is_v1=False)


def _where_else(name: str) -> str:
    if name in __getattr__("math").__all__:
        return f" The nearest name is 'math.{name}'."
    if name in importlib.import_module("minitf.compat.v1").__all__:
        return f" The nearest name is 'compat.v1.{name}'; `minitf run --v1` runs old scripts."
    return nearest(name, __dir__())


__getattr__, __dir__, _names = lazy_namespace(__name__, _where_else)
__all__ = [name for name in _names if name not in _ON_FIRST_USE.split()]
for _name in __all__:  # The rest is loaded now,
    if _name not in _RARE.split():
        __getattr__(_name)
for _name in _ops.__all__:  # and so is every op.
    getattr(_ops, _name)
__all__.append("newaxis")
sys.modules.update({"minitf.dtypes": dtypes, "minitf.errors": errors, "minitf.nest": nest})
