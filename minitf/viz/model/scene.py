"""What a picture shows, with no word on how it is drawn: boxes, arrows and text.

`pictures` makes scenes from what was recorded, and turns them into DOT and text.

Text is plain, apart from a few control characters: they mark bold and italic stretches, and a tab
starts a column. `typed` takes them out of a user's text, so a name can never be read as markup.

>>> plain(f"x = {bold('7')}")
'x = 7'
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

BOLD, END_BOLD, ITALIC, END_ITALIC = "\x01", "\x02", "\x03", "\x04"
RULE = "\x05"  # As a line of its own, it divides a box.
TILE = "\x06"  # It stands for the next of the box's tiles.


def bold(text: object) -> str:
    """`text`, marked as bold."""
    return f"{BOLD}{text}{END_BOLD}"


def italic(text: str) -> str:
    """`text`, marked as italic."""
    return f"{ITALIC}{text}{END_ITALIC}"


def plain(text: str) -> str:
    """`text` without its marks."""
    return re.sub("[\x01-\x06]", "", text).replace("\t", "  ")


def typed(text: object) -> str:
    """A user's text, with a space for each character that cannot be printed."""
    return re.sub("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", str(text))


@dataclass
class Tile:
    """A slice of a tensor. Its `style` is "grid", "heatmap", "image" or "maps"."""

    style: str
    values: Any  # Rows and columns; for an image or maps, channels too.
    scale: float  # The size that gets the deepest colour.
    shape: tuple[int, ...]  # Of the whole tensor.
    part: str  # Which slice it is, as in "[0]"; empty if it is the whole.
    rms: float
    cells: list[list[str]] = field(default_factory=list)  # A grid's numbers, written out.
    index: tuple[Any, ...] = ()  # What picks the slice from the tensor.
    heading: str = ""
    marked: Any = None  # For each element, whether it takes part.
    height: int = 72  # Of its pixels, in points.


class Frame(NamedTuple):
    """The centre and the size of a box, in points. y grows upwards."""

    x: float
    y: float
    width: float
    height: float


@dataclass
class Box:
    """A node.

    Its `kind` is "op", "input", "gradient", "seed", "sum", "saved", "dead", "dead gradient",
    "tangent", "fault" or "stub". In the steps of a trace it is a state:
    "waiting", "queued", "now", "done" or "skipped".
    """

    id: str
    kind: str
    lines: list[str]
    outline: str | None = None
    details: str = ""
    opens: str | None = None  # The scope that it stands for, if it can be opened.
    room: float = 0  # The least width, which keeps a layout still while the text changes.
    tiles: list[Tile] = field(default_factory=list)
    frame: Frame | None = None  # In a placed scene. A tab in a line then starts a note.
    figure: str = ""  # What colour= asked for, and from 0 to 1 how large that is.
    heat: float | None = None


@dataclass
class Arrow:
    """An edge: "value", "gradient", "new", "saved", "after", "dead", "fault" or "unseen"."""

    source: str
    target: str
    kind: str
    label: str = ""
    leftward: bool = False
    room: float = 0
    route: list[tuple[float, float]] = field(default_factory=list)  # In a placed scene.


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
    marks: dict[str, str] = field(default_factory=dict)  # More entries for the legend.
    is_placed: bool = False  # Its boxes have frames, so nothing is left to lay out.
    runs_down: bool = False  # Graphviz lays its columns out as rows.
    size: tuple[int, int] | None = None  # The pixels that it is meant for, if not a slide's.
    dpi: float | None = None  # Of a PNG, in place of that size.


def width_of(text: str) -> float:
    """A generous guess at the width of `text`, in units of the font's size."""
    total, weight = 0.0, 1.0
    for letter in text:
        if letter in (BOLD, END_BOLD):
            weight = 1.15 if letter == BOLD else 1.0
        elif letter < " ":
            continue
        elif letter in " .,:·()[]ilj'tfr/":
            total += 0.42 * weight
        elif letter in "mwMW@%=+−<>×→●…▶✓⊞#" or letter > "\u2e7f":
            total += 1.02 * weight
        else:
            total += (0.8 if letter.isupper() else 0.66) * weight
    return total


def cut_to(text: str, width: float) -> str:
    """`text`, or as much of it as fits `width` with an ellipsis."""
    if width_of(text) <= width:
        return text
    kept = text[: int(width * 3)]
    while kept and width_of(kept + "…") > width:
        kept = kept[:-1]
    marks = ((BOLD, END_BOLD), (ITALIC, END_ITALIC))
    return kept + "…" + "".join(end for start, end in marks if kept.count(start) > kept.count(end))
