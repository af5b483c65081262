"""How much of a program a picture shows."""

from dataclasses import dataclass
from typing import Any

USUAL_BOXES = 40
MOST_BOXES = 400


class TooBig(ValueError):
    """The picture that was asked for has more boxes than Graphviz can lay out in good time."""


@dataclass(frozen=True)
class Options:
    """The arguments that the calls share, and what a page or a slow layout adds to them."""

    depth: int | None = None
    focus: Any = None
    raw: bool = False
    title: str | None = None
    opened: tuple[str, ...] = ()
    limit: int = USUAL_BOXES
    hurried: bool = False  # Graphviz ran out of time, so `limit` holds whatever was asked for.

    def __post_init__(self) -> None:
        if self.depth is not None and (not isinstance(self.depth, int) or self.depth < 1):
            raise ValueError(
                f"depth counts levels of scopes from 1, so it cannot be {self.depth!r}."
            )
