"""Add the bias, and apply ReLU, while a product's results are still in the registers.

A dense layer is `relu(x @ w + b)`. The kernel for the product can finish the job itself, which
saves a pass over the result. The same goes for adding a product to a running total, as the
gradient of a loop does on every trip.
"""

from __future__ import annotations

from typing import Any

from minitf.framework import Native, Spec
from minitf.runtime.fusion import FusedRoutine
from minitf.runtime.steps import Draft, Slot, Step

_BIAS_ROW, _WHOLE_MATRIX = 1, 2


class _Layer(FusedRoutine):
    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        a, b, addend = (specs[slot] for slot in self.inputs)
        product: Any = self.parts[0].op
        dims = specs[self.parts[0].outputs[0]].dims
        kind = {dims[1:]: _BIAS_ROW, (1, dims[1]): _BIAS_ROW, dims: _WHOLE_MATRIX}.get(addend.dims)
        if kind is None:
            return None
        sizes = product.op_def.native(a, b, **product.attrs).ints[:5]
        return Native("matmul", [*sizes, kind, self.parts[-1].type == "Relu"])


def _sole_reader(step: Step, readers: dict[Slot, Any], types: tuple[str, ...]) -> Step | None:
    found = readers.get(step.outputs[0], ())
    reader = found[0] if len(found) == 1 else None
    if reader is None or reader.type not in types or reader.frame is not step.frame:
        return None
    return reader if step.outputs[0] in reader.inputs and len(reader.inputs) <= 2 else None


def fuse_products(draft: Draft) -> None:
    """Replace each MatMul whose only use is a sum, and perhaps then a Relu, by one step."""
    readers = draft.readers()
    replaced: dict[Step, Step | None] = {}
    for step in draft.steps:
        total = step.type == "MatMul" and _sole_reader(step, readers, ("AddV2", "BiasAdd", "AddN"))
        if not total or total in replaced or len(total.inputs) != 2:
            continue
        (addend,) = (slot for slot in total.inputs if slot is not step.outputs[0])
        relu = _sole_reader(total, readers, ("Relu",))
        parts = [step, total] if relu is None else [step, total, relu]
        replaced.update(dict.fromkeys(parts))
        replaced[parts[-1]] = _Layer(parts, [*step.inputs, addend], parts[-1].outputs).as_step()
    draft.steps = [new for step in draft.steps if (new := replaced.get(step, step)) is not None]
