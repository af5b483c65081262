"""Take the gradient through a max pool and the ReLU before it in one go.

The pool's gradient gives `g` to each window's winner, and ReLU's then zeroes it wherever the same
image is not positive. The pool's kernel has the winner in hand, so it can decide that itself, which
saves a pass over the largest arrays of a convolutional network.
"""

from minitf.core import Native, Spec
from minitf.ops.nn.activations import ReluGrad
from minitf.ops.nn.pooling_ops import MaxPoolGrad
from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf.runtime.plan.fusion import FusedRoutine, replace_fused, sole_reader


class _RectifiedPoolGradient(FusedRoutine):
    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        pool = self.parts[0]
        native = pool.op_def.native(*(specs[slot] for slot in self.inputs), **pool.attrs)
        return native._replace(kernel="relu_max_pool_gradient")


def fuse_pooling(steps: Draft) -> list[Step]:
    """Replace each MaxPoolGrad whose only use is a ReluGrad on the same images by one step."""
    readers, fused = steps.readers(), []
    for step in steps:
        relu = step.is_a(MaxPoolGrad) and sole_reader(step, readers, ReluGrad)
        if relu and relu.inputs == [step.outputs[0], step.inputs[0]]:
            fused.append(_RectifiedPoolGradient([step, relu], step.inputs, relu.outputs))
    return replace_fused(steps, fused)
