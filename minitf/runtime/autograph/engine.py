"""All that the converter needs from the rest of minitf."""

from minitf import ops
from minitf.control_flow import Assert, TensorArray, cond, while_loop
from minitf.framework import GraphTensor, convert_to_tensor, nest
from minitf.framework.operand import Operand

__all__ = [
    "Assert",
    "GraphTensor",
    "Operand",
    "TensorArray",
    "cond",
    "convert_to_tensor",
    "nest",
    "ops",
    "while_loop",
]
