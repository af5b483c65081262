"""`Session`: run parts of a graph, and keep its variables between runs.

The first `run` for a set of fetches and feeds makes a plan: `walk` finds the ops that are needed,
and each becomes an instruction, with a slot for each tensor. Later runs only convert the fed
values, call the executor and convert the results.
"""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from minitf.core import (
    Graph,
    GraphTensor,
    Operation,
    get_default_graph,
    messages,
    nest,
    thread_state,
)
from minitf.ops.state.variable_ops import value_of
from minitf.runtime.default_session import default_sessions
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.feeds import dead_fetch, fed_value, feedable, fetchable, flat_feeds
from minitf.runtime.plan.passes import Pass, choose_passes
from minitf.runtime.plan.resources import Resources

_FLAT_KEYS = {GraphTensor, str}
_MOST_PLANS = 64
_GROWTH_WORTH_A_WARNING = 50


class Session:
    """Runs a graph: the given one, or the default one. `config` is only a hint.

    `passes` lists the optimisations to use: names, or functions of your own. See docs/extending.md.
    """

    def __init__(
        self,
        target: str = "",
        graph: Graph | None = None,
        config: Any = None,
        *,
        passes: Iterable[str | Pass] | None = None,
    ) -> None:
        if target:
            raise ValueError(
                f"minitf runs in this process, so target cannot be {target!r}. Did you mean graph=?"
            )
        self.graph = graph or get_default_graph()
        self.resources = Resources()
        self._passes = None if passes is None else list(passes)
        choose_passes(self._passes)
        self._requests: dict[tuple[Any, ...], _Request] = {}
        self._closed = False
        self._version, self._growths = self.graph.version, 0
        self._blocks = contextlib.ExitStack()

    @property
    def graph_def(self) -> Any:
        """Its graph as a GraphDef message, with shapes."""
        return self.graph.as_graph_def(add_shapes=True)

    def run(
        self, fetches: Any, feed_dict: Any = None, options: None = None, run_metadata: None = None
    ) -> Any:
        """Compute `fetches`, and return NumPy values in the same nesting; None for an op.

        `fetches` holds tensors, ops, variables or their names. `feed_dict` gives values for
        placeholders, or for any other tensors, which are then not computed.
        """
        if self._closed:
            raise RuntimeError("This session is closed. Run it inside its `with` block.")
        if options is not None or run_metadata is not None:
            raise ValueError(
                "minitf has no run options or metadata. viz.trace shows and times a run."
            )
        leaves = nest.flatten(fetches)
        if (observer := thread_state().observer) is not None:
            observer("run", self, leaves, feed_dict)
        feed_dict = {} if feed_dict is None else feed_dict
        if type(feed_dict) is not dict or not _FLAT_KEYS.issuperset(map(type, feed_dict)):
            feed_dict = flat_feeds(feed_dict)
        key = (*leaves, None, *feed_dict)
        try:
            request = self._requests[key]
        except (KeyError, TypeError):
            request = self._prepare(key, leaves, feed_dict)
        return nest.refill(fetches, iter(request.run(feed_dict.values())))

    def _prepare(self, key: tuple[Any, ...], fetches: list[Any], feeds: Iterable[Any]) -> _Request:
        request = _Request(self, fetches, list(feeds))
        if len(self._requests) >= _MOST_PLANS:
            self._requests.pop(next(iter(self._requests)), None)
        with contextlib.suppress(TypeError):  # An eager variable cannot be a key.
            self._requests[key] = request
        self._growths += self.graph.version != self._version
        self._version = self.graph.version
        if self._growths == _GROWTH_WORTH_A_WARNING:
            self._growths += 1
            where = messages.describe_origin(self.graph.get_operations()[-1].origin)
            warnings.warn(
                f"The graph has grown between runs {_GROWTH_WORTH_A_WARNING} times, most recently"
                f" at {where}\nEach new op needs a new plan and is never freed. Build ops once,"
                " before the loop, and feed what changes. graph.finalize() finds the culprit.",
                stacklevel=3,
            )
        return request

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Session]:
        """Let `tensor.eval()` and `op.run()` use this session, for the length of a `with` block."""
        stack = default_sessions.stack
        stack.append(self)
        try:
            yield self
        finally:
            del stack[len(stack) - 1 - stack[::-1].index(self)]

    def close(self) -> None:
        """Free the variables and plans."""
        self._closed, self._requests, self.resources = True, {}, Resources()

    def __enter__(self) -> Session:
        self._blocks.enter_context(self.graph.as_default())
        return self._blocks.enter_context(self.as_default())

    def __exit__(self, *error: object) -> None:
        self._blocks.close()
        self.close()


class _Request:
    """One set of fetches and feeds, checked and planned."""

    def __init__(self, session: Session, fetches: list[Any], feeds: list[Any]) -> None:
        graph = session.graph
        self.feeds = [feedable(graph, key) for key in feeds]
        self.fetches: list[Any] = [fetchable(graph, item) for item in fetches]
        self.places = [i for i, item in enumerate(self.fetches) if isinstance(item, GraphTensor)]
        tensors = [self.fetches[place] for place in self.places]
        self.fetches_handles = any(y.dtype.is_handle for y in tensors)
        captures = list(graph.captures.values())
        self.captured = [value for value, _ in captures]
        fed = self.feeds + [placeholder for _, placeholder in captures]
        targets = [item for item in self.fetches if isinstance(item, Operation)]
        self.plan = Plan(fed, tensors, targets, session.resources, session._passes)

    def run(self, values: Iterable[Any]) -> list[Any]:
        results = self.plan.run([*map(fed_value, self.feeds, values), *self.captured])
        if self.fetches_handles:  # As in session.run("w:0"), which means the variable's value.
            results = [value_of(x) if x is not None and x.dtype.is_handle else x for x in results]
        arrays: list[Any] = [None] * len(self.fetches)  # An op's result is None.
        for place, result in zip(self.places, results):
            if result is None:
                raise dead_fetch(self.fetches[place])
            arrays[place] = result.numpy()
        return arrays
