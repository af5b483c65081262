"""The steps of forward mode: the picture of `viz.tangents`, one tangent after another."""

from __future__ import annotations

from dataclasses import replace

from minitf.viz.model.options import Options
from minitf.viz.model.scene import Scene
from minitf.viz.picture import Step, Trace
from minitf.viz.pictures.tangents import TangentView
from minitf.viz.pictures.text import lines_of


class TangentTrace(Trace[Step]):
    """A step for each box that has a tangent. Those that are still to come keep their room."""

    def __init__(self, view: TangentView, options: Options) -> None:
        super().__init__(lambda options: _revealed(view(options)[0]), options)

    def _step(self, index: int) -> Step:
        return Step(self, index, self._scenes[index].sentence)


def _revealed(whole: Scene) -> list[Scene]:
    tangents, scenes = [box for box in whole.boxes if box.kind == "tangent"], []
    for index, newest in enumerate(tangents):
        later = {box.id for box in tangents[index + 1 :]}
        boxes = [replace(box, kind="unseen") if box.id in later else box for box in whole.boxes]
        arrows = [replace(a, kind="unseen") if a.target in later else a for a in whole.arrows]
        title = f"Step {index} of {len(tangents) - 1}: {whole.title}"
        sentence = " ".join(" ".join(lines_of(newest)).split())
        sentence = sentence if len(sentence) < 100 else sentence[:98] + "…"
        scenes.append(replace(whole, title=title, sentence=sentence, boxes=boxes, arrows=arrows))
    return scenes
