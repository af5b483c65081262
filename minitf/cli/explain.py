"""Show, step by step, how the gradient of an expression is made.

minitf explain "x*x*0.1" x=7
minitf explain "tanh(w*x + b)" w=0.5 x=2 b=-1 -o steps.html
minitf explain "sum(x^2)" "x=[1,2]" -o picture.png
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Any

import numpy as np

import minitf as tf
from minitf.cli.arithmetic import FUNCTIONS, Formula, read_bindings
from minitf.cli.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The expression, its values, and where to save."""
    parser.add_argument("expression", help=f"arithmetic, with {', '.join(sorted(FUNCTIONS))}")
    parser.add_argument("values", nargs="*", metavar="name=value", help="a number, or a list")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="save the picture (.svg .png .pdf .dot .txt) or the steps (.html .gif step-{}.png)",
    )
    parser.add_argument("--steps", action="store_true", help="save the steps in a .pdf or .txt")


def prepare(words: list[str]) -> list[str]:
    """Put the options first, so that "-x^2" is not taken for one and -o may stand anywhere."""
    options, rest, remaining = [], [], iter(words)
    for word in remaining:
        if word in ("-o", "--output"):
            options += [word, next(remaining, "--")]
        elif word == "-h" or re.match(r"--[a-z]{2}", word):
            options.append(word)
        elif word != "--":
            rest.append(word)
    return [*options, "--", *rest] if rest else options


def run(arguments: argparse.Namespace) -> None:
    """Print the forward values, a line for each step of the traversal, and the gradients."""
    from minitf.viz.lesson import Lesson

    formula, values = Formula(arguments.expression), read_bindings(arguments.values)
    result = formula.result or "y"
    while result in formula.names:
        result = "f" if result == "y" else result + "_"
    with tf.Graph().as_default():
        names = [name for name in formula.names if name in values]
        xs = {name: tf.placeholder(tf.float64, values[name].shape, name=name) for name in names}
        y = formula.build(xs)
    _check(y, xs, values)
    at = ", ".join(f"{name} = {_written(values[name])}" for name in xs)
    equation = formula.text if formula.result else f"{result} = {formula.text}"
    title = f"{equation} at {at}"
    try:
        lesson = Lesson(y, result, {name: (x, values[name]) for name, x in xs.items()}, title)
    except tf.errors.OpError as error:  # A result with too many axes or elements.
        raise UsageError(str(error).partition("\n")[0]) from None
    print(title, "Forward:", *lesson.forward_lines(), "Backward:", lesson.steps, sep="\n")
    target = result if y.shape.rank == 0 else f"(sum {result})"
    for name, (value, trouble) in lesson.gradients().items():
        print(f"d{target}/d{name} = {None if value is None else _written(value)}")
        if trouble:
            print(f"  {trouble}")
    if arguments.output:
        path = Path(arguments.output)
        as_steps = arguments.steps or "{}" in path.name or path.suffix.lower() in (".html", ".gif")
        try:
            (lesson.steps if as_steps else lesson.picture()).save(path)
        except (ValueError, ModuleNotFoundError) as error:
            raise UsageError(str(error)) from None
        print(f"Saved {path}")


def _check(y: Any, xs: dict[str, Any], values: dict[str, Any]) -> None:
    if unused := [name for name in values if name not in xs]:
        raise UsageError(f"{unused[0]} has a value, but is not in the expression")
    if not xs:
        raise UsageError('the expression has no variable. Try: minitf explain "x*x*0.1" x=7')
    if y.dtype != tf.float64:
        raise UsageError("a comparison has no gradient. Use it in where(x > 0, a, b)")


def _written(value: np.ndarray) -> str:
    if np.ndim(value) == 0:
        return f"{value + 0.0:.10g}"
    return f"[{', '.join(map(_written, value))}]"
