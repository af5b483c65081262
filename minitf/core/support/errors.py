"""The errors that a running op can raise, under TensorFlow's names.

A mistake that shows while a graph is built is a plain ValueError or TypeError. One that shows only
when an op runs is an `OpError`.
"""

from typing import Any

__all__ = [
    "AlreadyExistsError",
    "DataLossError",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "NotFoundError",
    "OpError",
    "OperatorNotAllowedInGraphError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "UnimplementedError",
    "UnknownError",
]


class OpError(Exception):
    """An op failed while it ran. `op` is that op, if it belongs to a graph.

    The arguments are in TensorFlow's order, so that programs can raise these errors themselves.
    """

    def __init__(self, node_def: Any, op: Any, message: str) -> None:
        super().__init__(node_def, op, message)
        self.node_def, self.op, self.message = node_def, op, message

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(OpError):
    """An op got a shape, dtype or value that it cannot work with."""


class FailedPreconditionError(OpError):
    """Something had to happen first, such as initialising a variable."""


class OutOfRangeError(OpError):
    """An iterator has no more elements."""


class NotFoundError(OpError):
    """A file, or an entry in one, does not exist."""


class AlreadyExistsError(OpError):
    """A file is in the way."""


class PermissionDeniedError(OpError):
    """A file may not be read or written."""


class DataLossError(OpError):
    """A file is truncated or altered."""


class ResourceExhaustedError(OpError):
    """There is not enough memory or disk space."""


class UnimplementedError(OpError):
    """TensorFlow can do this and minitf cannot."""


class UnknownError(OpError):
    """A failure that fits no other class."""


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked a graph's tensor for a value that it does not have yet, as in `if tensor:`."""
