"""Read arithmetic as people type it, and build it from ops. Nothing is ever run as Python.

Python's parser makes the tree. Only numbers, names, operators and the functions below get through.

>>> float(Formula("2 × x^2 − 1").build({"x": tf.constant(3.0, tf.float64)}))
17.0
"""

from __future__ import annotations

import ast
import difflib
import keyword
import math
import operator
import re
import unicodedata
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

import minitf as tf
from minitf.cli.errors import UsageError

_PLAIN = ("abs", "cos", "exp", "sigmoid", "sin", "sqrt", "square", "stop_gradient", "tanh")
FUNCTIONS: dict[str, tuple[Any, int]] = {  # Each with the number of its arguments.
    **{name: (getattr(tf, name), 1) for name in _PLAIN},
    "log": (tf.math.log, 1),
    "ln": (tf.math.log, 1),
    "tan": (tf.math.tan, 1),
    "relu": (tf.nn.relu, 1),
    "softplus": (tf.nn.softplus, 1),
    "softmax": (tf.nn.softmax, 1),
    "sum": (tf.reduce_sum, 1),
    "mean": (tf.reduce_mean, 1),
    "max": (tf.maximum, 2),
    "min": (tf.minimum, 2),
    "pow": (tf.pow, 2),
    "where": (tf.where, 3),
}
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SPELLINGS = {"^": "**", "÷": "/", "≤": "<=", "≥": ">="}
_SPELLINGS |= dict.fromkeys("−–—‐‑", "-") | dict.fromkeys("×·⋅∗", "*")
_SIDE_BY_SIDE = re.compile(r"(?<![\w.])[\d.]+(?![eE][-+]?\d)[^\W\d]|[\w)] +\w|\)\w")  # As in "2x".
_NO_OPERATOR = "an operator is missing; multiply with *"
_LONGEST = 1000
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_EXPONENT = re.compile(f"[{_RAISED}]+")
_NAME = re.compile(rf"[^\W\d{_RAISED}][^\W{_RAISED}]*")
_COMMA = "this comma is ambiguous; write a number as 0.5 or 1000, and a list as [1, 2]"
_PLAIN_LIST = re.compile(r"\([-\d.,\s]*\)|[-\d.]+(,[-\d.]+){2,}")  # (1,2) or 1,2,3.
_THOUSANDS = re.compile(r"\(?-?\d{1,3}(,\d{2,3})*,\d{3}(\.\d*)?\)?")


class Formula:
    """One expression, perhaps after "name =". `names` are its variables, as they first appear."""

    def __init__(self, text: str) -> None:
        self.text = text = _tidied(text)
        if len(text) > _LONGEST:
            raise UsageError(f"an expression may have {_LONGEST} characters, not {len(text)}")
        left = re.match(r"([^\W\d]\w*)\s*(\([\w, ]*\))?\s*=(?!=)\s*", text)
        self.result: str | None = _folded(left[1]) if left else None
        start = left.end() if left else 0
        spelled = _in_python(text[start:])
        self._python = "".join(spelled)
        self._places = [start + i for i, piece in enumerate(spelled) for _ in piece] + [len(text)]
        self._tree = self._parse()
        self._refuse_ambiguities()
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Name) and keyword.iskeyword(node.id.removesuffix("_")):
                end = len(self._python.encode()[: node.end_col_offset].decode())
                if self._places[end - 1] == self._places[end - 2]:  # The "_" was not typed.
                    node.id = node.id[:-1]
        called = {node.func for node in ast.walk(self._tree) if isinstance(node, ast.Call)}
        found = [n for n in ast.walk(self._tree) if isinstance(n, ast.Name) and n not in called]
        self.names = list(dict.fromkeys(n.id for n in sorted(found, key=lambda n: n.col_offset)))

    def _parse(self) -> ast.expr:
        if "#" in self._python:
            raise self._mistake(self._python.index("#"), "# is not arithmetic")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(self._python, mode="eval").body
        except SyntaxError as error:
            if comma := re.search(r"(?<=\d),0\d", self._python):
                raise self._mistake(comma.start(), _COMMA) from None
            if glued := _SIDE_BY_SIDE.search(self._python):
                raise self._mistake(glued.end() - 1, _NO_OPERATOR) from None
            place = error.offset - 1 if error.offset else len(self._python)
            problem = error.msg.replace("invalid syntax", "this cannot be read")
            if place >= len(self._python):
                problem = "the expression ends too early"
            raise self._mistake(place, problem) from None
        except (ValueError, RecursionError, MemoryError):
            raise self._mistake(0, "this cannot be read") from None

    def _refuse_ambiguities(self) -> None:
        """Python reads "0,5" as two numbers, "[1,000]" too, and x²^3 from the right."""
        if found := re.search(rf"(?<=[{_RAISED}])\s*(\^|\*\*)|(?<![\w.])[\d.]+[₀-₉]", self.text):
            place = self._places.index(found.end() - 1)
            raise self._mistake(place, "this can be read in two ways; use ^ and brackets")
        if found := re.search(r"(?<=\d),0\d", self._python):
            raise self._mistake(found.start(), _COMMA)
        if _PLAIN_LIST.fullmatch(self._python) and not _THOUSANDS.fullmatch(self._python):
            return
        code = self._python.encode()
        for node in ast.walk(self._tree):
            for item in node.elts[:-1] if isinstance(node, ast.Tuple) else ():
                end = item.end_col_offset or 0
                if re.match(rb"\d,\d", code[end - 1 :]):
                    raise self._mistake(len(code[:end].decode()), _COMMA)

    def _mistake(self, where: int | ast.expr, problem: str) -> UsageError:
        if isinstance(where, ast.expr):  # The parser counts bytes.
            where = len(self._python.encode()[: where.col_offset].decode())
        place = self._places[min(where, len(self._places) - 1)]
        return UsageError(f"{problem}\n  {self.text}\n  {' ' * place}^")

    def build(self, values: Mapping[str, Any]) -> Any:
        """The tensor of the expression, given one for each name."""
        try:
            return _tensor(self._build(self._tree, values))
        except RecursionError:
            raise UsageError("the expression is nested too deeply") from None

    def _build(self, node: ast.expr, values: Mapping[str, Any]) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return float(number)
            case ast.Name(id=name) if name in values or name in CONSTANTS:
                return values.get(name, CONSTANTS.get(name))
            case ast.Name(id=name):
                raise self._mistake(node, f"{name} has no value: add {name}=...")
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._build(operand, values)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() as operand):
                return -self._build(operand, values)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._apply(node, operator.neg, [operand], values)
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in _OPERATORS:
                return self._apply(node, _OPERATORS[type(op)], [a, b], values)
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                function = self._function(node, name, len(operands))
                return self._apply(node, function, operands, values)
            case ast.List(elts=items) | ast.Tuple(elts=items) if items:
                return self._apply(node, lambda *rows: tf.stack(rows), items, values)
            case ast.Call(func=ast.Constant() | ast.BinOp(), args=[operand]):
                raise self._mistake(operand, _NO_OPERATOR)
        raise self._mistake(node, "only numbers, names, + - * / ^ @ < > and functions are read")

    def _function(self, node: ast.expr, name: str, count: int) -> Any:
        if name not in FUNCTIONS:
            close = difflib.get_close_matches(name.lower(), FUNCTIONS, 1)
            known = ", ".join(sorted(FUNCTIONS))
            hint = f"did you mean {close[0]}?" if close else f"there are {known}"
            raise self._mistake(node, f"{name} is not a function; {hint}")
        function, wanted = FUNCTIONS[name]
        if count != wanted:
            plural = "s" if wanted > 1 else ""
            raise self._mistake(node, f"{name} takes {wanted} argument{plural}, not {count}")
        return function

    def _apply(self, node: ast.expr, function: Any, operands: list[ast.expr], values: Any) -> Any:
        inputs = [self._build(operand, values) for operand in operands]
        try:
            return function(*map(_tensor, inputs))
        except (TypeError, ValueError, tf.errors.OpError) as error:
            raise self._mistake(node, str(error).partition("\n")[0]) from None


def _tidied(text: str) -> str:
    """`text` without the invisible characters and odd spaces that come with pasting."""
    visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", visible)).strip()


def _folded(text: str) -> str:
    """One spelling for characters that look alike, such as the micro sign and the Greek mu."""
    return unicodedata.normalize("NFKC", text)


def _in_python(text: str) -> list[str]:
    """What Python's parser is to read in place of each character."""
    pieces = ["".join(_SPELLINGS.get(c, c) for c in _folded(letter)) for letter in text]
    for power in _EXPONENT.finditer(text):
        pieces[power.start()] = "**(" + pieces[power.start()]
        pieces[power.end() - 1] += ")"
    for name in _NAME.finditer(text):
        if keyword.iskeyword(_folded(name[0])):  # Such as lambda.
            pieces[name.end() - 1] += "_"
    return pieces


def _tensor(value: Any) -> Any:
    return tf.constant(value, tf.float64) if isinstance(value, float) else value


def read_bindings(words: list[str]) -> dict[str, np.ndarray]:
    """Values by name, from "x=7" or "x = pi/2, w = [1, 2]", however a shell has cut them up."""
    before, *pairs = re.split(r"([^\W\d]\w*)\s*[=＝]", _tidied(" ".join(words)))
    if before.strip(" ,;") not in ("", "at"):
        raise UsageError(f"expected name=value, not {before.strip()!r}. Quote the expression.")
    values: dict[str, np.ndarray] = {}
    for name, value in zip(map(_folded, pairs[::2]), pairs[1::2]):
        value = value.strip(" ,;")
        if name in values:
            raise UsageError(f"{name} is given two values")
        if not value:
            raise UsageError(f"{name} has no value: add {name}=...")
        if re.fullmatch(r"[-−]?\d+,\d+", value):
            point, whole, two = (value.replace(",", mark) for mark in (".", "", ", "))
            options = f"{name}={point}, {name}={whole} or {name}=[{two}]"
            raise UsageError(f"the comma in {value} is ambiguous; write {options}")
        formula = Formula(value)
        if unknown := [word for word in formula.names if word not in CONSTANTS]:
            raise UsageError(f"the value of {name} must be a number or a list, not {unknown[0]!r}")
        values[name] = np.asarray(formula.build({}).numpy(), np.float64)
    return values
