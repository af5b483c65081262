"""`keras.callbacks`: objects that `fit` tells about each batch and epoch, and that may step in."""

import inspect
import math
import os
import warnings
from typing import Any

from minitf import summary
from minitf.core import explain_missing
from minitf.tracing.function import function

__all__ = [
    "Callback",
    "EarlyStopping",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "ModelCheckpoint",
    "ReduceLROnPlateau",
    "TensorBoard",
    "TerminateOnNaN",
]
__getattr__ = explain_missing(__name__)


class Callback:
    """The base of callbacks. A subclass defines any of the hooks below, and may use `self.model`.

    - `on_train_begin(logs)` and `on_train_end(logs)`; the same with `test` and `predict`
    - `on_epoch_begin(epoch, logs)` and `on_epoch_end(epoch, logs)`
    - `on_train_batch_begin(batch, logs)` and `..._end`; the same with `test` and `predict`
    """

    model: Any = None
    params: Any = None

    def set_model(self, model: Any) -> None:
        """Called first, with the model."""
        self.model = model

    def set_params(self, params: dict[str, Any]) -> None:
        """Called by `fit` with its numbers of "epochs" and "steps"."""
        self.params = params

    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        """A hook that was not overridden."""

    on_train_begin = on_train_end = on_test_begin = on_test_end = _ignore
    on_predict_begin = on_predict_end = on_epoch_begin = on_epoch_end = _ignore
    on_train_batch_begin = on_train_batch_end = on_batch_begin = on_batch_end = _ignore
    on_test_batch_begin = on_test_batch_end = _ignore
    on_predict_batch_begin = on_predict_batch_end = _ignore


def _hook(callback: Callback, event: str) -> Any:
    """The method with which `callback` listens for `event`, or None."""
    for name in (event, event.replace("train_batch", "batch")):  # The second is the older name.
        method = getattr(callback, name)
        if getattr(method, "__func__", None) is not Callback._ignore:
            return method
    return None


class CallbackList:
    """The callbacks of one loop."""

    def __init__(self, callbacks: Any, model: Any) -> None:
        self._callbacks = list(callbacks)
        self.call("set_model", model)

    def set_params(self, params: dict[str, Any]) -> None:
        """Pass on the settings of `fit`."""
        self.call("set_params", params)

    def hooks(self, event: str) -> list[Any]:
        """The methods that listen for `event`. With none, a loop need not read its metrics."""
        found = [_hook(callback, event) for callback in self._callbacks]
        return [hook for hook in found if hook is not None]

    def call(self, event: str, *details: Any) -> None:
        """Call all that listen for `event`."""
        for hook in self.hooks(event):
            hook(*details)


class History(Callback):
    """What `fit` returns: `history` has a list for each metric, with a number for each epoch."""

    def __init__(self) -> None:
        self.epoch: list[int] = []
        self.history: dict[str, list[float]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Take note of the epoch's results."""
        self.epoch.append(epoch)
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)


class LambdaCallback(Callback):
    """A callback made of functions: `LambdaCallback(on_epoch_end=lambda epoch, logs: ...)`."""

    def __init__(self, **hooks: Any) -> None:
        if unknown := [name for name in hooks if not hasattr(Callback, name)]:
            raise TypeError(f"A callback has no hook called {unknown[0]}.")
        vars(self).update({name: hook for name, hook in hooks.items() if hook is not None})


class _MonitorCallback(Callback):
    """Follows one metric. In the mode "auto", accuracies should rise and all else should fall."""

    def __init__(self, monitor: str, mode: str, min_delta: float, verbose: int) -> None:
        if mode not in ("auto", "min", "max"):
            raise ValueError(f"mode is 'auto', 'min' or 'max', not {mode!r}.")
        rises = any(word in monitor.lower() for word in ("acc", "precision", "recall", "auc"))
        self._sign = -1 if mode == "max" or (mode == "auto" and rises) else 1
        self.monitor, self.min_delta, self.verbose = monitor, abs(min_delta), verbose
        self.best, self.wait = self._sign * math.inf, 0

    def _improved(self, logs: dict[str, Any]) -> bool:
        """Whether this epoch is the best so far. `wait` counts those since the best."""
        if self.monitor not in logs:
            warnings.warn(
                f"There is no '{self.monitor}' to watch, only {list(logs)}.", stacklevel=2
            )
            return False
        if self._sign * (self.best - logs[self.monitor]) > self.min_delta:
            self.best, self.wait = logs[self.monitor], 0
            return True
        self.wait += 1
        return False

    def _say(self, epoch: int, text: str) -> None:
        if self.verbose:
            print(f"Epoch {epoch + 1}: {text}")


class EarlyStopping(_MonitorCallback):
    """Stops training when a metric has not improved for `patience` epochs."""

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
        start_from_epoch: int = 0,
    ) -> None:
        super().__init__(monitor, mode, min_delta, verbose)
        self.patience, self.baseline, self.start_from_epoch = patience, baseline, start_from_epoch
        self.restore_best_weights = restore_best_weights
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        """Forget any earlier training."""
        self.best = self._sign * math.inf if self.baseline is None else self.baseline
        self.wait = self.stopped_epoch = self.best_epoch = 0
        self.best_weights: Any = None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Keep the best weights, or run out of patience."""
        if epoch < self.start_from_epoch:
            return
        if self._improved(logs):
            self.best_epoch = epoch
            self.best_weights = self.model.get_weights() if self.restore_best_weights else None
        elif self.wait >= max(self.patience, 1) and epoch > 0:
            self.stopped_epoch, self.model.stop_training = epoch, True
            self._say(epoch, "early stopping")

    def on_train_end(self, logs: Any = None) -> None:
        """Go back to the best weights, if asked to."""
        if self.best_weights is not None:
            self.model.set_weights(self.best_weights)


class ModelCheckpoint(_MonitorCallback):
    """Saves after each epoch. `filepath` may hold fields such as `{epoch}` and `{val_loss:.2f}`."""

    def __init__(
        self,
        filepath: Any,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: Any = "epoch",
    ) -> None:
        if save_freq != "epoch":
            raise NotImplementedError("minitf's ModelCheckpoint saves only after whole epochs.")
        super().__init__(monitor, mode, 0, verbose)
        self.filepath = os.fspath(filepath)
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Save, unless only the best is wanted and this is not it."""
        if not self.save_best_only or self.monitor not in logs or self._improved(logs):
            path = self.filepath.format(epoch=epoch + 1, **logs)
            (self.model.save_weights if self.save_weights_only else self.model.save)(path)
            self._say(epoch, f"saved {path}")


class ReduceLROnPlateau(_MonitorCallback):
    """Multiplies the learning rate by `factor` when a metric has stalled for `patience` epochs."""

    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0.0,
    ) -> None:
        super().__init__(monitor, mode, min_delta, verbose)
        self.factor, self.patience, self.cooldown, self.min_lr = factor, patience, cooldown, min_lr

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Lower the rate if it is time to."""
        rate = logs["learning_rate"] = float(self.model.optimizer.learning_rate)
        if not self._improved(logs) and self.wait >= max(self.patience, 1) and rate > self.min_lr:
            self.model.optimizer.learning_rate = rate = max(rate * self.factor, self.min_lr)
            self.wait = -max(self.cooldown - 1, 0)
            self._say(epoch, f"the learning rate falls to {rate:g}")


class LearningRateScheduler(Callback):
    """Sets the learning rate to `schedule(epoch, rate)`, or `schedule(epoch)`, for each epoch."""

    def __init__(self, schedule: Any, verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Set the rate."""
        arguments = epoch, float(self.model.optimizer.learning_rate)
        rate = self.schedule(*arguments[: len(inspect.signature(self.schedule).parameters)])
        self.model.optimizer.learning_rate = rate
        if self.verbose:
            print(f"Epoch {epoch + 1}: the learning rate is {float(rate):g}")

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Add the rate to the history."""
        logs["learning_rate"] = float(self.model.optimizer.learning_rate)


class TerminateOnNaN(Callback):
    """Stops training when the loss is no longer finite."""

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Look at the loss."""
        if not math.isfinite(logs.get("loss", 0.0)):
            print(f"Batch {batch}: the loss is {logs['loss']}, so training stops.")
            self.model.stop_training = True


class TensorBoard(Callback):
    """Logs each epoch's metrics, and the weights every `histogram_freq` epochs, to event files."""

    def __init__(
        self, log_dir: Any = "logs", histogram_freq: int = 0, write_graph: bool = True
    ) -> None:
        self.log_dir, self.histogram_freq, self.write_graph = log_dir, histogram_freq, write_graph
        self._writers: dict[str, Any] = {}

    def _writer(self, run: str) -> Any:
        if run not in self._writers:
            self._writers[run] = summary.create_file_writer(os.path.join(self.log_dir, run))
        return self._writers[run].as_default()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Write the epoch's numbers."""
        for name, value in logs.items():
            with self._writer("validation" if name.startswith("val_") else "train"):
                summary.scalar(f"epoch_{name.removeprefix('val_')}", value, epoch)
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            with self._writer("train"):
                for weight in self.model.weights:
                    summary.histogram(getattr(weight, "path", weight.name), weight, epoch)

    def on_train_end(self, logs: Any = None) -> None:
        """Write the model's graph, and close the files."""
        if self.write_graph and self.model._first_call is not None:
            forward = function(lambda x: self.model(x), autograph=False)
            with self._writer("train"):
                summary.graph(forward.get_concrete_function(self.model._first_call[0]).graph)
        while self._writers:
            self._writers.popitem()[1].close()
