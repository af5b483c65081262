"""Copy the course's notebooks into a folder. Files that are there already are left alone.

minitf tutorials my-course
jupyter lab my-course
"""

from __future__ import annotations

import argparse
import importlib.metadata
from pathlib import Path

from minitf.cli.errors import UsageError

_KINDS = (".ipynb", ".md", ".png", ".py")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The folder."""
    parser.add_argument(
        "folder", type=Path, help="where to put the notebooks; it is made if need be"
    )


def _course() -> Path:
    """Beside the package in a checkout, and else where pip put it."""
    checkout = Path(__file__).parents[2] / "tutorials"
    if any(checkout.glob("01_*.ipynb")):
        return checkout
    for file in importlib.metadata.files("minitf") or ():
        if file.match("01_*.ipynb"):
            return Path(str(file.locate())).parent.resolve()
    raise UsageError("This installation has no notebooks. Install minitf again.")


def run(arguments: argparse.Namespace) -> None:
    """Copy what is missing, and say what was kept."""
    course, copied, kept = _course(), 0, 0
    for file in sorted(course.rglob("*")):
        name = file.relative_to(course)
        if file.suffix not in _KINDS or name.parts[0] == "refresh.py" or name.parts[0][0] == ".":
            continue
        target = arguments.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as new:  # Fails, and changes nothing, if the file exists.
                new.write(file.read_bytes())
            copied += 1
        except FileExistsError:
            kept += 1
    spared = f", and kept the {kept} that were there" if kept else ""
    print(f"Copied {copied} files to {arguments.folder}{spared}.")
    print(f"Start with: pip install jupyterlab && jupyter lab {arguments.folder}")
