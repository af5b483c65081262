"""Layers that apply another layer along the time axis."""

from typing import Any

from minitf import ops
from minitf.core import nest
from minitf.keras.engine.arguments import also_in_order
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.tensors import attach_masks, sizes_of

_MERGES: dict[str | None, Any] = {
    "concat": lambda a, b: [ops.concat([a, b], -1)],
    "sum": lambda a, b: [a + b],
    "mul": lambda a, b: [a * b],
    "ave": lambda a, b: [(a + b) / 2.0],
    None: lambda a, b: [a, b],
}


class TimeDistributed(Layer):
    """Applies one layer to every time step, by treating the steps as more examples."""

    supports_masking = True

    def __init__(self, layer: Layer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layer = layer

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """The layer's output for each step."""
        if inputs.ndim < 3:
            self._expect(inputs.shape, "batch", "steps", "features")
        batch, steps, *sizes = sizes_of(inputs)
        rows = ops.reshape(inputs, [-1, *sizes])
        if mask is not None and mask.ndim > 2:  # Each step is a padded sequence itself.
            attach_masks(rows, ops.reshape(mask, [-1, *sizes_of(mask)[2:]]))
        y = self.layer(rows)
        return ops.reshape(y, [batch, steps, *sizes_of(y)[1:]])

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """The mask of the inputs. If the layer sums up a step's sequence, any of that counts."""
        if mask is None or mask.ndim <= 2 or self._first_call[1].shape.rank > mask.ndim:
            return mask
        return ops.reduce_any(mask, list(range(2, mask.ndim)))


class Bidirectional(Layer):
    """Runs a recurrent layer forwards, and a second like it backwards, and merges their outputs."""

    @also_in_order(
        "layer merge_mode backward_layer", when=lambda *given: isinstance(given[2], Layer)
    )
    def __init__(
        self,
        layer: Any,
        merge_mode: str | None = "concat",
        weights: Any = None,
        backward_layer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(weights=weights, **kwargs)
        if merge_mode not in _MERGES:
            raise ValueError(f"merge_mode is one of {list(_MERGES)}, not {merge_mode!r}.")
        if backward_layer is None:
            config = {"go_backwards": not layer.go_backwards, "name": f"backward_{layer.name}"}
            backward_layer = layer.from_config(layer.get_config() | config)
        if backward_layer.go_backwards == layer.go_backwards:
            raise ValueError("Exactly one of the two layers must have go_backwards=True.")
        self.forward_layer, self.backward_layer, self.merge_mode = layer, backward_layer, merge_mode

    def _settings(self) -> dict[str, Any]:
        return vars(self) | {"layer": self.forward_layer}

    def call(
        self, sequences: Any, initial_state: Any = None, mask: Any = None, training: Any = None
    ) -> Any:
        """The merged outputs; with `return_state`, followed by the states of both layers."""
        half = len(initial_state or ()) // 2
        starts = (initial_state[:half], initial_state[half:]) if half else (None, None)
        outputs, states = [], []
        for layer, start in zip((self.forward_layer, self.backward_layer), starts):
            y, *last = nest.flatten(layer(sequences, initial_state=start, mask=mask))
            if layer.return_sequences and layer is self.backward_layer:
                y = ops.reverse(y, [1])
            if layer.return_sequences and mask is not None:
                y = y * ops.expand_dims(ops.cast(mask, y.dtype), -1)
            outputs.append(y)
            states += last
        results = _MERGES[self.merge_mode](*outputs) + states
        return results[0] if len(results) == 1 else results

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """A sequence of outputs has the padding of the inputs."""
        return mask if self.forward_layer.return_sequences else None
