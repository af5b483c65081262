"""The part of a layer that tells about it: its first call, and how to make it again."""

from __future__ import annotations

from typing import Any

from minitf.keras.engine import symbolic
from minitf.keras.engine.config import Configurable, keywords_of, renewed
from minitf.keras.engine.tensors import shapes_of
from minitf.keras.engine.weights import WeightHolder


class Described(WeightHolder, Configurable):
    """A base of `Layer`, whose calls fill these attributes in."""

    _first_call: Any = None  # A TensorSpec for each input, and one for each output.
    _nodes: tuple[symbolic.Node, ...] = ()
    _built_for: Any = None  # The shape of each tensor in its first call, as `build` names it.
    _not_in_config: tuple[str, ...] = ("weights", "input_shape", "batch_input_shape")

    def _first_node(self) -> symbolic.Node:
        if not self._nodes:
            raise AttributeError(f"'{self.name}' has never been called on a keras.Input.")
        return self._nodes[0]

    @property
    def input(self) -> Any:
        """The symbolic tensor that it was first called on."""
        return self._first_node().args[0]

    @property
    def output(self) -> Any:
        """The symbolic tensor that its first call gave."""
        return self._first_node().outputs

    def _first_shapes(self, side: int) -> Any:
        if self._first_call is None:
            raise AttributeError(f"'{self.name}' has never been called, so it has no shapes yet.")
        return shapes_of(self._first_call[side])

    @property
    def input_shape(self) -> Any:
        """The shape of its first input, with None for the batch."""
        return self._first_shapes(0)

    @property
    def output_shape(self) -> Any:
        """The shape of its first output, with None for the batch."""
        return self._first_shapes(1)

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make this layer again, without its weights."""
        config = super().get_config() | {"name": self.name}
        is_ours = type(self).__module__.startswith("minitf.")
        if "input_dim" not in vars(self) and "input_dim" not in keywords_of(type(self))[0]:
            config.pop("input_dim", None)
        if config.get("activity_regularizer", True) is None and is_ours:
            del config["activity_regularizer"]  # Not every layer of Keras takes one.
        if "trainable" in config or not self._trainable or is_ours:
            config["trainable"] = self._trainable
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        """A new layer from what `get_config` gave. Its `__init__` need not take a name."""
        config, taken = renewed(config), set.union(*keywords_of(cls))
        later = {
            k: config.pop(k) for k in ("name", "trainable", "dtype") if k in config.keys() - taken
        }
        layer = cls(**config)
        layer.name = later.get("name", layer.name)
        if not later.get("trainable", True):
            layer.trainable = False
        return layer

    def _described_as(self) -> dict[str, Any]:
        """What Keras needs beside the config: the shapes with which to build it."""
        if self._built_for is None:
            return {}
        if len(self._built_for) == 1:
            return {"build_config": {"input_shape": next(iter(self._built_for.values()))}}
        return {"build_config": {"shapes_dict": self._built_for}}

    def _assets(self) -> dict[str, bytes]:
        """Files to keep beside its weights in a saved model, such as a vocabulary."""
        return {}

    def _take_assets(self, assets: dict[str, bytes]) -> None:
        """The reverse of `_assets`."""
        raise ValueError(f"The file has {list(assets)} for '{self.name}', which takes no files.")
