"""Show a few lines of the installed source, so that a lesson cannot go stale."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from pathlib import Path

_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True, repr=False)
class Excerpt:
    """Lines of a source file, which a notebook shows as code."""

    path: str
    text: str

    def __repr__(self) -> str:
        return f"# {self.path}\n{self.text}"

    def _repr_markdown_(self) -> str:
        return f"From `{self.path}`:\n\n```python\n{self.text}\n```"


def source(path: str, start: str, blocks: int = 1) -> Excerpt:
    """From the first line of `path` that holds `start`, that many statements or definitions.

    >>> print(source("minitf/ops/functions.py", "@Exp.gradient").text)
    @Exp.gradient("x", formula="g * z")
    def _(op: Node, g: Tensor) -> Tensor:
        return g * op.outputs[0]
    """
    lines = (_ROOT / path).read_text(encoding="utf-8").splitlines()
    first = next((i for i, line in enumerate(lines) if start in line), None)
    if first is None:
        raise ValueError(f"No line of {path} holds {start!r}.")
    margin, end = _indent(lines[first]), first + 1
    for end in range(first + 1, len(lines) + 1):
        line = lines[end] if end < len(lines) else "the end"
        if not line.strip() or _indent(line) > margin:
            continue
        goes_on = lines[end - 1].lstrip().startswith(("@", "#")) or line.lstrip().startswith(
            (")", "]", "el")
        )
        blocks -= not goes_on
        if blocks == 0 or _indent(line) < margin:
            break
    return Excerpt(path, textwrap.dedent("\n".join(lines[first:end])).strip())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
