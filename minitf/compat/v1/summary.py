"""Version 1 summaries: a session computes them as strings, and a `FileWriter` writes those.

merged, writer = tf.summary.merge_all(), tf.summary.FileWriter("logs", session.graph)
writer.add_summary(session.run(merged), step)
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from minitf.core import GraphKeys, OpDef, Tensor, explain_missing, get_default_graph, require_graph
from minitf.io import events, summary_ops
from minitf.io.files import PathLike
from minitf.io.proto import schema
from minitf.summary import graph_bytes

__all__ = ["FileWriter", "histogram", "merge", "merge_all", "scalar"]
__getattr__ = explain_missing(__name__)


def _summary(
    op: OpDef, name: str, value: Any, collections: Sequence[str] | None, family: str | None
) -> Tensor:
    graph = require_graph("A version 1 summary", "Use the tf.summary of `import minitf as tf`")
    prefix = f"{family}/" if family else ""
    with graph.name_scope(prefix + re.sub(r"[^-/\w.]", "_", name).strip("/")) as scope:
        summary = op(prefix + scope.removesuffix("/"), value, name=scope)
    for key in [GraphKeys.SUMMARIES] if collections is None else collections:
        graph.add_to_collection(key, summary)
    return summary


def scalar(
    name: str, tensor: Any, collections: Sequence[str] | None = None, family: str | None = None
) -> Tensor:
    """A summary of one number. TensorBoard groups those of one `family`."""
    return _summary(summary_ops.ScalarSummary, name, tensor, collections, family)


def histogram(
    name: str, values: Any, collections: Sequence[str] | None = None, family: str | None = None
) -> Tensor:
    """A summary of how the elements of `values` are spread."""
    return _summary(summary_ops.HistogramSummary, name, values, collections, family)


def merge(
    inputs: Sequence[Any], collections: Sequence[str] = (), name: str | None = None
) -> Tensor:
    """One summary that holds all of `inputs`."""
    merged = summary_ops.MergeSummary(*inputs, name=name)
    for key in collections or ():
        merged.graph.add_to_collection(key, merged)
    return merged


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """One summary that holds all of the graph's, or None if it has none."""
    summaries = get_default_graph().get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


class FileWriter:
    """Writes a new event file in `logdir`. `max_queue` and `flush_secs` are only hints."""

    def __init__(
        self,
        logdir: PathLike,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
    ) -> None:
        self._logdir, self._file = logdir, events.EventWriter(logdir, filename_suffix or "")
        if graph is not None or graph_def is not None:
            self.add_graph(graph_def if graph is None else graph)

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Write what `session.run` gave for a summary, or a Summary message."""
        if not isinstance(summary, bytes) and not hasattr(summary, "SerializeToString"):
            raise TypeError(f"add_summary takes session.run(summary), not {summary!r:.60}.")
        content = summary if isinstance(summary, bytes) else summary.SerializeToString()
        step = 0 if global_step is None else int(global_step)
        self._file.write(step=step, summary=schema.Summary.FromString(content))

    def add_graph(self, graph: Any, global_step: Any = None) -> None:
        """Write a graph or a GraphDef, for TensorBoard's Graphs tab."""
        step = 0 if global_step is None else int(global_step)
        self._file.write(step=step, graph_def=graph_bytes(graph))

    def get_logdir(self) -> str:
        """The folder that it writes to."""
        return os.fspath(self._logdir)

    def flush(self) -> None:
        """Nothing is ever held back, so there is nothing to do."""

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
