"""One step of any optimizer, of `tf.train` or of Keras: clip, update each variable, constrain it.

A subclass names the *slots* that it keeps for each variable, such as a running mean of its
gradient, and picks a rule from `updates.py` that changes a variable and its slots. The same code
builds ops in a graph and takes a step at once in eager mode.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minitf import ops
from minitf.core import (
    DType,
    Operation,
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
    current_graph,
    init_scope,
)
from minitf.distribute.replicas import summed_gradients
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.state.variable import Variable
from minitf.train.tracking import Trackable

Pair = tuple[Any, Variable]  # A gradient, which may be None, and its variable.
Setting = TensorLike | Callable[[], TensorLike]
Update = Operation | None  # What changes a variable in a graph. Eager mode has done it already.

_eager_constant = functools.lru_cache(maxsize=64)(convert_to_tensor)


class BaseOptimizer(Trackable):
    """Keeps the slots, and takes a step with the settings that a subclass gives it."""

    slots: dict[str, float] = {}  # Each slot's first value, by the name that files know it by.
    clipnorm: float | None = None
    clipvalue: float | None = None
    global_clipnorm: float | None = None
    _on_slots: Callable[[int, Variable], None] | None = None  # Set by a restore that waits.

    def __init__(self) -> None:
        self._slots: dict[int, tuple[Variable, dict[str, Variable]]] = {}  # By id(variable).

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_on_slots"
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The variables of a copy have other ids."""
        vars(self).update(state, _slots={id(pair[0]): pair for pair in state["_slots"].values()})

    def build(self, var_list: Iterable[Variable]) -> None:
        """Make the slots of those variables that have none yet."""
        for variable in var_list:
            if id(variable) not in self._slots:
                with init_scope():
                    slots = {name: self._new_slot(variable, name) for name in self.slots}
                    self._slots[id(variable)] = variable, slots
                    if self._on_slots is not None:
                        self._on_slots(len(self._slots) - 1, variable)

    def _new_slot(self, variable: Variable, slot: str, name: str | None = None) -> Variable:
        shape = variable.dims if variable.shape.is_fully_defined() else ops.shape(variable)
        start = variable.dtype.numpy.type(self.slots[slot])
        return Variable(lambda: ops.fill(shape, start), trainable=False, name=name or slot)

    def _trained(self) -> list[Variable]:
        """The variables that it was built for, in order."""
        return [variable for variable, _ in self._slots.values()]

    def _slot_lists(self) -> dict[str, str]:
        """For each slot that checkpoints keep in a list, the name of that list."""
        return {}

    def _slots_of(self, variable: Variable) -> dict[str, Variable]:
        return self._slots[id(variable)][1] if id(variable) in self._slots else {}

    def _handles(self, variable: Variable) -> list[Tensor]:
        """The first inputs of an update op: the variable, and then its slots."""
        handles = [variable.handle]
        for slot in self._slots[id(variable)][1].values():
            handles.append(slot.handle)
        return handles

    def _tracked_slots(self) -> list[tuple[Variable, str, Variable]]:
        return [(v, name, slot) for v, own in self._slots.values() for name, slot in own.items()]

    def _apply_all(self, pairs: list[Pair], settings: Sequence[Setting]) -> list[Update]:
        """Give each variable its gradient. `settings` are read once, before anything changes."""
        pairs = summed_gradients(pairs)
        if self.clipnorm or self.clipvalue or self.global_clipnorm:
            gradients, variables = zip(*pairs)
            pairs = list(zip(self._clipped(gradients), variables))
        by_dtype: dict[DType, list[Tensor]] = {}
        updates = []
        for g, variable in pairs:
            if (dtype := variable.dtype) not in by_dtype:
                by_dtype[dtype] = [read_setting(value, dtype) for value in settings]
            updates.append(self._apply_one(g, variable, by_dtype[dtype]))
        return updates

    def _clipped(self, gradients: Sequence[Tensor]) -> list[Tensor]:
        if self.clipnorm:
            return [ops.clip_by_norm(g, self.clipnorm) for g in gradients]
        if self.clipvalue:
            return [ops.clip_by_value(g, -self.clipvalue, self.clipvalue) for g in gradients]
        return ops.clip_by_global_norm(list(gradients), self.global_clipnorm)[0]

    def _apply_one(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        """Give one variable its gradient."""
        update = self._apply_rule(g, variable, settings)
        if variable.constraint is None:
            return update
        with control_dependencies([] if update is None else [update]):
            return variable.assign(variable.constraint(variable), read_value=False)

    def _apply_rule(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        """The subclass's rule."""
        raise NotImplementedError


def with_gradients(pairs: list[Pair]) -> list[Pair]:
    """The pairs that have a gradient. It is an error if none has."""
    usable = []
    for g, variable in pairs:
        if not isinstance(variable, Variable):
            raise TypeError(
                f"apply_gradients takes (gradient, variable) pairs, and {variable!r:.80} is no"
                " variable."
            )
        if g is not None:
            usable.append((g, variable))
    if not usable:
        raise ValueError(
            f"None of the variables {[getattr(v, 'path', v.name) for _, v in pairs]} has a"
            " gradient.\nDoes the loss depend on them, through ops that ran inside the tape?"
            " viz.why finds the break."
        )
    return usable


def read_setting(value: Setting, dtype: DType) -> Tensor:
    """A number, a tensor, a variable or a function that returns one, as a tensor of `dtype`."""
    value = value() if callable(value) else value
    if type(value) is float and current_graph() is None:
        return _eager_constant(value, dtype)
    if isinstance(value, Variable) and value.dtype is dtype:
        return value.read_value()
    return ops.cast(value, dtype)


def as_gradient(g: TensorLike, variable: Variable) -> Tensor:
    """`g` as a tensor for `variable`. A sparse one stays sparse."""
    if type(g) is not IndexedSlices or g.dtype != variable.dtype:
        return convert_to_tensor(g, variable.dtype)
    if g.dense_shape is None:
        return IndexedSlices(g.values, g.indices, ops.shape(variable))
    g.shape.assert_is_compatible_with(variable.shape)
    return g
