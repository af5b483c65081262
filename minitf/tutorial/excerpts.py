"""Show a few lines of the installed source, so that a lesson cannot go stale."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

_ROOT = Path(__file__).parents[2]

# Notebooks that users have copied cite these files, and these lines, where they used to be.
_MOVED_FILES = {
    "minitf/framework/apply.py": "core/apply",
    "minitf/framework/scopes.py": "core/scopes",
    "minitf/ops/activations.py": "ops/nn/activations",
    "minitf/ops/arithmetic.py": "ops/math/arithmetic ops/math/division ops/math/powers",
    "minitf/ops/functions.py": "ops/math/exponentials ops/math/powers ops/math/rounding",
    "minitf/ops/slicing.py": "ops/array/slicing",
    "minitf/autodiff/control_gradients.py": "autodiff/loops/rules",
    "minitf/runtime/signatures.py": "tracing/signatures",
    "minitf/runtime/passes/drop_unused.py": "runtime/plan/passes/drop_unused",
}
_CHANGED_WORDS = (".gradient", ".slope")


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

    >>> print(source("minitf/ops/math/exponentials.py", "@Exp.slope").text)
    @Exp.slope("x", formula="g * z")
    def _(g: Tensor, x: Tensor, z: Tensor) -> Tensor:
        return g * z
    """
    path, lines, first = _find(path, start)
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


def _find(path: str, start: str) -> tuple[str, list[str], int]:
    """The file that has `start` today, its lines, and the number of that one."""
    moved = [f"minitf/{name}.py" for name in _MOVED_FILES.get(path, "").split()]
    for text in (start, start.replace(*_CHANGED_WORDS)):
        for file in moved or [path]:
            lines = (_ROOT / file).read_text(encoding="utf-8").splitlines()
            for number, line in enumerate(lines):
                if text in line:
                    return file, lines, number
    raise ValueError(f"No line of {path} holds {start!r}.")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
