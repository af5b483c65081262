"""What `cond`, `while_loop` and the folds check before they build anything."""

import sys
from typing import Any

from minitf.control_flow.primitives import check_predicate
from minitf.core import Context, TensorLike, convert_to_tensor, dtypes, messages
from minitf_c.callers import users_line

MOST_LEVELS = 128  # Each takes a few of Python's 1,000 frames while it is built.
_SPARE_FRAMES = 60


def mistake(kind: type[Exception], construct: str, cause: str) -> Exception:
    """An error about a cond or a loop, with the user's line."""
    return kind(messages.explain(kind(cause), construct, (), users_line()))


def check_callable(construct: str, **functions: Any) -> None:
    """Raise TypeError for the first of `functions` that is not one."""
    for name, function in functions.items():
        if not callable(function):
            cause = (
                f"{name} must be a function, not {function!r}.\nPut `lambda` in front: it is called"
                " to build its ops."
            )
            raise mistake(TypeError, construct, cause)


def as_predicate(construct: str, pred: TensorLike) -> Any:
    """`pred` as one boolean tensor."""
    pred = convert_to_tensor(pred)
    if pred.dtype is not dtypes.bool:
        raise mistake(
            TypeError,
            construct,
            f"the predicate must be bool, not {pred.dtype.name}.\nCompare it with something, as in"
            " x > 0.",
        )
    try:
        check_predicate(pred.shape)
    except ValueError as error:
        raise mistake(ValueError, construct, str(error)) from None
    return pred


def check_depth(construct: str, outer: Context | None) -> None:
    """Raise ValueError if one more cond or loop inside `outer` would be nested too deeply."""
    levels = 0
    while outer is not None:
        levels, outer = levels + 1, outer.outer
    if levels >= MOST_LEVELS or (levels and _stack_is_nearly_full()):
        cause = (
            f"conds and loops are nested {levels} deep here, and there is no room for more.\n"
            "A graph builds both branches, so a function that calls itself in one never stops. "
            "Use tf.while_loop for recursion, and tf.case for a long chain of tests."
        )
        raise mistake(ValueError, construct, cause)


def _stack_is_nearly_full() -> bool:
    """A level of converted Python takes about ten frames, so those can run out first."""
    try:
        sys._getframe(sys.getrecursionlimit() - _SPARE_FRAMES)
    except ValueError:
        return False
    return True
