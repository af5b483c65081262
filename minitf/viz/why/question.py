"""Ask why a gradient is None, NaN, infinite, zero, vanishing or exploding."""

import functools
from typing import Any

from minitf.core import messages
from minitf.viz.calls import differentiated
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.picture import Picture
from minitf.viz.record.program import Program
from minitf.viz.why.diagnosis import Diagnosis
from minitf.viz.why.fault import fault_view
from minitf.viz.why.slips import Slips

_WORST_FIRST = ("NaN", "Inf", "None", "zero", "exploding", "vanishing", "nearly zero", "healthy")


class Explanation(Picture):
    """A picture of the path concerned, and the finding.

    `verdict` is what the gradient is, `cause` is why in a word or two, and `text` says it in full.
    `op` is where it began, and `line` is the user's line that made that op.
    """

    def __init__(self, program: Program, options: Options) -> None:
        assert program.backward is not None
        reading = Reading(program, options.raw)
        pairs = zip(program.sources, program.backward.results)
        findings = [(Diagnosis(reading, x, g).find(), reading.name(x)) for x, g in pairs]
        finding, name = min(findings, key=lambda pair: _WORST_FIRST.index(pair[0].verdict))
        if finding.verdict == "healthy":
            finding = Slips(reading, program.sources[0], None).find() or finding
        self.verdict, self.cause = finding.verdict, finding.cause
        self.text, self.op = finding.text, finding.op
        self.line = self.op and self.op.origin and messages.describe_origin(self.op.origin)
        view = functools.partial(fault_view, reading, finding, name)
        super().__init__(view, options, reading, picture_first=True)

    def __repr__(self) -> str:
        return f"<Explanation: {self.text}>"


def why(
    y: Any,
    *x: Any,
    feed: Any = None,
    session: Any = None,
    tape: Any = None,
    depth: int | None = None,
    focus: Any = None,
    raw: bool = False,
    title: str | None = None,
    seed: Any = None,
    size: tuple[int, int] | None = None,
    direction: str | None = None,
    digits: int | None = None,
) -> Explanation:
    """Find the op at which the gradient of `y` for `x` goes wrong, or say that it is healthy.

    Of several xs it explains the worst. The arguments are as for `backprop`.
    """
    options = Options(depth, focus, raw, title, size, direction, digits)
    return Explanation(
        differentiated(y, x, feed, session, tape, forgiving=True, seed=seed), options
    )
