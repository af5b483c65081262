"""The interface of `tf.train`'s optimizers: from a loss to gradients, and on to a training op."""

from collections.abc import Iterable, Sequence
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import gradients
from minitf.autodiff.tape import GradientTape
from minitf.core import (
    GraphKeys,
    Nest,
    Tensor,
    TensorLike,
    control_dependencies,
    current_graph,
    graph_of,
    name_scope,
    nest,
)
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.state.variable import Variable
from minitf.train.base_optimizer import (
    BaseOptimizer,
    Pair,
    Setting,
    Update,
    as_gradient,
    with_gradients,
)
from minitf.train.tracking import Stored


class Optimizer(BaseOptimizer):
    """The base of the `tf.train` optimizers.

    A setting such as the learning rate may be a number, a tensor, a variable, or a function that
    returns one. Updates always lock their variable, so `use_locking` changes nothing.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)
    _rule: Any  # An op of `updates.py` that takes the variable, its slots, the settings and `g`.
    _learning_rate = Stored("_learning_rate")

    def __init__(self, use_locking: bool, name: str) -> None:
        super().__init__()
        self._name = name
        self._shared: list[Variable] = []  # State that belongs to no one variable.

    def minimize(
        self,
        loss: Any,
        global_step: Variable | None = None,
        var_list: Nest[Variable] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: TensorLike | None = None,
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
        var_list: Nest[Variable] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: TensorLike | None = None,
    ) -> list[Pair]:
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
        grads_and_vars: Iterable[Pair],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Any:
        """Update each variable that has a gradient, then add 1 to `global_step`.

        In a graph, this returns the op that does so, and adds it to the TRAIN_OP collection.
        """
        pairs = with_gradients(list(grads_and_vars))
        graph = current_graph() or (pairs[0][1].initializer and pairs[0][1].graph)
        if graph is None:
            self._counted_step(pairs, global_step)
            return None
        with graph.as_default(), graph.name_scope(name or self._name) as scope:
            train_op = ops.group(self._counted_step(pairs, global_step), name=scope)
        graph.add_to_collection(GraphKeys.TRAIN_OP, train_op)
        return train_op

    def _counted_step(self, pairs: list[Pair], global_step: Variable | None) -> list[Update]:
        for _, variable in pairs:
            if id(variable) not in self._slots:
                self.build([variable])
        pairs = [(as_gradient(g, v) if type(g) is IndexedSlices else g, v) for g, v in pairs]
        updates = self._apply_all(pairs, self._settings())
        if self._shared or global_step is not None:
            with control_dependencies(updates):
                updates += self._finish()
                if global_step is not None:
                    updates.append(global_step.assign_add(1, read_value=False))
        return updates

    def _new_slot(self, variable: Variable, slot: str, name: str | None = None) -> Variable:
        with name_scope(""):  # A `Saver` knows a slot by this name.
            name = f"{variable.name.removesuffix(':0')}/{self._name}"
            return super()._new_slot(variable, slot, name)

    def get_name(self) -> str:
        """The name that its ops and slots carry."""
        return self._name

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The slot called `name` that it keeps for `var`, or None."""
        return self._slots_of(var).get(name)

    def get_slot_names(self) -> list[str]:
        """The names of the slots that it has made."""
        return sorted(self.slots) if self._slots else []

    def variables(self) -> list[Variable]:
        """All of its own state, sorted by name."""
        slots = [slot for _, _, slot in self._tracked_slots()]
        return sorted(self._shared + slots, key=lambda variable: variable.name)

    def _tracked_children(self) -> dict[str, Any]:
        children = {**vars(self), **{v.name.removesuffix(":0"): v for v in self._shared}}
        return {k: v for k, v in children.items() if k not in ("_slots", "_shared")}

    def _settings(self) -> Sequence[Setting]:
        """The numbers that its rule takes."""
        return [self._learning_rate]

    def _apply_rule(self, g: Tensor, variable: Variable, settings: list[Tensor]) -> Update:
        return self._rule(*self._handles(variable), *settings, g)

    def _finish(self) -> list[Update]:
        """Advance the shared state, after all updates."""
        return []
