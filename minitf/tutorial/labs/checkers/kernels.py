"""Lab 8: kernels in Cython. They are judged by what they touch, and never by the clock."""

from __future__ import annotations

import tracemalloc
from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import Wrong, exercise, fresh, fresh_sizes, given
from minitf.tutorial.labs.checkers.trying import own, same, truth_of

_EPSILON = 1e-5
_MARGIN = 8  # Elements on either side of `out`, to catch a loop that goes too far.


class _OnlyMemory(np.ndarray):
    """A typed loop reads an array's memory. Python's indexing and NumPy's functions come here."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise Wrong("It goes through Python or NumPy. Give the arrays and the indices C types.")

    __getitem__ = __setitem__ = __iter__ = __array_ufunc__ = __array_function__ = _refuse


def _filled(kernel: Any, *arguments: Any) -> np.ndarray:
    """What `kernel(*arguments, out)` writes. `out` has the shape of the first argument."""
    if type(kernel).__name__ not in ("cython_function_or_method", "builtin_function_or_method"):
        raise Wrong("This function is not compiled. The cell's first line must be %%cython.")
    unwritten = float(fresh(1e6, 2e6))
    memory = np.full(arguments[0].size + 2 * _MARGIN, unwritten)
    out = memory[_MARGIN:-_MARGIN].reshape(arguments[0].shape)
    copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
    views = [x.view(_OnlyMemory) if isinstance(x, np.ndarray) else x for x in (*copies, out)]
    allocated = own(_bytes_allocated, kernel, views)
    if out.size and (out == unwritten).all():
        given(None)
    if (memory[:_MARGIN] != unwritten).any() or (memory[-_MARGIN:] != unwritten).any():
        raise Wrong("It writes outside `out`. Look at the ends of your loops.")
    if not all(map(np.array_equal, copies, arguments)):
        raise Wrong("It changes an input. Write only to `out`.")
    if (out == unwritten).any():
        raise Wrong(f"For the shape {out.shape}, some of `out` is never written.")
    if allocated > max(out.nbytes / 2, 50_000):
        raise Wrong("It makes a temporary array, as NumPy would. Keep running sums in C doubles.")
    return out


def _bytes_allocated(kernel: Any, arguments: list[Any]) -> int:
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        kernel(*arguments)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


@exercise
def lab8_smooth(answer: Any) -> None:
    """`answer(x, beta, out)` writes the moving average of `x`."""
    for size in (*fresh_sizes(3, 30, 2), 1, 0, 100_000):
        x, beta = fresh(-9, 9, size), float(fresh(0.1, 0.9))
        weights = (1 - beta) * beta ** np.arange(300)
        want = np.convolve(x, weights)[:size] if size else x
        hint = "The average is 0 before the first element."
        same(f"For {size} elements, `out`", _filled(answer, x, beta), want, hint)


def _normalize(x: Any) -> Any:
    mean, variance = ops.moments(x, [1], keepdims=True)
    return (x - mean) * ops.rsqrt(variance + _EPSILON)


def _matrices() -> list[np.ndarray]:
    a, b = fresh_sizes(3, 9, 2)
    plain = [fresh(-3, 5, *shape) for shape in [(1, a), (a, b), (b, a), (a, 1), (300, 200)]]
    return [*plain, fresh(-0.003, 0.003, a, b)]  # The last shows where epsilon is.


@exercise
def lab8_normalize(answer: Any) -> None:
    """`answer(x, out)` gives each row the mean 0 and the variance 1."""
    for x in _matrices():
        hint = "Start each row's sums at 0, divide by n, and put 1e-5 under the root."
        same(f"For {x.shape}, `out`", _filled(answer, x), truth_of(_normalize, 1).forward(x), hint)


@exercise
def lab8_gradient(answer: Any) -> None:
    """`answer(g, x, out)` writes the gradient of that normalisation."""
    for x in _matrices():
        g = fresh(-2, 2, *x.shape)
        (want,) = truth_of(_normalize, 1).backward(g, None, x)
        hint = "A row needs four sums before its first result: two of x, and two with g."
        same(f"For {x.shape}, `out`", _filled(answer, g, x), want, hint)
