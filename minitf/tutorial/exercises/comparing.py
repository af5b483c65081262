"""Compare an answer's array with the right one, and with those that the usual mistakes give."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.tutorial.checking import Wrong
from minitf.tutorial.own_work import without


def in_numpy(answer: Callable[..., Any], *arguments: Any) -> Any:
    """What `answer` gives with no help from minitf. It gets copies, which it may overwrite."""
    return without(answer, "minitf")(*(x.copy() if hasattr(x, "copy") else x for x in arguments))


def pull_back(f: Callable[..., Any], g: Any, *arrays: Any) -> list[Any]:
    """The gradient for each of `arrays`, when `g` is that of the result; None if there is none."""
    inputs = [ops.constant(array) for array in arrays]
    with GradientTape() as tape:
        tape.watch(inputs)
        y = f(*inputs)
    return tape.gradient(y, inputs, g) if isinstance(y, type(inputs[0])) else [None]


def pulled_back(f: Callable[..., Any], g: Any, *arrays: Any) -> list[np.ndarray]:
    """The gradients of `pull_back`, as arrays."""
    return [np.asarray(gradient) for gradient in pull_back(f, g, *arrays)]


def parts_of(result: Any, *names: str) -> Any:
    """`result`, if it has one array for each name."""
    if not isinstance(result, (tuple, list)) or len(result) != len(names):
        raise Wrong(f"Return {len(names)} arrays: {', '.join(names)}.")
    return result


def expect(
    what: str, got: Any, want: Any, hint: str, mistakes: Mapping[str, Any] | None = None
) -> None:
    """Raise `Wrong` unless `got` is `want`. `mistakes` has wrong results, by their own hints."""
    got, want = np.asarray(got), np.asarray(want)
    if got.shape != want.shape:
        raise Wrong(f"{what} has shape {got.shape}, and should have {want.shape}.")
    if not _agree(got, want):
        fitting = (text for text, array in (mistakes or {}).items() if _agree(got, array))
        raise Wrong(f"{what} is not right. {next(fitting, hint)}")


def _agree(got: np.ndarray, want: Any) -> bool:
    """Errors count against the whole array, since by chance one element may nearly cancel."""
    allowed = 1e-4 * np.abs(want).max() + 1e-5
    return got.shape == np.shape(want) and bool((np.abs(got - want) <= allowed).all())
