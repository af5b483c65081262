"""What the two kinds of trace share: scenes that are made on demand, all with one layout.

Graphviz places boxes by their sizes. So each box and label is given the room of the widest text
that it will ever hold, and then nothing moves from step to step.

Steps that are too large for a slide give up the numbers of their tensors, then turn, then fold.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from minitf.viz.model import notation
from minitf.viz.model.folding import Folding
from minitf.viz.model.options import Options
from minitf.viz.model.scene import Scene, bold, width_of
from minitf.viz.pictures.dot import wrap
from minitf.viz.pictures.fitting import fits
from minitf.viz.pictures.placing import add_stubs

MOST_STEPS = 200
_FEWEST_BOXES = 4
_WIDEST_CHIPS = 50  # In units of the font's size.


class _Rooms(NamedTuple):
    boxes: list[float]
    arrows: list[float]
    heading: float
    sentence_lines: int


class Steps(Sequence[Scene]):
    """A subclass says what each step shows, in `draft`."""

    stub_names: dict[str, str]
    options: Options
    groups: list[Any]
    ends: list[int]
    again: Callable[[Options], "Steps"]  # The same trace, with other options.

    def sentence(self, index: int) -> str:
        """What happens in one step."""
        raise NotImplementedError

    def draft(self, index: int) -> Scene:
        """The scene of one step. Every step has the same boxes and arrows, in the same order."""
        raise NotImplementedError

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        return self._layout.scene(range(len(self))[index])

    def columns(self, base: Scene) -> list[list[list[str]]]:
        """The columns of the forward picture, less its ellipses for the results."""
        kept = [[box for box in tiers[0] if box in self.stub_names] for tiers in base.columns]
        return [[boxes] for boxes in kept if boxes]

    @functools.cached_property
    def _layout(self) -> "_Layout":
        for layout in self._layouts():
            if self.options.hurried or fits(layout.scene(len(self) - 1)):
                break
        return layout

    def _layouts(self) -> Iterator["_Layout"]:
        """From the one that shows most to the smallest, as far as the options allow."""
        options, steps = self.options, self
        turns = {None: (False, True), "right": (False,), "down": (True,)}[options.direction]
        if options.direction == "right" or options.is_exact:
            yield _Layout(self, False, turns[0])
            return
        yield from (_Layout(self, False, turn) for turn in turns)
        while True:
            yield from (_Layout(steps, True, turn) for turn in turns)
            limit = min(len(steps.groups), steps.options.limit) * 3 // 4
            if limit < _FEWEST_BOXES or options.focus is not None:
                return
            steps = self.again(replace(options, limit=limit))
            steps.ends = self.ends


@dataclass
class _Layout:
    """One way to show the steps. If it `is_brief`, boxes have shapes in place of lists."""

    steps: Steps
    is_brief: bool
    runs_down: bool

    def scene(self, index: int) -> Scene:
        scene, rooms = self._draft(index), self._rooms
        for box, room in zip(scene.boxes, rooms.boxes):
            box.room = room
        for arrow, room in zip(scene.arrows, rooms.arrows):
            arrow.room = room
        scene.room, scene.sentence_lines = rooms.heading, rooms.sentence_lines
        scene.runs_down, scene.size = self.runs_down, self.steps.options.size
        return add_stubs(scene, self.steps.stub_names)

    def _draft(self, index: int) -> Scene:
        with notation.significant(self.steps.options.digits):
            with notation.listing_at_most(1 if self.is_brief else notation.MOST_ELEMENTS):
                scene = self.steps.draft(index)
            return replace(scene, sentence=self.steps.sentence(index)) if self.is_brief else scene

    @functools.cached_property
    def _rooms(self) -> _Rooms:
        drafts = [self._draft(i) for i in range(len(self.steps))]
        boxes = [
            max(width_of(line) for line in {line for box in same for line in box.lines})
            for same in zip(*(draft.boxes for draft in drafts))
        ]
        arrows = [
            max(map(width_of, {arrow.label for arrow in same})) + 0.1
            for same in zip(*(draft.arrows for draft in drafts))
        ]
        lines = max(len(wrap(draft.sentence)) for draft in drafts)
        return _Rooms(boxes, arrows, max(map(_heading_width, drafts)), lines)


def _heading_width(scene: Scene) -> float:
    row = sum(
        width_of(word) + 2 * bool(word) + width_of(text) + 2.5 for word, _, text in scene.chips
    )
    return max(row, width_of(bold(scene.title)) * 1.55, *map(width_of, wrap(scene.sentence)))


def step_groups(folding: Folding) -> dict[Any, Any]:
    """What a long trace moves by: each op's fold and, within a fold, its outermost scope.

    Opening a fold in a page leaves the steps as they are.
    """
    if folding.options.opened:
        folding = Folding(folding.reading, replace(folding.options, opened=()))
    return {op: (group, folding.scope_of(op)) for op, group in folding.group_of.items()}


def ends_of_steps(keys: list[Any]) -> list[int]:
    """The last event of each step: every event, or if they are many, each run of equal keys."""
    if len(keys) <= MOST_STEPS:
        return list(range(len(keys)))
    runs = [len(list(run)) for _, run in itertools.groupby(keys)]
    ends = [end - 1 for end in itertools.accumulate(runs)]
    stride = math.ceil(len(ends) / MOST_STEPS)
    return sorted({ends[0], *ends[::-stride]})


def chips(heading: str, state: str, words: Sequence[str], count: int, most: int) -> list[Any]:
    """A heading and a few chips, the last of which counts the rest."""
    words = [word if len(word) <= 20 else word[:19] + "…" for word in words[:most]]
    while len(words) > 1 and sum(width_of(word) + 2 for word in words) > _WIDEST_CHIPS * most / 12:
        words.pop()
    if count > len(words):
        words.append(f"+{count - len(words):,}")
    words = [*map(bold, words)] if state == "now" else words
    cells = [("", state, word) for word in words] or [("", "skipped", "none")]
    return [(heading, *cells[0][1:]), *cells[1:]]


def ordinal(number: int) -> str:
    """1st, 2nd, 3rd and so on."""
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{'th' if number % 100 in (11, 12, 13) else ending}"
