"""The text file `checkpoint`, which lists a folder's checkpoints and says which is the latest.

Paths inside the folder are stored relative to it, so that the folder can be moved.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from minitf.io.checkpoint.bundle import bundle_exists
from minitf.io.files import PathLike, damaged
from minitf.io.proto import schema
from minitf.io.proto.messages import read_message, write_message


def write_state(
    folder: PathLike,
    prefixes: Sequence[PathLike],
    timestamps: Sequence[float] = (),
    last_preserved_timestamp: float = 0.0,
    filename: str | None = None,
) -> None:
    """Record `prefixes`, oldest first. Write checkpoints before this, and delete old ones after."""
    if not prefixes or len(timestamps) not in (0, len(prefixes)):
        raise ValueError("Give at least one checkpoint, and a timestamp for each or for none.")
    paths = [_stored_path(folder, prefix) for prefix in prefixes]
    state = schema.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )
    write_message(Path(folder, filename or "checkpoint"), state, as_text=True)


def read_state(folder: PathLike, filename: str | None = None) -> schema.CheckpointState | None:
    """The folder's CheckpointState, with paths that can be opened, or None if it has none."""
    path = Path(folder, filename or "checkpoint")
    if not path.is_file():
        return None
    state = read_message(path, schema.CheckpointState)
    if not state.model_checkpoint_path:
        raise damaged(path, "it names no latest checkpoint")
    state.model_checkpoint_path = _usable_path(folder, state.model_checkpoint_path)
    paths = state.all_model_checkpoint_paths
    paths[:] = [_usable_path(folder, stored) for stored in paths]
    return state


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the folder's latest checkpoint that still exists, or None."""
    state = read_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    newest_first = [state.model_checkpoint_path, *reversed(state.all_model_checkpoint_paths)]
    existing = next(filter(bundle_exists, newest_first), None)
    if existing not in (None, newest_first[0]):
        warnings.warn(f"'{newest_first[0]}' is gone, so the latest is '{existing}'.", stacklevel=2)
    return existing


def _stored_path(folder: PathLike, prefix: PathLike) -> str:
    whole, base = Path(os.path.abspath(prefix)), os.path.abspath(folder)
    return whole.relative_to(base).as_posix() if whole.is_relative_to(base) else str(whole)


def _usable_path(folder: PathLike, stored: str) -> str:
    if PurePosixPath(stored).is_absolute() or PureWindowsPath(stored).is_absolute():
        # TensorFlow's Saver stores absolute paths. In a folder that was moved or copied, they
        # mean the files beside the list, and not those of the original.
        beside = os.path.join(folder, PureWindowsPath(stored).name)
        return beside if bundle_exists(beside) else stored
    return os.path.join(folder, stored)
