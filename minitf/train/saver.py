"""`Saver`: write a session's variables to a checkpoint under their names, and read them back."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from minitf import ops
from minitf.core import errors, executing_eagerly, get_default_graph
from minitf.io.checkpoint.bundle import BundleReader, bundle_exists, write_bundle
from minitf.io.files import PathLike
from minitf.io.graph import meta_graphs
from minitf.io.proto.messages import write_message
from minitf.ops.state.variable import Variable
from minitf.train import random_state, step_counter, storage
from minitf.train.history import History


class Saver:
    """Saves `var_list`, or all variables made so far. A dict gives them other names in the file.

    It adds no ops to the graph. `sharded`, `name`, `restore_sequentially` and
    `save_relative_paths` are only hints: there is one shard, and paths are always relative.
    """

    def __init__(
        self,
        var_list: Mapping[str, Variable] | Iterable[Variable] | None = None,
        *,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        allow_empty: bool = False,
        pad_step_number: bool = False,
        sharded: bool = False,
        name: str | None = None,
        restore_sequentially: bool = False,
        save_relative_paths: bool = False,
    ) -> None:
        if var_list is None and executing_eagerly():
            raise RuntimeError("In eager mode a Saver needs a var_list. Or use train.Checkpoint.")
        self._variables = _by_key(ops.global_variables() if var_list is None else var_list)
        if not self._variables and not allow_empty:
            raise ValueError("There are no variables to save. Make the Saver after the model.")
        self._history = History(max_to_keep, keep_checkpoint_every_n_hours)
        self._digits = 8 if pad_step_number else 1

    @property
    def last_checkpoints(self) -> list[str]:
        """The checkpoints that it has written and not yet deleted, oldest first."""
        return list(self._history.saved_at)

    def recover_last_checkpoints(self, checkpoint_paths: Sequence[PathLike]) -> None:
        """Take over the checkpoints of an earlier run, so that `max_to_keep` counts them."""
        existing = [os.fspath(path) for path in checkpoint_paths if bundle_exists(path)]
        self._history.saved_at = {path: os.path.getmtime(f"{path}.index") for path in existing}

    def save(
        self,
        sess: Any,
        save_path: PathLike,
        global_step: Any = None,
        latest_filename: str | None = None,
        *,
        write_meta_graph: bool = True,
        write_state: bool = True,
    ) -> str:
        """Write a checkpoint and its graph, and return its prefix: `save_path`, and the step."""
        if sess is not None and not hasattr(sess, "resources"):
            raise TypeError(f"The first argument of save is the session, not {sess!r:.60}.")
        prefix = os.fspath(save_path)
        if global_step is not None:
            prefix += f"-{step_counter.global_step(sess, global_step):0{self._digits}}"
        if os.path.basename(prefix) == (latest_filename or "checkpoint"):
            raise ValueError(f"'{prefix}' is the name of the folder's list of checkpoints.")
        values = storage.values_of(self._variables, sess)
        prefix = write_bundle(prefix, values, random_state.stream_positions(sess))
        if write_meta_graph and sess is not None:
            self._write_graph_if_possible(sess.graph, f"{prefix}.meta")
        self._history.add(prefix, os.path.dirname(prefix) if write_state else None, latest_filename)
        return prefix

    def _write_graph_if_possible(self, graph: Any, path: str) -> None:
        try:
            self.export_meta_graph(path, graph=graph)
        except errors.UnimplementedError as error:
            if os.path.isfile(path):  # It describes an older graph.
                os.remove(path)
            warnings.warn(
                f"The variables are saved, but not the graph. {error}\n"
                "write_meta_graph=False leaves the graph out without this warning.",
                stacklevel=3,
            )

    def restore(self, sess: Any, save_path: PathLike | None) -> None:
        """Give all of its variables their saved values, or raise and change none."""
        if save_path is None:
            raise ValueError("There is no checkpoint to restore: save_path is None.")
        if not bundle_exists(save_path):
            raise ValueError(
                f"There is no checkpoint '{save_path}', as '{save_path}.index' is missing."
                "\ntf.train.latest_checkpoint(folder) finds the newest one of a folder."
            )
        reader = BundleReader(save_path)
        reader.require(self._variables)
        for key, variable in self._variables.items():
            if problem := storage.mismatch(reader, key, variable):
                raise errors.InvalidArgumentError(None, None, problem)
        storage.assign_all([(v, reader.read(key)) for key, v in self._variables.items()], sess)
        random_state.resume_streams(reader.stream_positions, sess)

    def export_meta_graph(self, filename: PathLike | None = None, **options: Any) -> Any:
        """Like the function `export_meta_graph`, with ops that save and restore as this does."""
        return export_meta_graph(filename, saver=self, **options)


def _by_key(var_list: Mapping[str, Variable] | Iterable[Variable]) -> dict[str, Variable]:
    is_named = isinstance(var_list, Mapping)
    found: dict[str, Variable] = {}
    for key, variable in var_list.items() if isinstance(var_list, Mapping) else enumerate(var_list):
        if not isinstance(variable, Variable):
            raise TypeError(f"A Saver saves variables, and {variable!r:.80} is not one.")
        key = str(key) if is_named else variable.name.removesuffix(":0")
        if found.setdefault(key, variable) is not variable:
            raise ValueError(f"Two variables are called '{key}'. Name them with a dict.")
    return found


def export_meta_graph(
    filename: PathLike | None = None,
    *,
    collection_list: Sequence[str] | None = None,
    as_text: bool = False,
    graph: Any = None,
    clear_devices: bool = False,
    saver: Saver | None = None,
) -> Any:
    """A MetaGraphDef of the graph and its collections, which is also written to `filename`."""
    message = meta_graphs.to_meta_graph(graph or get_default_graph(), collection_list)
    if saver is not None and saver._variables:
        meta_graphs.add_saver(message, saver._variables, saver._history.most)
    if clear_devices:
        for node in message.graph_def.node:
            node.device = ""
    if filename is not None:
        write_message(filename, message, as_text)
    return message


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> Saver | None:
    """Add a MetaGraphDef to the default graph. Returns a `Saver` for its variables, if any."""
    variables, most = meta_graphs.from_meta_graph(
        meta_graph_or_file, clear_devices, import_scope, input_map
    )
    return Saver(variables, max_to_keep=most) if variables else None
