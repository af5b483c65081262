"""Write the list of public names, each with the first line of its docstring."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

NAMESPACES = """
    math nn linalg image random debugging autodiff control_flow config test train data summary
    distribute
    keras keras.layers keras.losses keras.metrics keras.optimizers keras.callbacks
    viz viz.plot tutorial
""".split()  # noqa: SIM905

HEADER = """# Reference

`make docs` writes this page from the docstrings. `help(tf.name)` gives the whole of one, with the
arguments.

A program that uses the names on this page, the others in the `__all__` of these namespaces and of
`tf.compat.v1`, or the `minitf` command, keeps working in later releases. Of a class that TensorFlow
has too, that covers the methods that both have. Everything else, such as `minitf.core`,
`minitf.ops`, `minitf.runtime`, `minitf.io` and `minitf_c`, is there to be read, and may change.
"""


def summary(item: Any) -> str:
    """The first line of a docstring, fit for a table."""
    return (inspect.getdoc(item) or "").partition("\n")[0].replace("|", "\\|")


def section(path: str) -> str:
    """A table of the functions and classes of one namespace."""
    module = importlib.import_module(f"minitf{path}")
    items = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    rows = [f"| `{name}` | {summary(item)} |" for name, item in items.items() if callable(item)]
    return "\n".join([f"## tf{path}", "", "| name | what it is |", "|---|---|", *rows, ""])


if __name__ == "__main__":
    sections = [section(path) for path in ["", *(f".{name}" for name in NAMESPACES)]]
    Path(sys.argv[1]).write_text("\n".join([HEADER, *sections]), encoding="utf-8")
