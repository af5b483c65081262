"""Copy the course's notebooks into a folder. Files that are there already are left alone.

minitf tutorials my-course
jupyter lab my-course
minitf tutorials my-class --nbgrader --no-solutions
"""

from __future__ import annotations

import argparse
import importlib.metadata
import json
import re
from collections.abc import Iterator
from pathlib import Path

from minitf.cli.errors import UsageError

_KINDS = (".ipynb", ".md", ".png", ".py", ".pyx")
_POINTER_TO_A_SOLUTION = re.compile(r"[^\n]*\]\(solutions\b[^\n]*\n*")
_NBGRADER_CONFIG = b"""\
c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "minitf"
c.ClearSolutions.enabled = False  # The answer cells hold scaffolds, which students need.
c.Execute.timeout = 300  # Seconds for a cell. An answer that hangs loses its points.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The folder, and what a teacher may choose."""
    parser.add_argument(
        "folder", type=Path, help="where to put the notebooks; it is made if need be"
    )
    parser.add_argument("--no-solutions", action="store_true", help="leave the answers out")
    parser.add_argument(
        "--nbgrader", action="store_true", help="make each notebook an assignment for nbgrader"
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


def _without_pointers(file: Path) -> bytes:
    """A file, less the lines of text that link to a solution."""
    if file.suffix == ".md":
        return _POINTER_TO_A_SOLUTION.sub("", file.read_text(encoding="utf-8")).encode()
    if file.suffix != ".ipynb":
        return file.read_bytes()
    notebook = json.loads(file.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = _POINTER_TO_A_SOLUTION.sub("", "".join(cell["source"]))
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def _files(solutions: bool, nbgrader: bool) -> Iterator[tuple[Path, bytes]]:
    """Each file's place in the new folder, and its contents."""
    course = _course()
    for file in sorted(course.rglob("*")):
        name = file.relative_to(course)
        hidden = any(part.startswith(".") for part in name.parts)
        if file.suffix not in _KINDS or name.parts[0] == "refresh.py" or hidden:
            continue
        if "solutions" in name.parts and not solutions:
            continue
        if nbgrader and file.suffix == ".ipynb":
            name = Path("source", "_".join(name.with_suffix("").parts), name.name)
        yield name, file.read_bytes() if solutions else _without_pointers(file)
    if nbgrader:
        yield Path("nbgrader_config.py"), _NBGRADER_CONFIG


def run(arguments: argparse.Namespace) -> None:
    """Copy what is missing, and say what was kept."""
    copied, kept = 0, 0
    for name, contents in _files(not arguments.no_solutions, arguments.nbgrader):
        target = arguments.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as new:  # Fails, and changes nothing, if the file exists.
                new.write(contents)
            copied += 1
        except FileExistsError:
            kept += 1
    spared = f", and kept the {kept} that were there" if kept else ""
    print(f"Copied {copied} files to {arguments.folder}{spared}.")
    print(f"Start with: pip install jupyterlab && jupyter lab {arguments.folder}")
