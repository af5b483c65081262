"""Put the explorer together: its markup, styles, script and content, as one piece of HTML."""

import base64
import functools
import html
import json
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from minitf.viz.model import notation
from minitf.viz.model.focus import ops_in_focus
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Scene, plain, typed
from minitf.viz.page.arrays import Json
from minitf.viz.page.content import Content
from minitf.viz.page.html import to_svgs
from minitf.viz.steps.execution import RunSteps
from minitf.viz.steps.traversal import TraversalSteps

# The bytes of values that are kept. A notebook may hold many explorers.
BUDGET_IN_A_FILE = 5_000_000
BUDGET_IN_A_NOTEBOOK = 1_000_000

_FOLDER = Path(__file__).parent


class Subject(NamedTuple):
    """What a page is of. With `picture_first` it opens on the scene, whose folds lead further."""

    scenes: Sequence[Scene]
    options: Options
    reading: Reading | None
    picture_first: bool


def to_file(subject: Subject) -> str:
    """A document that the explorer fills."""
    content = _content(subject, BUDGET_IN_A_FILE)
    return to_page(content["title"], _markup(content, still=""))


def to_widget(subject: Subject) -> str:
    """The explorer for a notebook, or for a part of a page."""
    content = _content(subject, BUDGET_IN_A_NOTEBOOK)
    # A notebook that is not trusted yet runs no script, and loses the tags of an inline SVG.
    image = base64.b64encode(to_svgs([subject.scenes[-1]], described=False)[0].encode()).decode()
    return _markup(content, f'<img alt="The last step" src="data:image/svg+xml;base64,{image}">')


def to_page(title: str, body: str) -> str:
    """A whole document around `body`, which is HTML. An explorer that comes first fills it."""
    return Template(_read("page.html")).substitute(title=html.escape(title), body=body)


def _content(subject: Subject, budget: int) -> Json:
    scenes, options, reading, picture_first = subject
    if isinstance(scenes, (TraversalSteps, RunSteps)):
        reading = scenes.reading
        content = Content(reading, scenes, budget).written(options)
        ends = notation.listed([reading.name(y) for y in reading.program.targets])
        title = f"The {'gradient' if reading.program.backward else 'run'} of {ends or 'the graph'}"
    elif reading is None:
        content, title = {**_no_program(scenes), "picture": _picture(scenes, None)}, scenes[0].title
    else:
        content, title = Content(reading, None, budget).written(options), scenes[0].title
        content.update(
            {"picture": _picture(scenes, reading)} if picture_first or options.colour else {}
        )
    return {**content, "title": plain(typed(options.title) if options.title else title)}


def _picture(scenes: Sequence[Scene], reading: Reading | None) -> Json:
    """The scenes as Graphviz draws them, each box's text, and the ops of each fold."""
    boxes, folds = scenes[-1].boxes, {}
    if reading is not None:
        inside = {box.id: ops_in_focus(reading, box.opens) for box in boxes if box.opens}
        folds = {
            key: [i for i, op in enumerate(reading.ops) if op in ops] for key, ops in inside.items()
        }
    details = {box.id: plain("\n".join([*box.lines, "", box.details])).strip() for box in boxes}
    return {"svgs": to_svgs(scenes, described=False), "details": details, "folds": folds}


def _no_program(scenes: Sequence[Scene]) -> Json:
    """Content that has only a step for each scene."""
    events: list[Json] = [
        {"time": time, "op": None, "text": plain(scene.sentence), "queue": [], "queued": 0}
        for time, scene in enumerate(scenes)
    ]
    steps = {"kind": "pictures", "events": events, "ends": [*range(len(scenes))], "start": 0}
    return {
        **{name: [] for name in ("tensors", "series", "arrays", "targets", "focus", "notes")},
        "nodes": [{"title": "all", "children": []}],
        "root": 0,
        "steps": {**steps, "passed": {}, "pending": {}} if len(scenes) > 1 else None,
    }


def _markup(content: Json, still: str) -> str:
    steps = content["steps"] or {"events": [], "ends": []}
    texts = {event["time"]: event["text"] for event in steps["events"]}
    sentences = [
        f"<li>Step {i} of {len(steps['ends']) - 1}. {html.escape(texts[end])}</li>"
        for i, end in enumerate(steps["ends"])
    ]
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Template(_read("explorer.html")).substitute(
        css=_styles(),
        script=_script(),
        data=data.replace("<", "\\u003c"),  # So nothing in it can end its script element.
        still=still,
        sentences="".join(sentences),
    )


def _styles() -> str:
    sheets = (_read(f"styles/{name}.css") for name in ("theme", "graph", "inspector", "panes"))
    return " ".join("".join(sheets).split())


@functools.cache
def _script() -> str:
    """The modules as one script, since a page that is opened from disk may not import any."""
    paths = sorted(_FOLDER.glob("script/*.js"), key=lambda path: (path.stem == "main", path.stem))
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    source = re.sub(r"(?ms)^import .*?;\n|^export |/\*\*.*?\*/|^ +", "", source)
    return f'(() => {{\n"use strict";\n{source}}})();'


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
