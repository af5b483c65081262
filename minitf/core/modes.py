"""Eager mode or graph mode, and the `with` blocks that work in both.

A thread is in graph mode while it has a default graph, and in eager mode otherwise.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from minitf.core.graph import Graph
from minitf_c.dispatch import current_graph, set_fallback_graph, thread_state

_global_graph = Graph()
_eager_is_on = True


class _EagerScope(threading.local):
    prefix = ""  # Eager tensors have no names, but variables do.


eager_scope = _EagerScope()


def executing_eagerly() -> bool:
    """Whether ops compute at once, instead of joining a graph."""
    return current_graph() is None


def get_default_graph() -> Graph:
    """The graph of the innermost `with graph.as_default()`, or else the global one."""
    return current_graph() or _global_graph


def reset_default_graph() -> None:
    """Replace the global graph with an empty one."""
    global _global_graph
    if thread_state().graph is not None:
        raise AssertionError("Leave the `with graph.as_default()` block to get a new graph.")
    _global_graph = Graph()
    set_fallback_graph(None if _eager_is_on else _global_graph)


def disable_eager_execution() -> None:
    """Build the global graph from now on, as TensorFlow 1 did."""
    global _eager_is_on
    _eager_is_on = False
    set_fallback_graph(_global_graph)


def enable_eager_execution() -> None:
    """Undo `disable_eager_execution`."""
    global _eager_is_on
    _eager_is_on = True
    set_fallback_graph(None)


def require_graph(what: str, instead: str) -> Graph:
    """The graph being built; in eager mode, an error that says what to do `instead`."""
    graph = current_graph()
    if graph is None:
        raise RuntimeError(
            f"{what} works on graphs, and eager execution is on.\n{instead}, or build a graph: "
            "`with tf.Graph().as_default():` or `tf.compat.v1.disable_eager_execution()`."
        )
    return graph


@contextlib.contextmanager
def name_scope(name: str) -> Iterator[str]:
    """Prefix the names of new ops and variables with `name/`. Pictures fold ops by scope."""
    graph = current_graph()
    if graph is not None:
        with graph.name_scope(name) as prefix:
            yield prefix
        return
    before = eager_scope.prefix
    eager_scope.prefix = name if not name or name.endswith("/") else f"{before}{name}/"
    try:
        yield eager_scope.prefix
    finally:
        eager_scope.prefix = before


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """Make new ops wait for these ops or tensors. Eager ops already run in order."""
    graph = current_graph()
    return contextlib.nullcontext() if graph is None else graph.control_dependencies(control_inputs)


def device(device_name: str | None) -> AbstractContextManager[None]:
    """Label new ops with a device. Labels are kept, exported and drawn; all runs on the CPU."""
    graph = current_graph()
    return contextlib.nullcontext() if graph is None else graph.device(device_name)


@contextlib.contextmanager
def off_the_record() -> Iterator[None]:
    """Hide a `with` block from the tapes that are open around it."""
    state = thread_state()
    tapes, state.tapes = state.tapes, ()
    try:
        yield
    finally:
        state.tapes = tapes


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """Compute at once in this thread, whatever graph is being built."""
    state = thread_state()
    before = state.graph, state.is_eager
    state.graph, state.is_eager = None, True
    try:
        yield
    finally:
        state.graph, state.is_eager = before


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """Step out of every trace, loop, branch and control dependency, as making a variable must."""
    state = thread_state()
    graph = state.graph
    while state.graph is not None and state.graph.building_function:
        state.graph = state.graph.outer
    try:
        outermost = current_graph()
        top_level = contextlib.nullcontext() if outermost is None else outermost.inside(None)
        with top_level, off_the_record():
            yield
    finally:
        state.graph = graph
