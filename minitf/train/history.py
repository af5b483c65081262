"""Which of a folder's checkpoints to keep."""

import os
import time
from pathlib import Path

from minitf.io.checkpoint.bundle import delete_bundle
from minitf.io.checkpoint.state import write_state
from minitf.io.files import PathLike


class History:
    """The newest `most` checkpoints, or all for None. An older one is spared every `hours`."""

    def __init__(self, most: int | None, hours: float | None) -> None:
        self.most, self.hours = most, hours
        self.saved_at: dict[str, float] = {}  # By prefix, oldest first.
        self.last_spared = time.time()

    def add(self, prefix: str, folder: PathLike | None, filename: str | None = None) -> None:
        """Note a checkpoint that was just written, list it in `folder`, and delete the oldest."""
        same = os.path.realpath(prefix)
        entries = [item for item in self.saved_at.items() if os.path.realpath(item[0]) != same]
        entries.append((prefix, time.time()))
        split = max(0, len(entries) - self.most) if self.most else 0
        doomed = [old for old, when in entries[:split] if not self._spares(when)]
        kept = dict(entries[split:])
        if folder is not None:  # First the list, so that it never names a deleted checkpoint.
            write_state(folder, list(kept), list(kept.values()), self.last_spared, filename)
        self.saved_at = kept
        for old in doomed:
            delete_bundle(old)
            Path(f"{old}.meta").unlink(missing_ok=True)

    def _spares(self, saved_at: float) -> bool:
        is_due = bool(self.hours) and saved_at - self.last_spared >= 3600 * (self.hours or 0)
        if is_due:
            self.last_spared = saved_at
        return is_due
