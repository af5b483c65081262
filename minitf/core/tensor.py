"""The two kinds of tensor.

An `EagerTensor` is a value. A `GraphTensor` is a promise of one: it names an output of an
operation, and has a dtype and what is known of its shape. Both have the same operators, so the
same code computes with one and builds a graph with the other.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from minitf.core.operand import Concrete, Operand
from minitf.core.support import dtypes
from minitf.core.support.dtypes import DType
from minitf.core.support.shapes import Dims, TensorShape
from minitf_c import tensor as native
from minitf_c.node import Node


class Tensor(Operand):
    """An array of one dtype that never changes: eager, or part of a graph."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class EagerTensor(native.NativeTensor, Concrete, Tensor):
    """A tensor that holds its value."""

    __slots__ = ("__weakref__", "assign")  # A slice of a variable has an `assign`.
    __hash__ = None  # type: ignore[assignment]
    device = "/job:localhost/replica:0/task:0/device:CPU:0"

    @property
    def shape(self) -> TensorShape:  # type: ignore[override]
        """The size of each axis."""
        shape = TensorShape.__new__(TensorShape)
        shape.sizes = self.dims
        return shape

    def set_shape(self, shape: Any) -> None:
        """Check that the tensor has this shape."""
        self.shape.assert_is_compatible_with(shape)

    def __getattr__(self, name: str) -> NoReturn:
        hint = ""
        if name in ("op", "graph", "name", "eval"):
            hint = " It is a value, and no part of a graph: .numpy() gives it as an array."
        elif hasattr(np.ndarray, name) and not name.startswith("_"):
            hint = " Use a tf function (tf.reshape, tf.cast, tf.transpose), or call .numpy() first."
        raise AttributeError(f"An eager tensor has no attribute {name!r}.{hint}")

    def __copy__(self) -> EagerTensor:
        return self

    def __deepcopy__(self, memo: Any) -> EagerTensor:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return native.from_numpy, (self.numpy(), self.dtype.kind)

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={show(self, repr)}>"

    def __str__(self) -> str:
        return f"tf.Tensor({show(self, str)}, shape={self.shape}, dtype={self.dtype.name})"


def show(tensor: EagerTensor, style: Callable[[Any], str]) -> str:
    """A tensor's value as text, on a line of its own if it takes several."""
    if tensor.dtype.is_list or tensor.dtype.is_handle:
        return f"<{tensor.dtype.name}>"
    text = style(native.view(tensor)) if tensor.dims else str(tensor.numpy())
    return "\n" + text if "\n" in text else text


class GraphTensor(Tensor):
    """One output of an `Operation`. It has a value only while its graph runs.

    `context` is the loop or branch in which it can be used. If it only carries a tensor from
    outside into that context, `outer` is that tensor.
    """

    __slots__ = "__weakref__ assign context dtype known op outer shape value_index".split()  # noqa: SIM905

    def __init__(
        self, op: Any, index: int, dtype: DType, shape: TensorShape, known: Any = None
    ) -> None:
        self.op, self.value_index, self.dtype, self.shape = op, index, dtype, shape
        self.context: Any = op.context
        self.outer: GraphTensor | None = None
        self.known: np.ndarray | None = known  # Its value, if that can be told in advance.

    @property
    def name(self) -> str:
        """The operation's name and the number of this output, as in "MatMul:0"."""
        return f"{self.op.name}:{self.value_index}"

    @property
    def graph(self) -> Any:
        """The graph that it belongs to."""
        return self.op.graph

    @property
    def device(self) -> str:
        """The device label of its operation."""
        return self.op.device

    @property
    def dims(self) -> Dims | None:  # type: ignore[override]
        """The shape as a plain tuple, or None if the rank is unknown."""
        return self.shape.sizes

    def consumers(self) -> list[Node]:
        """The operations that read this tensor."""
        return [op for op in self.graph.get_operations() if any(x is self for x in op.inputs)]

    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape. `tf.ensure_shape` also checks it in a run."""
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"'{self.name}' has shape {self.shape}, so it cannot have {shape}.")
        self.shape = self.shape.merge_with(shape)

    # Python asks for a value here. A graph has none to give, and says what to do instead.

    def __bool__(self) -> bool:
        return bool(self.graph.value_of(self, "A Python condition"))

    def __index__(self) -> int:
        return self.graph.value_of(self, "A Python number").__index__()

    def __int__(self) -> int:
        return int(self.graph.value_of(self, "A Python number"))

    def __float__(self) -> float:
        return float(self.graph.value_of(self, "A Python number"))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.graph.value_of(self, "NumPy"), dtype)

    @property
    def numpy(self) -> Any:
        """Not for a graph's tensor."""
        return self.graph.value_of(self, ".numpy()").numpy

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __str__(self) -> str:
        shape = f", shape={self.shape}" if self.shape else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name})'


native.install(
    EagerTensor,
    [*dtypes.ALL, dtypes.resource, dtypes.variant],
    [dtypes.handle_of(dtype) for dtype in dtypes.ALL],
)
