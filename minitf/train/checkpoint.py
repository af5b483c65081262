"""`Checkpoint` and `CheckpointManager`: save and restore all the variables that objects hold."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable
from typing import Any

from minitf.core import dtypes, init_scope, name_scope
from minitf.io.checkpoint.bundle import BundleReader, bundle_exists, write_bundle
from minitf.io.checkpoint.state import read_state, write_state
from minitf.io.files import PathLike
from minitf.ops.state.variable import Variable
from minitf.runtime.default_session import default_sessions
from minitf.train import random_state, storage
from minitf.train.history import History
from minitf.train.object_graph import GRAPH_KEY, describe
from minitf.train.restoring import Restore, short_keys
from minitf.train.step_counter import global_step
from minitf.train.tracking import Trackable, holds_state


class Checkpoint(Trackable):
    """Holds variables, modules and optimizers under the given names, and what `root` holds.

    Variables of a graph are saved from, and restored into, the default session.
    """

    def __init__(self, root: Trackable | None = None, **objects: Any) -> None:
        if root is not None and not isinstance(root, Trackable):
            raise ValueError(f"The root must be a module, not {root!r:.60}. Give it a keyword.")
        self._root = root
        for name, value in sorted(objects.items()):  # The order decides a shared variable's key.
            if not holds_state(value) and not (isinstance(value, (list, dict)) and not value):
                raise ValueError(
                    f"A checkpoint holds variables, modules and optimizers, and {name}="
                    f"{value!r:.60} is none of these. Keep a number in a tf.Variable."
                )
            setattr(self, name, value)

    def _tracked_children(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_root"}

    def _saved_children(self) -> dict[str, Any]:
        of_root = {} if self._root is None else self._root._saved_children()
        return {**of_root, **self._tracked_children()}

    def _restored_children(self) -> dict[str, Any]:
        return self._tracked_children()

    def _tracked_slots(self) -> list[tuple[Variable, str, Variable]]:
        return [] if self._root is None else self._root._tracked_slots()

    @property
    def save_counter(self) -> Variable:
        """How often `save` has been called, earlier runs included."""
        if "save_counter" not in vars(self):
            with init_scope(), name_scope(""):
                counter = Variable(
                    0, False, name="save_counter", dtype=dtypes.int64, collections=[]
                )
            if counter.initializer is not None:
                counter.initializer.run()
            vars(self)["save_counter"] = counter
            self._grew()
        return vars(self)["save_counter"]

    def write(self, file_prefix: PathLike) -> str:
        """Write a checkpoint with exactly this prefix, without counting or listing it."""
        graph, variables = describe(self)
        values = itertools.chain(
            storage.values_of(variables, None), [(GRAPH_KEY, graph.SerializeToString())]
        )
        return write_bundle(file_prefix, values, random_state.stream_positions(_session()))

    def save(self, file_prefix: PathLike) -> str:
        """Write `file_prefix`-N, where N counts the saves, and list it as its folder's latest."""
        prefix = self._write_counted(file_prefix, None)
        write_state(os.path.dirname(prefix), [prefix])
        return prefix

    def _write_counted(self, file_prefix: PathLike, number: int | None) -> str:
        counter = self.save_counter
        before = int(dict(storage.values_of({"": counter}, None))[""])
        storage.assign_all([(counter, before + 1)], None)
        try:
            return self.write(
                f"{os.fspath(file_prefix)}-{before + 1 if number is None else number}"
            )
        except BaseException:
            storage.assign_all([(counter, before)], None)
            raise

    def read(self, save_path: PathLike | None) -> RestoreStatus:
        """Restore all variables that match, or raise and change none. None restores nothing.

        Variables that are made later, such as an optimizer's slots, are restored as they appear.
        """
        if save_path is None:
            return RestoreStatus(self, None)
        restore = Restore(BundleReader(save_path))
        restore.start(self, *([] if self._root is None else [self._root]))
        random_state.resume_streams(restore.reader.stream_positions, _session())
        return RestoreStatus(self, restore)

    def restore(self, save_path: PathLike | None) -> RestoreStatus:
        """Like `read`, and also restores `save_counter`."""
        _ = self.save_counter
        return self.read(save_path)


def _session() -> Any:
    stack = default_sessions.stack
    return stack[-1] if stack else None


class RestoreStatus:
    """Tells how well a checkpoint and the objects matched. Each check returns the status."""

    def __init__(self, root: Checkpoint, restore: Restore | None) -> None:
        self._root, self._restore = root, restore

    def _checked(self) -> Restore:
        if self._restore is None:
            raise AssertionError("Nothing was restored, because the path was None.")
        return self._restore

    def assert_existing_objects_matched(self) -> RestoreStatus:
        """Raise AssertionError if the program has a variable that the checkpoint lacks."""
        restore = self._checked()
        counter, variables = vars(self._root).get("save_counter"), describe(self._root)[1]
        if lacking := [
            key for key, v in variables.items() if v is not counter and not restore.has_restored(v)
        ]:
            raise AssertionError(
                f"'{restore.reader.prefix}' has no values for {short_keys(lacking)}."
            )
        return self

    def assert_consumed(self) -> RestoreStatus:
        """Raise AssertionError unless the checkpoint and the program have the same variables."""
        restore = self._checked()
        if unused := [restore.graph.keys[number] for number in restore.unused]:
            raise AssertionError(
                f"No variables match {short_keys(unused)} of '{restore.reader.prefix}'."
            )
        return self.assert_existing_objects_matched()

    def assert_nontrivial_match(self) -> RestoreStatus:
        """Raise AssertionError if no variable but `save_counter` was restored."""
        restore = self._checked()
        used = [key for number, key in restore.graph.keys.items() if number not in restore.unused]
        if short_keys(used) in ([], ["save_counter"]):
            raise AssertionError(f"Nothing in '{restore.reader.prefix}' matches a variable.")
        return self

    def expect_partial(self) -> RestoreStatus:
        """Say that values may be left over. Otherwise they give a warning, once it is too late."""
        if self._restore is not None:
            self._restore.expect_partial()
        return self


class CheckpointManager:
    """Numbers the checkpoints of a folder and keeps the newest `max_to_keep`, or all for None."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | None = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], object] | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep < 1:
            raise ValueError(f"max_to_keep must be positive or None, not {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("A checkpoint_interval needs a step_counter.")
        self._step_counter, self.checkpoint_interval = step_counter, checkpoint_interval
        self._init_fn = init_fn
        self._last_step: int | None = None
        self.checkpoint, self.directory = checkpoint, os.fspath(directory)
        self._prefix = os.path.join(directory, checkpoint_name)
        self._history = history = History(max_to_keep, keep_checkpoint_every_n_hours)
        if (state := read_state(directory)) is not None:
            history.last_spared = state.last_preserved_timestamp or history.last_spared
            paths = state.all_model_checkpoint_paths or [state.model_checkpoint_path]
            times = itertools.chain(state.all_model_checkpoint_timestamps, itertools.repeat(0.0))
            # A copied list may name another folder's checkpoints, which are not ours to delete.
            history.saved_at = {path: when for path, when in zip(paths, times) if self._owns(path)}

    def _owns(self, path: str) -> bool:
        folder = os.path.realpath(self.directory) + os.sep
        return bundle_exists(path) and os.path.realpath(path).startswith(folder)

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of the checkpoints that are kept, oldest first."""
        return list(self._history.saved_at)

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, or None."""
        return next(reversed(self._history.saved_at), None)

    def save(self, checkpoint_number: Any = None, check_interval: bool = True) -> Any:
        """Write a checkpoint, delete the oldest if there are too many, and return the prefix.

        Within `checkpoint_interval` steps of the last one, it writes none and returns None.
        """
        if self.checkpoint_interval is not None:
            step, gap = self._step(), self.checkpoint_interval if check_interval else 1
            if self._last_step is not None and 0 <= step - self._last_step < gap:
                return None
            self._last_step = step
        number = None if checkpoint_number is None else int(checkpoint_number)
        prefix = self.checkpoint._write_counted(self._prefix, number)
        self._history.add(prefix, self.directory)
        return prefix

    def restore_or_initialize(self) -> str | None:
        """Restore the newest checkpoint if there is one, and return its prefix or None."""
        self.checkpoint.restore(self.latest_checkpoint)
        if self.latest_checkpoint is None and self._init_fn is not None:
            self._init_fn()
        if self.latest_checkpoint is not None and self.checkpoint_interval is not None:
            self._last_step = self._step()
        return self.latest_checkpoint

    def _step(self) -> int:
        return global_step(_session(), self._step_counter)
