"""What all optimizers share: from a loss to gradients, and from gradients to updates.

A subclass says which *slots* it keeps for each variable, such as a running mean of its gradient,
and which op updates a variable and its slots in one pass. The same code builds a training op in a
graph and takes a step at once in eager mode.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import gradients
from minitf.autodiff.tape import GradientTape
from minitf.core import (
    DType,
    GraphKeys,
    Tensor,
    control_dependencies,
    convert_to_tensor,
    current_graph,
    graph_of,
    init_scope,
    name_scope,
    nest,
)
from minitf.ops.state.variable import Variable
from minitf.train.tracking import Trackable

_eager_constant = functools.lru_cache(maxsize=64)(convert_to_tensor)


class Optimizer(Trackable):
    """The base of the `tf.train` optimizers.

    A setting such as the learning rate may be a number, a tensor, a variable, or a function that
    returns one. Updates always lock their variable, so `use_locking` changes nothing.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def __init__(self, use_locking: bool, name: str) -> None:
        self._name = name
        self._slots: dict[str, dict[int, Variable]] = {}  # By slot name, then by id(variable).
        self._trained: dict[int, Variable] = {}
        self._shared: list[Variable] = []  # State that belongs to no one variable.

    def minimize(
        self,
        loss: Any,
        global_step: Variable | None = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        """`compute_gradients`, then `apply_gradients`."""
        pairs = self.compute_gradients(
            loss,
            var_list,
            gate_gradients,
            aggregation_method,
            colocate_gradients_with_ops,
            grad_loss,
        )
        return self.apply_gradients(pairs, global_step, name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Variable]]:
        """A (gradient, variable) pair for each of `var_list`, or for each trainable variable.

        In eager mode `loss` is a function that computes it. With GATE_OP none of an op's gradients
        is used before all of them are ready; with GATE_GRAPH that holds for the whole graph.
        """
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(
                f"gate_gradients is GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients!r}."
            )
        variables = None if var_list is None else nest.flatten(var_list)
        if callable(loss):
            with GradientTape() as tape:
                tape.watch(variables or [])
                value = loss()
            variables = list(tape.watched_variables()) if variables is None else variables
            return list(zip(tape.gradient(value, variables, grad_loss), variables))
        graph = graph_of([loss])
        if graph is None:
            raise RuntimeError(
                "In eager mode the loss is computed already, and no tape has recorded how.\n"
                "Pass a function that computes it: optimizer.minimize(lambda: loss(x, y))."
            )
        if variables is None:
            variables = [
                v
                for v in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
                if v.dtype.is_floating
            ]
        if not variables:
            raise ValueError("There are no trainable variables to optimize.")
        grads = gradients(
            loss,
            variables,
            grad_loss,
            gate_gradients=gate_gradients == self.GATE_OP,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
        )
        return list(
            zip(ops.tuple(grads) if gate_gradients == self.GATE_GRAPH else grads, variables)
        )

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Any:
        """Update each variable that has a gradient, then add 1 to `global_step`.

        In a graph, this returns the op that does so, and adds it to the TRAIN_OP collection.
        """
        pairs = self._usable(list(grads_and_vars))
        graph = current_graph() or (None if pairs[0][1]._reader else pairs[0][1].graph)
        if graph is None:
            self._step(pairs, global_step)
            return None
        with graph.as_default(), graph.name_scope(name or self._name) as scope:
            train_op = ops.group(self._step(pairs, global_step), name=scope)
        graph.add_to_collection(GraphKeys.TRAIN_OP, train_op)
        return train_op

    def _usable(self, pairs: list[tuple[Any, Variable]]) -> list[tuple[Any, Variable]]:
        usable = []
        for g, variable in pairs:
            if g is not None:
                usable.append((g, variable))
            if not isinstance(variable, Variable):
                raise TypeError(
                    f"apply_gradients takes (gradient, variable) pairs, and {variable!r:.80} is no"
                    " variable."
                )
        if not usable:
            raise ValueError(
                f"None of the variables {[variable.name for _, variable in pairs]} has a"
                " gradient.\nDoes the loss depend on them, through ops that ran inside the tape?"
                " viz.why finds the break."
            )
        return usable

    def _step(self, pairs: list[tuple[Any, Variable]], global_step: Variable | None) -> list[Any]:
        new = [variable for _, variable in pairs if id(variable) not in self._trained]
        if new:
            with init_scope(), name_scope(""):
                self._create_slots(new)
            self._trained.update({id(variable): variable for variable in new})
            self._grew()
        settings: dict[DType, Any] = {}
        updates = []
        for g, variable in pairs:
            dtype = variable.dtype
            if dtype not in settings:  # Read once, before anything changes.
                settings[dtype] = [self._setting(x, dtype) for x in self._settings()]
            updates.append(self._update(variable, g, settings[dtype]))
            if variable.constraint is not None:
                with control_dependencies(updates[-1:]):
                    updates.append(variable.assign(variable.constraint(variable), read_value=False))
        if self._shared or global_step is not None:
            with control_dependencies(updates):
                updates += self._finish()
                if global_step is not None:
                    updates.append(global_step.assign_add(1, read_value=False))
        return updates

    def _setting(self, value: Any, dtype: DType) -> Tensor:
        value = value() if callable(value) else value
        if type(value) is float and current_graph() is None:
            return _eager_constant(value, dtype)
        if isinstance(value, Variable) and value.dtype is dtype:
            return value.read_value()
        return ops.cast(value, dtype)

    def _add_slot(self, variable: Variable, slot_name: str, start: float = 0.0) -> None:
        """Keep a variable of the same shape beside `variable`, named after it."""
        slots = self._slots.setdefault(slot_name, {})
        shape = variable.dims if variable.shape.is_fully_defined() else ops.shape(variable)
        slots[id(variable)] = Variable(
            lambda: ops.fill(shape, variable.dtype.numpy.type(start)),
            trainable=False,
            name=f"{variable.name.removesuffix(':0')}/{self._name}",
        )

    def _slot_handle(self, variable: Variable, slot_name: str) -> Tensor:
        return self._slots[slot_name][id(variable)].handle

    def get_name(self) -> str:
        """The name that its ops and slots carry."""
        return self._name

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The slot called `name` that it keeps for `var`, or None."""
        return self._slots.get(name, {}).get(id(var))

    def get_slot_names(self) -> list[str]:
        """The names of the slots that it has made."""
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        """All of its own state, sorted by name."""
        slots = [slot for by_variable in self._slots.values() for slot in by_variable.values()]
        return sorted(self._shared + slots, key=lambda variable: variable.name)

    def _tracked_children(self) -> dict[str, Any]:
        children = {**vars(self), **{v.name.removesuffix(":0"): v for v in self._shared}}
        return {k: v for k, v in children.items() if k not in ("_slots", "_trained", "_shared")}

    def _tracked_slots(self) -> list[tuple[Variable, str, Variable]]:
        return [
            (variable, name, slots[key])
            for name, slots in self._slots.items()
            for key, variable in self._trained.items()
            if key in slots
        ]

    # What a subclass defines.

    def _create_slots(self, variables: Sequence[Variable]) -> None:
        """Make the state for variables that are about to get their first update."""

    def _settings(self) -> Sequence[Any]:
        """The numbers that `_update` takes after the gradient."""
        raise NotImplementedError

    def _update(self, variable: Variable, g: Any, settings: list[Tensor]) -> Any:
        """Apply the update op to one variable."""
        raise NotImplementedError

    def _finish(self) -> list[Any]:
        """Advance the shared state, after all updates."""
        return []
