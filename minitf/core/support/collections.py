"""Named lists that travel with a graph, such as the variables that an optimizer should train."""

import re
from typing import Any


class GraphKeys:
    """The names of the standard collections."""

    GLOBAL_VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    GLOBAL_STEP = "global_step"
    TRAIN_OP = "train_op"
    UPDATE_OPS = "update_ops"
    LOSSES = "losses"
    REGULARIZATION_LOSSES = "regularization_losses"
    SUMMARIES = "summaries"
    SAVERS = "savers"


class Collections:
    """The part of a `Graph` that keeps collections, and that can be closed to changes."""

    def __init__(self) -> None:
        self._collections: dict[str, list[Any]] = {}
        self.finalized = False

    def finalize(self) -> None:
        """Refuse further changes, to catch a training loop that keeps adding ops."""
        self.finalized = True

    def check_not_finalized(self) -> None:
        """Raise RuntimeError if the graph may not change."""
        if self.finalized:
            raise RuntimeError("The graph is finalized: it still runs, but nothing can be added.")

    def add_to_collection(self, name: str, value: Any) -> None:
        """Append `value` to the collection `name`."""
        self.check_not_finalized()
        self.get_collection_ref(name).append(value)

    def get_collection_ref(self, name: str) -> list[Any]:
        """The collection itself, so that changing the list changes the graph."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        """A copy of the collection; with `scope`, the items whose names start with that pattern."""
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def get_all_collection_keys(self) -> list[str]:
        """The names of the collections."""
        return list(self._collections)

    def clear_collection(self, name: str) -> None:
        """Remove the collection `name`."""
        self.check_not_finalized()
        self._collections.pop(name, None)
