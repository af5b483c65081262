"""Run a Jupyter notebook's code cells in order, without Jupyter.

A cell is Python, but for IPython's `%magics` and `!shell` lines. Those that a program can depend on
are carried out. The others, and any that would install packages, are skipped with a note.
"""

from __future__ import annotations

import ast
import contextlib
import json
import linecache
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from minitf.cli.errors import UsageError

_SPECIAL_LINE = re.compile(
    r"(\s*)(?:([\w, ]+=)\s*)?([%!?].*|[\w.]+\?\??|(?:pip3?|conda|cd|ls|pwd|mkdir) .*)"
)
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get)\b.*\b(un)?install\b")
_TIMED = re.compile(r"%time(?:it)?\s+(?:-[nrp]\s*\d+\s+|-[oqtc]\s+)*(.*)")
_WRAPPERS = ("time", "timeit", "capture", "prun")  # Cell magics around ordinary Python.
_SHELL_MAGICS = ("ls", "pwd", "mkdir", "rm", "cp", "mv", "cat")


def read_cells(path: str) -> list[str]:
    """The source of each code cell."""
    try:
        notebook = json.loads(Path(path).read_bytes())
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        cells = ["".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UsageError(
            f"{path} is not a Jupyter notebook of format 4: {problem}.\n"
            "If it came from a web site, download the raw file and not the page."
        ) from None
    if not str(language).lower().startswith("python"):
        raise UsageError(f"{path} is a notebook in {language}, not in Python.")
    if not cells:
        raise UsageError(f"{path} has no code cells.")
    return [cell.replace("\r\n", "\n") for cell in cells]


class Notebook:
    """Runs cells in one `namespace`. Errors name a cell as "lesson.ipynb, cell 3"."""

    def __init__(self, path: str, namespace: dict[str, Any]) -> None:
        self._path, self._namespace = path, namespace
        namespace.update(_special_line_=self._special_line, display=print)

    def run(self, cells: list[str]) -> None:
        """Run each cell, in the notebook's folder as Jupyter does, until one raises."""
        os.chdir(os.path.dirname(self._path))
        for number, source in enumerate(cells, 1):
            if magic := re.match(r"(\s*)%%(\w+)(.*)\n?", source):
                body = source[magic.end() :]
                if magic[2] not in _WRAPPERS:
                    self._special_cell(magic[2], magic[3].strip(), body)
                    continue
                source = "\n" * magic[0].count("\n") + body
            self._run_python(source, f"{self._path}, cell {number}")

    def _run_python(self, source: str, name: str) -> None:
        tree = _parse(source, name)
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr) or source.rstrip().endswith(";"):
            exec(compile(tree, name, "exec", dont_inherit=True), self._namespace)
            return
        tree.body.pop()
        exec(compile(tree, name, "exec", dont_inherit=True), self._namespace)
        shown = compile(ast.Expression(last.value), name, "eval", dont_inherit=True)
        if (value := eval(shown, self._namespace)) is not None:
            print(repr(value))

    def _special_cell(self, magic: str, words: str, body: str) -> None:
        if magic in ("bash", "sh") and not _INSTALLS.search(body):
            sys.stdout.flush()
            subprocess.run([magic, "-c", body], check=True)
        elif magic in ("writefile", "file"):
            flag, _, rest = words.partition(" ")
            mode, path = ("a", rest) if flag in ("-a", "--append") else ("w", words)
            with open(self._expanded(path).strip(" '\""), mode, encoding="utf-8") as file:
                file.write(body)
        else:
            _skip(f"%%{magic}")

    def _special_line(self, line: str, wants_output: bool) -> list[str] | None:
        command = self._expanded(line.lstrip("%!"))
        word, _, rest = command.partition(" ")
        if _INSTALLS.search(command) or line.startswith("?"):
            _skip(line)
        elif line.startswith("!") or word in _SHELL_MAGICS:
            sys.stdout.flush()
            output = subprocess.PIPE if wants_output else None
            done = subprocess.run(command, shell=True, stdout=output, text=True)
            return done.stdout.splitlines() if wants_output else None
        elif word == "cd":
            os.chdir(os.path.expanduser(rest.strip(" '\"") or "~"))
        elif word in ("env", "set_env") and (pair := re.fullmatch(r"\s*(\w+)[= ]+(.*)", rest)):
            os.environ[pair[1]] = pair[2]
        else:
            _skip(line)
        return None

    def _expanded(self, command: str) -> str:
        """`command` with the values of `{expression}` and `$name`, where Python knows them."""

        def value(found: re.Match[str]) -> str:
            with contextlib.suppress(Exception):
                return str(eval(found[1] or found[2], self._namespace))
            return found[0]

        return re.sub(r"\{([^{}]+)\}|\$([A-Za-z_]\w*)", value, command)


def _parse(source: str, name: str) -> ast.Module:
    """Rewrite only the lines that Python stumbles on, so a `%` in a string or a sum stays."""
    lines = source.split("\n")
    while True:
        text = "\n".join(lines)
        # Here tracebacks and `tf.function` find the source.
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
        try:
            return ast.parse(text, name)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not (special := _SPECIAL_LINE.fullmatch(lines[at].rstrip())):
                raise
        indent, target, line = special[1], special[2] or "", special[3]
        end = at + 1
        while line.endswith("\\") and end < len(lines):
            line, lines[end], end = line[:-1] + lines[end], "", end + 1
        timed = _TIMED.fullmatch(line)
        statement = timed[1] if timed else f"_special_line_({line!r}, {bool(target)})"
        lines[at] = indent + target + statement


def _skip(line: str) -> None:
    print(f"minitf run: skipped {line}", file=sys.stderr)
