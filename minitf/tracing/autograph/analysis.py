"""Which variables does a block assign, and which of them are needed afterwards?

A variable is *live* at a point if its value may still be read. Only live variables have to come out
of a `cond` or go round a `while_loop`; the rest are temporaries. Liveness flows backwards: before a
statement, what it reads is live, and so is what is live after it, unless it assigns that.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Names = set[str]


def walk(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Like `ast.walk`, but stay out of the bodies of inner functions and classes."""
    for node in nodes:
        yield node
        for field, value in ast.iter_fields(node):
            if field == "body" and isinstance(node, SCOPES):
                continue
            if field == "target" and isinstance(node, ast.comprehension):
                continue
            children = value if isinstance(value, list) else [value]
            yield from walk([child for child in children if isinstance(child, ast.AST)])


def contains(nodes: Sequence[ast.AST], *kinds: type) -> bool:
    """Whether a node of one of these kinds is among `nodes` or inside them, in the same scope."""
    return any(isinstance(node, kinds) for node in walk(nodes))


def assigned(nodes: Sequence[ast.AST]) -> Names:
    """The names that `nodes` bind or delete."""
    names = set()
    for node in walk(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif name := getattr(node, "name", None) or getattr(node, "rest", None):
            names.add(name)  # def, class, `except ... as` and the patterns of `match`.
    return names


def assigned_parts(nodes: Sequence[ast.AST]) -> Names:
    """Targets like `self.total` and `sums['loss']` that mean one place throughout `nodes`."""
    rebound, parts = assigned(nodes), set()
    for node in walk(nodes):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            root: ast.expr = node
            while isinstance(root, ast.Attribute) or (
                isinstance(root, ast.Subscript) and isinstance(root.slice, ast.Constant)
            ):
                root = root.value
            if isinstance(root, ast.Name) and root.id not in rebound:
                parts.add(ast.unparse(node))
    return parts


def read(node: ast.AST) -> Names:
    """The names that `node` reads when it runs."""
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Store) else {node.id}
    later = getattr(node, "body", []) if isinstance(node, SCOPES[:3]) else []
    later = later if isinstance(later, list) else [later]
    names = set().union(*(read(part) for part in ast.iter_child_nodes(node) if part not in later))
    if isinstance(node, ast.AugAssign):
        names |= assigned([node.target])
    if isinstance(node, COMPREHENSIONS):
        names -= assigned([generator.target for generator in node.generators])
        names |= read(node.generators[0].iter)
    return names


def captured(nodes: Sequence[ast.AST]) -> Names:
    """The names that inner functions use. They may be read at any time."""
    names: Names = set()
    for node in walk(nodes):
        if isinstance(node, (*SCOPES, ast.GeneratorExp)):
            inside = list(ast.walk(node))
            used = {part.id for part in inside if isinstance(part, ast.Name)}
            if isinstance(node, ast.FunctionDef) and not contains(node.body, ast.Nonlocal):
                used -= assigned(node.body)
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                used -= parameters(node)
            names |= used
    return names


def parameters(node: ast.FunctionDef | ast.Lambda) -> Names:
    """The names of a function's parameters."""
    return {part.arg for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)}


class Exits(NamedTuple):
    """What is live where `break`, `continue` and an exception lead."""

    on_break: Names
    on_continue: Names
    on_error: Names


def mark_live(block: list[Any], live: Names, exits: Exits) -> Names:
    """Given what is live after `block`, return what is live before it.

    Each statement gets `.live`, the names that it must hand on to whatever may run next, and
    `.live_at_end`, the same for the rest of its block.
    """
    at_end = live
    for node in reversed(block):
        node.live = live | exits.on_error
        live = _live_before(node, node.live, exits)
        at_jumps = _live_at_jumps([node], exits)
        node.live, at_end = node.live | at_jumps, at_end | at_jumps
        node.live_at_end = at_end | exits.on_error
    return live


def _live_at_jumps(block: list[Any], exits: Exits) -> Names:
    on_break = exits.on_break if contains(block, ast.Break) else set()
    return on_break | exits.on_continue if contains(block, ast.Continue) else on_break


def _live_before(node: Any, live: Names, exits: Exits) -> Names:
    match node:
        case ast.Break():
            return exits.on_break
        case ast.Continue():
            return exits.on_continue
        case ast.Return() | ast.Raise():
            return read(node) | exits.on_error
        case ast.If():
            either = mark_live(node.body, live, exits) | mark_live(node.orelse, live, exits)
            return read(node.test) | either
        case ast.While() | ast.For():
            return _live_before_loop(node, live, exits)
        case ast.With():
            inside = mark_live(node.body, live, exits) - assigned(node.items)
            return inside.union(*map(read, node.items))
        case ast.Match():
            cases = [mark_live(case.body, live, exits) for case in node.cases]
            guards = [read(case.guard) for case in node.cases if case.guard]
            return live.union(read(node.subject), *cases, *guards)
        case _ if hasattr(node, "handlers"):
            live = live | mark_live(node.finalbody, live, exits)
            exits = exits._replace(on_error=exits.on_error.union(*map(read, node.finalbody)))
            handlers = [mark_live(handler.body, live, exits) for handler in node.handlers]
            guarded = exits._replace(on_error=exits.on_error.union(*handlers))
            inside = mark_live(node.body, mark_live(node.orelse, live, exits), guarded)
            return inside | guarded.on_error
    return (live - assigned([node])) | read(node)


def _live_before_loop(node: Any, live: Names, exits: Exits) -> Names:
    """A turn may read what the turn before assigned, so go round until nothing more is live."""
    is_for = isinstance(node, ast.For)
    at_top = mark_live(node.orelse, live, exits) | live | read(node.target if is_for else node.test)
    while True:
        needed = mark_live(node.body, at_top, Exits(live, at_top, exits.on_error))
        needed = needed - assigned([node.target] if is_for else [])
        if needed <= at_top:
            break
        at_top = at_top | needed
    node.live, node.live_after = at_top, live | _live_at_jumps(node.orelse, exits)
    return at_top | read(node.iter) if is_for else at_top
