"""Run an unedited TensorFlow script, with `tensorflow` and `keras` standing for minitf.

minitf run lesson.py --epochs 3
minitf run lesson.ipynb
minitf run --v1 old_lesson.py
minitf run -n 4 train.py
minitf run --draw page.html lesson.py

Options for minitf come before the script. All that follows it goes to the script.
"""

from __future__ import annotations

import argparse
import builtins
import contextlib
import io
import os
import pkgutil
import runpy
import shutil
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

import minitf
from minitf.cli.aliasing import stand_in_for_tensorflow
from minitf.cli.errors import UsageError
from minitf.core import observing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The script, its arguments, and how to run it."""
    parser.add_argument("--v1", action="store_true", help="the script is for TensorFlow 1")
    parser.add_argument("--draw", metavar="PAGE", help="save the steps of its first backward pass")
    parser.add_argument("-n", type=int, default=1, help="start so many processes, with mpiexec")
    parser.add_argument("script", help="a Python file or a notebook")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def prepare(words: list[str]) -> list[str]:
    """Mark where the options end, or argparse would take a "--" that is meant for the script."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        if words[at] == "--":
            return words
        at += 2 if words[at] in ("--draw", "-n") else 1
    return [*words[:at], "--", *words[at:]] if at < len(words) else words


def run(arguments: argparse.Namespace) -> int:
    """Run the script as `__main__`."""
    if not os.path.exists(arguments.script):
        raise UsageError(f"There is no script {arguments.script}.")
    if arguments.n != 1:
        _launch(arguments)
    if arguments.draw:
        _check_page(arguments.draw)
    path = os.path.abspath(arguments.script)  # Its source must be found after a chdir, too.
    start = _load(path)
    sys.argv = [arguments.script, *arguments.arguments]
    stand_in_for_tensorflow(arguments.v1)
    try:
        with _FirstBackwardPass(arguments.draw) if arguments.draw else contextlib.nullcontext():
            start()
    except Exception as error:
        _report(error, path)
        return 1
    return 0


def _launch(arguments: argparse.Namespace) -> None:
    """Become an `mpiexec` that runs the same command in each process."""
    if arguments.n < 1 or arguments.draw:
        raise UsageError("-n takes a number of at least 1, and --draw works with one process.")
    beside_python = os.path.dirname(sys.executable)
    launcher = shutil.which("mpiexec", path=beside_python) or shutil.which("mpiexec")
    if launcher is None:
        raise UsageError("-n needs mpiexec. Install minitf's extra: pip install '.[mpi]'.")
    one = [sys.executable, "-m", "minitf", "run", *["--v1"] * arguments.v1, arguments.script]
    os.execv(launcher, [launcher, "-n", str(arguments.n), *one, *arguments.arguments])


def _load(path: str) -> Callable[[], object]:
    """Set up `__main__` and `sys.path` as Python would for `path`, and return what runs it."""
    from minitf.cli.notebooks import Notebook, read_cells

    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # The folder of the `minitf` command, or the current one.
    if (home := os.path.dirname(minitf.__path__[0])) not in sys.path:
        sys.path.append(home)  # So that a spawned worker finds this minitf.
    if importer := pkgutil.get_importer(path):  # A folder or a zip archive.
        if importer.find_spec("__main__") is None:
            raise UsageError(f"There is no __main__.py in {path}.")
        return lambda: runpy.run_path(path, run_name="__main__")

    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    # It stays `__main__` to the end, for the threads and exit handlers that outlive the script.
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    with io.open_code(path) as file:
        source = file.read()
    if path.lower().endswith(".ipynb") or (source.lstrip()[:1] == b"{" and b'"nbformat"' in source):
        cells = read_cells(path)
        return lambda: Notebook(path, vars(main)).run(cells)
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    return lambda: exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def _check_page(page: str) -> None:
    formats = minitf.viz.Trace.formats
    if os.path.splitext(page)[1].lower() not in formats:
        raise UsageError(f"{page} must end with one of {' '.join(formats)}.")
    if not os.path.isdir(os.path.dirname(os.path.abspath(page))):
        raise UsageError(f"The folder for {page} does not exist.")


def _report(error: Exception, script: str) -> None:
    """Show the script's error as Python would, without the frames that started the script."""
    frames = error.__traceback__
    while frames is not None and not frames.tb_frame.f_code.co_filename.startswith(script):
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)


class _FirstBackwardPass(contextlib.ExitStack):
    """An observer that draws the first backward pass, on a tape or in a session."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self._page, self._is_drawn = os.path.abspath(page), False
        self._built: list[Any] = []  # The ys, xs and results of each `tf.gradients`.
        self.enter_context(observing(self._hear))
        # Until then functions run as Python, so that a tape inside one has values to show.
        minitf.config.run_functions_eagerly(True)
        self.callback(minitf.config.run_functions_eagerly, False)

    def _hear(self, event: str, *details: Any) -> None:
        if event == "backward" and minitf.executing_eagerly():
            self._draw(*details[1:], tape=details[0])
        elif event == "gradients":
            self._built.append(details)
        elif event == "run" and self._built:
            self._on_run(*details)

    def _on_run(self, session: Any, fetches: list[Any], feed: Any) -> None:
        from minitf.viz.record.program import ancestors

        items = map(session.graph.as_graph_element, fetches)
        needed = set(ancestors([getattr(item, "op", item) for item in items]))
        for ys, xs, results in self._built:
            if not self._is_drawn and any(g is not None and g.op in needed for g in results):
                self._draw(ys, xs, feed=feed, session=session)

    def _draw(self, ys: list[Any], xs: list[Any], **source: Any) -> None:
        self._is_drawn = True
        self.close()
        minitf.viz.trace(ys, *xs, **source).save(self._page)
        print(f"minitf run: saved {self._page}", file=sys.stderr)

    def __exit__(self, *error: Any) -> Any:
        if error[0] is None and not self._is_drawn:
            print("minitf run: the script ran no backward pass to draw.", file=sys.stderr)
        return super().__exit__(*error)
