"""`Sequential`: a model whose layers each take the output of the one before."""

from collections.abc import Iterable
from typing import Any

from minitf import ops
from minitf.keras.engine.arguments import also_in_order
from minitf.keras.engine.batches import arrays_of
from minitf.keras.engine.config import renewed
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.model import Model
from minitf.keras.engine.naming import custom_object_scope
from minitf.keras.engine.network import Input, InputLayer, Network, fitted
from minitf.keras.engine.serialization import serialize, sharing
from minitf.keras.engine.symbolic import KerasTensor
from minitf.keras.engine.tensors import attach_masks
from minitf.keras.layers.core import Dense


class Sequential(Model):
    """A stack of layers. It is built as soon as it knows the shape of its input."""

    @also_in_order("layers name", when=lambda _, second: isinstance(second, str))
    def __init__(
        self,
        layers: Iterable[Any] | None = None,
        trainable: bool | None = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, trainable=trainable is None or trainable, **kwargs)
        self._layers = []
        self._chain: list[KerasTensor] = []  # Stand-ins for its input and each layer's output.
        for layer in layers or ():
            self.add(layer)
        if not self._trainable:
            self.trainable = False

    def add(self, layer: Any, rebuild: bool = True) -> None:
        """Put a layer on top. The first may be a `keras.Input`. `rebuild` is a hint."""
        layer = layer.node.layer if isinstance(layer, KerasTensor) else layer
        if not isinstance(layer, Layer):
            raise ValueError(
                f"A Sequential model holds layers, not {layer!r:.60}.\n"
                "A function becomes one with keras.layers.Lambda(function)."
            )
        if any(other.name == layer.name and other is not layer for other in self._layers):
            raise ValueError(f"'{self.name}' has a layer called '{layer.name}' already.")
        if isinstance(layer, InputLayer):
            if self._layers or self._chain:
                raise ValueError(f"An Input can only come first in '{self.name}'.")
            self._chain = [layer.output]
            return
        if not self._layers and not self._chain and layer._declared_shape is not None:
            self._chain = [Input(batch_shape=layer._declared_shape, dtype=layer.dtype)]
        if self._chain:
            self._chain.append(layer(self._chain[-1]))
            self._note_shapes(self._chain[0], self._chain[-1])
        self._layers.append(layer)
        self._steps = {}
        self._grew()

    def pop(self, rebuild: bool = True) -> Layer:
        """Take the top layer off, and return it."""
        layer, self._steps = self._layers.pop(), {}
        if self._chain:
            self._chain.pop()
            self._note_shapes(self._chain[0], self._chain[-1])
        return layer

    def build(self, input_shape: Any = None) -> None:
        """Make the weights of all its layers, for inputs of this shape."""
        if not self._building and not self._chain:
            self._connect(Input(batch_shape=input_shape))

    def _connect(self, first: KerasTensor) -> None:
        chain = [first]
        for layer in self._layers:
            chain.append(layer(chain[-1]))
        self._chain = chain
        self._note_shapes(first, chain[-1])

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """Call each layer in turn."""
        x = inputs[0] if isinstance(inputs, (list, tuple)) and len(inputs) == 1 else inputs
        if self._chain and self._layers:
            x = fitted(x, self._chain[0], self.name, self._layers[0].name)
        elif self._layers and isinstance(self._layers[0], Dense) and getattr(x, "ndim", 0) == 1:
            x = ops.expand_dims(x, -1)  # One feature for each example.
        attach_masks(x, mask)
        for layer in self._layers:
            x = layer(x)
        return x

    def _wiring(self) -> Any:
        if not self._chain and self._first_call is not None:
            spec = self._first_call[0]
            self._connect(Input(batch_shape=spec.shape.sizes, dtype=spec.dtype))
        return Network(self.name, self._chain[0], self._chain[-1]) if self._chain else None

    def _as_arrays(self, x: Any, y: Any) -> tuple[Any, Any]:
        return arrays_of(x, just_one=True), super()._as_arrays(None, y)[1]

    def _saved_children(self) -> dict[str, Any]:
        return {"_functional": {"_operations": [None, *self._layers]}, **super()._saved_children()}

    def get_config(self) -> dict[str, Any]:
        """Its name and its layers, after an input if it knows the shape of that."""
        entry = [self._chain[0].node.layer] if self._chain else []
        with sharing():
            layers = serialize(entry + list(self._layers))
        return {"name": self.name, "trainable": self.trainable, "layers": layers}

    @classmethod
    def from_config(cls, config: Any, custom_objects: Any = None) -> Any:
        """A new stack of new layers, from what `get_config` gave."""
        config = {"layers": config} if isinstance(config, list) else config  # As early Keras 2.
        with custom_object_scope(custom_objects):
            config = renewed(config)
        model = cls(layers=config["layers"], name=config.get("name"))
        model._set_own_trainable(config.get("trainable", True))
        return model

    def _described_as(self) -> dict[str, Any]:
        described = super()._described_as()
        if self._chain:
            described["build_config"] = {"input_shape": self._chain[0].shape.sizes}
        return described | {"module": "keras"} if type(self) is Sequential else described
