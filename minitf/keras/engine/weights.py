"""The part of a layer that holds things: its weights, and the layers inside it.

Nothing has to be registered. A layer finds what it holds by looking through its attributes.
"""

import contextlib
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import as_dtype, convert_to_tensor, init_scope
from minitf.keras import constraints, initializers, regularizers
from minitf.keras.engine.arguments import also_in_order, check_unused
from minitf.keras.engine.naming import unique_name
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
        self.trainable = layer_is_trainable and self.learns


class KerasVariable(Weight):
    """`keras.Variable`: its first value is given, or made by an initializer for a `shape`."""

    def __init__(
        self,
        initializer: Any,
        shape: Any = None,
        dtype: Any = None,
        trainable: bool = True,
        *,
        name: str | None = None,
        **unused: Any,
    ) -> None:
        check_unused("Variable", unused)
        if isinstance(initializer, str) or callable(initializer):
            if shape is None:
                raise ValueError("A variable that is made by an initializer needs a shape.")
            make = initializers.get(initializer)
            initializer = functools.partial(make, tuple(shape), dtype=dtype or "float32")
        elif dtype is not None:
            initializer = ops.cast(
                convert_to_tensor(initializer, dtype_hint=as_dtype(dtype)), dtype
            )
        name = name or unique_name("variable")
        super().__init__(initializer, trainable, name=name, shape=shape)
        self.path, self.learns = name, trainable
        if self.initializer is None:
            self.name = name

    value = property(Variable.read_value, doc="Its value now, as a tensor.")  # type: ignore[assignment]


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
    _trainable_was_set = False  # If not, a frozen layer that holds it freezes it.
    _added_weights = Stored("_added", ())

    @also_in_order(
        "shape initializer dtype trainable autocast regularizer constraint",
        when=lambda first, *_: first is not None and not isinstance(first, str),
    )
    def add_weight(
        self,
        name: Any = None,
        shape: Any = (),
        initializer: Any = None,
        dtype: Any = None,
        trainable: bool = True,
        regularizer: Any = None,
        constraint: Any = None,
        **unused: Any,
    ) -> Any:
        """Make a variable that belongs to this layer. The shape may also come first."""
        check_unused("add_weight", unused)
        shape = () if shape is None else shape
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
                inner = [item for item in reversed(held) if isinstance(item, WeightHolder)]
                for item in () if layer._trainable else inner:
                    if not item._trainable_was_set:  # It came after the freeze.
                        item._set_own_trainable(False)
                stack += inner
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
        self._trainable, self._trainable_was_set = value, True
        for weight in self._own_weights(self._held(Weight)):
            if isinstance(weight, Weight):
                weight.follow_layer(value)

    def get_weights(self) -> list[np.ndarray]:
        """Copies of the values of `weights`."""
        return [np.asarray(w.numpy() if w.initializer is None else w.eval()) for w in self.weights]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Give `weights` new values. If any of them does not fit, none is changed."""
        assign_all(self.name, self.weights, weights)


def checked_values(owner: str, own: Sequence[Any], given: Sequence[Any]) -> list[np.ndarray]:
    """`given` as arrays for the variables `own`. It is an error if any does not fit."""
    if len(given) != len(own):
        raise ValueError(f"'{owner}' has {len(own)} weights, but {len(given)} were given.")
    values = [np.asarray(value, weight.dtype.numpy) for weight, value in zip(own, given)]
    for weight, value in zip(own, values):
        if not weight.shape.is_compatible_with(value.shape):
            raise ValueError(
                f"'{getattr(weight, 'path', weight.name)}' has shape {weight.shape}, so it"
                f" cannot take a value of shape {value.shape}."
            )
    return values


def assign_all(owner: str, own: Sequence[Any], given: Sequence[Any]) -> None:
    """Give each variable its value, or raise and change none."""
    for weight, value in zip(own, checked_values(owner, own, given)):
        change = weight.assign(value, read_value=False)
        if weight.initializer is not None:
            session_for("set_weights in a graph", None).run(change)
