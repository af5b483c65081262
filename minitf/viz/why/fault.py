"""The picture of a finding: only the path that it concerns, with the fault marked."""

import functools
from dataclasses import replace

from minitf.viz.model.folding import Folding
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Scene, bold
from minitf.viz.pictures.forward import Forward
from minitf.viz.pictures.mirror import Mirror
from minitf.viz.pictures.overviews import fitted
from minitf.viz.pictures.placing import add_stubs
from minitf.viz.pictures.turned import gradients_view
from minitf.viz.why.evidence import Finding

_BOXES_FOR_AN_OP = 3


def fault_view(reading: Reading, finding: Finding, name: str, options: Options) -> list[Scene]:
    """The path from left to right; or the whole program, if it is long or its sizes matter."""
    title = f"{finding.subject or f'The gradient for {name}'} is {finding.verdict}"
    if finding.verdict == "suspicious":
        title = f"Suspicious: {finding.cause}"
    fault = (finding.op, finding.backward)
    if finding.verdict in ("vanishing", "exploding") and options.direction is None:
        options, fault = replace(options, direction="down", colour="gradient"), (None, True)
    return fitted(
        reading,
        options,
        functools.partial(_path_view, reading, finding, title),
        lambda: gradients_view(reading, options, title, finding.text, fault=fault),
    )


def _path_view(
    reading: Reading, finding: Finding, title: str, options: Options
) -> tuple[Scene, Folding]:
    """The ops on the path and their direct neighbours. The op at fault stays out of every fold."""
    path = [op for op in dict.fromkeys(finding.path) if op in reading.operands]
    culprit = [finding.op] if finding.op in reading.operands else []
    near = [reading.program.producer(x) for op in culprit for _, x in reading.operands[op]]
    near += [user for op in culprit for y in op.outputs for user, _ in reading.readers[id(y)][:2]]
    only = None if options.focus is not None else {*path, *near}
    folding = Folding(reading, options, _BOXES_FOR_AN_OP, apart=culprit, only=only)
    forward = Forward(folding)
    scene = forward.scene(title, finding.text)
    if finding.verdict not in ("None", "suspicious") and not finding.subject:
        Mirror(forward, scene).build()
    groups = {folding.group_of[op].id for op in path if op in folding.group_of}
    ids = {box.id for box in scene.boxes}
    for op in [op for op in culprit if op in folding.group_of]:
        own = folding.group_of[op].id
        marked = f"d{own}" if finding.backward and f"d{own}" in ids else own
        scene.boxes = [
            replace(box, kind="fault", lines=[f"{bold('✗')} {box.lines[0]}", *box.lines[1:]])
            if box.id == marked
            else box
            for box in scene.boxes
        ]
        _mark_path(scene, finding, groups, marked)
    return add_stubs(scene, forward.stub_names()), folding


def _mark_path(scene: Scene, finding: Finding, groups: set[str], start: str) -> None:
    """The whole path of a cut; else the arrows that carry the bad value on from its start."""
    allowed = groups | {f"d{group}" for group in groups}
    allowed |= {box.id for box in scene.boxes if box.kind in ("sum", "seed", "saved")}
    reached = list(groups) if finding.verdict == "None" else [start]
    for box in reached:
        for arrow in scene.arrows:
            if arrow.source == box and arrow.target in allowed:
                arrow.kind = arrow.kind if arrow.kind == "saved" else "fault"
                if arrow.target not in reached:
                    reached.append(arrow.target)
