"""One expression from every side, all from one record: what `minitf explain` prints and saves."""

import functools
from collections.abc import Mapping
from typing import Any

from minitf.viz.calls import differentiated
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import plain
from minitf.viz.picture import Picture
from minitf.viz.pictures.overviews import mirror_view
from minitf.viz.steps.traces import TraversalTrace
from minitf.viz.why.diagnosis import Diagnosis


class Lesson:
    """The gradient of `y`, called `name`, for `inputs`: a placeholder and its value, by name."""

    def __init__(
        self, y: Any, name: str, inputs: Mapping[str, tuple[Any, Any]], title: str
    ) -> None:
        feed = dict(inputs.values())
        program = differentiated(y, tuple(feed), feed, None, None)
        program.names = {
            id(program.targets[0]): name,
            **dict(zip(map(id, program.sources), inputs)),
        }
        for op in program.ops:
            op.origin = None  # No line of Python that the user knows made them.
        self._reading, self._options = Reading(program), Options(title=title)
        self.steps = TraversalTrace(program, self._options)

    def forward_lines(self) -> list[str]:
        """A line for each op, with its value."""
        reading = self._reading
        lines = {op: reading.stated(reading.equation(op), op.outputs[0]) for op in reading.number}
        return [f"  {reading.heading(op):<12} {plain(line)}" for op, line in lines.items()]

    def gradients(self) -> dict[str, tuple[Any, str]]:
        """For each input, its gradient; and the reason if that is None, NaN or infinite."""
        program, answers = self._reading.program, {}
        assert program.backward is not None
        for x, g in zip(program.sources, program.backward.results):
            finding = Diagnosis(self._reading, x, g).find()
            name = self._reading.name(x)
            trouble = finding.text if finding.verdict in ("None", "NaN", "Inf") else ""
            answers[name] = self.steps.gradients[name], trouble
        return answers

    def picture(self) -> Picture:
        """Forward above backward."""
        return Picture(functools.partial(mirror_view, self._reading), self._options, self._reading)
