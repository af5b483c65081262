"""The part of a layer that holds things: its weights, and the layers inside it.

Nothing has to be registered. A layer finds what it holds by looking through its attributes.
"""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from minitf.core import as_dtype, init_scope
from minitf.keras import constraints, initializers, regularizers
from minitf.ops.state.variable import Variable
from minitf.runtime.default_session import session_for
from minitf.train.module import Module
from minitf.train.tracking import Stored, members

_HARMLESS_SIZE = 2**24
_largest_weight: ContextVar[float] = ContextVar("largest_weight", default=math.inf)


class Weight(Variable):
    """A layer's variable, with a short `name`, such as "kernel", and a `path` with the layer's."""

    regularizer: Any = None
    path = ""
    learns = True  # Whether it is trainable while its layer is not frozen.

    def follow_layer(self, layer_is_trainable: bool) -> None:
        """Freeze or thaw with its layer."""
        self._trainable = layer_is_trainable and self.learns


def distinct(items: Iterable[Any]) -> list[Any]:
    """`items` in order, each object once."""
    return list({id(item): item for item in items}.values())


def count_numbers(weights: Iterable[Any]) -> int:
    """How many numbers these variables hold together."""
    return sum(math.prod(weight.shape) for weight in weights)


@contextlib.contextmanager
def sized_like(saved: Iterable[np.ndarray]) -> Iterator[None]:
    """While a file's model is built: refuse a weight that is far larger than any in the file."""
    token = _largest_weight.set(max([_HARMLESS_SIZE, *(array.size for array in saved)]))
    try:
        yield
    finally:
        _largest_weight.reset(token)


class WeightHolder(Module):
    """Lists, freezes, reads and writes the weights of a layer and of the layers in it."""

    name: Any = None
    dtype: Any = None
    _trainable = True
    _added_weights = Stored("_added", ())

    def add_weight(
        self,
        name: Any = None,
        shape: Any = (),
        initializer: Any = None,
        dtype: Any = None,
        trainable: bool = True,
        regularizer: Any = None,
        constraint: Any = None,
    ) -> Any:
        """Make a variable that belongs to this layer. The shape may also come first."""
        if name is not None and not isinstance(name, str):
            name, shape, initializer = None, name, shape or initializer
        name, dtype = name or "variable", as_dtype(dtype or self.dtype)
        if any(size is None for size in shape):
            raise ValueError(
                f"'{self.name}' cannot make '{name}' with the unknown size in {shape}."
            )
        if math.prod(map(int, shape)) > _largest_weight.get():
            raise ValueError(
                f"'{self.name}/{name}' would have shape {shape}, and no saved weight is that large."
            )
        default = "glorot_uniform" if dtype.is_floating else "zeros"
        make = initializers.get(initializer or default)
        with init_scope():
            weight = Weight(
                lambda: make(tuple(int(size) for size in shape), dtype=dtype),
                trainable and self._trainable,
                name=name,
                dtype=dtype,
                constraint=constraints.get(constraint),
            )
        if weight.initializer is None:  # In a graph, the name is that of its op.
            weight.name = name
        weight.path, weight.learns = f"{self.name}/{name}", trainable
        weight.regularizer = regularizers.get(regularizer)
        self._added_weights += (weight,)
        return weight

    def _held(self, kind: Any) -> list[Any]:
        """The objects of a `kind` in its attributes, and in the lists and dicts among them."""
        return [item for item in members(self) if isinstance(item, kind)]

    @property
    def layers(self) -> list[Any]:
        """The layers directly inside it, unless a subclass has set a list of its own."""
        return vars(self)["layers"] if "layers" in vars(self) else self._held(WeightHolder)

    @layers.setter
    def layers(self, value: list[Any]) -> None:
        vars(self)["layers"] = value

    def _tree(self) -> Iterable[tuple[Any, list[Any]]]:
        """This layer and those inside it at any depth, each before its own, with their members."""
        found, stack = {}, [self]
        while stack:
            layer = stack.pop()
            if id(layer) not in found:
                held = list(members(layer))
                found[id(layer)] = layer, held
                stack += [item for item in reversed(held) if isinstance(item, WeightHolder)]
        return found.values()

    def _all_layers(self) -> list[Any]:
        return [layer for layer, _ in self._tree()]

    def _own_weights(self, held: list[Any]) -> list[Variable]:
        own = list(self._added_weights)
        for item in held:
            if isinstance(item, Variable):
                own.append(item)
            elif isinstance(item, Module) and not isinstance(item, WeightHolder):
                own += item.variables
        # Freezing must not change the order, or saved weights would no longer fit.
        return sorted(distinct(own), key=lambda w: not getattr(w, "learns", w.trainable))

    @property
    def weights(self) -> list[Any]:
        """Its own variables, the trainable ones first, and then those of each layer in it."""
        return distinct(w for layer, held in self._tree() for w in layer._own_weights(held))

    @property
    def trainable_weights(self) -> list[Any]:
        """The weights that training changes by their gradients."""
        return distinct(
            weight
            for layer, held in self._tree()
            for weight in layer._own_weights(held)
            if self._trainable and layer._trainable and weight.trainable
        )

    @property
    def non_trainable_weights(self) -> list[Any]:
        """The other weights: statistics, counters and all that is frozen."""
        trainable = {id(weight) for weight in self.trainable_weights}
        return [weight for weight in self.weights if id(weight) not in trainable]

    variables = weights
    trainable_variables = trainable_weights
    non_trainable_variables = non_trainable_weights

    @property
    def trainable(self) -> bool:
        """False if it is frozen. Setting it reaches every layer inside."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for layer in self._all_layers():
            layer._set_own_trainable(bool(value))

    def _set_own_trainable(self, value: bool) -> None:
        self._trainable = value
        for weight in self._added_weights:
            weight.follow_layer(value)

    def get_weights(self) -> list[np.ndarray]:
        """Copies of the values of `weights`."""
        return [np.asarray(w.numpy() if w.initializer is None else w.eval()) for w in self.weights]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Give `weights` new values. If any of them does not fit, none is changed."""
        own = self.weights
        if len(weights) != len(own):
            raise ValueError(
                f"'{self.name}' has {len(own)} weights, but {len(weights)} were given."
            )
        values = [np.asarray(value, weight.dtype.name) for weight, value in zip(own, weights)]
        for weight, value in zip(own, values):
            if not weight.shape.is_compatible_with(value.shape):
                raise ValueError(
                    f"'{getattr(weight, 'path', weight.name)}' has shape {weight.shape}, so it"
                    f" cannot take a value of shape {value.shape}."
                )
        for weight, value in zip(own, values):
            change = weight.assign(value, read_value=False)
            if weight.initializer is not None:
                session_for("set_weights in a graph", None).run(change)
