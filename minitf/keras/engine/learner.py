"""What a model does with one batch. `train_step` is the heart of Keras."""

from __future__ import annotations

import contextlib
import functools
import numbers
import operator
import warnings
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.core import Operand, name_scope, nest
from minitf.distribute.strategy import get_strategy
from minitf.keras import optimizers
from minitf.keras.engine import distribution
from minitf.keras.engine.arguments import also_in_order
from minitf.keras.engine.batches import arrays_of, count_rows, unpack_x_y_sample_weight
from minitf.keras.engine.layer import Layer, converted, training_mode
from minitf.keras.engine.objective import Objective
from minitf.keras.engine.tensors import widened
from minitf.keras.engine.training import Trainer
from minitf.keras.engine.weights import distinct
from minitf.keras.metrics import Mean, Metric
from minitf.tracing.function import Function
from minitf.train.tracking import Stored

Step = Callable[[Any], Any]  # From a batch to its results.

_MOST_EXACT_TRACES = 4  # For a step. If batches have more shapes, their sizes are left open.


class Learner(Layer, Trainer):
    """The part of `Model` that has a loss, an optimizer and metrics."""

    optimizer: Any = None
    run_eagerly = False
    compiled_metrics: Any = None  # An `Objective`.
    _network: Any = None
    _compiled_with: Any = None  # The arguments of `compile`, for saving.
    _frozen_at_compile: Any = None
    _loss_mean = Stored("_loss_mean")
    _steps: dict[str, Step]
    inputs: Any
    output_names: Any

    def _note_strategy(self) -> None:
        if get_strategy().num_replicas_in_sync > 1:
            self._is_distributed = True

    @also_in_order(
        "optimizer loss loss_weights metrics weighted_metrics run_eagerly steps_per_execution",
        when=lambda _, __, third, fourth, *rest: (
            _has_numbers(third) or bool(fourth and not _has_numbers(fourth))
        ),
    )
    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        loss_weights: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: Any = None,
        auto_scale_loss: bool = True,
    ) -> None:
        """Choose how to train. For several outputs, give lists, or dicts by their names.

        With `run_eagerly` the steps run as plain Python. The last three arguments are hints.
        """
        self._note_strategy()
        names, optimizer = self._output_names(loss), optimizers.get(optimizer)
        self.compiled_metrics = Objective(names, loss, loss_weights, metrics, weighted_metrics)
        self.optimizer, self.loss, self.run_eagerly = optimizer, loss, run_eagerly
        self._loss_mean, self._steps = Mean("loss"), {}
        self._compiled_with = SimpleNamespace(
            loss=loss,
            metrics=metrics,
            loss_weights=loss_weights,
            weighted_metrics=weighted_metrics,
        )
        self._frozen_at_compile = {layer for layer in self._all_layers() if not layer.trainable}

    def _output_names(self, loss: Any) -> list[str]:
        if self._network is not None:
            return self.output_names
        if isinstance(loss, dict):
            return sorted(loss)
        return [f"output_{i + 1}" for i in range(len(nest.flatten(loss)))]

    def train_step(self, data: Any) -> dict[str, Any]:
        """Learn from one batch, and return the metrics so far. Override it to train otherwise."""
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        with GradientTape() as tape, training_mode(True):
            y_pred = self(x)
            loss = self.compute_loss(x, y, y_pred, sample_weight)
        if weights := self.trainable_weights:
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        else:
            warnings.warn(f"'{self.name}' has no trainable weights.", stacklevel=2)
        self._loss_mean.update_state(loss, ops.shape(nest.flatten(x)[0])[0])
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def test_step(self, data: Any) -> dict[str, Any]:
        """Measure one batch, and return the metrics so far."""
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        with training_mode(False):
            y_pred = self(x)
        loss = self.compute_loss(x, y, y_pred, sample_weight)
        self._loss_mean.update_state(loss, ops.shape(nest.flatten(x)[0])[0])
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def predict_step(self, data: Any) -> Any:
        """The outputs for one batch."""
        with training_mode(False):
            return self(unpack_x_y_sample_weight(data)[0])

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Any:
        """The compiled loss, plus `losses`."""
        if self._network is None:
            self._learn_outputs(y, y_pred)
        names = self.compiled_metrics.names
        if self._network is None and len(names) == 1:
            names = [(self.layers or [self])[-1].name]
        with name_scope("loss"):
            terms = self.compiled_metrics.loss_terms(y, y_pred, sample_weight, names)
            terms += [ops.reduce_sum(widened(term)) for term in self.losses]
            if not terms:
                raise ValueError(f"'{self.name}' has no loss.\nGive one: compile(loss='mse').")
            return distribution.weighted(self, functools.reduce(operator.add, terms))

    def _learn_outputs(self, y: Any, y_pred: Any) -> None:
        """Only its first batch shows that a subclass with one loss has several outputs."""
        if len(self.compiled_metrics.names) != 1 or isinstance(self.loss, dict):
            return
        if nest.is_nested(y) and nest.is_nested(y_pred) and len(y) == len(y_pred) > 1:
            numbered = [f"output_{i + 1}" for i in range(len(y))]
            names = sorted(y_pred) if isinstance(y_pred, dict) else numbered
            loss, metrics, weights, weighted = vars(self._compiled_with).values()
            self.compiled_metrics = Objective(names, loss, weights, metrics, weighted)

    def compiled_loss(
        self, y: Any, y_pred: Any, sample_weight: Any = None, regularization_losses: Any = None
    ) -> Any:
        """Keras 2's way to the loss in a `train_step`. It also updates the metric "loss"."""
        objective = self.compiled_metrics
        terms = objective.loss_terms(y, y_pred, sample_weight, objective.names)
        loss = functools.reduce(operator.add, [*terms, *map(widened, regularization_losses or ())])
        self._loss_mean.update_state(loss, ops.shape(nest.flatten(y_pred)[0])[0])
        return distribution.weighted(self, loss)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        """Show a batch to the compiled metrics, and return the results of all metrics."""
        with name_scope("metrics"):
            self.compiled_metrics.update_state(y, y_pred, sample_weight)
            return self.get_metrics_result()

    def get_metrics_result(self) -> dict[str, Any]:
        """The result of each metric, by name."""
        every = self._every_metric()
        results: dict[str, Any] = {}
        for name, metric in zip(_distinct_names(every), every):
            result = metric.result()
            results |= result if isinstance(result, dict) else {name: result}
        return results

    def _every_metric(self) -> list[Metric]:
        own = [self._loss_mean, *self.compiled_metrics.metrics] if self.compiled_metrics else []
        inner = [layer for layer in self._all_layers()[1:] if not isinstance(layer, Learner)]
        held = [metric for layer in [self, *inner] for metric in layer._held(Metric)]
        return distinct(own + held)

    @property
    def metrics(self) -> list[Metric]:
        """The mean loss, the compiled metrics, and those that are attributes."""
        return self._every_metric()

    @property
    def metrics_names(self) -> list[str]:
        """What the numbers from `evaluate` are called."""
        return _distinct_names(self.metrics)

    def reset_metrics(self) -> None:
        """Make every metric start afresh."""
        for metric in distinct([*self._every_metric(), *self.metrics]):
            metric.reset_state()

    def reset_states(self) -> None:
        """Make its stateful recurrent layers start from zeros again."""
        for layer in self._all_layers():
            if getattr(layer, "stateful", False):
                layer.reset_states()

    def _step(self, mode: str) -> Step:
        if mode != "predict" and self.compiled_metrics is None:
            raise ValueError(f"Call compile(optimizer, loss) on '{self.name}' first.")
        method = getattr(self, f"{mode}_step")
        if mode not in self._steps:
            self._steps[mode] = _traced(method)
        step = method if self.run_eagerly else self._steps[mode]
        if mode == "train" and not self.trainable and self not in self._frozen_at_compile:
            return self._as_compiled()(step)
        return step

    @contextlib.contextmanager
    def _as_compiled(self) -> Iterator[None]:
        """GAN lessons compile a model, freeze it to use it in another, and then train both."""
        before = {layer: layer.trainable for layer in self._all_layers()}
        try:
            for layer in before:
                layer._set_own_trainable(layer not in self._frozen_at_compile)
            yield
        finally:
            for layer, trainable in before.items():
                layer._set_own_trainable(trainable)

    def _as_arrays(self, x: Any, y: Any) -> tuple[Any, Any]:
        """A list of arrays is several inputs or labels, unless the model is known to take one."""
        one_input = self._network is not None and len(self.inputs) == 1
        one_output = self.compiled_metrics is not None and len(self.compiled_metrics.names) == 1
        x = arrays_of(x, one_input)
        if self._network is None and x is not None and isinstance(y, (list, tuple)):
            rows = count_rows(x)
            if len(y) not in (1, rows) and all(getattr(a, "shape", ())[:1] == (rows,) for a in y):
                one_output = False
        return x, arrays_of(y, one_output)


def _has_numbers(value: Any) -> bool:
    return any(isinstance(item, (numbers.Real, Operand)) for item in nest.flatten(value))


def _distinct_names(metrics: list[Metric]) -> list[str]:
    """Their names. A second "precision" is "precision_1"."""
    names = [metric.name for metric in metrics]
    repeats = [names[:i].count(name) for i, name in enumerate(names)]
    return [f"{name}_{count}" if count else name for name, count in zip(names, repeats)]


def _traced(method: Step) -> Step:
    def step(batch: Any) -> Any:
        return converted(method)(batch)

    # A function finds its trace soonest if its arguments are plain tensors, so a tuple is spread.
    whole = Function(step, None, False, _MOST_EXACT_TRACES)
    spread = Function(lambda *parts: step(parts), None, False, _MOST_EXACT_TRACES)
    return lambda batch: spread(*batch) if type(batch) is tuple else whole(batch)
