"""Move values between variables and checkpoints, for `Saver` and `Checkpoint` alike.

No ops are involved: a save writes straight from each variable's memory, one at a time.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from minitf.core import EagerTensor, errors
from minitf.io.checkpoint.bundle import BundleReader
from minitf.io.checkpoint.state import latest_checkpoint
from minitf.io.files import PathLike
from minitf.ops.state.variable import Variable
from minitf.runtime.default_session import session_for
from minitf_c.tensor import from_numpy, load, store, view


def _handle(variable: Variable, session: Any) -> EagerTensor:
    if variable.initializer is None:  # An eager variable holds its own value.
        return variable._handle
    session = session_for(f"Saving or restoring '{variable.name}'", session)
    if session._closed:
        raise RuntimeError("This session is closed. Save and restore inside its `with` block.")
    return session.resources.handle(session.graph.as_graph_element(variable.op))


def values_of(variables: Mapping[str, Variable], session: Any) -> Iterator[tuple[str, np.ndarray]]:
    """(key, value) for each variable, without copies."""
    for key, variable in variables.items():
        value = load(_handle(variable, session))
        if value is None:
            message = (
                f"'{variable.name}' cannot be saved: it has no value yet in this session.\n"
                "First do session.run(tf.global_variables_initializer())."
            )
            raise errors.FailedPreconditionError(None, None, message)
        yield key, view(value)


def mismatch(reader: BundleReader, key: str, variable: Variable) -> str | None:
    """Why the value saved as `key` does not fit `variable`, or None if it does."""
    dtype, shape = reader.dtype(key), reader.shape(key)
    if dtype == variable.dtype.numpy and variable.shape.is_compatible_with(shape):
        return None
    return (
        f"'{key}' is {dtype} {shape} in the checkpoint '{reader.prefix}', but the variable "
        f"'{variable.name}' is {variable.dtype.name} {variable.shape}. Nothing was restored."
    )


def assign_all(pairs: list[tuple[Variable, Any]], session: Any) -> None:
    """Give each variable its value. All that can fail is done before the first one changes."""
    ready = []
    while pairs:  # Let go of each array once it is copied.
        variable, array = pairs.pop()
        ready.append((_handle(variable, session), from_numpy(array, variable.dtype.kind)))
    for handle, value in ready:
        store(handle, value)


def open_checkpoint(path: PathLike) -> BundleReader:
    """A reader for a checkpoint, or for the latest one of a folder."""
    return BundleReader(latest_checkpoint(path) or path)


def list_variables(ckpt_dir_or_file: PathLike) -> list[tuple[str, list[int]]]:
    """The name and shape of each variable in a checkpoint, or in the latest one of a folder."""
    reader = open_checkpoint(ckpt_dir_or_file)
    return [(name, list(reader.shape(name))) for name in reader.names()]


def load_variable(ckpt_dir_or_file: PathLike, name: str) -> Any:
    """The saved value of one variable, as a NumPy array."""
    return open_checkpoint(ckpt_dir_or_file).read(name.removesuffix(":0"))[()]
