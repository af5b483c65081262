"""One restore: a walk over a checkpoint's graph and the program's objects, in step.

An object may lack a child that the checkpoint has for it, as a layer does before it is built. The
restore then listens to that object, and takes up the walk at each new child. So every edge is
followed once, early or late.
"""

from __future__ import annotations

import functools
import warnings
import weakref
from collections.abc import Iterable
from typing import Any

from minitf.core import errors
from minitf.io.checkpoint.bundle import BundleReader
from minitf.ops.state.variable import Variable
from minitf.train import storage
from minitf.train.base_optimizer import BaseOptimizer
from minitf.train.object_graph import OWNERS, SavedGraph
from minitf.train.tracking import Migration, Trackable, restorable_children
from minitf.train.watching import Watched, unwatched, watched

Match = tuple[int, Any]  # A node of the checkpoint, and the object that stands for it.


class Restore:
    """Gives out a checkpoint's values. If it ends with some still `unused`, it warns."""

    def __init__(self, reader: BundleReader) -> None:
        self.reader, self.graph = reader, SavedGraph(reader)
        # All is read now: the file may be gone by the time that an optimizer makes its slots.
        self.unused = {number: _read(reader, key) for number, key in self.graph.keys.items()}
        self.matched: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # The node of each matched object, by its id.
        self._slots: dict[int, dict[tuple[int, str], int]] = {}
        self._optimizers: list[Match] = []
        self._warning: Any = None

    def start(self, *roots: Trackable) -> None:
        """Restore all that the roots hold by now, or raise and change nothing."""
        self._take([(0, root) for root in roots])
        self._warning = weakref.finalize(
            self, _warn_of, self.unused, self.graph.keys, self.reader.prefix
        )

    def expect_partial(self) -> None:
        """Do not warn of unused values."""
        if self._warning is not None:
            self._warning.detach()

    def _offer(self, parent: Any, number: int, children: dict[str, Any]) -> None:
        """Go on from new `children` of the object that stands for node `number`."""
        if self.unused:
            self._take(self._edges(number, children))
            self._watch_inside(parent, number, children, set())

    def _edges(self, number: int, children: dict[str, Any]) -> list[Match]:
        saved = self.graph.children[number]
        return [(saved[name], child) for name, child in children.items() if name in saved]

    def _take(self, starts: list[Match]) -> None:
        found = self._walk(starts)
        numbers = {id(item): number for number, item in found}
        optimizers = [match for match in found if isinstance(match[1], BaseOptimizer)]
        slots: list[Match] = []
        for number, optimizer in optimizers:
            places = enumerate(optimizer._trained())
            slots += self._slots_of(number, optimizer, places, dict(found), numbers)
        for number, optimizer in self._optimizers:  # A variable may come after its slots.
            late = [(-1, item) for _, item in found if isinstance(item, Variable)]
            slots += self._slots_of(number, optimizer, late, {}, numbers)
        self._assign(found + slots)
        self._optimizers += optimizers
        for number, item in found:
            if isinstance(item, Trackable):
                self._listen(item, number)

    def _walk(self, starts: list[Match]) -> list[Match]:
        """The new matches at `starts` and under them, breadth first."""
        found, queue, seen = [], list(starts), set()
        for number, item in queue:
            mark = number, id(item) if number == 0 or isinstance(item, _CONTAINERS) else None
            if number not in self.matched and mark not in seen:
                seen.add(mark)
                found.append((number, item))
                queue += self._edges(number, restorable_children(item))
        return found

    def _slots_of(
        self,
        number: int,
        optimizer: BaseOptimizer,
        variables: Iterable[tuple[int, Variable]],
        taken: dict[int, Any],
        numbers: dict[int, int],
    ) -> list[Match]:
        """The slots of some of an optimizer's variables, which come with their places in it."""
        if number not in self._slots:
            self._slots[number] = self.graph.slots(number, optimizer._slot_lists())
        found: list[Match] = []
        for place, variable in variables:
            owner = numbers.get(id(variable), self._numbers.get(id(variable)))
            if owner is None:  # TensorFlow reaches some variables only through their optimizer.
                owner = self.graph.items(number, OWNERS).get(str(place))
                if owner is None or owner in self.matched or owner in taken:
                    continue
                found.append((owner, variable))
            for name, slot in optimizer._slots_of(variable).items():
                if (owner, name) in self._slots[number]:
                    found.append((self._slots[number][owner, name], slot))
        return found

    def _offer_slots(self, number: int, optimizer: Any, place: int, variable: Variable) -> None:
        self._assign(self._slots_of(number, optimizer, [(place, variable)], {}, {}))

    def _assign(self, found: list[Match]) -> None:
        fresh = {n: item for n, item in found if n in self.unused and isinstance(item, Variable)}
        for number, variable in fresh.items():
            if problem := storage.mismatch(self.reader, self.graph.keys[number], variable):
                raise ValueError(problem)
        storage.assign_all([(variable, self.unused.pop(n)) for n, variable in fresh.items()], None)
        for variable in fresh.values():
            vars(variable)["_was_restored"] = True  # A layer's `weights=` must not undo it.
        for number, item in found:
            if isinstance(item, Migration) and number in self.unused:
                item.take(self.unused.pop(number))
            elif isinstance(item, (Variable, Trackable)):
                self.matched.setdefault(number, item)
                self._numbers[id(item)] = number

    def has_restored(self, variable: Variable) -> bool:
        """Whether `variable` got a value."""
        return id(variable) in self._numbers

    def _lacks_some(self, number: int, children: dict[str, Any]) -> bool:
        saved = self.graph.children[number]
        return bool(self.unused) and any(
            name not in children and child not in self.matched for name, child in saved.items()
        )

    def _listen(self, item: Trackable, number: int) -> None:
        """Hear of the children and slots that `item` gains, in place of any earlier restore."""
        for hook in ("_on_growth", "_on_slots"):
            earlier = vars(item).pop(hook, None)
            if earlier is not None and earlier.func.__self__ is not self:
                earlier.func.__self__.expect_partial()
        children = restorable_children(item)
        if self._watch_inside(item, number, children, set()) or self._lacks_some(number, children):
            vars(item)["_on_growth"] = functools.partial(self._offer, item, number)
        if self.unused and isinstance(item, BaseOptimizer):
            vars(item)["_on_slots"] = functools.partial(self._offer_slots, number, item)

    def _watch_inside(
        self, parent: Any, number: int, children: dict[str, Any], seen: set[int]
    ) -> bool:
        """Put a stand-in for each container that lacks an item, at any depth. True if any does."""
        saved, waits = self.graph.children[number], False
        for name, child in children.items():
            if name in saved and isinstance(child, _CONTAINERS) and id(child) not in seen:
                new, lacks = self._watching(child, saved[name], seen | {id(child)})
                waits |= lacks
                if new is not child:
                    _replace(parent, name, child, new)
        return waits

    def _watching(self, container: Any, number: int, seen: set[int]) -> tuple[Any, bool]:
        if isinstance(container, Watched):
            container.listener = None
        original = unwatched(container)
        items = list(original) if isinstance(original, tuple) else original
        children = restorable_children(original)
        waits = self._watch_inside(items, number, children, seen)
        if isinstance(original, tuple) and any(a is not b for a, b in zip(items, original)):
            return getattr(original, "_make", tuple)(items), True
        if not self._lacks_some(number, children):
            return original, waits
        return watched(original, functools.partial(self._offer, original, number)), True


_CONTAINERS = (list, tuple, dict)


def _replace(parent: Any, name: str, old: Any, new: Any) -> None:
    holder: Any = vars(parent) if isinstance(parent, Trackable) else parent
    keys: Any = holder if isinstance(holder, dict) else range(len(holder))
    likely = name if keys is holder else int(name) if name.isdecimal() else -1
    for key in [likely] if likely in keys else keys:
        if holder[key] is old:
            holder[key] = new


def _read(reader: BundleReader, key: str) -> Any:
    try:
        reader.dtype(key)
    except errors.UnimplementedError:
        return None  # It is an error only for a variable that wants this value.
    return reader.read(key)


def short_keys(keys: Iterable[str]) -> list[str]:
    """Keys without the ending that they all share."""
    return [key.partition("/.ATTRIBUTES")[0] for key in keys]


def _warn_of(unused: dict[int, Any], keys: dict[int, str], prefix: str) -> None:
    names = [name for name in short_keys(keys[n] for n in unused) if name != "save_counter"]
    if names:
        warnings.warn(
            f"No variable took {len(names)} of the values in '{prefix}': {', '.join(names[:10])}"
            f"{', ...' * (len(names) > 10)}.\n"
            "If that is meant, say restore(path).expect_partial().",
            stacklevel=1,
        )
