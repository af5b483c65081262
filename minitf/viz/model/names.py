"""Give each tensor a short name. A user's names win over generated letters.

In order of preference: a parameter's or variable's name, a `name=` argument, the left side of the
line that made it (`h = tf.tanh(z)`), a variable of the caller that holds it, and then a letter.
"""

import collections
import functools
import itertools
import linecache
import re
from collections.abc import Iterator
from typing import Any

from minitf.control_flow.contexts import Loop
from minitf.control_flow.primitives import Enter, Exit, LoopCond, Merge, NextIteration, Switch
from minitf.core import OPS
from minitf.ops.array.creation import Const, Fill, Placeholder
from minitf.ops.array.identity import Identity
from minitf.ops.math.arithmetic import AddN
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.viz.model.assignments import assignments
from minitf.viz.model.scene import typed
from minitf.viz.record.program import Program, is_input

# These pass a value on unchanged, so their output goes by the name of their input.
CARRIERS = (Identity, ReadVariableOp, Enter, Switch, NextIteration, Exit, LoopCond)
_DEFAULT_NAMES: tuple[str, ...] = (
    "add",
    "truediv",
    "variable",
    "captured",
    "read",
    "fill",
    "ones",
    "zeros",
)
_DEFAULT_NAMES += ("unchanged",)
_ASSIGNMENT = re.compile(r"\s*(?:self\.)?(\w+)\s*[-+*/@]?=(?!=)[^;]*")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_LONGEST_NAME = 40


def subscript(number: int) -> str:
    """A number in small, low digits."""
    return str(number).translate(_SUBSCRIPTS)


def users_names(program: Program) -> dict[int, str]:
    """The names that the user has given to tensors, in one way or another."""
    names = dict(program.hints)
    made = [op for op in program.ops if op.origin and getattr(op, "forward_op", None) is None]
    names.update(_assigned_names(program))
    if program.graph is not None:
        names.update(_loop_variables(program.ops))
        names.update(_given_names(made))
    names.update(program.names)
    return {key: _short(typed(name)) for key, name in names.items() if name != "_"}


def _assigned_names(program: Program) -> Iterator[tuple[int, str]]:
    """The last op that a line makes is what it assigns; in a Python loop, once on each pass."""
    if program.graph is not None:
        everything = program.graph.get_operations()[: program.ops[-1].index + 2]
    else:
        everything = list(dict.fromkeys(program.tape.producers.values()))
    made = [op for op in everything if op.origin and getattr(op, "forward_op", None) is None]
    yield from _stored_names([op for op in made if op.place])
    made = [op for op in made if not op.place]  # A graph that was built before the picture.
    runs = [list(run) for _, run in itertools.groupby(made, key=lambda op: op.origin)]
    for run, following in itertools.zip_longest(runs, runs[1:]):
        line = linecache.getline(run[0].origin[0].co_filename, run[0].origin[1])
        found = _ASSIGNMENT.fullmatch(line)
        if found and _is_result(run[-1], following and following[0], line):
            is_update = len(re.findall(rf"\b{found[1]}\b", line)) > 1 or re.search("[-+*/]=", line)
            stride = period([op.type for op in run]) if is_update else len(run)
            yield from ((id(op.outputs[0]), found[1]) for op in run[::-stride])


def _stored_names(ops: list[Any]) -> Iterator[tuple[int, str]]:
    for run, names in assignments(ops):
        last = run[-1]
        line = linecache.getline(last.origin[0].co_filename, last.origin[1])
        if len(names) > 1 and len(last.outputs) == len(names):
            yield from zip(map(id, last.outputs), names)
        elif len(names) == 1 and _is_result(last, None, line):
            is_update = len(re.findall(rf"\b{names[0]}\b", line)) > 1 or re.search("[-+*/]=", line)
            stride = period([op.type for op in run]) if is_update else len(run)
            yield from ((id(op.outputs[0]), names[0]) for op in run[::-stride])


def period(types: list[str]) -> int:
    """The length of the shortest stretch that `types` repeats."""
    lengths = range(1, min(len(types) // 2, 64) + 1)
    return next((n for n in lengths if types[n:] == types[:-n]), len(types))


def _is_result(op: Any, following: Any, line: str) -> bool:
    """Is the last op of a line what the line assigns? Not if the line does more than we see."""
    code = op.origin[0]
    if code.co_name.startswith("<") and code.co_name != "<module>":
        return False  # A lambda or a comprehension is only a part of its line.
    if op.is_a(Placeholder):
        return "placeholder" in line
    if op.is_a(Const):
        return (
            getattr(op, "name", "Const").rpartition("/")[2].startswith(("Const", "ones", "zeros"))
        )
    if following is not None and following.origin[0].co_name in re.findall(r"\w+", line):
        return False  # It is an argument of a function that the line goes on to call.
    if op.is_a(Fill, AddN) and "gradient" in line:
        return False
    if op.is_a(Merge):
        return not is_loop_merge(op)
    return len(op.outputs) == 1 and (not op.is_a(*CARRIERS) or op.is_a(Exit))


def _short(name: str) -> str:
    parts = name.split("/")
    return "/".join(p if len(p) <= _LONGEST_NAME else p[: _LONGEST_NAME - 1] + "…" for p in parts)


def _given_names(ops: list[Any]) -> Iterator[tuple[int, str]]:
    types = {_stem(name) for name in (*OPS, *_DEFAULT_NAMES)}
    op_names = {op.name for op in ops}
    for op in ops:
        scope, _, name = op.name.rpartition("/")
        if not op.outputs or _stem(name) in types:
            continue
        if op.is_a(Const) and scope in op_names:
            continue  # A number that was converted for an op, such as "mul/y".
        is_label = is_input(op) or (op.is_a(Identity) and op.context is None)
        line = linecache.getline(op.origin[0].co_filename, op.origin[1])
        if is_label or f'"{name}"' in line or f"'{name}'" in line:
            yield id(op.outputs[0]), op.name if op.outputs[0].dtype.is_handle else name


@functools.lru_cache(maxsize=4096)
def _stem(name: str) -> str:
    return re.sub(r"_\d+$|V2$|_", "", name).lower()


def _loop_variables(ops: list[Any]) -> Iterator[tuple[int, str]]:
    """A loop's Merges are its variables, which are named after the parameters of its body."""
    inside = collections.defaultdict(list)
    for op in ops:
        inside[op.context].append(op)
    for loop, members in inside.items():
        if not isinstance(loop, Loop):
            continue
        start = loop.merges[0].origin
        merges = [op for op in loop.merges if op.origin == start]  # Not those of a gradient.
        for code in dict.fromkeys(op.origin[0] for op in reversed(members)):
            if code is not start[0] and code.co_argcount == len(merges):
                yield from zip([id(op.outputs[0]) for op in merges], code.co_varnames)
                break


def is_loop_merge(op: Any) -> bool:
    """Whether `op` is the Merge at which a loop's variable comes round."""
    return op.is_a(Merge) and any(x.op.is_a(NextIteration) for x in op.inputs)


def distinct_names(tensors: list[Any], given: dict[int, str], fallback: dict[int, str]) -> Any:
    """A name for each of `tensors`, by id. Those that share one are numbered: h₁, h₂."""
    names = {id(x): given[id(x)] for x in tensors if id(x) in given}
    tails = collections.Counter(tail for name in names.values() for tail in _tails(name))
    for key, name in names.items():  # "net/hidden/W" is "W", or "hidden/W" if there are two.
        names[key] = next((tail for tail in _tails(name) if tails[tail] == 1), name)
    taken = set(names.values())
    for key, name in fallback.items():
        free = [other for other in (name, "f") if other not in taken]
        if key not in names and free:
            names[key] = free[0]
    taken.update(names.values())
    uses, seen = collections.Counter(names.values()), collections.Counter[str]()
    taken.update(name.rstrip("0123456789_") for name in list(taken))  # No b beside b1.
    letters = (name for name in _letters() if name not in taken)
    for x in tensors:
        if id(x) not in names:
            names[id(x)] = next(letters)
        elif uses[name := names[id(x)]] > 1:
            seen[name] += 1
            names[id(x)] = name + subscript(seen[name])
    return names


def _tails(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


def _letters() -> Iterator[str]:
    yield from "abcdefhkmnpqrsuv"
    for number in itertools.count(17):
        yield f"t{number}"
