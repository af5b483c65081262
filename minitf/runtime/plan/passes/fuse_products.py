"""Add the bias, and apply ReLU, while a product's results are still in the registers.

A dense layer is `relu(x @ w + b)`, and a convolutional one is much the same. The kernel for the
product can finish the job itself, which saves a pass over the result. The same goes for adding a
product to a running total, as the gradient of a loop does on every trip.
"""

from minitf.core import Native, Spec
from minitf.ops.linalg.matmul import BatchMatMulV2, MatMul
from minitf.ops.math.arithmetic import AddN, AddV2
from minitf.ops.nn.activations import BiasAdd, Relu
from minitf.ops.nn.convolution_ops import Conv2D
from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf.runtime.plan.fusion import FusedRoutine, replace_fused, sole_reader

_BIAS_ROW, _WHOLE_MATRIX = 1, 2


class _Layer(FusedRoutine):
    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        a, b, addend = (specs[slot] for slot in self.inputs)
        product = self.parts[0]
        dims, relu = specs[self.parts[0].outputs[0]].dims, self.parts[-1].is_a(Relu)
        is_bias = addend.dims in (dims[-1:], (1, dims[-1]))
        parameters = dict(product.op_def.native(a, b, **product.attrs).parameters, relu=relu)
        if product.is_a(Conv2D):
            return Native("conv2d", parameters) if is_bias else None
        if is_bias:
            return Native("matmul", dict(parameters, addend=_BIAS_ROW))
        if addend.dims != dims:
            return None
        # The result may take the place of the addend, but not of a factor, which is read again.
        in_place = dims not in (a.dims, b.dims)
        return Native("matmul", dict(parameters, addend=_WHOLE_MATRIX), in_place)


def _is_product(step: Step) -> bool:
    """A stack of matrices times a single one counts: its kernel is that of one tall product."""
    if step.is_a(BatchMatMulV2):
        return step.inputs[1].tensor.shape.rank == 2 and not step.attrs["adj_x"]
    return step.is_a(MatMul, Conv2D)


def fuse_products(steps: Draft) -> list[Step]:
    """Replace each product whose only use is a sum, and perhaps then a Relu, by one step."""
    readers = steps.readers()
    by_sum: dict[Step, FusedRoutine] = {}
    for step in steps:
        total = _is_product(step) and sole_reader(step, readers, AddV2, BiasAdd, AddN)
        if not total or total in by_sum or len(total.inputs) != 2:
            continue
        (addend,) = (slot for slot in total.inputs if slot is not step.outputs[0])
        if step.is_a(Conv2D) and addend.tensor.shape.rank != 1:
            continue  # A residual sum, which the kernel cannot do.
        relu = sole_reader(total, readers, Relu)
        parts = [step, total] if relu is None else [step, total, relu]
        by_sum[total] = _Layer(parts, [*step.inputs, addend], parts[-1].outputs)
    return replace_fused(steps, by_sum.values())
