"""Pictures of graphs, of backpropagation and of runs. `docs/visualizer.md` is the manual.

    record/   listen to the real traversal and executor
    views/    choose what to show, as a plain `Scene`
    render/   draw a scene: DOT, text, a page

>>> print(trace(lambda x: x * x * 0.1, 7)[-1].text)
AddN sums ∂x = 0.7 + 0.7 = 1.4. The way ends here: ∂x = 1.4.
"""

from minitf.viz import plot
from minitf.viz.calls import backprop, draw, plan, trace
from minitf.viz.picture import Picture, Step, Trace
from minitf.viz.why.question import Explanation, why

__all__ = [
    "Explanation",
    "Picture",
    "Step",
    "Trace",
    "backprop",
    "draw",
    "plan",
    "plot",
    "trace",
    "why",
]
