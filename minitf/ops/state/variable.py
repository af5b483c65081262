"""`Variable`: a value that lasts from one step to the next.

In eager mode a variable holds its value. In a graph it is only a handle and an `initializer` op,
and each session keeps its own value for it. Wherever it is used as a tensor it is read afresh, and
that read keeps its value whatever is assigned later.

>>> v = Variable(1.0)
>>> before = v * 1
>>> float(v.assign_add(2.0)), float(before)
(3.0, 1.0)
"""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Sequence
from typing import Any, NoReturn

from minitf import ops
from minitf.core import (
    Concrete,
    Graph,
    GraphKeys,
    GraphTensor,
    Operand,
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    as_shape,
    control_dependencies,
    convert_to_tensor,
    current_graph,
    eager_scope,
    get_default_graph,
    graph_of,
    init_scope,
    listening,
    show,
)
from minitf.ops.array.slicing import assign_slice, get_item
from minitf.ops.state import updates, variable_ops as raw
from minitf.ops.state.ordering import NoOp
from minitf_c.tensor import new_handle, store
from minitf_c.variable import NativeVariable

_NUMBERS = itertools.count()


class Variable(NativeVariable, Concrete, Operand):
    """A tensor-valued place that `assign` changes. Optimizers and tapes look for `trainable` ones.

    `initial_value` may be a function, which is then called outside any loop or branch. A `shape`
    with unknown sizes, or `validate_shape=False`, lets later values differ in shape.
    `caching_device` is only a hint.
    """

    trainable: bool  # Whether optimizers train it, and tapes watch it unasked.
    number = -1  # Its place in the order of creation.
    initializer: Any  # The op that gives it its first value in a graph; None in eager mode.

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: str | None = None,
        name: str | None = None,
        *,
        dtype: Any = None,
        shape: Any = None,
        constraint: Any = None,
        collections: Sequence[str] | None = None,
    ) -> None:
        if initial_value is None:
            raise ValueError("A variable needs an initial value.")
        self.number = next(_NUMBERS)
        self.trainable = trainable is None or bool(trainable)
        self.constraint, self._declared = constraint, shape if validate_shape else TensorShape(None)
        tracing = current_graph()
        if tracing is not None and tracing.building_function:
            tracing.variables_made.append(self)
            if isinstance(initial_value, GraphTensor) and initial_value.graph is tracing:
                initial_value = tracing.evaluate_now(initial_value)  # type: ignore[attr-defined]
        with init_scope():
            graph = current_graph()
            if graph is None:
                self._init_eager(initial_value, dtype, name or "Variable")
            else:
                with graph.name_scope(name or "Variable") as scope:
                    self._init_in_graph(initial_value, dtype, scope)
                self._join(graph, collections)
        for recorder in listening():
            recorder.after_creation(self)

    @classmethod
    def around(
        cls, op: Operation, initializer: Operation, initial_value: Any, trainable: bool
    ) -> Variable:
        """The variable for a VarHandleOp that is already in a graph, such as an imported one."""
        self = cls.__new__(cls)
        self._handle, self.trainable, self.constraint = op.outputs[0], trainable, None
        self.name, self.dtype, self.shape = self._handle.name, op.attrs["dtype"], op.attrs["shape"]
        self.dims = self.shape.dims
        self.initializer = initializer
        self.initial_value = initial_value
        with op.graph.as_default(), op.graph.name_scope(f"{op.name}/"):
            self._snapshot = raw.ReadVariableOp(self._handle, dtype=self.dtype, name="Read")
        return self

    def _take_form_of(self, initial_value: Any, dtype: Any) -> Tensor:
        value = initial_value() if callable(initial_value) else initial_value
        value = convert_to_tensor(value, dtype and as_dtype(dtype), name="initial_value")
        self.dtype = value.dtype
        self.shape = value.shape if self._declared is None else as_shape(self._declared)
        self.shape.assert_is_compatible_with(value.shape)
        self.dims = self.shape.dims
        return value

    def _init_eager(self, initial_value: Any, dtype: Any, name: str) -> None:
        value = self._take_form_of(initial_value, dtype)
        self.name, self.initializer = f"{eager_scope.prefix}{name}:0", None
        self._handle = new_handle(self.dtype.kind)
        self._reader = raw.ReadVariableOp.routine({"dtype": self.dtype}, 1)
        store(self._handle, value)

    def _init_in_graph(self, initial_value: Any, dtype: Any, scope: str) -> None:
        self.initial_value = value = self._take_form_of(initial_value, dtype)
        if value.context is not None:
            raise ValueError(
                f"The initial value of '{scope[:-1]}' was made inside a loop or a branch.\n"
                "Make it outside, or pass a function: tf.Variable(lambda: tf.zeros([3]))."
            )
        self._handle = raw.VarHandleOp(dtype=self.dtype, shape=self.shape, name=scope)
        self.name = self._handle.name
        self.initializer = raw.AssignVariableOp(self._handle, value, name="Assign")
        self._snapshot = raw.ReadVariableOp(self._handle, dtype=self.dtype, name="Read")

    def _join(self, graph: Graph, collections: Sequence[str] | None) -> None:
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        if self.trainable and GraphKeys.TRAINABLE_VARIABLES not in keys:
            keys.append(GraphKeys.TRAINABLE_VARIABLES)
        for key in keys:
            graph.add_to_collection(key, self)

    @property
    def op(self) -> Operation:
        """The operation that makes the handle, in a graph; in a trace, a read of the value now."""
        return self._handle.op if self._reader is None else self.read_value().op

    @property
    def graph(self) -> Graph:
        """The graph that it belongs to."""
        return self._handle.graph

    @property
    def device(self) -> str:
        """The device label."""
        return self._handle.device

    def read_value(self) -> Tensor:
        """The value at this point of the program."""
        graph = current_graph()
        if graph is None and self._reader is not None:
            return self._read_eagerly()
        handle = self.handle
        for recorder in listening():
            recorder.before_read(self, handle)
        if graph is not None and graph.building_function:
            graph.variables_read[id(self)] = self
        return raw.ReadVariableOp(handle, dtype=self.dtype)

    value = __tf_tensor__ = initialized_value = read_value

    def numpy(self) -> Any:  # type: ignore[override]
        """A copy of the value, in eager mode."""
        if self._reader is None or current_graph() is not None:
            return self.read_value().numpy()
        return raw.value_of(self._handle).numpy()

    def eval(self, session: Any = None) -> Any:
        """The value that `session`, or the default session, holds."""
        return self._snapshot.eval(session=session)

    def _as_graph_element(self, graph: Graph) -> Tensor:
        if self._reader is None:
            return self._snapshot
        with graph.as_default():
            return self.read_value()

    def assign(
        self,
        value: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Replace the value. In a graph, that happens when the returned tensor is run."""
        value = convert_to_tensor(value, self.dtype)
        if value.dims != self.dims and not self.shape.is_compatible_with(value.shape):
            raise ValueError(
                f"'{self.name}' has shape {self.shape}, so it cannot take a value of shape"
                f" {value.shape}."
            )
        if isinstance(value, GraphTensor) and not value.shape.is_subtype_of(self.shape):
            value = ops.ensure_shape(value, self.shape)
        return self._after(raw.AssignVariableOp(self.handle, value, name=name), read_value)

    def assign_add(
        self,
        delta: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Add `delta`, in one step that other threads cannot interrupt."""
        delta = convert_to_tensor(delta, self.dtype)
        return self._after(updates.AssignAddVariableOp(self.handle, delta, name=name), read_value)

    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Subtract `delta`, in one step that other threads cannot interrupt."""
        delta = convert_to_tensor(delta, self.dtype)
        return self._after(updates.AssignSubVariableOp(self.handle, delta, name=name), read_value)

    def _after(self, change: Operation | None, read_value: bool) -> Any:
        if not read_value:
            return change
        if change is None or change.graph.building_function:
            return self  # Here effects happen in program order, so any later read sees the change.
        with change.graph.as_default(), control_dependencies([change]):
            return self.read_value()

    def __getitem__(self, key: Any) -> Any:  # type: ignore[override]
        part: Any = get_item(self, key)
        part.assign = functools.partial(assign_slice, self, key)
        return part

    def __iter__(self) -> Any:
        return iter(self.read_value())

    def __bool__(self) -> bool:
        return bool(self.read_value())

    def _refuse_in_place(self, other: Any) -> NoReturn:
        raise RuntimeError(
            "`v += x` would replace the variable with a tensor.\n"
            "Use v.assign_add(x), v.assign_sub(x) or v.assign(v * x); or v = v + x if you mean it."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = _refuse_in_place

    def __hash__(self) -> int:
        if self._reader is not None:
            raise TypeError("An eager variable cannot be a key, as `==` is an op. Use v.ref().")
        return id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """For `copy` and `pickle`: a new variable with this value, and with what was set on it."""
        value = self.numpy() if self.initializer is None else self
        made = {"_handle", "_snapshot", "initializer", "initial_value"}
        made |= {"dtype", "shape", "dims", "_declared", *(["name"] if value is self else [])}
        state = {key: item for key, item in vars(self).items() if key not in made}
        form = self.trainable, self.name.removesuffix(":0"), self.dtype.name, self.shape.sizes
        return _remade, (type(self), value, *form), state

    def __deepcopy__(self, memo: Any) -> Variable:
        make, arguments, state = self.__reduce__()
        memo[id(self)] = twin = make(*arguments)
        vars(twin).update(copy.deepcopy(state, memo))
        return twin

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else repr(self)

    def __repr__(self) -> str:
        text = f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}"
        if self._reader is None:
            return text + ">"
        return f"{text}, numpy={show(raw.value_of(self._handle), repr)}>"


def _remade(kind: Any, value: Any, trainable: bool, name: str, dtype: str, sizes: Any) -> Variable:
    variable = kind.__new__(kind)
    Variable.__init__(variable, value, trainable, name=name, dtype=dtype, shape=TensorShape(sizes))
    return variable


def global_variables(scope: str | None = None) -> list[Variable]:
    """The variables of the default graph, or those whose names start with `scope`."""
    return get_default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def variables_initializer(var_list: Sequence[Variable], name: str = "init") -> Any:
    """An op that gives these variables their initial values."""
    graph = graph_of(var_list)
    if graph is None:
        return None  # Eager variables have their values already.
    with graph.as_default(), graph.control_dependencies([v.initializer for v in var_list]):
        return NoOp(name=name)


def global_variables_initializer() -> Any:
    """An op that gives all variables made so far their initial values."""
    return variables_initializer(global_variables())
