"""The two kinds of tensor.

An `EagerTensor` is a value. A `GraphTensor` is a promise of one: it names an output of an
operation, and has a dtype and what is known of its shape. Both have the same operators, so the
same code computes with one and builds a graph with the other.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from minitf.framework import dtypes, hooks
from minitf.framework.dtypes import DType
from minitf.framework.errors import OperatorNotAllowedInGraphError
from minitf.framework.messages import describe_origin
from minitf.framework.shapes import Dims, TensorShape
from minitf_c import tensor as native

if TYPE_CHECKING:
    from minitf.framework.context import Context
    from minitf.framework.graph import Graph
    from minitf.framework.operation import Operation


class Operand:
    """What tensors and variables share. `minitf.ops.operators` supplies the operators."""

    __slots__ = ()
    __array_priority__ = 100  # So that `array + tensor` is the tensor's business.

    if TYPE_CHECKING:
        dtype: DType
        shape: TensorShape
        dims: Any
        __add__: Callable[[Any, Any], Tensor]
        __radd__: Callable[[Any, Any], Tensor]
        __sub__: Callable[[Any, Any], Tensor]
        __rsub__: Callable[[Any, Any], Tensor]
        __mul__: Callable[[Any, Any], Tensor]
        __rmul__: Callable[[Any, Any], Tensor]
        __truediv__: Callable[[Any, Any], Tensor]
        __rtruediv__: Callable[[Any, Any], Tensor]
        __floordiv__: Callable[[Any, Any], Tensor]
        __rfloordiv__: Callable[[Any, Any], Tensor]
        __mod__: Callable[[Any, Any], Tensor]
        __rmod__: Callable[[Any, Any], Tensor]
        __pow__: Callable[[Any, Any], Tensor]
        __rpow__: Callable[[Any, Any], Tensor]
        __matmul__: Callable[[Any, Any], Tensor]
        __rmatmul__: Callable[[Any, Any], Tensor]
        __and__: Callable[[Any, Any], Tensor]
        __or__: Callable[[Any, Any], Tensor]
        __xor__: Callable[[Any, Any], Tensor]
        __lt__: Callable[[Any, Any], Tensor]
        __le__: Callable[[Any, Any], Tensor]
        __gt__: Callable[[Any, Any], Tensor]
        __ge__: Callable[[Any, Any], Tensor]
        __getitem__: Callable[[Any, Any], Tensor]
        __neg__: Callable[[Any], Tensor]
        __abs__: Callable[[Any], Tensor]
        __invert__: Callable[[Any], Tensor]

    def get_shape(self) -> TensorShape:
        """The same as `.shape`."""
        return self.shape

    @property
    def ndim(self) -> Any:
        """The number of axes, or None if that is unknown."""
        return self.shape.rank

    def ref(self) -> Reference:
        """A key for sets and dicts, where `==` must not be an op."""
        return Reference(self)

    def __len__(self) -> int:
        if self.shape.rank == 0:
            raise TypeError("A scalar has no length and cannot be iterated over.")
        if self.shape[0] is None:
            raise OperatorNotAllowedInGraphError(
                f"The length of {self!r} is unknown until the graph runs.\n"
                "Use tf.shape(x)[0] for its size, and tf.map_fn or tf.while_loop to go through it."
            )
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError(
            "A tensor never changes, so its elements cannot be assigned.\n"
            "Build a new one with tf.where or tf.tensor_scatter_nd_update, "
            "or use a variable: v[0].assign(value)."
        )


class Reference:
    """Stands for one tensor or variable, by identity."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def deref(self) -> Any:
        """The tensor or variable."""
        return self._target

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._target is other._target

    def __hash__(self) -> int:
        return id(self._target)


class Concrete:
    """Conversions to Python and NumPy, for anything with a `numpy()` method."""

    __slots__ = ()
    numpy: Callable[[], Any]

    def _only_element(self) -> Any:
        value = self.numpy()
        if np.size(value) != 1:
            raise TypeError(f"Only one number converts to a Python one, not shape {value.shape}.")
        return np.asarray(value).item()

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.numpy(), dtype)

    def __float__(self) -> float:
        value = self.numpy()
        return float(value if isinstance(value, np.generic) else self._only_element())

    def __int__(self) -> int:
        return int(self._only_element())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __bool__(self) -> bool:
        value = self.numpy()
        if np.size(value) != 1:
            raise ValueError(
                f"A tensor of shape {value.shape} is neither true nor false.\n"
                "Use tf.reduce_any or tf.reduce_all, or tf.where to choose element by element."
            )
        return bool(value)

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec)


# Set on a few tensors: `assign` on a variable's slice; by Keras, padding and logits.
_NOTES = ("assign", "_keras_mask", "_sigmoid_of", "_softmax_of")


class Tensor(Operand):
    """An array of one dtype that never changes: eager, or part of a graph."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class EagerTensor(native.NativeTensor, Concrete, Tensor):
    """A tensor that holds its value."""

    __slots__ = _NOTES
    __hash__ = None  # type: ignore[assignment]
    device = "/job:localhost/replica:0/task:0/device:CPU:0"

    @property
    def shape(self) -> TensorShape:  # type: ignore[override]
        """The size of each axis."""
        shape = TensorShape.__new__(TensorShape)
        shape.dims = self.dims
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
    """One output of an operation. It has a value only while its graph runs.

    `context` is the loop or branch in which it can be used. If it only carries a tensor from
    outside into that context, `outer` is that tensor.
    """

    __slots__ = (*_NOTES, "context", "dtype", "known", "op", "outer", "shape", "value_index")

    def __init__(self, op: Operation, index: int, dtype: DType, shape: TensorShape) -> None:
        self.op, self.value_index, self.dtype, self.shape = op, index, dtype, shape
        self.context: Context | None = op.context
        self.outer: GraphTensor | None = None
        self.known: np.ndarray | None = None

    @property
    def name(self) -> str:
        """The operation's name and the number of this output, as in "MatMul:0"."""
        return f"{self.op.name}:{self.value_index}"

    @property
    def graph(self) -> Graph:
        """The graph that it belongs to."""
        return self.op.graph

    @property
    def device(self) -> str:
        """The device label of its operation."""
        return self.op.device

    @property
    def dims(self) -> Dims | None:  # type: ignore[override]
        """The shape as a plain tuple, or None if the rank is unknown."""
        return self.shape.dims

    def consumers(self) -> list[Operation]:
        """The operations that read this tensor."""
        return [op for op in self.graph.get_operations() if any(x is self for x in op.inputs)]

    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape. `tf.ensure_shape` also checks it in a run."""
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"'{self.name}' has shape {self.shape}, so it cannot have {shape}.")
        self.shape = self.shape.merge_with(shape)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Run the graph for this tensor's value, in `session` or the default session."""
        return hooks.session_for(f"Evaluating '{self.name}'", session).run(self, feed_dict)

    def _no_value(self, use: str, remedy: str) -> str:
        return (
            f"{use} needs the value of '{self.name}', but a graph's tensor has none until the "
            f"graph runs.\n  created at {describe_origin(self.op.origin)}\n{remedy}"
        )

    def __bool__(self) -> NoReturn:
        remedy = "Use tf.cond or tf.where for `if`, tf.while_loop for `while`, and & | ~ for logic."
        raise OperatorNotAllowedInGraphError(self._no_value("A Python condition", remedy))

    def __index__(self) -> NoReturn:
        remedy = "Keep it a tensor (tf.cast, tf.range, tf.gather), or fetch it with Session.run."
        raise OperatorNotAllowedInGraphError(self._no_value("A Python number", remedy))

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        remedy = "Use the tf function in place of NumPy's, or fetch the tensor with Session.run."
        raise NotImplementedError(self._no_value("NumPy", remedy))

    @property
    def numpy(self) -> NoReturn:
        """Not for a graph's tensor."""
        remedy = "Fetch it with Session.run, return it from the tf.function, or use tf.print."
        raise AttributeError(self._no_value(".numpy()", remedy))

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __str__(self) -> str:
        shape = f", shape={self.shape}" if self.shape else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name})'


def is_tensor(value: Any) -> bool:
    """Whether `value` is a tensor or a variable."""
    return isinstance(value, Operand)


native.install(
    EagerTensor,
    [*dtypes.ALL, dtypes.resource, dtypes.variant],
    [dtypes.handle_of(dtype) for dtype in dtypes.ALL],
)
