"""Event files, which TensorBoard reads: a growing TFRecord file of Event messages."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from minitf.core import TensorLike
from minitf.io.content.records import framed, read_records
from minitf.io.files import PathLike, reporting
from minitf.io.proto import schema
from minitf.io.proto.messages import parse_binary
from minitf.io.proto.tensors import from_array


class EventWriter:
    """Writes a new event file in `logdir`. Each event goes to the file at once."""

    def __init__(self, logdir: PathLike, filename_suffix: str = "") -> None:
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)  # Files are read in order of name.
        name = f"events.out.tfevents.{seconds}.{nanoseconds:09}.{os.urandom(4).hex()}"
        self.path = Path(logdir, name + filename_suffix)
        self._lock = threading.Lock()
        with reporting(f"write '{self.path}'"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(self.path, "xb", buffering=0)  # noqa: SIM115
        self.write(file_version="brain.Event:2")

    def write(self, **fields: Any) -> None:
        """Append an Event with these fields, such as `step` and `summary`, or `graph_def`."""
        message = schema.Event(**{"wall_time": time.time(), **fields}).SerializeToString()
        record = memoryview(framed(message))
        with self._lock, reporting(f"write '{self.path}'"):
            if self._file.closed:
                raise ValueError(f"The writer of '{self.path}' is closed.")
            start = self._file.tell()
            try:
                while record:
                    record = record[self._file.write(record) :]
            except BaseException:  # Half a record would hide all later ones.
                self._file.truncate(start)
                self._file.seek(start)
                raise

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def __enter__(self) -> EventWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_events(path: PathLike) -> Iterator[schema.Event]:
    """Yield a file's events. A damaged record raises DataLossError, after those before it."""
    return (parse_binary(record, schema.Event, path) for record in read_records(path))


def scalar_summary(tag: str, value: float) -> schema.Summary:
    """A Summary of one number."""
    return schema.Summary(value=[{"tag": tag, "simple_value": float(value)}])


def histogram_summary(tag: str, values: TensorLike, buckets: int = 30) -> schema.Summary:
    """A Summary that counts `values` in buckets of equal width."""
    values = np.asarray(values, np.float64).ravel()
    if not np.isfinite(values).all():
        raise ValueError(f"The histogram '{tag}' cannot show NaN or infinity.")
    histogram = schema.HistogramProto(
        num=values.size, sum=values.sum(), sum_squares=values @ values
    )
    if values.size:
        histogram.min, histogram.max = values.min(), values.max()
        edges = np.linspace(histogram.min, histogram.max, buckets + 1)
        counts, _ = np.histogram(values, edges)
        histogram.bucket_limit.extend(edges[1:].tolist())
        histogram.bucket.extend(counts.tolist())
    return schema.Summary(value=[{"tag": tag, "histo": histogram}])


def strings_summary(tag: str, plugin: str, strings: np.ndarray) -> schema.Summary:
    """A Summary of strings, which one of TensorBoard's plugins shows, such as "text"."""
    metadata = {"plugin_data": {"plugin_name": plugin}}
    return schema.Summary(value=[{"tag": tag, "tensor": from_array(strings), "metadata": metadata}])
