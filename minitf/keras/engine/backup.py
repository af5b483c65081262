"""Go on with a `fit` that was cut off."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from minitf.distribute.replicas import mirror
from minitf.distribute.world import World, world
from minitf.keras.engine.callback import Callback


class BackupAndRestore(Callback):
    """Saves the weights and the optimizer after each epoch. A new `fit` goes on from the last one.

    It may have another number of processes. Only the first one needs to see `backup_dir`.
    """

    def __init__(
        self,
        backup_dir: str | os.PathLike[str],
        save_freq: str = "epoch",
        *,
        delete_checkpoint: bool = True,
    ) -> None:
        super().__init__()
        if save_freq != "epoch":
            raise ValueError(f"BackupAndRestore saves after each 'epoch', not {save_freq!r}.")
        self.backup_dir, self.delete_checkpoint = Path(backup_dir), delete_checkpoint

    @property
    def _job(self) -> World:
        return world() if self.model._is_distributed else World()

    def _path(self, epochs: int) -> Path:
        return self.backup_dir / f"backup-{epochs}.weights.h5"

    def _saved(self) -> list[int]:
        """How many epochs each backup has behind it, as far as this process may touch them."""
        found = self.backup_dir.glob("backup-*.weights.h5") if self._job.rank == 0 else ()
        numbers = [path.name.removeprefix("backup-").partition(".")[0] for path in found]
        return sorted(int(number) for number in numbers if number.isdecimal())

    def on_train_begin(self, logs: Any = None) -> None:
        """Restore the latest backup, if there is one."""
        model, job = self.model, self._job
        if not model.built:
            raise ValueError("BackupAndRestore needs a built model. Begin it with a keras.Input.")
        done = job.broadcast("look for a backup", max(self._saved(), default=0))
        if not done:
            return
        model.optimizer.build(model.trainable_weights)
        if job.rank == 0:
            model.load_weights(self._path(done))
        for variable in [*model.weights, *model.optimizer.variables] if job.size > 1 else ():
            mirror(variable)
        model._resumed_at = done

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Save, and only then delete the older backup."""
        if self._job.rank == 0:
            self.backup_dir.mkdir(parents=True, exist_ok=True)
            self.model.save_weights(self._path(epoch + 1))
        self._delete(keep=epoch + 1)
        self._job.broadcast("wait for the backup", None)  # A later fault cannot cost this epoch.

    def on_train_end(self, logs: Any = None) -> None:
        """A finished `fit` needs no backup."""
        if self.delete_checkpoint:
            self._delete(keep=None)

    def _delete(self, keep: int | None) -> None:
        for epochs in self._saved():
            if epochs != keep:
                self._path(epochs).unlink()
