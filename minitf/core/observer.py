"""The observer watches the engine work, and changes nothing. Pictures are drawn from what it hears.

It is a function, called as `observer(event, *details)`:

    "backward", tape, ys, xs        a tape is about to work out a gradient
    "gradients", ys, xs, results    `tf.gradients` has added one to a graph
    "mark", "pop", "rule", ...      the steps of either; see `minitf_c/traversal.pyx`
    "run", session, fetches, feeds  a session is about to run
    "call", graph                   a `tf.function` is about to run this graph
    "step", step, ran, outputs, ns  the executor has passed an instruction

>>> import minitf as tf
>>> with observing(lambda event, *details: print(event)):
...     y = tf.function(tf.square)(tf.constant(7.0))
call
step
"""

from collections.abc import Callable

from minitf_c.thread_state import thread_state

Observer = Callable[..., object]


class _Several(list[Observer]):
    def __call__(self, event: str, *details: object) -> None:
        for observer in list(self):
            observer(event, *details)


class observing:
    """Let `observer` hear this thread's events, for the length of a `with` block."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def __enter__(self) -> None:
        self._state = thread_state()
        self._state.observer = joined(self._state.observer, self._observer)

    def __exit__(self, *error: object) -> None:
        others = self._state.observer
        assert isinstance(others, _Several)
        others.remove(self._observer)
        self._state.observer = others or None


def joined(*observers: Observer | None) -> Observer | None:
    """One observer that passes each event on to these; None if there are none."""
    groups = [one if isinstance(one, _Several) else [one] for one in observers if one is not None]
    return _Several(observer for group in groups for observer in group) or None
