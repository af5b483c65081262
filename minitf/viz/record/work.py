"""How much arithmetic an op does, from its shapes. A multiplication and an addition are two.

>>> flops_of(MatMul, {}, [(8, 4), (4, 3)], [(8, 3)])
192
"""

import math
from collections.abc import Sequence
from typing import Any

from minitf.core import OPS
from minitf.ops.linalg.matmul import BatchMatMulV2, MatMul

Shapes = Sequence[Sequence[int]]

# For each convolution: where its kernel and its feature maps are, among its inputs and its output.
_CONVOLUTIONS = {
    OPS[f"{family}{part}"]: places
    for family in ("Conv2D", "DepthwiseConv2dNative")
    for part, places in {"": (1, -1), "BackpropInput": (1, 2), "BackpropFilter": (-1, 2)}.items()
}
_ONE_FOR_EACH_INPUT = """Sum Mean Max Min Prod Cumsum ArgMax ArgMin MaxPool AvgPool AddN BiasAdd
Softmax LogSoftmax SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits"""
_PASSES = {OPS[name] for name in _ONE_FOR_EACH_INPUT.split()}


def flops_of(op_def: Any, attrs: dict[str, Any], inputs: Shapes, outputs: Shapes) -> int:
    """Exact for products and convolutions; else one for each element, or none for a mere move."""
    if op_def is None or not outputs:
        return 0
    if op_def in (MatMul, BatchMatMulV2):
        is_turned = attrs.get("transpose_a") or attrs.get("adj_x")
        return (
            2 * math.prod(outputs[0]) * math.prod(inputs[0][-2:-1] if is_turned else inputs[0][-1:])
        )
    if op_def in _CONVOLUTIONS:
        kernel, maps = ([*inputs, outputs[0]][place] for place in _CONVOLUTIONS[op_def])
        return 2 * math.prod(kernel) * math.prod(maps[:3])
    if op_def in _PASSES:
        return math.prod(inputs[0])
    return math.prod(outputs[0]) if op_def.is_elementwise and not op_def.passes_on else 0
