"""`Model`: a layer that can be trained, summarised and saved. `learner.py` has its steps."""

from __future__ import annotations

import importlib
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from minitf.core import TensorSpec, nearest, nest
from minitf.keras.engine import distribution, symbolic, wiring
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.config import renewed
from minitf.keras.engine.learner import Learner, Step
from minitf.keras.engine.naming import custom_object_scope, unique_name
from minitf.keras.engine.network import Network
from minitf.keras.engine.serialization import as_json, serialize
from minitf.keras.engine.summary import summary_lines
from minitf.keras.engine.tensors import attach_masks
from minitf.train.tracking import Stored


class Model(Learner):
    """Subclass it and write `call`; or give it `inputs` from `keras.Input`, and their `outputs`."""

    _layers = Stored("_layers")

    def __init__(self, inputs: Any = None, outputs: Any = None, **kwargs: Any) -> None:
        is_functional = inputs is not None or outputs is not None
        if is_functional and type(self) is Model and not kwargs.get("name"):
            kwargs["name"] = unique_name("functional")
        super().__init__(**kwargs)
        self._steps: dict[str, Step] = {}
        self._note_strategy()
        if is_functional:
            if type(self) is Model:
                self._made_with = SimpleNamespace(args=(), kwargs={})  # The network says it all.
            self._network = Network(self.name, inputs, outputs)
            self._layers = self._network.layers
            self._note_shapes(inputs, self._network.outputs)
            if not self._trainable:
                self.trainable = False

    def __getstate__(self) -> dict[str, Any]:
        """A copy traces its own steps: these hold the original's variables."""
        state: dict[str, Any] = super().__getstate__() | {"_steps": {}}
        return {"_network": self._network} | state  # First: see `Network`.

    def _saved_children(self) -> dict[str, Any]:
        """As in Keras, the metrics of `compile` are left out, and layers go by its order."""
        children = super()._saved_children()
        for name in ("_layers", "_loss_mean", "compiled_metrics"):
            children.pop(name, None)
        if self._network is None:
            return children
        return {"_operations": self._network.operations(), **children}

    def _note_shapes(self, inputs: Any, outputs: Any) -> None:
        self.built = True
        self._first_call = symbolic.replace(
            (inputs, outputs), lambda x: TensorSpec(x.shape, x.dtype)
        )

    def build(self, input_shape: Any) -> None:
        """Make the weights of all its layers, for inputs of this shape."""
        if not self._building and type(self).build is Model.build:
            several = isinstance(input_shape, list) and nest.is_nested(input_shape[0])
            specs = [TensorSpec(s, self.dtype) for s in (input_shape if several else [input_shape])]
            symbolic.dry_run(self, [specs if several else specs[0]], {})

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """Run the layers between a functional model's inputs and outputs."""
        if self._network is None:
            raise NotImplementedError(f"{type(self).__name__} needs a `call` method.")
        attach_masks(inputs, mask)
        return self._network.run(inputs)

    def _wiring(self) -> Any:
        """The network of a model that is made of symbolic tensors, or None."""
        return self._network

    def _end(self, side: str) -> Any:
        if (network := self._wiring()) is None:
            raise AttributeError(f"'{self.name}' does not begin with a keras.Input.")
        return getattr(network, side)

    input = property(lambda self: self._end("inputs"), doc="The symbolic tensor for its input.")  # type: ignore[assignment]
    output = property(lambda self: self._end("outputs"), doc="The symbolic tensor for its output.")  # type: ignore[assignment]
    inputs = property(lambda self: nest.flatten(self.input), doc="`input`, as a list.")
    outputs = property(lambda self: nest.flatten(self.output), doc="`output`, as a list.")

    @property
    def output_names(self) -> list[str]:
        """The names by which `compile` and `fit` know its outputs."""
        outputs = self.output
        return sorted(outputs) if isinstance(outputs, dict) else [y.name for y in self.outputs]

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """One of `layers`, by its name or its place."""
        if (name is None) == (index is None):
            raise ValueError("get_layer takes either a name or an index.")
        by_name = {layer.name: layer for layer in self.layers}
        if name is not None and name not in by_name:
            raise ValueError(f"'{self.name}' has no layer '{name}'.{nearest(name, by_name)}")
        return by_name[name] if index is None else self.layers[index]

    # Looking and saving

    def summary(
        self,
        line_length: int | None = None,
        *,
        print_fn: Callable[[str], Any] | None = None,
        expand_nested: bool = False,
        show_trainable: bool = False,
        **unused: Any,
    ) -> None:
        """Print a table of the layers, with their output shapes and numbers of parameters."""
        check_unused("summary", unused)
        for line in summary_lines(self, line_length or 0, expand_nested, show_trainable):
            (print_fn or print)(line)

    def save_weights(self, filepath: Any, overwrite: bool = True, **unused: Any) -> None:
        """Write the weights and the optimizer's state to one file, as Keras does."""
        check_unused("save_weights", unused)
        if not distribution.is_follower(self):
            _files().save_weights(self, filepath, overwrite)

    def load_weights(self, filepath: Any, skip_mismatch: bool = False) -> None:
        """Read the weights in a file of `save_weights` or `save`. All must fit, or none is read.

        With `skip_mismatch`, the layers whose weights do not fit stay as they are, with a warning.
        """
        _files().load_weights(self, filepath, skip_mismatch)

    def save(
        self, filepath: Any, overwrite: bool = True, include_optimizer: bool = True, **unused: Any
    ) -> None:
        """Write the layers, the weights and the state of training to one file, for `load_model`."""
        if not distribution.is_follower(self):
            _files().save_model(self, filepath, overwrite, include_optimizer, **unused)

    def export(
        self,
        filepath: Any,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        input_signature: Any = None,
    ) -> None:
        """Write its forward pass as a SavedModel, whose function `serve` needs none of its code."""
        if format != "tf_saved_model":
            raise ValueError(f"minitf exports the format 'tf_saved_model' only, not {format!r}.")
        if not distribution.is_follower(self):
            _files("serving").export(self, filepath, verbose is None or verbose, input_signature)

    def _served_children(self) -> dict[str, Any]:
        """What `tf.saved_model.save` adds to its attributes."""
        return _files("serving").served_children(self)

    def _is_wired(self) -> bool:
        """Whether its config is its wiring. Any other model's is its arguments."""
        return self._network is not None and (
            type(self) is Model or {"inputs", "outputs"} <= super().get_config().keys()
        )

    def get_config(self) -> dict[str, Any]:
        """A functional model's layers and their calls; or a subclass's arguments."""
        if not self._is_wired():
            return super().get_config()
        own = {} if type(self) is Model else super().get_config()
        own = {key: value for key, value in own.items() if key not in ("inputs", "outputs")}
        network = wiring.describe_network(self._network)
        return {**own, "name": self.name, "trainable": self.trainable, **network}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        """A new model, with new weights, from what `get_config` gave."""
        with custom_object_scope(custom_objects):
            if "input_layers" not in config:
                return super().from_config(config)
            own = {k: v for k, v in config.items() if not k.endswith(("layers", "trainable"))}
            model = cls(*wiring.connect(config), **renewed(own))
            model._set_own_trainable(config.get("trainable", True))
            return model

    from_config.__func__.reads_descriptions = True  # type: ignore[attr-defined]

    def _described_as(self) -> dict[str, Any]:
        if type(self) is not Model:
            return {} if self._network is not None else super()._described_as()
        name = "Functional"
        return {
            "module": "keras.src.models.functional",
            "class_name": name,
            "registered_name": name,
        }

    def to_json(self, **options: Any) -> str:
        """Its config as text, for `model_from_json`. `options` go to `json.dumps`."""
        return json.dumps(as_json(serialize(self)), **options)


def _files(name: str = "models") -> Any:
    return importlib.import_module(f"minitf.keras.files.{name}")  # It lies above the models.
