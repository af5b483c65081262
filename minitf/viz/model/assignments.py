"""Read from Python's bytecode what the user called a result.

An op's `place` has the instruction at which each caller stood. If the next one stores a name, then
the last op that the instruction made has that name. So `q = ...; k = ...` on one line, `a, b = ...`
and `self.h = ...` need no source text.
"""

import dis
import functools
import itertools
from collections.abc import Iterator
from types import CodeType
from typing import Any

_STORES = ("STORE_FAST", "STORE_NAME", "STORE_GLOBAL", "STORE_DEREF")


def assignments(ops: list[Any]) -> Iterator[tuple[list[Any], tuple[str, ...]]]:
    """The ops that an instruction made, and the names that it then stored; outer callers first."""
    for level in range(1, max((len(op.place) for op in ops), default=0)):
        for frames, run in itertools.groupby(ops, key=functools.partial(_callers, level=level)):
            if len(frames) == level and (names := _stored_after(*frames[0][:2])):
                yield list(run), names


def _callers(op: Any, level: int) -> tuple[Any, ...]:
    return op.place[1:][-level:]


@functools.lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [one for one in dis.get_instructions(code) if one.opname != "EXTENDED_ARG"]


@functools.lru_cache(maxsize=4096)
def _stored_after(code: CodeType, offset: int) -> tuple[str, ...]:
    instructions = _instructions(code)
    at = sum(one.offset <= offset for one in instructions)
    rest = instructions[at + (instructions[at - 1].opname == "PRECALL") :]
    if rest and rest[0].opname == "UNPACK_SEQUENCE":
        stores = itertools.takewhile(lambda one: one.opname.startswith(_STORES), rest[1:])
        names = [name for one in stores for name in _names(one)]
        return tuple(names[: rest[0].argval]) if len(names) >= rest[0].argval > 1 else ()
    if rest and rest[0].opname.startswith(_STORES):
        return _names(rest[0])[:1]
    is_attribute = len(rest) > 1 and rest[1].opname == "STORE_ATTR"
    return _names(rest[1]) if is_attribute and rest[0].opname.startswith("LOAD_") else ()


def _names(store: dis.Instruction) -> tuple[str, ...]:
    """Newer Pythons store two names in one instruction."""
    return store.argval if isinstance(store.argval, tuple) else (store.argval,)
