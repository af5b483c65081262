"""What `compile` sets up: a loss and some metrics for each of a model's outputs."""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.core import dtypes, nest
from minitf.keras import losses, metrics
from minitf.keras.engine.loss_functions import check_labels
from minitf.keras.engine.tensors import widened
from minitf.train.tracking import Stored, Trackable


class Objective(Trackable):
    """Pairs each output with its labels. `names` are those of the outputs."""

    loss_means, plain, weighted = Stored("loss_means"), Stored("plain"), Stored("weighted")

    def __init__(
        self, names: list[str], loss: Any, loss_weights: Any, plain: Any, weighted: Any
    ) -> None:
        self.names = names
        self.losses = [losses.as_object(item) for item in self._for_each("loss", loss)]
        self.loss_weights = self._for_each("loss_weights", loss_weights)
        self.loss_means = [metrics.Mean(f"{name}_loss") for name in names if len(names) > 1]
        self.plain = self._metrics(plain, "")
        self.weighted = self._metrics(weighted, "weighted_" if plain else "")

    def _for_each(self, what: str, given: Any) -> list[Any]:
        """One item for each output, from a dict by name, a list in order, or one for all."""
        if isinstance(given, dict) and set(given) <= set(self.names):
            return [given.get(name) for name in self.names]
        if isinstance(given, (list, tuple)) and len(given) == len(self.names):
            return list(given)
        if nest.is_nested(given):
            found = sorted(given) if isinstance(given, dict) else f"{len(given)} items"
            raise ValueError(f"The model's outputs are {self.names}, but {what} has {found}.")
        return [given] * len(self.names)

    def _metrics(self, given: Any, prefix: str) -> list[list[metrics.Metric]]:
        several = len(self.names) > 1
        if isinstance(given, dict) or (several and given and len(given) == len(self.names)):
            groups = self._for_each("metrics", given)
        else:
            groups = [given] * len(self.names)
        return [
            [
                metrics.as_object(item, f"{name}_{prefix}" if several else prefix)
                for item in nest.flatten(group)
                if item is not None
            ]
            for name, group in zip(self.names, groups)
        ]

    @property
    def metrics(self) -> list[metrics.Metric]:
        """All that it keeps track of."""
        return nest.flatten([self.loss_means, self.plain, self.weighted])

    def _rows(self, y: Any, y_pred: Any, sample_weight: Any) -> Any:
        """The labels, the prediction and the weights of each output."""
        if all(getattr(x, "dtype", None) is not dtypes.float64 for x in nest.flatten(y_pred)):
            y = nest.map_structure(_narrowed, y)
        if len(self.names) == 1 and not isinstance(y, dict):
            return [(y, y_pred, sample_weight)]
        return zip(
            self._for_each("y", y),
            self._for_each("the prediction", y_pred),
            self._for_each("sample_weight", sample_weight),
        )

    def loss_terms(self, y: Any, y_pred: Any, sample_weight: Any, layers: list[str]) -> list[Any]:
        """The weighted loss of each output that has one. `layers` are named in errors."""
        terms = []
        for i, (truth, guess, weight) in enumerate(self._rows(y, y_pred, sample_weight)):
            if (loss := self.losses[i]) is None:
                continue
            if truth is None:
                raise ValueError(f"The loss of '{layers[i]}' needs labels, and none were given.")
            check_labels(getattr(loss, "function", None), truth, guess, layers[i])
            value = loss(truth, guess, weight)
            if self.loss_means:
                self.loss_means[i].update_state(value, ops.shape(nest.flatten(guess)[0])[0])
            terms.append(value if self.loss_weights[i] is None else value * self.loss_weights[i])
        return terms

    def update_state(self, y: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Show a batch to the metrics."""
        for i, (truth, guess, weight) in enumerate(self._rows(y, y_pred, sample_weight)):
            truth, guess = widened(truth), widened(guess)
            for metric in self.plain[i]:
                metric.update_state(truth, guess)
            for metric in self.weighted[i]:
                metric.update_state(truth, guess, sample_weight=weight)


def _narrowed(labels: Any) -> Any:
    """NumPy's floats are float64, and a model's seldom are."""
    is_wide = getattr(labels, "dtype", None) is dtypes.float64
    return ops.cast(labels, dtypes.float32) if is_wide else labels
