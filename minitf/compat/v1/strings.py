"""`tf.compat.v1.strings`: the old arguments. Its `split` gave a sparse tensor, so it is missing."""

import minitf.strings as _v2
from minitf.compat.arguments import as_in_v1
from minitf.core import explain_missing

__all__ = [name for name in _v2.__all__ if name != "split"]
__getattr__ = explain_missing(__name__)

globals().update({name: getattr(_v2, name) for name in __all__})
length = as_in_v1(_v2.length, "input name unit")
substr = as_in_v1(_v2.substr, "input pos len name unit")
to_number = as_in_v1(_v2.to_number, "string_tensor out_type name input", string_tensor="input")
reduce_join = as_in_v1(
    _v2.reduce_join,
    "inputs axis keep_dims separator name reduction_indices keepdims",
    keep_dims="keepdims",
    reduction_indices="axis",
)
