"""Write numbers, shapes and formulas as a lesson does.

>>> fill_in("g * (1 - z ** 2)", {"g": "∂y", "z": "y"})
'∂y · (1 − y²)'
>>> series([np.float32(n) for n in range(1000)])
'0, 1, …, 999'
"""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from minitf.viz.model.scene import typed

MOST_ELEMENTS = 6
MOST_TRIPS = 5
_LISTED = ContextVar[int]("listed", default=MOST_ELEMENTS)
DIGITS = ContextVar[int | None]("digits", default=None)

_OPERATORS = {
    **dict.fromkeys(["AddV2", "Add", "BiasAdd"], "{} + {}"),
    **dict.fromkeys(["MatMul", "BatchMatMulV2"], "{} @ {}"),
    "AddN": "{} + {}",
    "Sub": "{} − {}",
    "Mul": "{} · {}",
    "RealDiv": "{} / {}",
    "Pow": "{} ^ {}",
    "Neg": "−{}",
    "Square": "{}²",
    "Less": "{} < {}",
    "LessEqual": "{} ≤ {}",
    "Greater": "{} > {}",
    "GreaterEqual": "{} ≥ {}",
    "Equal": "{} == {}",
    "NotEqual": "{} ≠ {}",
    "LogicalAnd": "{} and {}",
    "LogicalOr": "{} or {}",
}
_SHORT_TYPES = {
    "SelectV2": "Where",
    "SparseSoftmaxCrossEntropyWithLogits": "CrossEntropy",
    "SoftmaxCrossEntropyWithLogits": "CrossEntropy",
    "ReadVariableOp": "Read",
    "PartitionedCall": "Call",
    "IdentityN": "Custom",
    "TensorListPushBack": "Push",
    "TensorListPopBack": "Pop",
}
_SIGNS = {" ** 2": "²", " ** 3": "³", "**": "^", "*": "·", ".T": "ᵀ", ">=": "≥", "<=": "≤"}


def short_type(kind: str) -> str:
    """An op's type, less its version."""
    return _SHORT_TYPES.get(kind) or typed(kind.removesuffix("V2").removesuffix("VariableOp"))


def is_operator(kind: str) -> bool:
    """Whether the op is written with a sign, and may need brackets."""
    return kind in _OPERATORS


def applied(kind: str, operands: Sequence[str]) -> str:
    """An op on its operands: "x · x", or "Relu(z)"."""
    if kind in _OPERATORS:
        is_sum = _OPERATORS[kind] == "{} + {}" and len(operands) != 2
        return added(operands) if is_sum else _OPERATORS[kind].format(*map(bracketed, operands))
    return f"{short_type(kind)}({', '.join(shortened(operands))})"


def subscripts(bounds: Sequence[Any], masks: Mapping[str, int]) -> str:
    """What stood between the brackets of a slice, from the values of its begin, end and strides."""
    if not all(bounds) or any(len(trips) > 1 for trips in bounds):
        return "…"
    parts = []
    for axis, (begin, end, stride) in enumerate(zip(*(trips[0] for trips in bounds))):
        on = {name for name, mask in masks.items() if isinstance(mask, int) and mask >> axis & 1}
        span = f"{'' if 'begin_mask' in on else begin}:{'' if 'end_mask' in on else end}"
        words = {"ellipsis_mask": "...", "new_axis_mask": "None", "shrink_axis_mask": str(begin)}
        special = [word for name, word in words.items() if name in on]
        parts.append(special[0] if special else span if stride == 1 else f"{span}:{stride}")
    return ", ".join(parts)


def added(terms: Sequence[str]) -> str:
    """A sum, with the middle of a long one left out."""
    return " + ".join(shortened([terms[0], *map(bracketed, terms[1:])], 6))


def bracketed(operand: str) -> str:
    """A negative number, in brackets."""
    return f"({operand})" if operand.startswith("−") else operand


def shortened(items: Sequence[str], most: int = MOST_TRIPS) -> Sequence[str]:
    """All the items, or the first two and the last."""
    return items if len(items) <= most else [items[0], items[1], "…", items[-1]]


def fill_in(formula: str, words: Mapping[str, str]) -> str:
    """A rule's formula, with names or numbers for its letters."""
    if formula in words:
        return words[formula]
    for typed_as, shown_as in _SIGNS.items():
        formula = formula.replace(typed_as, shown_as)
    formula = typed(formula).replace("-", "−")

    def filled(found: re.Match[str]) -> str:
        word, before, after = words.get(found[0], found[0]), found.start() - 1, found.end()
        is_alone = formula[before : before + 1] == "(" and formula[after : after + 1] in "),"
        return word if is_alone else bracketed(word)

    return re.sub(r"[A-Za-z_]\w*", filled, formula, flags=re.A)


def number(value: Any) -> str:
    """One element, to 4 significant digits."""
    value = np.asarray(value).item()
    if isinstance(value, bytes):
        return typed(value[:20].decode(errors="replace"))
    if isinstance(value, bool):
        return str(value).lower()
    text = f"{value + 0.0:.{DIGITS.get() or 4}g}" if isinstance(value, float) else str(value)
    return re.sub("^-", "−", text).replace("nan", "NaN").replace("inf", "Inf")


def size(value: float) -> str:
    """A magnitude, to 2 significant digits: "0.25" or "2.6e−20"."""
    rounded = float(f"{value:.{DIGITS.get() or 2}g}")
    is_plain = rounded == 0 or 1e-3 <= abs(rounded) < 1e4 or not np.isfinite(rounded)
    short = np.format_float_scientific(rounded, trim="-", exp_digits=1)
    return number(rounded) if is_plain else short.replace("-", "−")


@contextlib.contextmanager
def significant(digits: int | None) -> Iterator[None]:
    """Write numbers with that many digits in a `with` block."""
    before = DIGITS.set(digits)
    try:
        yield
    finally:
        DIGITS.reset(before)


def in_bytes(count: float) -> str:
    """An amount of memory, in the unit that suits it."""
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.3g} {unit}"
    return f"{count:.0f} B"


def shape(dims: Any) -> str:
    """A shape, such as "[32,4]". Values are told from it by the space after their commas."""
    if dims is None:
        return "[…]"
    return "[" + (",".join("?" if size is None else str(size) for size in dims) or " ") + "]"


@contextlib.contextmanager
def listing_at_most(elements: int) -> Iterator[None]:
    """In a `with` block, give a larger tensor's shape in place of its numbers."""
    token = _LISTED.set(elements)
    try:
        yield
    finally:
        _LISTED.reset(token)


def is_small(value: Any) -> bool:
    """Whether a value is short enough to be written out."""
    return isinstance(value, (np.ndarray, np.generic)) and 0 < value.size <= _LISTED.get()


def written(value: Any) -> str:
    """A small value in full, a list by its items, and a large one by its shape."""
    if isinstance(value, tuple):
        return f"list({series(value)})"
    if value is None or value is ...:
        return "list" if value is ... else "unset"
    if not is_small(value):
        return shape(value.shape)
    if value.ndim == 0:
        return number(value)
    if value.shape == (1,):
        return f"[{number(value)},]"  # Without the comma it would look like a shape.
    rows = [written(value[i, ...]) for i in range(len(value))]  # Arrays, also if they are strings.
    return re.sub(",]", "]", f"[{', '.join(rows)}]")


def series(values: Sequence[Any]) -> str:
    """One value for each trip of a loop."""
    if len(values) > MOST_TRIPS:
        return f"{written(values[0])}, {written(values[1])}, …, {written(values[-1])}"
    return ", ".join(map(written, values))


def counted(count: int, noun: str) -> str:
    """As in "1 op" and "3 ops"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rest(count: int, shown: int, noun: str = "") -> list[str]:
    """A last line for what a list leaves out, as in "and 3 more ops"; or no line."""
    if count <= shown:
        return []
    return [
        f"and {counted(count - shown, f'more {noun}')}" if noun else f"and {count - shown:,} more"
    ]


def listed(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    if len(items) > 4:
        items = [*items[:3], f"{len(items) - 3} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def duration(nanoseconds: float) -> str:
    """A time, in the unit that suits it."""
    return f"{nanoseconds / 1e3:.1f} µs" if nanoseconds < 1e6 else f"{nanoseconds / 1e6:.1f} ms"
