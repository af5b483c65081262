"""Write a recorded program down for the page's script. `script/content.d.ts` describes the result.

Ops and scopes are `nodes`, and refer to each other and to `tensors` by their places in those lists.
"""

import collections
from typing import Any

from minitf.control_flow.contexts import Branch
from minitf.core import messages
from minitf.viz.model import notation, rules
from minitf.viz.model.focus import ops_in_focus
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import plain, typed
from minitf.viz.page import stepper
from minitf.viz.page.arrays import Arrays, Json
from minitf.viz.page.scopes import Scope, scope_tree
from minitf.viz.record.program import is_input
from minitf.viz.steps.execution import RunSteps
from minitf.viz.steps.traversal import TraversalSteps


class Content:
    """All that a page knows about one program. For a trace, `steps` are its steps."""

    def __init__(self, reading: Reading, steps: object, budget: int) -> None:
        self.reading, self.program, self.steps = reading, reading.program, steps
        self.history: Any = getattr(steps, "history", None) or stepper.history_of(reading)
        self.ids = {op: i for i, op in enumerate(reading.ops)}
        self.arrays = Arrays(budget, reading.layout_of)
        self.tensors: list[Json] = []
        self._tensor_ids: dict[int, int] = {}
        self._series_ids: dict[tuple[int, bool], int | None] = {}
        self._live = stepper.live_times(steps) if isinstance(steps, RunSteps) else {}
        self._parts = self._partial_gradients()
        self._sources = {id(x) for x in self.program.sources}

    def written(self, options: Options) -> Json:
        """The whole, ready for `json.dumps`."""
        reading = self.reading
        nodes = [self._op(op) for op in reading.ops]
        tree, shared_levels = scope_tree(reading)
        root = self._add_scope(tree, nodes)
        focus = () if options.focus is None else ops_in_focus(reading, options.focus)
        targets = [self._tensor(reading.resolve(y)) for y in self.program.targets]
        return {
            "nodes": nodes,
            "root": root,
            "tensors": self.tensors,
            "targets": list(dict.fromkeys(targets)),
            "focus": sorted(self.ids[op] for op in focus),
            "depth": options.depth and max(1, options.depth - shared_levels),
            "notes": self.program.notes,
            "steps": self._steps(),
            **self.arrays.written(),
        }

    def _steps(self) -> Json | None:
        if isinstance(self.steps, RunSteps):
            return {**stepper.run(self.steps, self.ids), "start": 0}
        if self.history is None:
            return None
        ends = self.steps.ends if isinstance(self.steps, TraversalSteps) else None
        steps = stepper.traversal(self.history, ends, self.ids)
        return {**steps, "start": 0 if ends else len(steps["ends"]) - 1}

    def _add_scope(self, scope: Scope, nodes: list[Json]) -> int:
        children = [
            self._add_scope(child, nodes) if isinstance(child, Scope) else self.ids[child]
            for child in scope.children
        ]
        nodes.append({"title": typed(scope.title), "children": children, **self._formula(scope)})
        return len(nodes) - 1

    def _formula(self, scope: Scope) -> Json:
        """What a short scope computes, as one equation."""
        ops = [op for op in scope.ops() if not is_input(op)]
        y = self.reading.result(ops[-1]) if ops else None
        formula = y is not None and self.reading.formula(y, ops)
        if not formula:
            return {}
        return {"equation": plain(f"{self.reading.name(y)} = {formula}"), "gives": self._tensor(y)}

    def _op(self, op: Any) -> Json:
        """What is empty is left out."""
        reading = self.reading
        node = {
            "title": reading.heading(op),
            "name": typed(getattr(op, "name", "")),
            "isInput": is_input(op),
            "isDead": reading.is_dead(op) or op in self.program.unneeded,
            "inBranch": isinstance(getattr(op, "context", None), Branch),
            "equation": "" if is_input(op) else plain(reading.equation(op)),
            "line": op.origin and typed(messages.describe_origin(op.origin)),
            "device": getattr(op, "device", ""),
            "inputs": [self._tensor(x) for _, x in reading.operands[op]],
            "outputs": [self._tensor(y) for y in op.outputs],
            "after": [self.ids[other] for other in reading.waits_for(op)],
            "rules": self._rules(op),
            "keeps": self._kept(op),
        }
        return {key: value for key, value in node.items() if value}

    def _tensor(self, x: Any) -> int:
        if id(x) not in self._tensor_ids:
            self._tensor_ids[id(x)] = len(self.tensors)
            total = self.history and self.history.backward.totals.get(id(x))
            self.tensors.append(
                {
                    "name": self.reading.name(x),
                    "dtype": (x.dtype.element or x.dtype).name,
                    "shape": notation.shape(self.program.dims(x)),
                    "maker": self.ids.get(self.program.producer(x)),
                    "value": self._series(x),
                    "gradient": None if total is None else self._series(total, backward=True),
                    "hasGradient": total is not None,
                    "isWanted": id(x) in self._sources,
                    "parts": self._parts.get(id(x), []),
                    "live": self._live.get(id(x), []),
                }
            )
        return self._tensor_ids[id(x)]

    def _series(self, x: Any, backward: bool = False) -> int | None:
        """The values of `x`, first trip first. A backward loop made them last trip first."""
        key = (id(x), backward)
        if key not in self._series_ids:
            trips = self.program.values(x)
            in_order = trips and trips[:: -1 if backward else 1]
            self._series_ids[key] = None if in_order is None else self.arrays.add(in_order)
        return self._series_ids[key]

    def _partial_gradients(self) -> dict[int, list[Json]]:
        """By a tensor's id, what came back to it, looking through the ops that are left out."""
        parts = collections.defaultdict(list)
        for time, visit in enumerate(self.history.visits if self.history else ()):
            for x, g in visit.sent if visit.op is None or visit.op in self.ids else ():
                part = {"time": time, "from": self.ids.get(visit.op)}
                part["gradient"] = self._series(g, backward=True)
                parts[id(self.reading.resolve(x))].append(part)
        return parts

    def _rules(self, op: Any) -> list[Json]:
        visit = self.history and self.history.backward.last_visit.get(op)
        return [
            {
                "to": self._tensor(self.reading.resolve(op.inputs[i])),
                "formula": plain(rules.in_names(self.reading, visit, i)),
                "numbers": rules.in_numbers(self.reading, visit, i),
                "gradient": self._series(g, backward=True),
            }
            for i, g in enumerate(visit.partials if visit else ())
            if g is not None
        ]

    def _kept(self, op: Any) -> list[Json]:
        """The forward tensors that the rules of `op` read, less its axes and shapes."""
        saved = self.history.backward.saved.get(op) if self.history else None
        if not saved:
            return []
        settings = {id(x) for i, x in enumerate(op.inputs) if self.reading.is_setting(op, i)}
        kept = []
        for x in (x for key, x in saved.items() if key not in settings):
            is_stacked = id(x) in self.history.backward.stacks
            trips = (self.program.values(x) or [])[: None if is_stacked else 1]
            size = sum(getattr(value, "nbytes", 0) for value in trips)
            tensor = self._tensor(self.reading.resolve(x))
            kept.append({"tensor": tensor, "bytes": size, "isStacked": is_stacked})
        return kept
