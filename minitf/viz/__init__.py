"""Pictures of graphs, of backpropagation and of runs. `docs/visualizer.md` is the manual.

    record/     listen to the real traversal and executor
    model/      name and fold what was recorded
    pictures/   turn that into a plain `Scene`, and a scene into DOT or text
    steps/, why/, questions/, plot/, page/    traces, diagnoses, single questions, plots, the page

>>> print(trace(lambda x: x * x * 0.1, 7)[-1].text)
AddN sums ∂x = 0.7 + 0.7 = 1.4. The way ends here: ∂x = 1.4.
"""

from minitf.viz import plot
from minitf.viz.calls import backprop, draw, plan, tangents, trace
from minitf.viz.picture import Picture, Step, Trace
from minitf.viz.questions.batched import batched
from minitf.viz.questions.element import Element, element
from minitf.viz.questions.profile import Profile, profile
from minitf.viz.questions.show import show
from minitf.viz.why.question import Explanation, why

__all__ = [
    "Element",
    "Explanation",
    "Picture",
    "Profile",
    "Step",
    "Trace",
    "backprop",
    "batched",
    "draw",
    "element",
    "plan",
    "plot",
    "profile",
    "show",
    "tangents",
    "trace",
    "why",
]
