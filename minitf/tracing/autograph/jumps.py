"""Replace `break`, `continue` and `return` with flags, since a graph cannot jump.

    for x in xs:                break_1_ = False
        if x < 0:               for x in xs:  # until break_1_
            break                   if x < 0:
        total += x                      break_1_ = True
                                    else:
                                        total += x

Where moving the rest of a block into the other branch is not enough, the rest is put under a
guard, which skips it if a flag is set.
"""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from minitf.tracing.autograph.analysis import Exits, Names, contains, mark_live, walk
from minitf.tracing.autograph.source import HELPERS

RESULT, RETURNED = "result_of_call_", "return_0_"


def parse_at(place: ast.AST, text: str) -> list[Any]:
    """Parse new statements, and say that they stand on the first line of `place`."""
    statements = ast.parse(text).body
    for statement in statements:
        for node in ast.walk(statement):
            locate(node, place)
    return statements


def locate(node: Any, place: Any) -> Any:
    """Give a new node the first line of `place`, for tracebacks."""
    node.lineno = node.end_lineno = place.lineno
    node.col_offset = node.end_col_offset = place.col_offset
    return node


def remove_jumps(function: ast.FunctionDef) -> None:
    """Rewrite the body in place. Loops get `.flags`, which stop them, and so do guards."""
    compound = [
        node for node in walk(function.body) if isinstance(node, ast.If | ast.While | ast.For)
    ]
    returns_early = contains(compound, ast.Return)
    last = function.body[-1]
    if returns_early and not _ends(function.body):
        function.body += parse_at(last, "return None")
    _move_rest_into_branches(function.body)
    mark_live(function.body, set(), Exits(set(), set(), set()))
    flags: dict[type, str] = {ast.Return: RETURNED} if returns_early else {}
    function.body, _ = _lower(function.body, flags, itertools.count(1))
    if returns_early:
        start = parse_at(function, f"{RETURNED} = False; {RESULT} = {HELPERS}.MISSING")
        function.body = start + function.body + parse_at(last, f"return {HELPERS}.result({RESULT})")


def _always_jumps(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _always_jumps(last.body) and _always_jumps(last.orelse)
    return isinstance(last, ast.Return | ast.Break | ast.Continue)


def _ends(block: list[Any]) -> bool:
    """Whether the function's body is written so that it never runs off the end of `block`."""
    last: Any = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends(last.body) and _ends(last.orelse)
    if isinstance(last, ast.With):
        return _ends(last.body)
    if isinstance(last, ast.Try):
        return _ends(last.body + last.orelse) and all(_ends(h.body) for h in last.handlers)
    if isinstance(last, ast.While | ast.For):
        endless = isinstance(last, ast.While) and getattr(last.test, "value", None) in (True, 1)
        return (endless or _ends(last.orelse)) and not contains(last.body, ast.Break)
    return isinstance(last, ast.Return | ast.Raise)


def _blocks(node: Any) -> list[list[Any]]:
    """The lists of statements directly inside a statement of this function."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return []
    parts = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
    fields = ("body", "orelse", "finalbody")
    return [getattr(part, field) for part in parts for field in fields if hasattr(part, field)]


def _move_rest_into_branches(block: list[Any]) -> None:
    for index, node in enumerate(block):
        if isinstance(node, ast.If) and _always_jumps(node.body) != _always_jumps(node.orelse):
            (node.orelse if _always_jumps(node.body) else node.body).extend(block[index + 1 :])
            del block[index + 1 :]
        for inner in _blocks(node):
            _move_rest_into_branches(inner)


def _lower(block: list[Any], flags: dict[type, str], ids: Iterator[int]) -> tuple[list, Names]:
    """Return the block without jumps, and the flags that it may set."""
    lowered: list[ast.stmt] = []
    for index, node in enumerate(block):
        statements, raised = _lower_statement(node, flags, ids)
        lowered += statements
        if raised:
            rest, later = _lower(block[index + 1 :], flags, ids)
            return lowered + _guard(rest, raised, node.live_at_end | later), raised | later
    return lowered, set()


def _guard(block: list[Any], flags: Names, live: Names) -> list[Any]:
    if not block or not flags:
        return block
    guard: Any = locate(ast.If(ast.Constant(True), block, []), block[0])
    guard.flags, guard.live = flags, live | {RESULT}
    return [guard]


def _lower_statement(node: Any, flags: dict[type, str], ids: Iterator[int]) -> tuple[list, Names]:
    if type(node) in flags:
        statements = parse_at(node, f"{flags[type(node)]} = True")
        if isinstance(node, ast.Return):
            statements[:0] = parse_at(node, f"{RESULT} = None")
            statements[0].value = node.value or statements[0].value
        return statements, {flags[type(node)]}
    if isinstance(node, ast.While | ast.For):
        return _lower_loop(node, flags, ids)
    raised_in = []
    for block in _blocks(node):
        block[:], raised = _lower(block, flags, ids)
        raised_in.append(raised)
    raised = set().union(*raised_in)
    node.live = node.live | raised | {RESULT}
    if hasattr(node, "handlers"):  # A jump out of `try` skips its `else`.
        node.orelse = _guard(node.orelse, raised_in[0], node.live)
    return [node], raised


def _lower_loop(node: Any, flags: dict[type, str], ids: Iterator[int]) -> tuple[list, Names]:
    number = next(ids)
    broke, continued = f"break_{number}_", f"continue_{number}_"
    node.body, raised = _lower(node.body, {**flags, ast.Break: broke, ast.Continue: continued}, ids)
    if continued in raised:
        node.body[:0] = parse_at(node, f"{continued} = False")
    node.flags = raised - {continued}
    node.live = node.live | node.flags | {RESULT}
    before = parse_at(node, f"{broke} = False") if broke in raised else []
    orelse, later = _lower(node.orelse, flags, ids)
    node.orelse = []
    after = _guard(orelse, node.flags, node.live_after | later)
    return [*before, node, *after], (node.flags - {broke}) | later
