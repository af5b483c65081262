"""A SavedModel as a layer."""

import os
from typing import Any

from minitf import saved_model
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.weights import distinct


class TFSMLayer(Layer):
    """Calls a function or a signature of a SavedModel, whose variables are the layer's weights."""

    def __init__(
        self,
        filepath: Any,
        call_endpoint: str = "serve",
        call_training_endpoint: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filepath = os.fspath(filepath)
        self.call_endpoint, self.call_training_endpoint = call_endpoint, call_training_endpoint
        loaded = saved_model.load(filepath)
        known = {**loaded.signatures, **{k: v for k, v in vars(loaded).items() if callable(v)}}
        names = [call_endpoint, call_training_endpoint or call_endpoint]
        if absent := [name for name in names if name not in known]:
            raise ValueError(f"'{filepath}' has no endpoint '{absent[0]}'. It has {list(known)}.")
        self._endpoints = [known[name] for name in names]
        traces = [t for f in self._endpoints for t in getattr(f, "concrete_functions", [f])]
        self._variables = distinct(variable for trace in traces for variable in trace.variables)
        self.built = True

    def call(self, inputs: Any, training: bool = False, **kwargs: Any) -> Any:
        """Call the endpoint for training, or the other."""
        return self._endpoints[bool(training)](inputs, **kwargs)
