"""What the `with` blocks around a line of code say about the ops that it makes.

A name scope, a device and a control dependency all work alike. Entering the block changes a field
of the graph's `scope`, each new op copies from there, and leaving the block changes it back.

>>> graph = Scopes()
>>> with graph.name_scope("layer"):
...     graph.unique_name("add"), graph.unique_name("add")
('layer/add', 'layer/add_1')
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterator
from typing import Any

from minitf.core import hooks
from minitf.core.context import Context
from minitf.core.operation import Operation
from minitf_c.node import Rules

_VALID_NAME = re.compile(r"[^\s:^/][^\s:]*")
_DEVICE = re.compile(r"(?i)(?:^/?|/)(?:device:)?(cpu|gpu|tpu):")


class Block:
    """One `with control_dependencies(...)`: what to wait for, and the ops made in it so far."""

    def __init__(self, waits_for: list[Operation]) -> None:
        self.waits_for = waits_for
        self.made: set[Operation] = set()


class _Scope(threading.local):
    """What the `with` blocks around the running line say. Each thread has its own."""

    prefix = ""
    device = ""
    blocks: tuple[Block, ...] = ()
    context: Context | None = None
    forward_op: Operation | None = None
    overrides: dict[str, Rules] = {}
    loop_state: Any = None


class Setting:
    """Sets fields of a scope for the length of a `with` block."""

    def __init__(self, scope: _Scope, settings: dict[str, Any]) -> None:
        self._scope, self._settings = scope, settings

    def __enter__(self) -> None:
        self._before = {field: getattr(self._scope, field) for field in self._settings}
        vars(self._scope).update(self._settings)

    def __exit__(self, *error: object) -> None:
        vars(self._scope).update(self._before)


class Scopes:
    """The part of a `Graph` that keeps its scopes and hands out names."""

    def __init__(self) -> None:
        super().__init__()
        self.scope = _Scope()
        self._name_counts: dict[str, int] = {}
        self._lock = threading.Lock()

    def setting(self, **settings: Any) -> Setting:
        """A `with` block that changes some fields of this thread's `scope`."""
        return Setting(self.scope, settings)

    def inside(self, context: Context | None) -> Setting:
        """A `with` block that builds in `context`, free of the control dependencies around it."""
        return self.setting(context=context, blocks=())

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefix new names. A `name` that ends in "/" re-enters that scope; None leaves all."""
        prefix = name if not name or name.endswith("/") else self.unique_name(name) + "/"
        with self.setting(prefix=prefix or ""):
            yield self.scope.prefix

    def device(self, device_name: str | None) -> Setting:
        """Label new operations with a device. Labels are kept and drawn; all runs on the CPU."""
        if not isinstance(device_name, (str, type(None))):
            raise TypeError(f"A device is a name such as '/cpu:0', not {device_name!r}.")
        label = _DEVICE.sub(lambda found: f"/device:{found[1].upper()}:", device_name or "")
        return self.setting(device=label)

    def gradient_override_map(self, op_type_map: dict[str, str]) -> Setting:
        """Give new ops of these types the gradients that `tf.RegisterGradient` has named."""
        overrides = {kind: hooks.NAMED_GRADIENTS[name] for kind, name in op_type_map.items()}
        return self.setting(overrides={**self.scope.overrides, **overrides})

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, with a suffix such as "_1" if it is taken."""
        if not isinstance(name, str):
            return self.unique_name(str(getattr(name, "name", name)), mark_as_used)
        if not _VALID_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot be a name: it must hold no spaces and no colon.")
        base = unique = self.scope.prefix + name
        with self._lock:
            counts = self._name_counts  # Names that differ only in case collide.
            count = counts.get(base.lower(), 0)
            while unique.lower() in counts:
                unique, count = f"{base}_{count}", count + 1
            if mark_as_used:
                counts[base.lower()] = count
                counts[unique.lower()] = 1
        return unique

    def reserve_names_of(self, other: Scopes) -> None:
        """Treat the names that `other` has given out as taken here too."""
        self._name_counts.update(other._name_counts)

    def get_name_scope(self) -> str:
        """The current prefix of new names, without its last slash."""
        return self.scope.prefix.removesuffix("/")

    def _control_inputs_for(self, op: Operation) -> list[Operation]:
        """What the open blocks make `op` wait for, less what its inputs already imply."""
        sources = {x.op for x in op.inputs}
        waits_for: list[Operation] = []
        for block in self.scope.blocks:
            if block.made.isdisjoint(sources):
                waits_for += [other for other in block.waits_for if other not in sources]
            block.made.add(op)
        return list(dict.fromkeys(waits_for))
