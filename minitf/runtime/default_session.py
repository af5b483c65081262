"""The default session, in which `tensor.eval()` and `op.run()` run."""

import threading
from typing import Any

from minitf.core import GraphTensor, Operation, method_of


class _DefaultSessions(threading.local):
    def __init__(self) -> None:
        self.stack: list[Any] = []


default_sessions = _DefaultSessions()


def get_default_session() -> Any:
    """The session of the innermost `with` block, if there is one."""
    return default_sessions.stack[-1] if default_sessions.stack else None


def session_for(what: str, session: Any) -> Any:
    """`session`, or else this thread's default one."""
    if session is None and not default_sessions.stack:
        raise ValueError(
            f"{what} needs a session, and there is no default one.\n"
            "Call it inside `with tf.Session():`, or pass session=."
        )
    return session or get_default_session()


@method_of(GraphTensor)
def eval(tensor: GraphTensor, feed_dict: Any = None, session: Any = None) -> Any:
    """Run the graph for this tensor's value, in `session` or the default session."""
    return session_for(f"Evaluating '{tensor.name}'", session).run(tensor, feed_dict)


@method_of(Operation)
def run(op: Operation, feed_dict: Any = None, session: Any = None) -> None:
    """Run this operation, in `session` or the default session."""
    session_for(f"Running '{op.name}'", session).run(op, feed_dict)
