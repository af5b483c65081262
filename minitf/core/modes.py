"""Eager mode or graph mode, and the `with` blocks that work in both.

A thread is in graph mode while it has a default graph, and in eager mode otherwise.
"""

import contextlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from minitf.core.graph import GlobalGraph, Graph
from minitf_c.callers import eager_scope
from minitf_c.thread_state import current_graph, set_fallback_graph, thread_state


def executing_eagerly() -> bool:
    """Whether ops compute at once, instead of joining a graph."""
    return current_graph() is None


def reset_default_graph() -> None:
    """Replace the global graph with an empty one."""
    if thread_state().graph is not None:
        raise AssertionError("Leave the `with graph.as_default()` block to get a new graph.")
    GlobalGraph.graph = Graph()
    set_fallback_graph(GlobalGraph.graph if GlobalGraph.is_default else None)


def disable_eager_execution() -> None:
    """Build the global graph from now on."""
    GlobalGraph.is_default = True
    set_fallback_graph(GlobalGraph.graph)


def enable_eager_execution() -> None:
    """Undo `disable_eager_execution`."""
    GlobalGraph.is_default = False
    set_fallback_graph(None)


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
def eagerly() -> Iterator[None]:
    """Compute at once in this thread, whatever graph is being built."""
    state = thread_state()
    before = state.graph, state.is_eager
    state.graph, state.is_eager = None, True
    try:
        yield
    finally:
        state.graph, state.is_eager = before
