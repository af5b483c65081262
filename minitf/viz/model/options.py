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
    size: tuple[int, int] | None = None
    direction: str | None = None
    digits: int | None = None
    colour: str | None = None
    by_layer: bool = False  # `depth` was not asked for: it is that of a Keras model's layers.
    by_statement: bool = False  # The ops of each line share a box.
    opened: tuple[str, ...] = ()
    limit: int = USUAL_BOXES
    hurried: bool = False  # Graphviz ran out of time, so `limit` holds whatever was asked for.

    def __post_init__(self) -> None:
        if self.depth is not None and (not isinstance(self.depth, int) or self.depth < 1):
            raise ValueError(
                f"depth counts levels of scopes from 1, so it cannot be {self.depth!r}."
            )
        if self.direction not in (None, "right", "down"):
            raise ValueError(f"direction is 'right' or 'down', not {self.direction!r}.")
        if self.colour not in (None, "gradient", "time", "memory"):
            raise ValueError(f"colour is 'gradient', 'time' or 'memory', not {self.colour!r}.")
        if self.digits is not None and self.digits not in range(1, 18):
            raise ValueError(f"digits is a whole number from 1 to 17, not {self.digits!r}.")
        is_pair = isinstance(self.size, (tuple, list)) and len(self.size) == 2
        if self.size is not None and not (
            is_pair and all(n in range(300, 9999) for n in self.size)
        ):
            raise ValueError(
                f"size is a width and a height of 300 to 9998 pixels, not {self.size!r}."
            )

    @property
    def is_exact(self) -> bool:
        """Whether the boxes were asked for, so that none may be folded to fit."""
        return self.raw or bool(self.opened) or (self.depth is not None and not self.by_layer)
