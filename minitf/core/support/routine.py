"""The Python half of running an op: choose its kernel for given shapes, or run its reference.

`minitf_c.routine` calls `bind` once for each new combination of input shapes and remembers the
answer. It calls `reference` whenever there is no kernel, or the kernel declines.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minitf.core.support.memory import require_room
from minitf.core.support.spec import Spec
from minitf_c.kernels import KERNELS
from minitf_c.routine import Binding, Routine
from minitf_c.tensor import NativeTensor, from_numpy, view

USE_KERNELS = os.environ.get("MINITF_KERNELS") != "reference"
_HALF = np.dtype(np.float16)  # Widened for the computation, so that a result is rounded once.
_COPIES_IN_NUMPY = 4  # A reference has temporaries, often of 64 bits, and its result is copied.


class Native(NamedTuple):
    """A kernel's name and parameters. With `in_place`, its output may reuse a spent input."""

    kernel: str
    parameters: Mapping[str, Any] = {}  # A value for each field of the kernel's struct.
    in_place: bool = False


class OpRoutine(Routine):
    """An op of the registry, with its attributes."""

    def bind(self, inputs: list[Any]) -> Binding:
        """Run the shape rule on the real shapes, and ask the op for its kernel."""
        specs = self.specs_of(inputs)
        outputs = self.op_def.infer_outputs(specs, self.attrs)
        if outputs and all(output.known is not None for output in outputs):
            answers = [from_numpy(output.known, output.dtype.kind) for output in outputs]
            return Binding(inputs, self.static, answers)
        native = self.op_def.native(*specs, **self.attrs) if self.op_def.native else None
        return make_binding(inputs, self.static, outputs, native)

    def reference(self, inputs: list[Any]) -> list[Any]:
        """Run the NumPy reference, and hold its results to what the shape rule promised."""
        outputs = self.op_def.infer_outputs(self.specs_of(inputs), self.attrs)
        _require_room_for(outputs, _COPIES_IN_NUMPY)
        arrays = [x if x.dtype.is_list or x.dtype.is_handle else view(x) for x in inputs]
        if self.op_def.is_pure and not any(y.dtype.is_list for y in outputs):
            arrays = [x.astype(np.float32) if x.dtype is _HALF else x for x in arrays]
        with np.errstate(all="ignore"):  # NaN and infinity are results, not accidents.
            results = self.op_def.reference(*arrays, **self.attrs)
            if not isinstance(results, list):
                results = [results] if len(outputs) < 2 else list(results)
            return [_as_promised(result, spec) for result, spec in zip(results, outputs)]

    def specs_of(self, inputs: Sequence[Any]) -> list[Spec]:
        """What the shape rule may see: dtypes, shapes, and the values of the static inputs."""
        return [
            Spec(
                x.dtype,
                None if x.dtype.is_handle else x.shape,
                view(x) if i in self.static else None,
            )
            for i, x in enumerate(inputs)
        ]


def make_binding(
    inputs: list[Any], static: tuple[int, ...], outputs: list[Spec], native: Native | None
) -> Binding:
    """Pack the answers of a shape rule for `minitf_c`, unless they cannot fit in memory."""
    # A result no larger than an input may reuse its memory. If not, the pool still checks.
    largest = max([x.shape.num_elements() for x in inputs], default=0)
    _require_room_for([y for y in outputs if (y.shape.num_elements() or 0) > largest])
    # An output whose shape depends on the data is made by the kernel or reference, not ahead of it.
    forms = [(y.dtype.kind, y.dims if y.shape.is_fully_defined() else ()) for y in outputs]
    if native is None or not USE_KERNELS:
        return Binding(inputs, static, forms)
    kernel = KERNELS[native.kernel]
    return Binding(inputs, static, forms, kernel, native.parameters, native.in_place)


def _require_room_for(outputs: list[Spec], copies: int = 1) -> None:
    for y in outputs:
        if y.shape.is_fully_defined():
            require_room(y.dtype, y.dims, copies)


def _as_promised(result: Any, spec: Spec) -> Any:
    tensor: Any = (
        result if isinstance(result, NativeTensor) else from_numpy(result, spec.dtype.kind)
    )
    if not spec.shape.is_compatible_with(tensor.shape) and not tensor.dtype.is_handle:
        raise ValueError(f"it computed shape {tensor.shape}, but its shape rule says {spec.shape}")
    return tensor
