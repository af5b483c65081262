"""`Layer`: a function with weights, which it makes when it first sees the shape of its input.

>>> class Scale(Layer):
...     def build(self, input_shape):
...         self.scale = self.add_weight("scale", input_shape[-1:], initializer="ones")
...     def call(self, x):
...         return x * self.scale
>>> layer = Scale()
>>> layer(ops.ones([2, 3])).shape.as_list(), layer.count_params()
([2, 3], 3)
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    GraphTensor,
    Tensor,
    TensorShape,
    TensorSpec,
    as_dtype,
    convert_to_tensor,
    current_graph,
    errors,
    init_scope,
    name_scope,
    nest,
)
from minitf.keras import regularizers
from minitf.keras.engine import symbolic
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.described import Described
from minitf.keras.engine.naming import snake_case, unique_name
from minitf.keras.engine.tensors import as_inputs, attach_masks, batch_specs, masks_of, shapes_of
from minitf.keras.engine.weights import assign_all, checked_values, count_numbers


class _Calls(threading.local):
    """What the layer calls that are under way pass down to the layers inside them."""

    training: Any = None
    depth = 0


_calls = _Calls()
_layers_with_losses: weakref.WeakSet[Layer] = weakref.WeakSet()


@contextlib.contextmanager
def training_mode(training: Any) -> Iterator[None]:
    """Give `training` to every layer that is called in this block without a value of its own."""
    before, _calls.training = _calls.training, training
    try:
        yield
    finally:
        _calls.training = before


@functools.lru_cache(maxsize=1024)
def _parameters(method: Any) -> list[str]:
    return list(inspect.signature(method).parameters)[1:]


class Layer(Described):
    """The base of all layers. A subclass makes its weights in `build`, and computes in `call`.

    `input_shape` and its kin tell a `Sequential` model what its first layer takes.
    """

    built = False
    supports_masking = False  # Whether its output has the same padding as its input.
    _building = False
    _losses: tuple[Any, ...] = ()
    _first_weights: Any = None

    def __init__(
        self,
        *,
        name: str | None = None,
        trainable: bool = True,
        dtype: Any = None,
        activity_regularizer: Any = None,
        input_shape: Any = None,
        input_dim: int | None = None,
        batch_input_shape: Any = None,
        weights: Any = None,
        **unused: Any,
    ) -> None:
        check_unused(self, unused)
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.dtype = as_dtype(dtype or "float32").name
        self._trainable = trainable
        self.activity_regularizer = regularizers.get(activity_regularizer)
        if input_dim is not None and input_shape is None:
            input_shape = (input_dim,)
        self._declared_shape = batch_input_shape if input_shape is None else (None, *input_shape)
        self._first_weights = None if weights is None else [np.asarray(w) for w in weights]

    def __init_subclass__(cls) -> None:
        """Make `build` set `built`, so that a layer that was built by hand is not built again."""
        if (build := vars(cls).get("build")) is None:
            return

        @functools.wraps(build)
        def build_and_note(self: Layer, *args: Any, **kwargs: Any) -> None:
            build(self, *args, **kwargs)
            self.built = True
            if self._first_weights is not None and len(self._first_weights) == len(self.weights):
                self._take_first_weights()

        cls.build = build_and_note  # type: ignore[method-assign, assignment]

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves out the last call's losses. A copied node joins its layer by itself."""
        return {k: v for k, v in super().__getstate__().items() if k not in ("_nodes", "_losses")}

    def build(self, input_shape: Any) -> None:
        """Make the weights. It runs once, before the first `call`."""
        self.built = True

    def call(self, *args: Any, **kwargs: Any) -> Any:
        """Compute. A parameter called `training` or `mask` is filled in if it is left out."""
        raise NotImplementedError(f"{type(self).__name__} needs a `call` method.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Build if need be, and `call`, in a name scope of the layer's name."""
        if self.name is None:
            raise RuntimeError(f"{type(self).__name__}.__init__ must call super().__init__().")
        if not args and (first := _parameters(type(self).call)[0]) in kwargs:
            args = (kwargs.pop(first),)
        if not (args and isinstance(args[0], Tensor)) and symbolic.keras_tensors([args, kwargs]):
            self._nodes += (symbolic.record_call(self, args, kwargs),)
            return self._nodes[-1].outputs
        if not _calls.depth and _layers_with_losses:
            for layer in self._all_layers():
                layer._losses = ()
        args = tuple(
            as_inputs(x, as_dtype(self.dtype)) if i == 0 or isinstance(x, np.ndarray) else x
            for i, x in enumerate(args)
        )
        outer_training = _calls.training
        _calls.depth += 1
        try:
            with name_scope(re.sub(r"[\s:^/]", "_", self.name)):
                return self._run(args, kwargs)
        except (ValueError, errors.InvalidArgumentError) as error:
            self._name_itself_in(error, args)
            raise
        finally:
            _calls.depth -= 1
            _calls.training = outer_training

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        inputs, names = args[0] if args else None, _parameters(type(self).call)
        given = {**dict(zip(names, args)), **kwargs}
        # `training` comes down from the layers around this one, and a mask comes with the inputs.
        if given.get("training") is not None:
            _calls.training = given["training"]
        mask = masks_of(inputs) if given.get("mask") is None else given["mask"]
        kwargs.pop("training", None)
        passed = {"training": _calls.training, "mask": mask}
        for name in names:  # `query_mask` is the mask of `query`.
            if name.endswith("_mask") and given.get(name) is None:
                passed[name] = masks_of(given.get(name.removesuffix("_mask")))
        for name, value in passed.items():
            if name in names[len(args) :] and value is not None:
                kwargs[name] = value
        if not self.built:
            self._build_for(inputs, given)
        if self._first_call is None:
            self._built_for = _shapes_for_build(given, _parameters(type(self).build))
            self._before_first_call(args, kwargs)
        outputs = converted(self.call)(*args, **kwargs)
        if outputs is inputs and getattr(current_graph(), "shows_every_layer", False):
            outputs = nest.map_structure(lambda x: ops.identity(x, name="unchanged"), outputs)
        if self._first_call is None:
            self._first_call = batch_specs(inputs), batch_specs(outputs)
        if self.activity_regularizer is not None:
            for y in nest.flatten(outputs):
                self.add_loss(self.activity_regularizer(y) / ops.cast(ops.shape(y)[0], y.dtype))
        attach_masks(outputs, self.compute_mask(inputs, mask))
        return outputs

    def _before_first_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if not self._trainable:
            self._all_layers()  # The walk freezes the layers that it has gained.
        if self._first_weights is not None:  # The layers inside it are not built yet.
            specs = nest.map_structure(_spec_if_tensor, (args, kwargs))
            symbolic.dry_run(converted(self.call), *specs)
            self._take_first_weights()

    def _take_first_weights(self) -> None:
        """Start from `weights=`, except where a checkpoint has already given a value."""
        own = self.weights
        values, self._first_weights = checked_values(self.name, own, self._first_weights), None
        fresh = [i for i, weight in enumerate(own) if not hasattr(weight, "_was_restored")]
        with init_scope():
            assign_all(self.name, [own[i] for i in fresh], [values[i] for i in fresh])

    def _build_for(self, inputs: Any, given: dict[str, Any]) -> None:
        """`build(input_shape)`, or `build(a_shape, b_shape)` for a `call(a, b)`."""
        names = _parameters(type(self).build)
        values = [given.get(name.removesuffix("_shape")) for name in names]
        shapes = nest.map_structure(
            lambda x: getattr(x, "shape", None), [inputs, *values[1:]][: len(names)]
        )
        before, self._building = self._added_weights, True
        try:
            with init_scope():
                self.build(*shapes)
        except BaseException:
            self._added_weights = before  # The next call starts afresh.
            raise
        finally:
            self._building = False

    def _name_itself_in(self, error: Any, args: tuple[Any, ...]) -> None:
        """Add the innermost layer's name to an error from inside it."""
        if hasattr(error, "layer") or not args:
            return
        error.layer = self.name
        if f"'{self.name}'" not in str(error):
            note = f"\n  in the layer '{self.name}', called on shape {shapes_of(args[0])}"
            error.message = str(error) + note
            error.args = (error.message,)

    def _expect(self, shape: TensorShape, *wanted: Any) -> None:
        """Raise unless `shape` is as `wanted`: a number must match, and a word is any size."""
        if not shape.is_compatible_with([n if isinstance(n, int) else None for n in wanted]):
            raise ValueError(
                f"The layer '{self.name}' takes inputs of shape ({', '.join(map(str, wanted))}),"
                f" but was given shape {shape}."
            )

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """Which steps of the output are not padding, given the same for the input."""
        return mask if self.supports_masking else None

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shape that it gives for an input of this shape. This builds it."""
        return shapes_of(symbolic.dry_run(self, [TensorSpec(input_shape, self.dtype)], {}))

    def add_loss(self, loss: Any) -> None:
        """From inside `call`: add a term to the loss that `fit` minimises."""
        self._losses += tuple(convert_to_tensor(term) for term in nest.flatten(loss))
        _layers_with_losses.add(self)

    @property
    def losses(self) -> list[Any]:
        """What `add_loss` was given in the last call, and the penalties on the weights."""
        added = [
            term
            for layer in self._all_layers()
            for term in layer._losses
            if not isinstance(term, GraphTensor) or term.graph is current_graph()
        ]
        penalised = [w for w in self.trainable_weights if getattr(w, "regularizer", None)]
        return added + [weight.regularizer(weight) for weight in penalised]

    def count_params(self) -> int:
        """How many numbers its weights hold."""
        if not self.built and not self.weights:
            raise ValueError(
                f"'{self.name}' has no weights yet.\nCall it, or begin with keras.Input(shape)."
            )
        return count_numbers(self.weights)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"


def _shapes_for_build(given: dict[str, Any], wanted: list[str]) -> dict[str, Any] | None:
    shapes = {
        f"{name}_shape": shapes_of(value)
        for name, value in given.items()
        if not name.endswith(("mask", "training")) and any(map(_is_tensor, nest.flatten(value)))
    }
    if len(wanted) > 1 and set(wanted) & set(shapes):
        return {name: shape for name, shape in shapes.items() if name in wanted}
    return dict(list(shapes.items())[:1]) or None


def _is_tensor(x: Any) -> bool:
    return isinstance(x, Tensor)


def _spec_if_tensor(x: Any) -> Any:
    return TensorSpec(x.shape, x.dtype) if isinstance(x, Tensor) else x


def converted(method: Any) -> Any:
    """A user's `method`, made able to use `if` and `for` on tensors if a graph is being built."""
    if current_graph() is None or str(getattr(method, "__module__", "")).startswith("minitf."):
        return method
    from minitf.tracing.autograph import convert  # On first use: it is slow to import.

    return convert(method)
