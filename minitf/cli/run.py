"""Run an unedited TensorFlow script, with `tensorflow` and `keras` standing for minitf.

minitf run lesson.py --epochs 3
minitf run --v1 old_lesson.py
minitf run --draw page.html lesson.py

Options for minitf come before the script. All that follows it goes to the script.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import runpy
import sys
from typing import Any

import minitf
from minitf.cli.errors import UsageError
from minitf.core import nest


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
    """Listens in on tapes and sessions until it has drawn one backward pass."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self._page, self._is_drawn = os.path.abspath(page), False
        self._built: list[tuple[Any, Any, Any]] = []  # The ys, xs and results of `tf.gradients`.
        self._spy(minitf.GradientTape, "gradient", self._on_tape)
        self._spy(minitf.Session, "run", self._on_run)
        for module in ("minitf", "minitf.compat.v1", "minitf.train.optimizer"):
            self._spy(importlib.import_module(module), "gradients", self._on_gradients)
        # Until then functions run as Python, so that a tape inside one has values to show.
        minitf.config.run_functions_eagerly(True)
        self.callback(minitf.config.run_functions_eagerly, False)

    def _spy(self, owner: Any, name: str, listener: Any) -> None:
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: listener(original, *args, **kwargs))
        self.callback(setattr, owner, name, original)

    def _on_tape(
        self, gradient: Any, tape: Any, target: Any, sources: Any, *rest: Any, **more: Any
    ) -> Any:
        if minitf.executing_eagerly():
            self._draw(target, sources, tape=tape)
        return gradient(tape, target, sources, *rest, **more)

    def _on_gradients(self, gradients: Any, ys: Any, xs: Any, *rest: Any, **more: Any) -> Any:
        results = gradients(ys, xs, *rest, **more)
        self._built.append((ys, xs, results))
        return results

    def _on_run(
        self, run: Any, session: Any, fetches: Any, feed_dict: Any = None, **more: Any
    ) -> Any:
        from minitf.viz.record.program import ancestors

        if self._built:
            items = [session.graph.as_graph_element(item) for item in nest.flatten(fetches)]
            needed = set(ancestors([getattr(item, "op", item) for item in items]))
            for ys, xs, results in self._built:
                if any(g is not None and g.op in needed for g in results):
                    self._draw(ys, xs, feed=feed_dict, session=session)
        return run(session, fetches, feed_dict, **more)

    def _draw(self, ys: Any, xs: Any, **source: Any) -> None:
        if not self._is_drawn:
            self._is_drawn = True
            self.close()
            minitf.viz.trace(ys, *nest.flatten(xs), **source).save(self._page)
            print(f"minitf run: saved {self._page}", file=sys.stderr)

    def __exit__(self, *error: Any) -> Any:
        if error[0] is None and not self._is_drawn:
            print("minitf run: the script ran no backward pass to draw.", file=sys.stderr)
        return super().__exit__(*error)
