"""`keras.callbacks`: objects that `fit` tells about each batch and epoch, and that may step in."""

import inspect
import math
import os
import warnings
from typing import Any

import numpy as np

from minitf.core import explain_missing
from minitf.keras.engine.backup import BackupAndRestore
from minitf.keras.engine.callback import Callback, History
from minitf.keras.engine.loggers import CSVLogger, TensorBoard

__all__ = [
    "BackupAndRestore",
    "CSVLogger",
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
        rises = any(
            word in monitor.lower()
            for word in ("acc", "precision", "recall", "auc", "f1", "r2", "iou", "io_u")
        )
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
        if self._beats(logs[self.monitor], self.best):
            self.best, self.wait = logs[self.monitor], 0
            return True
        self.wait += 1
        return False

    def _beats(self, value: float, other: float) -> bool:
        return self._sign * (other - value) > self.min_delta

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
        self.best = self._sign * math.inf
        self.wait = self.stopped_epoch = self.best_epoch = 0
        self.best_weights: Any = None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Keep the best weights, or run out of patience."""
        if epoch < self.start_from_epoch:
            return
        waited = self.wait
        if (improved := self._improved(logs)) or epoch == self.start_from_epoch:
            self.best_epoch = epoch
            self.best_weights = self.model.get_weights() if self.restore_best_weights else None
        if improved:
            if self.baseline is not None and not self._beats(self.best, self.baseline):
                self.wait = waited + 1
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
        initial_value_threshold: float | None = None,
    ) -> None:
        if save_freq != "epoch" and not (isinstance(save_freq, int) and save_freq > 0):
            raise ValueError(f"save_freq is 'epoch' or a number of batches, not {save_freq!r}.")
        super().__init__(monitor, mode, 0, verbose)
        self.filepath, self.save_freq = os.fspath(filepath), save_freq
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only
        self.best = self.best if initial_value_threshold is None else initial_value_threshold
        self._epoch = self._batches = 0
        if save_freq != "epoch":  # A hook makes `fit` read the metrics after every batch.
            self.on_train_batch_end = self._count_batch  # type: ignore[assignment, method-assign]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Note the epoch, for the file's name."""
        self._epoch = epoch

    def _count_batch(self, batch: int, logs: Any = None) -> None:
        self._batches += 1
        if self._batches % self.save_freq == 0:
            self._save(self._epoch, {**logs, "batch": batch + 1})

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Save, unless only the best is wanted and this is not it."""
        if self.save_freq == "epoch":
            self._save(epoch, logs)

    def _save(self, epoch: int, logs: dict[str, Any]) -> None:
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
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        """Forget any earlier training."""
        self.best, self.wait, self.cooldown_counter = self._sign * math.inf, 0, 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Lower the rate if it is time to."""
        rate = logs["learning_rate"] = float(self.model.optimizer.learning_rate)
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self._improved(logs) or self.cooldown_counter:
            self.wait = 0
        elif self.wait >= max(self.patience, 1) and rate > np.float32(self.min_lr):
            self.model.optimizer.learning_rate = rate = max(rate * self.factor, self.min_lr)
            self.wait, self.cooldown_counter = 0, self.cooldown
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
    """Stops training when the loss is no longer finite; with `raise_error`, by an error."""

    raise_error = False

    def __init__(self, raise_error: bool = False) -> None:
        self.raise_error = raise_error

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Look at the loss."""
        if not math.isfinite(logs.get("loss", 0.0)):
            if self.raise_error:
                raise RuntimeError(f"Batch {batch}: the loss is {logs['loss']}.")
            print(f"Batch {batch}: the loss is {logs['loss']}, so training stops.")
            self.model.stop_training = True
