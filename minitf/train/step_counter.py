"""The global step: a graph's one variable that counts updates, for schedules and checkpoints."""

from typing import Any

from minitf.core import Graph, GraphKeys, dtypes, executing_eagerly, get_default_graph
from minitf.ops.state.variable import Variable


def get_global_step(graph: Graph | None = None) -> Variable | None:
    """The graph's global step, or else its variable called "global_step", or None."""
    graph = graph or get_default_graph()
    named = graph.get_collection(GraphKeys.GLOBAL_VARIABLES, "global_step:0")
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) + named), None)


def create_global_step(graph: Graph | None = None) -> Variable:
    """Give the graph a global step, which starts at 0."""
    if get_global_step(graph) is not None:
        raise ValueError("The graph has a global step already. Use get_or_create_global_step().")
    if graph is None and executing_eagerly():
        step = _counter()
    else:
        graph = graph or get_default_graph()
        with graph.as_default(), graph.name_scope(None):
            step = _counter()
    (graph or get_default_graph()).add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


def _counter() -> Variable:
    return Variable(0, trainable=False, name="global_step", dtype=dtypes.int64)


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    """The graph's global step, made on first use."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The value of a step, which may be a number, or a tensor or variable of either mode."""
    in_graph = getattr(global_step_tensor, "graph", None) is not None
    return int(sess.run(global_step_tensor) if in_graph else global_step_tensor)
