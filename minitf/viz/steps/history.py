"""The traversal's state after any of its events, and a sentence for each event."""

import bisect
import collections
from typing import Any

from minitf.control_flow.contexts import Loop
from minitf.control_flow.primitives import Enter, Exit, Merge, NextIteration, Switch
from minitf.viz.model import notation, rules
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import typed
from minitf.viz.record.events import Visit


class History:
    """Looks things up by time. Time `t` is just after `visits[t]`."""

    def __init__(self, reading: Reading) -> None:
        assert reading.program.backward is not None
        self.reading, self.backward = reading, reading.program.backward
        self.visits = self.backward.visits
        self.popped = collections.defaultdict(list)  # op -> times
        self.counts = collections.defaultdict(list)  # op -> (time, count)
        self.arrivals = collections.defaultdict(list)  # id(tensor) -> (time, sender, gradient)
        self.entered: list[Any] = []  # All that was ever queued, in order.
        self._spans: list[tuple[int, int]] = []  # The part of it that is the queue, at each time.
        front = 0
        for time, visit in enumerate(self.visits):
            if visit.op is not None:
                self.popped[visit.op].append(time)
                front += 1
            for op, count in visit.counts:
                self.counts[op].append((time, count))
            for x, g in visit.sent:
                self.arrivals[id(x)].append((time, visit.op, g))
            self.entered += visit.queued
            self._spans.append((front, len(self.entered)))

    def queue(self, time: int) -> list[Any]:
        """The queued ops, front first."""
        return self.entered[slice(*self._spans[time])]

    def done(self, time: int) -> int:
        """How many ops have been popped. They are the first of `entered`."""
        return self._spans[time][0]

    def count(self, op: Any, time: int) -> int:
        """The pending count of `op`."""
        changes = bisect.bisect_right(self.counts[op], time, key=lambda change: change[0])
        return self.counts[op][changes - 1][1] if changes else self.backward.pending[op]

    def arrived(self, x: Any, time: int) -> list[Any]:
        """The partial gradients that have reached `x`."""
        return [g for when, _, g in self.arrivals[id(x)] if when <= time]

    def is_popped(self, op: Any, time: int) -> bool:
        """Whether `op` has been popped, at least once."""
        return bool(self.popped.get(op)) and self.popped[op][0] <= time

    def title(self, time: int) -> str:
        """A few words for one event."""
        visit = self.visits[time]
        if visit.op is None:
            return f'the loop state\'s "{visit.hook}" hook' if visit.hook else "count and seed"
        label, heading = self.reading.label(visit.op), self.reading.heading(visit.op)
        return f"pop {label[:24]}" + ("" if label == heading else f" ({heading[:20]})")

    def sentence(self, time: int) -> str:
        """What happened in one event."""
        visit = self.visits[time]
        if visit.hook:
            return self._hook(visit)
        if visit.op is None:
            return self._start(visit)
        parts = [self._sum(*details) for details in visit.sums if self._owns(visit, details[0])]
        if visit.zeros:
            label = self.reading.label(visit.op)
            parts.append(f"No gradient came for an output of {label}, so it gets zeros.")
        if not visit.grads:
            return " ".join([*parts, self._end(visit)])
        if self.popped[visit.op][0] < time:
            parts.append(
                f"Second visit: ∂{self.reading.name(visit.op.inputs[0])} has come round through "
                "the body, and closes the backward loop."
            )
            return " ".join(parts)
        return " ".join([*parts, self._sends(visit, time)])

    def _owns(self, visit: Visit, x: Any) -> bool:
        return self.reading.program.producer(x) is visit.op

    def _start(self, visit: Visit) -> str:
        reading = self.reading
        if not visit.sent:
            return "No differentiable path leads to what was asked for, so nothing is queued."
        seeds = [reading.stated(f"∂{reading.name(y)}", g, False) for y, g in visit.sent]
        ready = notation.listed([reading.label(op) for op in visit.queued]) or "nothing"
        return (
            "Each op counts the gradients that it must wait for. "
            f"The seed is {notation.listed(seeds)}, and the queue starts with {ready}."
        ) + "".join(f" {note}" for note in self._loop_notes(visit))

    def _loop_notes(self, visit: Visit) -> list[str]:
        """What the loop state's `release` hook did."""
        label = self.reading.label
        notes = [f"{label(op)} is held until all its loop's Exits are ready." for op in visit.held]
        if any(op.is_a(Exit) for op in visit.queued):
            early = notation.listed([label(op) for op in visit.queued if op.is_a(Switch)])
            notes.append(f"The loop state lets {early} in early, to break the cycle.")
        return notes

    def _sum(self, x: Any, terms: list[Any], total: Any) -> str:
        values = [
            self.reading.value(g) or ""
            for g in notation.shortened(terms, 6)
            if not isinstance(g, str)
        ]
        name = self.reading.name(x)
        if all(values) and len(terms) <= 6 and not any(", " in value for value in values):
            return f"AddN sums ∂{name} = {notation.added(values)} = {self.reading.value(total)}."
        return f"AddN sums the {len(terms):,} parts of ∂{name}."

    def _end(self, visit: Visit) -> str:
        x = next((y for y in visit.op.outputs if id(y) in self.backward.totals), None)
        if x is None:
            return f"No gradient reached {self.reading.label(visit.op)}."
        answer = self.reading.stated(f"∂{self.reading.name(x)}", self.backward.totals[id(x)], False)
        return f"The way ends here: {answer.replace('  ', ' has shape ')}."

    def _sends(self, visit: Visit, time: int) -> str:
        """As in "b sends 1 · 5 = 5 back to a, which still waits for c"."""
        reading, label = self.reading, self.reading.label
        sent = [(i, g) for i, g in enumerate(visit.partials) if g is not None]
        parts = [
            f"{self._amount(visit, i, g)} {'back ' * (n == 0)}to "
            f"{label(reading.program.producer(visit.op.inputs[i]))}"
            for n, (i, g) in enumerate(sent[:3])
        ]
        if len(sent) > 3:
            parts.append(f"{len(sent) - 3} more")
        text = f"{label(visit.op)} sends {notation.listed(parts) or 'nothing back'}"
        told = list(dict.fromkeys(op for op, _ in visit.counts))
        waiting = [op for op in told if self.count(op, time) > 0 and op not in visit.queued]
        if len(told) == 1 and waiting and told[0] not in self.queue(time):
            others = self._awaited(told[0], time)
            if not self.is_popped(told[0], time):
                return f"{text}, which still waits for {others} and so stays out of the queue."
        if len(told) == 1 and visit.queued == told:
            return f"{text}, which has all its gradients now and joins the queue."
        return " ".join([f"{text}.", *self._consequences(visit, waiting, time)])

    def _consequences(self, visit: Visit, waiting: list[Any], time: int) -> list[str]:
        label, notes = self.reading.label, []
        if visit.queued:
            verb = "joins" if len(visit.queued) == 1 else "join"
            notes.append(f"{notation.listed([*map(label, visit.queued)])} {verb} the queue.")
        notes += self._loop_notes(visit)
        waiting = [op for op in waiting if op not in self.queue(time)]
        for op in [op for op in waiting if not self.is_popped(op, time)][:2]:
            notes.append(f"{label(op)} still waits for {self._awaited(op, time)}.")
        return notes

    def _awaited(self, op: Any, time: int) -> str:
        senders = [
            self.reading.label(sender)
            for y in op.outputs
            for when, sender, _ in self.arrivals[id(y)]
            if when > time
        ]
        return notation.listed(list(dict.fromkeys(senders))) or "another consumer"

    def _amount(self, visit: Visit, position: int, g: Any) -> str:
        reading = self.reading
        rule = rules.in_numbers_or_names(reading, visit, position)
        if visit.op.is_a(Switch, Merge, Enter, Exit, NextIteration):
            rule = reading.value(g) or f"∂{reading.name(visit.op.inputs[position])}"
        value = reading.value(g)
        return rule if value in (None, rule) else f"{rule} = {value}"

    def _hook(self, visit: Visit) -> str:
        first = visit.details[0]
        if visit.hook == "save":
            pushed = self.reading.value(first)
            return (
                f"That rule needs {self.reading.name(first)} from every iteration. So the forward "
                f"loop pushes {pushed or 'it'} on a stack, and the backward loop pops it."
            )
        if visit.hook != "mirror":
            return f"The loop state reports: {typed(visit.hook)}."
        name = typed(first.name.removesuffix("/"))
        if isinstance(first, Loop):
            return (
                f'The gradient of "{name}" is a second loop. A counter joins the forward loop, '
                "and the backward loop counts down from where it ends."
            )
        side = str(first.side).lower()
        return f'The {side} branch of "{name}" gets a backward twin, on the same predicate.'
