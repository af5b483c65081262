"""What a `focus=` argument stands for: a tensor, an op, a scope, or numbers such as "#3-#9"."""

import re
from typing import Any

from minitf.viz.model import notation
from minitf.viz.model.reading import Reading


def ops_in_focus(reading: Reading, focus: Any) -> set[Any]:
    """The shown ops that one focus, or a list of them, names."""
    items = focus if isinstance(focus, (list, tuple)) else [focus]
    return {op for item in items for op in _find(reading, item)}


def _find(reading: Reading, focus: Any) -> list[Any]:
    if isinstance(focus, str) and (span := re.fullmatch(r"#(\d+)(?:[-–]#?(\d+))?", focus)):
        first, last = int(span[1]), int(span[2] or span[1])
        found = [op for op, number in reading.number.items() if first <= number <= last]
    elif id(focus) in reading.program.entries:
        found = [reading.program.producer(reading.resolve(focus))]
    else:
        name = re.sub(r":\d+$|/$", "", str(getattr(focus, "name", focus)))
        names = {op: reading.full_name(op) for op in reading.ops}
        found = [op for op in names if f"{names[op]}/".startswith(f"{name}/")]
        found = found or [op for op in names if f"/{name}/" in f"/{names[op]}/"]
        found = found or [op for op in names if f"/{name}/" in f"/{getattr(op, 'name', '')}/"]
        found = found or [op for op in reading.ops if reading.label(op) == name]
    if not found:
        scopes = sorted(reading.sublayers(list(reading.number)))
        raise ValueError(
            f"focus={focus!r} is no op or scope of this picture.\nPass a tensor, an op's name, "
            f"numbers such as '#3-#9', or a scope: {notation.listed(scopes) or 'it has none'}."
        )
    return found
