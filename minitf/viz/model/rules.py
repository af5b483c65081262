"""Word the gradient rules that the traversal called: each formula, in names and in numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.ops.linalg.solving import MatrixInverse
from minitf.ops.math.reductions import Mean
from minitf.tracing.derivatives import PartitionedCall
from minitf.viz.model import notation
from minitf.viz.model.reading import Reading
from minitf.viz.record.events import Visit
from minitf.viz.record.program import Program

# The registered formulas of a matrix product are those without transposes.
_PRODUCTS = {
    (False, True): ("g @ b", "g.T @ a"),
    (True, False): ("b @ g.T", "a @ g"),
    (True, True): ("b.T @ g.T", "g.T @ a.T"),
}


def stretched_axes(reading: Reading, op: Any, position: int) -> list[int]:
    """The axes of the result along which one input of an elementwise op was broadcast."""
    if len(op.inputs) < 2 or not op.op_def.is_elementwise:
        return []
    own, whole = reading.program.dims(op.inputs[position]), reading.program.dims(op.outputs[0])
    if own is None or whole is None:
        return []
    padded = (1,) * (len(whole) - len(own)) + tuple(own)
    added = len(whole) - len(own)
    return [i for i, size in enumerate(whole) if i < added or (padded[i] == 1 and size != 1)]


def axes(numbers: list[int]) -> str:
    """As in "axis 0" or "axes 0, 1"."""
    return f"{'axis' if len(numbers) == 1 else 'axes'} {', '.join(map(str, numbers))}"


def in_names(reading: Reading, visit: Visit, position: int) -> str:
    """The rule for one input, as in "∂a · x"."""
    names = [f"∂{reading.name(y)}" for y, g in zip(visit.op.outputs, visit.grads) if g is not None]
    g = ", ".join(notation.shortened(list(dict.fromkeys(names))))
    return rule_with(reading, visit.op, position, g, reading.name)


def in_numbers(reading: Reading, visit: Visit, position: int) -> str | None:
    """The same rule, as in "0.1 · 7", if all that it mentions are single numbers."""
    op, grads = visit.op, [g for g in visit.grads if g is not None]

    def single(x: Any) -> str:
        values = reading.program.values(x) or []
        is_single = len(values) == 1 and getattr(values[0], "shape", None) == ()
        return notation.number(values[0]) if is_single else "\0"

    if len(grads) != 1:
        return None
    text = rule_with(reading, op, position, single(grads[0]), single)
    return None if "\0" in text else text


def in_numbers_or_names(reading: Reading, visit: Visit, position: int) -> str:
    """The rule in numbers where it can be, and else in names."""
    return in_numbers(reading, visit, position) or in_names(reading, visit, position)


def rule_with(reading: Reading, op: Any, position: int, g: str, word: Callable[[Any], str]) -> str:
    """The formula for one input, with `g` for the gradient and `word(tensor)` for the rest."""
    text = slope_with(reading, op, position, g, word)
    return f"Sum({text})" if stretched_axes(reading, op, position) else text


def slope_with(reading: Reading, op: Any, position: int, g: str, word: Callable[[Any], str]) -> str:
    """The same, before any sum over a broadcast. For an elementwise op it is the tangent's too."""
    return notation.fill_in(
        formula_of(reading.program, op, position), _letters(reading, op, g, word)
    )


def formula_of(program: Program, op: Any, position: int) -> str:
    """The rule for one input for this use, in the letters of the op's roles."""
    if op.rules is not getattr(op.op_def, "rules", None):
        return "backward(g)" if op.is_a(PartitionedCall) else "custom(g)"
    flags = (
        op.attrs.get("transpose_a", op.attrs.get("adj_x")),
        op.attrs.get("transpose_b", op.attrs.get("adj_y")),
    )
    if flags in _PRODUCTS:
        return _PRODUCTS[flags][position]
    if op.is_a(MatrixInverse) and op.attrs.get("adjoint"):
        return "-z @ g.T @ z"
    formulas = op.op_def.formulas
    formula = formulas.get(position) or formulas.get(None) or "rule(g)"
    if "softmax(logits) - labels" not in formula:
        return formula
    if op.inputs[1].dtype.is_integer:
        return formula.replace("labels", "onehot(labels)")
    are_shares = all(
        np.allclose(rows.sum(-1), 1, atol=1e-3) for rows in program.values(op.inputs[1]) or ()
    )
    return formula if are_shares else formula.replace("(logits)", "(logits) * sum(labels)")


def _letters(reading: Reading, op: Any, g: str, word: Callable[[Any], str]) -> dict[str, str]:
    letters = {"z": word(op.outputs[0])}
    if hasattr(op.op_def, "roles"):
        roles = op.op_def.roles(len(op.inputs))
        letters.update({role.name: word(x) for role, x in zip(roles[:8], op.inputs)})
    if op.is_a(Mean):
        sizes = [reading.program.dims(x) for x in (op.inputs[0], op.outputs[0])]
        if all(dims is not None and all(dims) for dims in sizes):
            letters["n"] = str(math.prod(sizes[0]) // math.prod(sizes[1]))
    return {**letters, "g": g}
