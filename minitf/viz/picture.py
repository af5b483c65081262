"""What the calls return: a `Picture`, or a `Trace` of steps. Both can be shown, printed and saved.

Nothing is laid out until it is asked for, so text and DOT work without Graphviz.
"""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import graphviz

from minitf.core import errors
from minitf.io.files import replacing
from minitf.viz.model import notation
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Scene, plain
from minitf.viz.page import explorer, html as page
from minitf.viz.pictures.dot import to_dot, to_graph
from minitf.viz.pictures.layout import lay_out
from minitf.viz.pictures.text import to_text

_FEWEST_BOXES = 10
_GIF_MILLISECONDS, _GIF_LAST_MILLISECONDS = 1500, 3000

Result = TypeVar("Result")


class _Drawing:
    """One or more scenes, which `view` can make again with other options.

    Its page explores the program of `reading`. With none, or `picture_first`, it shows the scene.
    """

    formats: tuple[str, ...] = (".svg", ".png", ".pdf", ".dot", ".txt", ".html")

    _explored: Reading | None = None
    _picture_first = False

    def __init__(
        self,
        view: Callable[[Options], Sequence[Scene]],
        options: Options,
        reading: Reading | None = None,
        picture_first: bool = False,
    ) -> None:
        def with_digits(options: Options) -> Sequence[Scene]:
            with notation.significant(options.digits):
                return view(options)

        self._view: Callable[[Options], Sequence[Scene]] = with_digits
        self._options, self._scenes, self._explored = options, with_digits(options), reading
        self._picture_first = picture_first

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file, in the format that the name ends with."""
        write_whole(path, self._encode(self._suffix(path)))

    def _suffix(self, path: str | os.PathLike[str]) -> str:
        suffix = Path(path).suffix.lower()
        if suffix not in self.formats:
            raise ValueError(f"'{path}' must end with one of {' '.join(self.formats)}.")
        return suffix

    def _encode(self, suffix: str) -> bytes:
        if suffix == ".txt":
            return f"{self}\n".encode()
        if suffix == ".html":
            return self._explorer(explorer.to_file).encode()
        return self._files(suffix, slice(-1, None))[0]

    def _files(self, suffix: str, which: slice = slice(None)) -> list[bytes]:
        def encode() -> list[bytes]:
            scenes = self._scenes[which]
            if suffix == ".dot":
                return [to_dot(scene).encode() for scene in scenes]
            if suffix == ".svg":
                return [svg.encode() for svg in page.to_svgs(scenes)]
            images: dict[str, bytes] = {}
            sources = [to_dot(scene, images, in_pixels=suffix == ".png") for scene in scenes]
            return lay_out(sources, suffix[1:], images)

        return self._in_time(encode)

    def _in_time(self, draw: Callable[[], Result]) -> Result:
        """If Graphviz runs out of time, fold further and try again."""
        while True:
            try:
                return draw()
            except TimeoutError:
                limit = min(self._options.limit, len(self._scenes[0].boxes)) // 2
                if limit < _FEWEST_BOXES:
                    raise
                self._options = replace(self._options, limit=limit, hurried=True)
                self._scenes = self._view(self._options)

    @property
    def html(self) -> str:
        """The interactive version, as a piece of HTML that needs nothing else."""
        return self._explorer(explorer.to_widget)

    def _explorer(self, write: Callable[[explorer.Subject], str]) -> str:
        rest = self._explored, self._picture_first
        return self._in_time(lambda: write(explorer.Subject(self._scenes, self._options, *rest)))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


class Picture(_Drawing):
    """One picture. It shows itself in a notebook, and `print` gives it as text."""

    @property
    def scene(self) -> Scene:
        """The boxes, arrows and text that it shows."""
        return self._scenes[0]

    @property
    def dot(self) -> str:
        """Its source for Graphviz."""
        return to_dot(self.scene)

    @property
    def graph(self) -> graphviz.Digraph:
        """It, as an object of the `graphviz` package, which you may add to."""
        return to_graph(self.scene)

    @property
    def svg(self) -> str:
        """It, as SVG."""
        return self._encode(".svg").decode()

    def __str__(self) -> str:
        return to_text(self.scene)

    def __repr__(self) -> str:
        return f"<Picture: {self.scene.title}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        try:
            png = base64.b64encode(self._encode(".png")).decode()
        except ModuleNotFoundError as error:
            return {"text/plain": f"{self}\n{error}"}
        return {"image/svg+xml": page.fitted(self.svg), "image/png": png, "text/plain": str(self)}


class Step(Picture):
    """One step of a trace. Its picture is made when it is first needed."""

    def __init__(self, trace: Trace[Any], index: int, text: str) -> None:
        self.index, self.text = index, plain(text)
        self._trace, self._options = trace, trace._options
        self._view = lambda options: [trace._view(options)[index]]

    def __getattr__(self, name: str) -> Any:
        if name != "_scenes":
            raise AttributeError(f"A step has no attribute {name!r}.")
        self._scenes = [self._trace._scenes[self.index]]
        return self._scenes

    def __repr__(self) -> str:
        return f"<Step {self.index}: {self.text}>"


StepKind = TypeVar("StepKind", bound=Step)


class Trace(_Drawing, Generic[StepKind]):
    """A sequence of steps. In a notebook it has buttons and a slider."""

    formats = (*_Drawing.formats, ".gif")

    def _step(self, index: int) -> StepKind:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._scenes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._step(i) for i in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no step {index}: they go from 0 to {len(self) - 1}.")
        return self._step(index % len(self))

    def __iter__(self) -> Iterator[StepKind]:
        return map(self._step, range(len(self)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all steps to a .html, .gif, .pdf or .txt file, or one file each for "step-{}.png".

        Without the braces, a .png, .svg or .dot file gets the last step.
        """
        suffix, name = self._suffix(path), Path(path).name
        if "{}" not in name:
            return super().save(path)
        if suffix not in (".svg", ".png", ".pdf", ".dot"):
            raise ValueError(f"A {suffix} file holds all the steps, so its name needs no {{}}.")
        for index, content in enumerate(self._files(suffix)):
            write_whole(Path(path).with_name(name.replace("{}", str(index))), content)

    def _encode(self, suffix: str) -> bytes:
        if suffix == ".gif":
            return _animate(self._files(".png"))
        return _bind(self._files(".pdf")) if suffix == ".pdf" else super()._encode(suffix)

    def __str__(self) -> str:
        return "\n".join(f"{step.index:>3}  {step.text}" for step in self)

    def __repr__(self) -> str:
        return f"<Trace of {len(self)} steps>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        try:
            return {"text/html": self.html, "text/plain": str(self)}
        except ModuleNotFoundError as error:
            return {"text/plain": f"{self}\n{error}"}


def _animate(pngs: list[bytes]) -> bytes:
    from PIL import Image

    frames = [Image.open(io.BytesIO(png)).convert("RGB").quantize(128) for png in pngs]
    times = [_GIF_MILLISECONDS] * (len(frames) - 1) + [_GIF_LAST_MILLISECONDS]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)
    return file.getvalue()


def _bind(pages: list[bytes]) -> bytes:
    from pypdf import PdfWriter

    writer, file = PdfWriter(), io.BytesIO()
    for content in pages:
        writer.append(io.BytesIO(content))
    writer.write(file)
    return file.getvalue()


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file whole, or leave the old one."""
    Path(path).parent.stat()  # A mistyped folder is an error, and is not made.
    try:
        with replacing(path) as file:
            file.write(content)
    except errors.OpError as error:
        raise OSError(getattr(error.__cause__, "errno", None), error.message) from None
