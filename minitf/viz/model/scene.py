"""What a picture shows, with no word on how it is drawn: boxes, arrows and text.

`views` makes scenes from what was recorded, and `render` turns them into DOT, text and pages.

Text is plain, apart from a few control characters: they mark bold and italic stretches, and a tab
starts a column. `typed` takes them out of a user's text, so a name can never be read as markup.

>>> plain(f"x = {bold('7')}")
'x = 7'
"""

import re
from dataclasses import dataclass, field

BOLD, END_BOLD, ITALIC, END_ITALIC = "\x01", "\x02", "\x03", "\x04"
RULE = "\x05"  # As a line of its own, it divides a box.


def bold(text: object) -> str:
    """`text`, marked as bold."""
    return f"{BOLD}{text}{END_BOLD}"


def italic(text: str) -> str:
    """`text`, marked as italic."""
    return f"{ITALIC}{text}{END_ITALIC}"


def plain(text: str) -> str:
    """`text` without its marks."""
    return re.sub("[\x01-\x05]", "", text).replace("\t", "  ")


def typed(text: object) -> str:
    """A user's text, with a space for each character that cannot be printed."""
    return re.sub("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", str(text))


@dataclass
class Box:
    """A node.

    Its `kind` is "op", "input", "gradient", "seed", "sum", "saved", "dead", "dead gradient",
    "fault" or "stub". In the steps of a trace it is a state:
    "waiting", "queued", "now", "done" or "skipped".
    """

    id: str
    kind: str
    lines: list[str]
    outline: str | None = None
    details: str = ""
    opens: str | None = None  # The scope that it stands for, if it can be opened.
    room: float = 0  # The least width, which keeps a layout still while the text changes.


@dataclass
class Arrow:
    """An edge: "value", "gradient", "new", "saved", "after", "dead", "fault" or "unseen"."""

    source: str
    target: str
    kind: str
    label: str = ""
    leftward: bool = False
    room: float = 0


@dataclass
class Outline:
    """A line around the boxes of a loop or a branch."""

    id: str
    label: str
    backward: bool = False
    outer: str | None = None


@dataclass
class Scene:
    """One picture. Each of `columns` has tiers of boxes, which stand above one another, top first.

    `chips` is the row of (heading, state, text) that shows a queue. `legend` rewords or adds marks.
    """

    title: str
    sentence: str = ""
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)
    columns: list[list[list[str]]] = field(default_factory=list)
    chips: list[tuple[str, str, str]] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    caption: str = ""
    op_count: int = 0  # Shown or folded: a measure of the work that it took to make.
    room: float = 0  # The least width of the heading.
    sentence_lines: int = 0  # Lines kept free for the sentence, so that the boxes stay put.


def width_of(text: str) -> float:
    """A generous guess at the width of `text`, in units of the font's size."""
    total, weight = 0.0, 1.0
    for letter in text:
        if letter in (BOLD, END_BOLD):
            weight = 1.15 if letter == BOLD else 1.0
        elif letter in " .,:·()[]ilj'tfr/":
            total += 0.42 * weight
        elif letter in "mwMW@%=+−<>×→●…▶✓⊞#" or letter > "\u2e7f":
            total += 1.02 * weight
        else:
            total += (0.8 if letter.isupper() else 0.66) * weight
    return total
