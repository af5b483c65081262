"""Take the gradient through a max pool and the ReLU before it in one go.

The pool's gradient gives `g` to each window's winner, and ReLU's then zeroes it wherever the same
image is not positive. The pool's kernel has the winner in hand, so it can decide that itself, which
saves a pass over the largest arrays of a convolutional network.
"""

from __future__ import annotations

from typing import Any

from minitf.core import Native, Spec
from minitf.runtime.plan.draft import Draft, Slot
from minitf.runtime.plan.fusion import FusedRoutine, replace_fused, sole_reader


class _RectifiedPoolGradient(FusedRoutine):
    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        pool: Any = self.parts[0].op
        native = pool.op_def.native(*(specs[slot] for slot in self.inputs), **pool.attrs)
        return native._replace(kernel="relu_max_pool_gradient")


def fuse_pooling(draft: Draft) -> None:
    """Replace each MaxPoolGrad whose only use is a ReluGrad on the same images by one step."""
    readers, fused = draft.readers(), []
    for step in draft.steps:
        relu = step.type == "MaxPoolGrad" and sole_reader(step, readers, ("ReluGrad",))
        if relu and relu.inputs == [step.outputs[0], step.inputs[0]]:
            fused.append(_RectifiedPoolGradient([step, relu], step.inputs, relu.outputs))
    replace_fused(draft, fused)
