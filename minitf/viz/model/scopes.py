"""The user's own structure around each op: layers, name scopes, modules and Python functions.

An op of a graph has its name scopes in its name. An op on a tape, or one that was traced for a
picture, also has a `place`: the calls that were under way. Each scope and each call is a stretch of
the ops, so a longer one lies around a shorter one, and two that are the same stretch are one.
"""

import collections
import dis
import functools
import re
from dataclasses import dataclass
from types import CodeType
from typing import Any

from minitf.viz.model.scene import typed
from minitf.viz.record.program import Program, is_input

Path = tuple[str, ...]

# Lambdas and comprehensions, what autograph makes of a block, and a layer, which has a scope.
_NO_FOLD = re.compile(r"<.*|.*_\d+_|call")


@dataclass(eq=False)
class _Stretch:
    name: str
    key: Any
    is_call: bool
    ops: int = 0
    outside_frames: bool = False  # Some op of it is in no loop and no branch.


def scope_paths(program: Program) -> dict[Any, Path]:
    """The scopes around each op that computes, outermost first."""
    ops = [op for op in program.ops if not is_input(op)]
    named = {op: _name_scopes(op) for op in ops}
    if not any(op.place and len(op.place) > 2 for op in ops):
        return named
    around = _stretches(ops, named)
    names: dict[tuple[Path, _Stretch], str] = {}
    taken = collections.Counter[Path]()
    paths = {}
    for op in ops:
        sizes = {stretch.ops for stretch in around[op] if not stretch.is_call} | {1, len(ops)}
        path: Path = ()
        for stretch in sorted(around[op], key=lambda stretch: -stretch.ops):
            if not stretch.is_call:
                path += (stretch.name,)
            elif stretch.ops not in sizes and stretch.outside_frames and stretch.name:
                if (path, stretch) not in names:
                    count = taken[(*path, stretch.name)]
                    names[path, stretch] = f"{stretch.name}_{count}" if count else stretch.name
                    taken[(*path, stretch.name)] += 1
                sizes.add(stretch.ops)
                path += (names[path, stretch],)
        paths[op] = path
    return paths


def _name_scopes(op: Any) -> Path:
    name = getattr(op, "name", None) or (op.place[0] if op.place else "")
    return tuple(name.split("/")[:-1])


def _stretches(ops: list[Any], named: dict[Any, Path]) -> dict[Any, list[_Stretch]]:
    around, scopes, calls = {}, list[_Stretch](), list[_Stretch]()
    before: tuple[Any, ...] = ()
    for op in ops:
        frames = op.place[:0:-1] if op.place else ()
        keys = [
            (caller[1], frame[0], frame[2]) for caller, frame in zip(frames, frames[1:])
        ]  # Who called what, and in which frame.
        calls = calls[: _calls_that_go_on(calls, keys, before[1:], frames[1:])]
        calls += [_Stretch(_call_name(key[1]), key, True) for key in keys[len(calls) :]]
        same = [stretch.name == name for stretch, name in zip(scopes, named[op])]
        scopes = scopes[: [*same, False].index(False)]
        scopes += [_Stretch(name, name, False) for name in named[op][len(scopes) :]]
        around[op], before = scopes + calls, frames
        for stretch in around[op]:
            stretch.ops += 1
            stretch.outside_frames |= getattr(op, "context", None) is None
    return around


def _calls_that_go_on(calls: list[_Stretch], keys: list[Any], before: Any, now: Any) -> int:
    """A new call may get the address of the last one's frame. It shows by starting over."""
    for level, (call, key, earlier, (code, at, _)) in enumerate(zip(calls, keys, before, now)):
        if call.key != key or at < min(earlier[1], _first_loop(code)):
            return level
    return min(len(calls), len(keys))


@functools.lru_cache(maxsize=1024)
def _first_loop(code: CodeType) -> int:
    jumps = [one for one in dis.get_instructions(code) if "JUMP" in one.opname]
    return min((one.argval for one in jumps if one.argval < one.offset), default=len(code.co_code))


def _call_name(code: CodeType) -> str:
    """A function goes by its name, and a module by its class. Empty for what is no fold."""
    if code.co_name in ("__call__", "forward"):
        return typed(getattr(code, "co_qualname", "module.").split(".")[-2:][0])
    return "" if _NO_FOLD.fullmatch(code.co_name) else typed(code.co_name)


def shared_levels(paths: list[Path]) -> int:
    """How many scopes lie around all of these paths."""
    low, high = min(paths, default=()), max(paths, default=())
    return [*(a == b for a, b in zip(low, high)), False].index(False)
