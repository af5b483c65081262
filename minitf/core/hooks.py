"""Every place where a lower layer calls a higher one.

- `OPS` is the registry, which `minitf.ops` fills. Conversion takes Const and Pack from it, and a
  graph takes Placeholder.
- `NAMED_GRADIENTS` is filled by `tf.RegisterGradient`, for a graph's `gradient_override_map`.
- `graph_formats` is filled by `minitf.io.graphs`, for `graph.as_graph_def()`.
- `called_graphs` has one place while `tf.summary` traces, and each `tf.function` call fills it.
- `keras.utils.plot_model` imports `minitf.viz` when it is called.
- `minitf.ops.operators` gives `Operand` its operators, so that `x * y` is an op.
- `minitf.runtime.session` keeps `default_sessions`, for `tensor.eval()` and `op.run()`.
- `minitf.control_flow` subclasses `Context`, through which a graph captures outside tensors.
- `minitf.framework.tensor` hands its class and the dtypes to `minitf_c.tensor.install`, and
  `OpDef` and `OpRoutine` fill in the methods that `minitf_c` leaves open.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from minitf_c.node import Rules

if TYPE_CHECKING:
    from minitf.core.op import OpDef

OPS: dict[str, OpDef] = {}
NAMED_GRADIENTS: defaultdict[str, Rules] = defaultdict(Rules)
graph_formats: dict[str, Any] = {}
called_graphs: list[Any] = []


class _DefaultSessions(threading.local):
    def __init__(self) -> None:
        self.stack: list[Any] = []


default_sessions = _DefaultSessions()


def session_for(what: str, session: Any) -> Any:
    """`session`, or else this thread's default one."""
    if session is None and not default_sessions.stack:
        raise ValueError(
            f"{what} needs a session, and there is no default one.\n"
            "Call it inside `with tf.Session():`, or pass session=."
        )
    return session or default_sessions.stack[-1]
