"""The end of the labs: the student's engine, with no minitf in it, learns the digits."""

from __future__ import annotations

import ast
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from minitf import ops
from minitf.data.digits import load_digits
from minitf.tutorial.checking import Wrong, exercise, fresh, fresh_sizes, given
from minitf.tutorial.labs.checkers import examiner
from minitf.tutorial.labs.checkers.trying import same, truth_of

_GOAL = 0.95
_TRIES = 3  # Training is random, and one unlucky start must not cost the points.


def _read(path: Path) -> None:
    """Raise `Wrong` for what can be seen without running the file."""
    if not path.is_file():
        raise Wrong(f"There is no file {path.name}. Run the cell that writes it.")
    nodes = list(ast.walk(ast.parse(path.read_bytes(), path.name)))
    for node in nodes:
        if isinstance(node, ast.Return) and getattr(node.value, "value", None) is ...:
            given(...)
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)]
    for name in names:
        if name.partition(".")[0] not in examiner.ALLOWED:
            raise Wrong(f"It imports {name}. Only NumPy and Python's own library are allowed.")


def _answers(path: Path, **questions: Any) -> tuple[dict[str, np.ndarray], str]:
    """What the engine has answered before it ended, and the last lines of its errors."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "questions.npz"), **questions)
        # As text, so that the examiner's folder is not on the path of imports.
        program = Path(examiner.__file__).read_text(encoding="utf-8")
        command = [sys.executable, "-c", program, str(path), "questions.npz", "answers.npz"]
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
        )
        ending = "\n".join(done.stderr.splitlines()[-6:])
        if not Path(folder, "answers.npz").exists():
            return {}, ending
        with np.load(Path(folder, "answers.npz")) as answers:
            return dict(answers), ending


def _try_gradients(answers: dict[str, np.ndarray], a: Any, b: Any, c: Any) -> None:
    program = truth_of(lambda a, b: ops.sin(a * b + b) ** 2 + ops.sin(a * b + b), 2)
    for key, other, hint in [
        ("b", b, "The partials that reach one tensor add up. Is `gradients` that of lab 2?"),
        ("c", c, "Here b is broadcast. Are add and mul those of lab 3?"),
    ]:
        for name, want in zip("ab", program.backward(np.ones_like(a), None, a, other)):
            if f"{name}_with_{key}" in answers:
                case = f"For s = sin(a * b + b) and y = s * s + s, the gradient for {name}"
                same(case, answers[f"{name}_with_{key}"], want, hint)


def _accuracy(path: Path) -> float:
    (x, labels), (held_out, truth) = load_digits()
    renamed = np.random.default_rng().permutation(10)  # So that stored weights are of no use.
    rows, columns = fresh_sizes(2, 6, 2)
    (a, b), c = fresh(-2, 2, 2, rows, columns), fresh(-2, 2, columns)
    answers, ending = _answers(path, a=a, b=b, c=c, x=x, labels=renamed[labels], held_out=held_out)
    _try_gradients(answers, a, b, c)
    if "guesses" not in answers:
        raise Wrong(f"On its own, your engine stops early:\n{ending}")
    if not answers["calls"]:
        raise Wrong("`train` never calls `gradients`. Your engine has to do the learning.")
    if answers["guesses"].shape != truth.shape:
        raise Wrong("The function that `train` returns must give one digit for each row.")
    return float(np.mean(answers["guesses"] == renamed[truth]))


@exercise
def lab8_engine(answer: Any) -> None:
    """The path of a file with `Op`, `Tensor`, `apply`, `gradients` and `train(x, labels)`."""
    path = Path(answer).resolve()
    _read(path)
    for _ in range(_TRIES):
        if (accuracy := _accuracy(path)) >= _GOAL:
            return
        if accuracy < _GOAL - 0.05:
            break
    raise Wrong(
        f"It gets {accuracy:.1%} of the held-out digits right, and needs {_GOAL:.0%}. Does the loss"
        " fall? Start from small random weights, and try more epochs or a wider layer."
    )
