"""The callbacks that write the metrics to files."""

import csv
import os
import warnings
from typing import Any

import numpy as np

from minitf import summary
from minitf.io.files import PathLike
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.callback import Callback
from minitf.tracing.function import function


class CSVLogger(Callback):
    """Writes a row of metrics after each epoch. Those that an epoch lacks are "NA"."""

    _writes_logs = True

    def __init__(self, filename: PathLike, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = filename, separator, append
        self._columns: list[str] = []

    def on_train_begin(self, logs: Any = None) -> None:
        """Start the file afresh, unless asked to append."""
        self._columns = []
        with open(self.filename, "a" if self.append else "w"):
            pass

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Add the row."""
        if not self._columns:
            has_validation = any(name.startswith("val_") for name in logs)
            later = [] if has_validation else [f"val_{name}" for name in sorted(logs)]
            self._columns = ["epoch", *sorted(logs), *later]
        with open(self.filename, "a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, self._columns, "NA", "ignore", delimiter=self.sep)
            if not file.tell():
                writer.writeheader()
            writer.writerow({"epoch": epoch, **logs})


class TensorBoard(Callback):
    """Logs each epoch's metrics, and the weights every `histogram_freq` epochs, to event files.

    With an `update_freq` of "batch" or a number of batches, the metrics are also logged that often.
    """

    _writes_logs = True

    def __init__(
        self,
        log_dir: Any = "logs",
        histogram_freq: int = 0,
        write_graph: bool = True,
        *,
        update_freq: int | str = "epoch",
        profile_batch: Any = 0,
        **unused: Any,
    ) -> None:
        check_unused(self, unused)
        if update_freq not in ("epoch", "batch") and not int(update_freq) > 0:
            raise ValueError(f"update_freq is 'epoch', 'batch' or a count, not {update_freq!r}.")
        if profile_batch:
            warnings.warn("minitf writes no profile for TensorBoard.", stacklevel=2)
        self.log_dir, self.histogram_freq, self.write_graph = log_dir, histogram_freq, write_graph
        self.update_freq, self._batches = 1 if update_freq == "batch" else update_freq, 0
        self._writers: dict[str, Any] = {}
        if update_freq != "epoch":  # A hook makes `fit` read the metrics after every batch.
            self.on_train_batch_end = self._log_batch  # type: ignore[assignment, method-assign]

    def _writer(self, run: str) -> Any:
        if run not in self._writers:
            self._writers[run] = summary.create_file_writer(os.path.join(self.log_dir, run))
        return self._writers[run].as_default()

    def _log_batch(self, batch: int, logs: Any = None) -> None:
        if self._batches % int(self.update_freq) == 0:
            with self._writer("train"):
                for name, value in logs.items():
                    summary.scalar(f"batch_{name}", np.mean(value), self._batches)
        self._batches += 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Write the epoch's numbers. A histogram leaves out NaN and infinity."""
        for name, value in logs.items():
            with self._writer("validation" if name.startswith("val_") else "train"):
                summary.scalar(f"epoch_{name.removeprefix('val_')}", np.mean(value), epoch)
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            with self._writer("train"):
                for weight in self.model.weights:
                    values, name = np.ravel(weight.numpy()), getattr(weight, "path", weight.name)
                    summary.histogram(name, values[np.isfinite(values)], epoch)

    def on_train_end(self, logs: Any = None) -> None:
        """Write the model's graph, and close the files."""
        if self.write_graph and self.model._first_call is not None:
            forward = function(lambda x: self.model(x), autograph=False)
            with self._writer("train"):
                summary.graph(forward.get_concrete_function(self.model._first_call[0]).graph)
        while self._writers:
            self._writers.popitem()[1].close()
