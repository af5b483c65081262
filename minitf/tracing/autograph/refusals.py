"""Errors about what cannot be converted, which point at the user's line."""

import contextlib
import linecache
import sys
import traceback
from collections.abc import Iterator

from minitf.tracing.autograph.jumps import RESULT
from minitf.tracing.autograph.source import is_library


def user_line() -> str:
    """The file, number and text of the innermost line of the user's that is running."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if not is_library(filename := frame.f_code.co_filename):
            return f"{filename}:{line}: {linecache.getline(filename, line).strip()}"
    return "an unknown line"


def refusal(problem: str, advice: str, kind: type[Exception] = ValueError) -> Exception:
    """An error that says what cannot be converted, where it is, and how to rewrite it."""
    return kind(f"{problem}\n  at {user_line()}\n{advice}")


def describe(name: str) -> str:
    """A variable's name as an error shows it."""
    return "The returned value" if name == RESULT else f"'{name}'"


@contextlib.contextmanager
def explaining_raise() -> Iterator[None]:
    """Add a note to what the user's code raises while it is only being traced."""
    note = (
        "This was raised while tracing code under a tensor's control, which is traced whether or "
        "not it will run. To check a tensor's value when the graph runs, use `assert`."
    )
    try:
        yield
    except Exception as error:
        origin = traceback.extract_tb(error.__traceback__)[-1]
        notes = getattr(error, "__notes__", [])
        raised_by_user = (origin.line or "").startswith("raise") and not is_library(origin.filename)
        if raised_by_user and note not in notes:
            error.__notes__ = [*notes, note]  # type: ignore[attr-defined]
        raise
