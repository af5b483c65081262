"""Rewrite a function's tree: blocks become inner functions, and control flow becomes calls."""

import ast
import copy
import itertools
from collections.abc import Sequence
from typing import Any

from minitf.tracing.autograph import analysis
from minitf.tracing.autograph.analysis import assigned, contains, walk
from minitf.tracing.autograph.jumps import locate, parse_at, remove_jumps
from minitf.tracing.autograph.source import HELPERS, NO_CLASS, Definition

_INTROSPECTION = ("locals", "eval", "exec")


def obstacle(function: Definition) -> str | None:
    """Why a function would lose its meaning if its blocks became functions, if it would."""
    body = function.body if isinstance(function.body, list) else [function.body]
    for node in walk(body):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return "it is a generator"
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _INTROSPECTION:
            return "it reads its own variables with locals(), eval() or exec()"
        if contains(getattr(node, "finalbody", []), ast.Return, ast.Break, ast.Continue):
            return "it has return, break or continue inside `finally`"
    return None


def rewrite(function: Definition, owner: str) -> Definition:
    """Rewrite in place a function that stands in the class `owner`."""
    rewriter = _Rewriter(function, owner)
    if isinstance(function, ast.Lambda):
        function.body = rewriter.visit(function.body)
        return function
    docstring = function.body[:1] if ast.get_docstring(function) is not None else []
    remove_jumps(function)
    body = rewriter.block([node for node in function.body if node not in docstring])
    outer = rewriter.globals | rewriter.nonlocals
    # `nonlocal y` needs a `y` in this function. An annotation makes one without giving it a value.
    local = sorted(rewriter.moved - outer - analysis.parameters(function))
    lines = [*rewriter.declarations(outer), *(f"{name}: object" for name in local)]
    function.body = docstring + parse_at(function, "\n".join(lines)) + body
    return function


def _helper(name: str, place: ast.AST, *arguments: ast.expr) -> Any:
    call = parse_at(place, f"{HELPERS}.{name}()")[0].value
    call.args = list(arguments)
    return call


def _lazy(expression: ast.expr) -> ast.expr:
    function = parse_at(expression, "lambda: None")[0].value
    function.body = expression
    return function


class _Rewriter(ast.NodeTransformer):
    """Rewrites the statements and expressions of one function."""

    def __init__(self, function: Definition, owner: str) -> None:
        body = function.body if isinstance(function.body, list) else []
        nodes = list(walk(body))
        self.owner = owner
        self.first_parameter = [*function.args.posonlyargs, *function.args.args][:1]
        self.globals = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
        self.nonlocals = {name for n in nodes if isinstance(n, ast.Nonlocal) for name in n.names}
        self.shared = self.globals | self.nonlocals | analysis.captured(body)
        self.moved: set[str] = set()  # Names that are now assigned in inner functions.
        self.ids = itertools.count(1)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.visit(ast.Module(statements, [])).body

    def declarations(self, names: set[str]) -> list[str]:
        groups = {"global": names & self.globals, "nonlocal": names - self.globals}
        return [f"{word} {', '.join(sorted(group))}" for word, group in groups.items() if group]

    def define(self, signature: str, block: list[ast.stmt], place: ast.AST) -> ast.stmt:
        """A function that runs `block` on the variables of the function around it."""
        names = assigned(block)
        self.moved |= names
        (function,) = parse_at(place, f"def {signature}: pass")
        declarations = parse_at(place, "\n".join(self.declarations(names)))
        function.body = declarations + self.block(block) or function.body
        return function

    def variables(self, node: Any, block: Sequence[ast.AST]) -> str:
        """The keywords that tell a helper which variables `block` hands on."""
        names = assigned(block)
        groups = {
            "live": names & node.live,
            "shared": (names & self.shared) - node.live | analysis.assigned_parts(block),
            "temporary": names - node.live - self.shared,
        }
        given = {key: sorted(map(self.mangle, group)) for key, group in groups.items() if group}
        return "".join(f", {key}={group}" for key, group in given.items())

    def mangle(self, path: str) -> str:
        """Spell private names as the compiler will: `self.__x` in class A is `self._A__x`."""
        prefix = "" if self.owner == NO_CLASS else "_" + self.owner.lstrip("_")
        return ".".join(
            prefix + part if part.startswith("__") and not part.endswith("__") else part
            for part in path.split(".")
        )

    # Statements

    def visit_If(self, node: Any) -> list[ast.stmt]:
        n, variables = next(self.ids), self.variables(node, node.body + node.orelse)
        if hasattr(node, "flags"):
            flags = ", ".join(sorted(node.flags))
            call = parse_at(node, f"{HELPERS}.unless([{flags}], rest_{n}_{variables})")
            return [self.define(f"rest_{n}_()", node.body, node), *call]
        (call,) = parse_at(node, f"{HELPERS}.if_stmt(..., then_{n}_, else_{n}_{variables})")
        call.value.args[0] = self.visit(node.test)
        then = self.define(f"then_{n}_()", node.body, node)
        return [then, self.define(f"else_{n}_()", node.orelse, node), call]

    def visit_While(self, node: Any) -> list[ast.stmt]:
        options = _loop_options(node)
        n, keywords = next(self.ids), self.loop_keywords(node, [node.test, *node.body]) + options
        call = parse_at(node, f"{HELPERS}.while_stmt(test_{n}_, body_{n}_{keywords})")
        test = self.define(f"test_{n}_()", [locate(ast.Return(node.test), node)], node)
        return [test, self.define(f"body_{n}_()", node.body, node), *call]

    def visit_For(self, node: Any) -> list[ast.stmt]:
        (take,) = parse_at(node, "target = next_item_")
        take.targets = [node.target]
        options = _loop_options(node)
        n, keywords = next(self.ids), self.loop_keywords(node, [take, *node.body]) + options
        (call,) = parse_at(node, f"{HELPERS}.for_stmt(..., body_{n}_{keywords})")
        call.value.args[0] = self.visit(node.iter)
        return [self.define(f"body_{n}_(next_item_)", [take, *node.body], node), call]

    def loop_keywords(self, node: Any, body: Sequence[ast.AST]) -> str:
        stop = f", stop=lambda: [{', '.join(sorted(node.flags))}]" if node.flags else ""
        return stop + self.variables(node, body)

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        self.generic_visit(node)
        message = [_lazy(copy.deepcopy(node.msg))] if node.msg else []
        node.test = _helper("check", node, node.test, *message)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if node.value is None:
            self.moved |= assigned([node])
            return locate(ast.Pass(), node)
        plain = ast.Assign([node.target], node.value)  # A nonlocal name may not be annotated.
        return self.visit(ast.copy_location(plain, node))

    def visit_Global(self, node: ast.stmt) -> ast.stmt:
        return locate(ast.Pass(), node)  # `rewrite` repeats the declaration at the top.

    visit_Nonlocal = visit_Global

    def visit_FunctionDef(self, node: Any) -> ast.AST:
        decorators = map(ast.unparse, getattr(node, "decorator_list", []))
        if obstacle(node) or any("do_not_convert" in text for text in decorators):
            return node
        return rewrite(node, self.owner)

    visit_Lambda = visit_FunctionDef

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node  # Its methods are converted when they are called.

    visit_AsyncFunctionDef = visit_ClassDef

    # Expressions

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and getattr(node.func.value, "id", "") == HELPERS:
            return node
        if getattr(node.func, "id", "") != "super":
            node.func = _helper("converted", node.func, node.func)
        elif not node.args and self.first_parameter:  # An inner function has no `self` to find.
            node.args = parse_at(node, f"__class__, {self.first_parameter[0].arg}")[0].value.elts
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        if contains([node.body, node.orelse], ast.NamedExpr):  # `:=` would bind in the lambda.
            node.test = _helper("python_only", node, node.test)
            return node
        return _helper("if_exp", node, node.test, _lazy(node.body), _lazy(node.orelse))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        if contains(node.values[1:], ast.NamedExpr):
            node.values[:-1] = [_helper("python_only", node, left) for left in node.values[:-1]]
            return node
        name, result = "and_" if isinstance(node.op, ast.And) else "or_", node.values[-1]
        for left in reversed(node.values[:-1]):
            result = _helper(name, node, left, _lazy(result))
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _helper("not_", node, node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`a < x < b` hides an `and`. It is spelled out if `x` can be evaluated twice."""
        middle = node.comparators[:-1]
        if not middle or contains(middle, ast.Call, ast.NamedExpr):
            return self.generic_visit(node)
        pairs = zip([node.left, *copy.deepcopy(middle)], node.ops, node.comparators)
        tests = [locate(ast.Compare(left, [op], [right]), node) for left, op, right in pairs]
        return self.visit(locate(ast.BoolOp(ast.And(), tests), node))


def _loop_options(loop: Any) -> str:
    """A keyword that hands over the `set_loop_options(...)` with which the loop's body begins."""
    call = getattr(loop.body[0], "value", None)
    if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("set_loop_options"):
        return f", options=lambda: {ast.unparse(call)}"
    return ""
