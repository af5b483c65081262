"""Write numbers and graphs to an event file, which TensorBoard shows.

    with tf.summary.create_file_writer("logs").as_default():
        tf.summary.scalar("loss", loss, step=step)

Outside such a block, summaries do nothing. They work in a `tf.function` too.
"""

from __future__ import annotations

import contextlib
import io
import threading
import wave
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from minitf.autodiff.python_ops import py_function
from minitf.core import (
    Graph,
    convert_to_tensor,
    eager_scope,
    executing_eagerly,
    get_default_graph,
    observing,
)
from minitf.io import events
from minitf.io.content.images import image_file
from minitf.io.files import PathLike
from minitf.io.graph.exporting import to_graph_def
from minitf.ops.image.colours import convert_image_dtype

__all__ = [
    "SummaryWriter",
    "audio",
    "create_file_writer",
    "flush",
    "graph",
    "histogram",
    "image",
    "record_if",
    "scalar",
    "text",
    "trace_export",
    "trace_off",
    "trace_on",
]


class _Defaults(threading.local):
    writer: SummaryWriter | None = None
    step: Any = None
    condition: Any = True


_defaults = _Defaults()


@contextlib.contextmanager
def _setting(**settings: Any) -> Iterator[None]:
    before = {name: getattr(_defaults, name) for name in settings}
    vars(_defaults).update(settings)
    try:
        yield
    finally:
        vars(_defaults).update(before)


class SummaryWriter:
    """An open event file. Each summary reaches the file at once."""

    def __init__(self, logdir: PathLike, filename_suffix: str) -> None:
        self._file = events.EventWriter(logdir, filename_suffix)

    @contextlib.contextmanager
    def as_default(self, step: Any = None) -> Iterator[SummaryWriter]:
        """Send this thread's summaries here for a `with` block. `step` serves those without one."""
        with _setting(writer=self, step=_defaults.step if step is None else step):
            yield self

    def set_as_default(self, step: Any = None) -> None:
        """Send this thread's summaries here from now on."""
        _defaults.writer, _defaults.step = self, _defaults.step if step is None else step

    def flush(self) -> None:
        """Nothing is ever held back, so there is nothing to do."""

    def close(self) -> None:
        """Close the file."""
        self._file.close()


def create_file_writer(
    logdir: PathLike,
    max_queue: int | None = None,
    flush_millis: int | None = None,
    filename_suffix: str | None = None,
    name: str | None = None,
) -> SummaryWriter:
    """A writer of a new event file in `logdir`. `max_queue` and `flush_millis` are only hints."""
    return SummaryWriter(logdir, ".v2" if filename_suffix is None else filename_suffix)


def flush(writer: SummaryWriter | None = None, name: str | None = None) -> None:
    """Nothing is ever held back, so there is nothing to do."""


def record_if(condition: Any) -> contextlib.AbstractContextManager[None]:
    """A `with` block whose summaries are written only if `condition`, or what it returns, holds."""
    return _setting(condition=condition)


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Any:
    """Add a point to the curve called `name`. Returns whether it was written."""
    data = convert_to_tensor(data)
    if data.shape.rank not in (0, None):
        raise ValueError(f"The summary '{name}' shows one number, not shape {data.shape}.")
    return _record(events.scalar_summary, name, data, step, description)


def histogram(
    name: str,
    data: Any,
    step: Any = None,
    buckets: int | None = None,
    description: str | None = None,
) -> Any:
    """Add a histogram of the elements of `data`. Returns whether it was written."""

    def summarize(tag: str, values: Any) -> Any:
        return events.histogram_summary(tag, values, buckets or 30)

    return _record(summarize, name, data, step, description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Any:
    """Add a string in Markdown, or a list or table of them. Returns whether it was written."""

    def summarize(tag: str, strings: Any) -> Any:
        return events.strings_summary(tag, "text", np.array(strings, object))

    return _record(summarize, name, convert_to_tensor(data, "string"), step, description)


def image(
    name: str, data: Any, step: Any = None, max_outputs: int = 3, description: str | None = None
) -> Any:
    """Add the first images of a batch, as floats from 0 to 1 or as uint8."""
    data = convert_to_tensor(data)
    data.shape.with_rank(4)

    def summarize(tag: str, images: Any) -> Any:
        files = [image_file(pixels, "PNG") for pixels in images]
        sizes = [b"%d" % images.shape[2], b"%d" % images.shape[1]]
        return events.strings_summary(tag, "images", np.array(sizes + files, object))

    return _record(
        summarize, name, convert_image_dtype(data[:max_outputs], "uint8"), step, description
    )


def audio(
    name: str,
    data: Any,
    sample_rate: int,
    step: Any = None,
    max_outputs: int = 3,
    *,
    description: str | None = None,
) -> Any:
    """Add the first sounds of a batch of (frames, channels), as floats from -1 to 1."""
    data = convert_to_tensor(data)
    data.shape.with_rank(3)

    def wav_file(sound: np.ndarray) -> bytes:
        with wave.open(content := io.BytesIO(), "wb") as file:
            file.setparams((sound.shape[1], 2, int(sample_rate), 0, "NONE", ""))
            levels = np.round(sound.astype(np.float32) * 2**15).clip(-(2**15), 2**15 - 1)
            file.writeframes(levels.astype(np.int16).tobytes())
        return content.getvalue()

    def summarize(tag: str, sounds: Any) -> Any:
        rows = np.array([[wav_file(sound), b""] for sound in sounds], object)
        summary = events.strings_summary(tag, "audio", rows)
        summary.value[0].metadata.plugin_data.content = b"\x10\x0b"  # The encoding is WAV.
        return summary

    return _record(summarize, name, data[:max_outputs], step, description)


def _record(summarize: Callable[..., Any], name: str, data: Any, step: Any, about: Any) -> Any:
    writer, condition = _defaults.writer, _defaults.condition
    if writer is None:
        return convert_to_tensor(False)
    if (step := _defaults.step if step is None else step) is None:
        raise ValueError(f"The summary '{name}' needs a step. Pass step=, here or to as_default.")
    prefix = eager_scope.prefix if executing_eagerly() else get_default_graph().scope.prefix

    def write(values: Any, number: Any, is_wanted: Any) -> bool:
        if is_wanted:
            summary = summarize(prefix + name, values.numpy())
            if about:
                summary.value[0].metadata.summary_description = about
            writer._file.write(step=int(number), summary=summary)
        return bool(is_wanted)

    inputs = [data, step, condition() if callable(condition) else condition]
    return py_function(write, inputs, "bool", name="write_summary")


def graph(graph_data: Any) -> bool:
    """Write a graph or a GraphDef, for TensorBoard's Graphs tab. Returns whether it was written."""
    if _defaults.writer is not None:
        _defaults.writer._file.write(graph_def=graph_bytes(graph_data))
    return _defaults.writer is not None


def graph_bytes(source: Any) -> bytes:
    """A graph or a GraphDef as an event holds it. It may have ops that TensorFlow could not run."""
    if isinstance(source, Graph):
        source = to_graph_def(source, add_shapes=True, portable=False)
    return source.SerializeToString()


class _LastCall:
    """An observer that notes the graph of the last `tf.function` that was called."""

    is_on, graph, exit_stack = False, None, contextlib.ExitStack()

    def __call__(self, event: str, *details: Any) -> None:
        if event == "call":
            (self.graph,) = details


_trace = _LastCall()


def trace_on(graph: bool = True, profiler: bool = False, profiler_outdir: Any = None) -> None:
    """Start to note which `tf.function`s are called, for `trace_export`.

    There is no profiler, so `profiler_outdir` stays empty, as in TensorFlow when that is off.
    """
    if profiler or not graph:
        raise ValueError("minitf traces graphs only. viz.trace times each op of a run.")
    trace_off()
    _trace.exit_stack.enter_context(observing(_trace))
    _trace.is_on = True


def trace_off() -> None:
    """Stop tracing, and forget what was noted."""
    _trace.exit_stack.close()
    _trace.is_on, _trace.graph = False, None


def trace_export(name: str, step: Any = None, profiler_outdir: Any = None) -> None:
    """Write the graph of the last `tf.function` that was called since `trace_on`, and stop.

    It becomes the graph of the writer's run, so it needs no `name` there.
    """
    if not _trace.is_on:
        raise ValueError("There is no trace to export. Call tf.summary.trace_on() first.")
    called, step = _trace.graph, _defaults.step if step is None else step
    trace_off()
    if called is not None and _defaults.writer is not None:
        number = 0 if step is None else int(step)
        _defaults.writer._file.write(step=number, graph_def=graph_bytes(called))
