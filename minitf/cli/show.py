"""Draw a SavedModel or a .pb, .pbtxt or .meta file, even one with ops that minitf cannot run.

minitf show model.meta
minitf show frozen.pb -o graph.html
minitf show model.meta --focus gradients --depth 2 -o part.png
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from minitf.cli.errors import UsageError
from minitf.core import errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The file, what to show of it, and where to save."""
    parser.add_argument("file", help="a SavedModel's folder, a GraphDef or a MetaGraphDef")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="save the picture (.svg .png .pdf .html .dot .txt), in place of printing it as text",
    )
    parser.add_argument("--depth", type=int, help="fold the name scopes at this level")
    parser.add_argument("--focus", metavar="NAME", help="show one scope or op, and its neighbours")
    parser.add_argument("--raw", action="store_true", help="show every op, bookkeeping included")


def run(arguments: argparse.Namespace) -> None:
    """Print the picture as text, or save it."""
    from minitf import viz

    try:
        picture = viz.draw(
            _read(arguments.file),
            depth=arguments.depth,
            focus=arguments.focus,
            raw=arguments.raw,
            title=arguments.file,
            values=False,  # A stranger's graph is not to be run.
        )
        if arguments.output:
            picture.save(arguments.output)
    except (errors.OpError, ValueError, ModuleNotFoundError) as error:
        raise UsageError(str(error)) from None
    print(f"Saved {arguments.output}" if arguments.output else picture)


def _read(file: str) -> Any:
    from minitf.cli.file_kinds import describe
    from minitf.io.graph.drawable import drawable_graph, read_graph_def
    from minitf.saved_model import contains_saved_model
    from minitf.saved_model.drawing import main_graph

    folder = Path(file).parent if Path(file).stem == "saved_model" else Path(file)
    if contains_saved_model(file) or contains_saved_model(folder):
        return main_graph(file if contains_saved_model(file) else folder)
    try:
        return drawable_graph(read_graph_def(file))
    except (errors.OpError, OSError):
        if kind := describe(Path(file)):
            raise UsageError(f"'{file}' is {kind}") from None
        raise
