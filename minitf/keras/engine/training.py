"""The loops around a model's steps: `fit`, `evaluate` and `predict`.

All arithmetic, that of the metrics included, is inside one compiled step. The loops only hand it
batches, and tell the callbacks what it returned.
"""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import TensorSpec, executing_eagerly, nest
from minitf.keras.engine import batches, distribution
from minitf.keras.engine.batches import Batches
from minitf.keras.engine.callback import CallbackList, History
from minitf.keras.engine.progress import Progress, as_numbers
from minitf.keras.engine.symbolic import dry_run


def _on_all_processes(method: Any) -> Any:
    @functools.wraps(method)
    def together(self: Trainer, *args: Any, **kwargs: Any) -> Any:
        with distribution.together(self):
            return method(self, *args, **kwargs)

    return together


class Trainer:
    """The methods of `Model` that go through data. `verbose` is 0, 1 (a bar) or 2 (a line)."""

    stop_training = False
    history: Any = None
    _step: Any
    _as_arrays: Any
    reset_metrics: Any
    _every_metric: Any
    _in_epoch = _is_distributed = False
    _resumed_at = 0  # The epoch that a backup has restored.

    @_on_all_processes
    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: Any = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: dict[int, float] | None = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int | Container[int] = 1,
    ) -> History:
        """Train on arrays, or on the batches of a dataset, a generator or a `Sequence`.

        `validation_split` holds back that share of the rows, from the end.
        """
        step, data = self._step("train"), self._data(x, y, sample_weight)
        held = None
        if validation_data is not None:
            is_parts = isinstance(validation_data, (list, tuple))
            held = self._data(*validation_data) if is_parts else self._data(validation_data)
        elif validation_split:
            data, held = _split(data, validation_split)
        training = Batches(data, batch_size, steps_per_epoch, shuffle)
        if class_weight:
            step = _with_class_weights(self, step, class_weight)
        self.history, self.stop_training, logs = History(), False, {}
        callback_list = CallbackList([*nest.flatten(callbacks or []), self.history], self)
        callback_list.set_params({"epochs": epochs, "steps": training.steps, "verbose": verbose})
        callback_list.call("on_train_begin", {})
        for epoch in range(max(initial_epoch, vars(self).pop("_resumed_at", 0)), epochs):
            callback_list.call("on_epoch_begin", epoch, {})
            with Progress(training.steps, verbose, f"Epoch {epoch + 1}/{epochs}") as progress:
                with self._epoch():
                    logs = self._run_epoch("train", step, training, callback_list, progress)
                if held is not None and _is_due(epoch + 1, validation_freq):
                    checks = Batches(held, validation_batch_size or batch_size, validation_steps)
                    results = self._test(checks, callback_list, Progress(None, 0))
                    logs.update({f"val_{name}": value for name, value in results.items()})
                progress.finish(logs)
            callback_list.call("on_epoch_end", epoch, logs)
            if self.stop_training:
                break
        callback_list.call("on_train_end", logs)
        return self.history

    @contextlib.contextmanager
    def _epoch(self) -> Iterator[None]:
        before, self._in_epoch = self._in_epoch, True
        try:
            yield
        finally:
            self._in_epoch = before

    @contextlib.contextmanager
    def _metrics_set_aside(self) -> Iterator[None]:
        """A callback may measure other data in the middle of an epoch, whose sums must go on."""
        metrics = self._every_metric() if self._in_epoch else []
        kept = [(v, v.read_value()) for metric in metrics for v in metric.variables]
        try:
            yield
        finally:
            for variable, value in kept:
                variable.assign(value)

    def _run_epoch(
        self, mode: str, step: Any, data: Batches, callback_list: CallbackList, progress: Progress
    ) -> dict[str, Any]:
        self.reset_metrics()
        before, after = (
            callback_list.hooks(f"on_{mode}_batch_{when}") for when in ("begin", "end")
        )
        logs, index = None, -1
        step, own = distribution.shared_steps(self, step, data)
        for index, batch in enumerate(own):
            for hook in before:
                hook(index, {})
            logs = step(batch)
            for hook in after:
                hook(index, as_numbers(logs))
            progress.advance(logs)
            if mode == "train" and self.stop_training:
                return distribution.end_epoch(self, as_numbers(logs))
        if index < 0:
            raise ValueError("The data gave no batch. A generator can be gone through only once.")
        if data.steps is not None and index + 1 < data.steps:
            warnings.warn(
                f"The data ran out after {index + 1} of {data.steps} steps.", stacklevel=3
            )
        return distribution.end_epoch(self, as_numbers(logs))

    def _test(
        self, data: Batches, callback_list: CallbackList, progress: Progress
    ) -> dict[str, Any]:
        callback_list.call("on_test_begin", {})
        with self._metrics_set_aside():
            logs = self._run_epoch("test", self._step("test"), data, callback_list, progress)
        callback_list.call("on_test_end", logs)
        return logs

    @_on_all_processes
    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        return_dict: bool = False,
    ) -> Any:
        """The loss on this data; or with metrics, a list of the loss and each metric."""
        data = Batches(self._data(x, y, sample_weight), batch_size, steps)
        with Progress(data.steps, verbose) as progress:
            logs = self._test(data, CallbackList(callbacks or [], self), progress)
            progress.finish(logs)
        return _results(logs, return_dict)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: Any = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> Any:
        """The model's outputs as NumPy arrays, computed a batch at a time."""
        step, data = self._step("predict"), Batches(self._data(x), batch_size, steps)
        callback_list, parts = CallbackList(callbacks or [], self), []
        callback_list.call("on_predict_begin", {})
        with Progress(data.steps, verbose) as progress:
            for index, batch in enumerate(data):
                callback_list.call("on_predict_batch_begin", index, {})
                parts.append(nest.map_structure(np.asarray, step(batch)))
                callback_list.call("on_predict_batch_end", index, {"outputs": parts[-1]})
                progress.advance({})
            progress.finish({})
        callback_list.call("on_predict_end", {})
        if not parts:
            raise ValueError("The data gave no batch to predict for.")
        return nest.map_structure(_joined, *parts)

    def predict_classes(self, x: Any, batch_size: int | None = None, verbose: Any = 0) -> Any:
        """The likeliest class of each row; for a single output, whether it is above a half."""
        scores = self.predict(x, batch_size, verbose)
        return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype(np.int32)

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: dict[int, float] | None = None,
        return_dict: bool = False,
    ) -> Any:
        """Take one step, and return this batch's loss and metrics as `evaluate` does."""
        step = self._step("train")
        step = _with_class_weights(self, step, class_weight) if class_weight else step
        return _results(as_numbers(self._once(step, x, y, sample_weight)), return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False
    ) -> Any:
        """`evaluate`, on one batch."""
        logs = self._once(self._step("test"), x, y, sample_weight)
        return _results(as_numbers(logs), return_dict)

    def predict_on_batch(self, x: Any) -> Any:
        """`predict`, on one batch."""
        batch = nest.map_structure(batches.as_tensor, self._data(x))
        return nest.map_structure(np.array, self._step("predict")(batch))

    def _once(self, step: Any, *data: Any) -> Any:
        with distribution.together(self), self._metrics_set_aside():
            self.reset_metrics()
            batch = nest.map_structure(batches.as_tensor, self._data(*data))
            step, own = distribution.shared_steps(self, step, [batch])
            (logs,) = map(step, own)
            return distribution.end_epoch(self, logs)

    def _data(self, x: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """A stream as it is, or else arrays in the form of a batch."""
        if not executing_eagerly():
            raise RuntimeError(
                "fit, evaluate and predict need eager execution, and a graph is being built.\n"
                "Call the model on a placeholder and use a Session, or leave eager execution on."
            )
        if batches.is_stream(x):
            if y is not None or sample_weight is not None:
                raise ValueError("A dataset or generator brings its own labels and weights.")
            return x
        x, y = self._as_arrays(x, y)
        if sample_weight is not None:
            return x, y, batches.as_arrays(sample_weight)
        if y is not None:
            return x, y
        return (x,) if isinstance(x, tuple) else x  # A bare tuple would be taken for (x, y).


def _results(logs: dict[str, Any], as_dict: bool) -> Any:
    values = [logs[name] for name in sorted(logs, key=lambda name: name != "loss")]
    return logs if as_dict else values[0] if len(values) == 1 else values


def _joined(*outputs: np.ndarray) -> np.ndarray:
    return np.concatenate([np.atleast_1d(output) for output in outputs])


def _split(data: Any, share: float) -> tuple[Any, Any]:
    if batches.is_stream(data):
        raise ValueError("validation_split needs arrays. For a dataset, give validation_data.")
    count = batches.count_rows(data)
    cut = int(count * (1 - share))
    if not 0 < cut < count:
        raise ValueError(f"validation_split={share} leaves one part of {count} rows empty.")
    return batches.take_rows(data, slice(cut)), batches.take_rows(data, slice(cut, None))


def _is_due(epoch: int, frequency: Any) -> bool:
    return epoch in frequency if isinstance(frequency, Container) else epoch % frequency == 0


def _is_one_hot(model: Any, x: Any, labels: np.ndarray) -> bool:
    """Class numbers for each step of a sequence have one axis less than the model's output."""
    if model._first_call is None:
        with contextlib.suppress(NotImplementedError):  # It has a `train_step` and no `call`.
            dry_run(model, [nest.map_structure(lambda t: TensorSpec(t.shape, t.dtype), x)], {})
    output = model._first_call and nest.flatten(model._first_call[1])[0]
    return output is None or (output.shape.rank or 0) <= labels.ndim


def _with_class_weights(model: Any, step: Any, class_weight: dict[int, float]) -> Any:
    def weighted_step(batch: Any) -> Any:
        x, y, sample_weight = batches.unpack_x_y_sample_weight(batch)
        if sample_weight is not None:
            raise ValueError("Give class_weight or sample_weight, not both.")
        labels = y.numpy()
        if labels.ndim > 1 and labels.shape[-1] == 1:
            labels = labels[..., 0]
        elif labels.ndim > 1 and _is_one_hot(model, x, labels):
            labels = labels.argmax(-1)
        weights = np.ones(labels.shape, np.float32)
        for label, weight in class_weight.items():
            weights[labels == label] = weight
        return step((x, y, ops.constant(weights)))

    return weighted_step
