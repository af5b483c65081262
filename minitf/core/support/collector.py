"""Keep Python's cycle collector out of the way of work that makes no garbage."""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For building or planning a large graph, where it would search the same objects in vain."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def without_collections(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The same as a decorator. contextlib's own would pass for the user's frame."""

    @functools.wraps(call)
    def paused(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with collector_paused():
            return call(*args, **kwargs)

    return paused
