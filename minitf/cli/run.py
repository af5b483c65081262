"""Run an unedited TensorFlow script, with `tensorflow` and `keras` standing for minitf.

minitf run lesson.py --epochs 3
minitf run --v1 old_lesson.py
minitf run --draw page.html lesson.py

Options for minitf come before the script. All that follows it goes to the script.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import runpy
import sys
from typing import Any

import minitf
from minitf.cli.errors import UsageError
from minitf.core import observing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The script, its arguments, and how to run it."""
    parser.add_argument("--v1", action="store_true", help="the script is for TensorFlow 1")
    parser.add_argument("--draw", metavar="PAGE", help="save the steps of its first backward pass")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def run(arguments: argparse.Namespace) -> int:
    """Run the script as `__main__`."""
    if not os.path.isfile(arguments.script):
        raise UsageError(f"There is no script {arguments.script}.")
    if arguments.draw:
        _check_page(arguments.draw)
    _stand_in_for_tensorflow(arguments.v1)
    sys.argv = [arguments.script, *arguments.arguments]
    sys.path.insert(0, os.path.dirname(os.path.abspath(arguments.script)))
    try:
        with _FirstBackwardPass(arguments.draw) if arguments.draw else contextlib.nullcontext():
            runpy.run_path(arguments.script, run_name="__main__")
    except Exception as error:
        _report(error, arguments.script)
        return 1
    return 0


def _check_page(page: str) -> None:
    formats = minitf.viz.Trace.formats
    if os.path.splitext(page)[1].lower() not in formats:
        raise UsageError(f"{page} must end with one of {' '.join(formats)}.")
    if not os.path.isdir(os.path.dirname(os.path.abspath(page))):
        raise UsageError(f"The folder for {page} does not exist.")


def _report(error: Exception, script: str) -> None:
    """Show the script's error as Python would, without the frames that started the script."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename != script:
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)


def _stand_in_for_tensorflow(is_v1: bool) -> None:
    from minitf.compat import v1
    from minitf.compat.aliases import importable_as

    importable_as("tensorflow", v1 if is_v1 else minitf)
    importable_as("keras", minitf.keras)
    if is_v1:
        v1.disable_eager_execution()
    else:
        vars(minitf)["examples"] = v1.examples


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
